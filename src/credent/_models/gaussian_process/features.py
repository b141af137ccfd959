"""Random features, whose weighted sums approximate the functions of a kernel's prior."""

from collections.abc import Iterator

import numpy as np
import scipy

from credent._models.gaussian_process.kernel import Kernel
from credent._types import Array

# A main effect's frequencies, in inverse length scales, and their shares of its variance. In one
# dimension, the midpoint rule is far more accurate than a random sample.
NODES = np.arange(0.125, 6, 0.25)
NODE_SHARES = scipy.special.softmax(-(NODES**2) / 2)


class RandomFeatures:
    """The cosines and sines of `n` frequencies (Rahimi and Recht 2007), and a trend's features.

    Those are the bounded coordinates, and `n` products of two random projections, whose
    covariance is the squared dot product (Kar and Karnick, arXiv 1201.6530).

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
            self._left, self._right = rng.standard_normal((2, n_coordinates, n))
            variances += [np.full(n_coordinates, kernel.linear), np.full(n, kernel.quadratic / n)]
        self.sds = np.sqrt(np.concatenate(variances))

    def values(self, points: Array, coefficients: Array) -> Array:
        """Return the functions (row, draw) that have these coefficients (feature, draw)."""
        parts = list(self._cosines_and_sines(points))
        if self._kernel.has_trend:
            bounded = self._kernel.bounded(points)
            products = bounded @ self._left
            products *= bounded @ self._right
            parts += [bounded, products]
        blocks = np.split(coefficients, np.cumsum([part.shape[1] for part in parts[:-1]]))
        return sum(map(np.matmul, parts[1:], blocks[1:]), parts[0] @ blocks[0])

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

    def _cosines_and_sines(self, points: Array) -> tuple[Array, Array]:
        """Both follow from the half angle's tangent, at a fraction of the cost of either."""
        halves = points @ (self._frequencies / 2)
        sines = np.tan(halves, out=halves)
        cosines = np.square(sines)
        cosines += 1
        sines *= np.divide(2, cosines, out=cosines)
        cosines -= 1
        return cosines, sines
