"""Random features, whose weighted sums approximate the functions of a kernel's prior."""

import math
from collections.abc import Iterator

import numpy as np
import scipy

from credent._models.gaussian_process.kernel import Kernel
from credent._models.reference import row_chunks
from credent._types import Array

# A main effect's frequencies, in inverse length scales, and their shares of its variance. In one
# dimension, the midpoint rule is far more accurate than a random sample.
NODES = np.arange(0.125, 6, 0.25)
NODE_SHARES = scipy.special.softmax(-(NODES**2) / 2)
ROWS_AT_ONCE = 128  # whose features then stay in the processor's cache


class RandomFeatures:
    """The cosines and sines of `n` frequencies (Rahimi and Recht 2007), and a trend's features.

    Those are the bounded coordinates, and at most `n` products of two projections of them.

    sds: (feature,), of the independent normal coefficients.
    """

    def __init__(self, kernel: Kernel, n: int, rng: np.random.Generator) -> None:
        self._kernel, frequencies = kernel, [kernel.frequencies(rng, n)]
        by_frequency, n_coordinates = [np.full(n, kernel.variance / n)], len(frequencies[0])
        for coordinate, inverse_length, variance in kernel.main_effects_of_points():
            axis = np.arange(n_coordinates) == coordinate
            frequencies += [np.outer(axis, inverse_length * NODES)]
            by_frequency += [variance * NODE_SHARES]
        self._frequencies = np.hstack(frequencies)
        variances = [*by_frequency, *by_frequency]  # of the cosines, and then of the sines
        if kernel.has_trend:
            self._left, self._right, shares = _projections(n_coordinates, n, rng)
            variances += [np.full(n_coordinates, kernel.linear), kernel.quadratic * shares]
        self.sds = np.sqrt(np.concatenate(variances))

    def values(self, points: Array, coefficients: Array) -> Array:
        """Return the functions (row, draw) that have these coefficients (feature, draw)."""
        values = np.empty((len(points), coefficients.shape[1]))
        for rows in row_chunks(len(points), 1, at_most=ROWS_AT_ONCE):
            parts = self._parts(points[rows])
            blocks = np.split(coefficients, np.cumsum([part.shape[1] for part in parts[:-1]]))
            values[rows] = sum(map(np.matmul, parts, blocks))
        return values

    def slopes(self, points: Array) -> Iterator[Array]:
        """Yield the features' derivatives (row, feature) in each coordinate."""
        cosines, sines = self._cosines_and_sines(points)
        if self._kernel.has_trend:
            bounded, slopes = self._kernel.bounded(points), self._kernel.bounded_slopes(points)
            left, right = bounded @ self._left, bounded @ self._right
        for i, frequencies in enumerate(self._frequencies):
            parts = [-sines * frequencies, cosines * frequencies]
            if self._kernel.has_trend:
                parts.append(slopes * (np.arange(points.shape[1]) == i))
                parts.append(slopes[:, [i]] * (left * self._right[i] + right * self._left[i]))
            yield np.hstack(parts)

    def _parts(self, points: Array) -> list[Array]:
        """Return the features (row, feature) of each kind."""
        parts = list(self._cosines_and_sines(points))
        if self._kernel.has_trend:
            bounded = self._kernel.bounded(points)
            parts += [bounded, (bounded @ self._left) * (bounded @ self._right)]
        return parts

    def _cosines_and_sines(self, points: Array) -> tuple[Array, Array]:
        """Both follow from the half angle's tangent, at a fraction of the cost of either."""
        halves = points @ (self._frequencies / 2)
        sines = np.tan(halves, out=halves)
        cosines = np.square(sines)
        cosines += 1
        sines *= np.divide(2, cosines, out=cosines)
        cosines -= 1
        return cosines, sines


def _projections(
    n_coordinates: int, at_most: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Return two projections (coordinate, product), and the variance (product,) of each product.

    The covariance of the products' sum is the squared dot product. All the pairs of coordinates
    give that exactly, and random projections do on average (Kar and Karnick, arXiv 1201.6530).
    """
    if math.comb(n_coordinates + 1, 2) > at_most:
        left, right = rng.standard_normal((2, n_coordinates, at_most))
        return left, right, np.full(at_most, 1 / at_most)
    axes, (first, second) = np.eye(n_coordinates), np.triu_indices(n_coordinates)
    return axes[:, first], axes[:, second], np.where(first == second, 1.0, 2.0)
