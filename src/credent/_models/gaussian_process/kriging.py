"""A Gaussian process's mean at new points, as a linear map of the values at the training points."""

from typing import Protocol

import numpy as np
import scipy

from credent._models.gaussian_process.kernel import Kernel, squared_distances
from credent._models.table_sizes import MEDIUM_TABLE
from credent._types import Array

# Saved models are evaluated with these and with MEDIUM_TABLE, so a change needs a new format.
NEIGHBOURS = 32  # of each point, from which a table too large to factorise is predicted
TAPER = 0.003  # the noise added to a neighbour halfway out, relative to the process's variation


class Kriging(Protocol):
    """A linear predictor. Points are (row, scaled input), and values (training row, draw)."""

    def prepare(self, values: Array) -> Array:
        """Precompute from the training values what the other methods take as `prepared`."""

    def mean(self, points: Array, prepared: Array) -> Array:
        """Return the mean (row, draw)."""

    def mean_and_variance(self, points: Array, prepared: Array) -> tuple[Array, Array]:
        """Return the mean (row, draw) and the variance (row,)."""

    def gradients(self, points: Array, prepared: Array) -> Array:
        """Return the gradient of the mean (row, scaled input, draw)."""

    def left_out(self, rows: Array, values: Array, prepared: Array) -> tuple[Array, Array]:
        """Return the leave-one-out mean and variance at these training rows."""


def kriging(kernel: Kernel, points: Array, nugget: Array, clusters: Array) -> Kriging:
    if len(points) <= MEDIUM_TABLE:
        return _Exact(kernel, points, nugget, clusters)
    assert not kernel.has_trend, "a few neighbours cannot determine a trend"
    sizes = np.bincount(clusters)[clusters]  # as if a cluster's rows were averaged
    return _NearestNeighbours(kernel, points, nugget + kernel.cluster_variance * sizes)


class _Exact:
    def __init__(self, kernel: Kernel, points: Array, nugget: Array, clusters: Array) -> None:
        self._kernel, self._points, self._nugget = kernel, points, nugget + kernel.cluster_variance
        covariance = kernel.between(points, points)
        covariance += kernel.noise_matrix(nugget, clusters)
        self._root = scipy.linalg.cho_factor(
            covariance.T, lower=True, overwrite_a=True, check_finite=False
        )

    def prepare(self, values: Array) -> Array:
        return scipy.linalg.cho_solve(self._root, values, check_finite=False)

    def mean(self, points: Array, prepared: Array) -> Array:
        return self._kernel.between(points, self._points) @ prepared

    def mean_and_variance(self, points: Array, prepared: Array) -> tuple[Array, Array]:
        covariances = self._kernel.between(points, self._points)
        explained = scipy.linalg.solve_triangular(
            self._root[0], covariances.T, lower=True, check_finite=False
        )
        bounded = self._kernel.bounded(points)
        prior = self._kernel.stationary_variance + self._kernel.trend(np.vecdot(bounded, bounded))
        variance = prior - np.vecdot(explained.T, explained.T)
        return covariances @ prepared, np.maximum(variance, 0)

    def gradients(self, points: Array, prepared: Array) -> Array:
        distances = scipy.spatial.distance.cdist(points, self._points, "sqeuclidean")
        slopes = 2 * self._kernel.slope(distances, self._kernel.covariance(distances))
        bounded = self._kernel.bounded(self._points)
        of_trend = self._kernel.trend_slope(self._kernel.bounded(points) @ bounded.T)
        gradients = np.empty((*points.shape, prepared.shape[1]))
        for i, own in enumerate(self._kernel.bounded_slopes(points).T):
            of_rest = slopes * (points[:, [i]] - self._points[:, i])
            gradients[:, i] = (of_rest + of_trend * np.outer(own, bounded[:, i])) @ prepared
        for effect in self._kernel.main_effects_of_points():
            gaps, covariance = effect.between(points, self._points)
            falls = effect.inverse_length_scale * gaps * covariance
            gradients[:, effect.position] -= falls @ prepared
        return gradients

    def left_out(self, rows: Array, values: Array, prepared: Array) -> tuple[Array, Array]:
        """Rasmussen and Williams (2006), equation 5.12."""
        units = np.arange(len(values))[:, None] == rows
        precisions = np.sum(
            scipy.linalg.solve_triangular(self._root[0], units * 1.0, lower=True) ** 2, axis=0
        )
        variance = np.maximum(1 / precisions - self._nugget[rows], 0)
        return values[rows] - prepared[rows] / precisions[:, None], variance


class _NearestNeighbours:
    """Predicts each point from its nearest training points alone.

    A neighbour's noise is tapered: it grows without limit as its distance nears that of the first
    point excluded. So the mean is continuous where the set of neighbours changes.
    """

    def __init__(self, kernel: Kernel, points: Array, nugget: Array) -> None:
        self._kernel, self._points, self._nugget = kernel, points, nugget
        self._tree = scipy.spatial.KDTree(points)

    def prepare(self, values: Array) -> Array:
        return values

    def mean(self, points: Array, prepared: Array) -> Array:
        return self.mean_and_variance(points, prepared)[0]

    def mean_and_variance(self, points: Array, prepared: Array) -> tuple[Array, Array]:
        distances, neighbours = self._tree.query(points, NEIGHBOURS + 1)
        return self._predict(distances, neighbours, prepared)

    def gradients(self, points: Array, prepared: Array) -> Array:
        distances, neighbours = self._tree.query(points, NEIGHBOURS + 1)
        squares, offsets = distances**2, 2 * (points[:, None] - self._points[neighbours])
        matrix, covariances, weights = self._solve(squares, neighbours)
        # A distance affects both its neighbour's covariance and, through the taper, its noise.
        ratios, radius = (
            self._ratios(squares),
            np.maximum(squares[:, -1:, None], np.finfo(float).tiny),
        )
        ratio_slopes = (offsets[:, :-1] - ratios[..., None] * offsets[:, -1:]) / radius
        noise_slopes = self._taper_size(squares) * 2 * ratios / (1 - ratios) ** 3
        size_slopes = self._taper_size_slope(squares) * (ratios / (1 - ratios)) ** 2
        moves = self._kernel.slope(squares[:, :-1], covariances)[..., None] * offsets[:, :-1]
        moves -= (weights * noise_slopes)[..., None] * ratio_slopes
        moves -= (weights * size_slopes)[..., None] * offsets[:, -1:]
        return np.linalg.solve(matrix, moves).mT @ prepared[neighbours[:, :-1]]

    def left_out(self, rows: Array, values: Array, prepared: Array) -> tuple[Array, Array]:
        distances, neighbours = self._tree.query(self._points[rows], NEIGHBOURS + 2)
        others = np.argsort(neighbours == rows[:, None], axis=1, kind="stable")[:, :-1]
        kept = np.arange(len(rows))[:, None], others
        return self._predict(distances[kept], neighbours[kept], values)

    def _predict(self, distances: Array, neighbours: Array, values: Array) -> tuple[Array, Array]:
        _, covariances, weights = self._solve(distances**2, neighbours)
        starts = NEIGHBOURS * np.arange(len(weights) + 1)
        weight_matrix = scipy.sparse.csr_array(
            (weights.ravel(), neighbours[:, :-1].ravel(), starts), (len(weights), len(values))
        )
        variance = self._kernel.variance - np.vecdot(weights, covariances)
        return weight_matrix @ values, np.maximum(variance, 0)

    def _solve(self, squares: Array, neighbours: Array) -> tuple[Array, Array, Array]:
        """Return the neighbours' covariance matrix, their covariances and their kriging weights."""
        near, ratios = self._points[neighbours[:, :-1]], self._ratios(squares)
        near = near - near[:, :1]
        noise = (
            self._nugget[neighbours[:, :-1]]
            + self._taper_size(squares) * (ratios / (1 - ratios)) ** 2
        )
        matrix = self._kernel.covariance(squared_distances(near, near))
        matrix += noise[..., None] * np.eye(NEIGHBOURS)
        covariances = self._kernel.covariance(squares[:, :-1])
        return matrix, covariances, np.linalg.solve(matrix, covariances[..., None])[..., 0]

    def _ratios(self, squares: Array) -> Array:
        """Return each neighbour's squared distance relative to the first excluded point's."""
        return np.minimum(
            squares[:, :-1] / np.maximum(squares[:, -1:], np.finfo(float).tiny), 1 - 1e-9
        )

    def _taper_size(self, squares: Array) -> Array:
        """Scale the taper by how much the process varies across the neighbourhood."""
        return TAPER * (self._kernel.variance - self._kernel.covariance(squares[:, -1:]))

    def _taper_size_slope(self, squares: Array) -> Array:
        radius = squares[:, -1:]
        return -TAPER * self._kernel.slope(radius, self._kernel.covariance(radius))
