"""The covariance of a Gaussian process."""

from dataclasses import dataclass

import numpy as np

from credent._types import Array

JITTER = 1e-10  # of the variance; it keeps a factorisation possible where there is no noise


@dataclass(frozen=True, eq=False)
class Kernel:
    """One target's rational quadratic covariance v·(1 + d²/2s)⁻ˢ.

    That is a blend of Gaussian kernels of all lengths, rough for a small smoothness s and
    a single one for a large. The distance d is between inputs multiplied by `rates` (input,).
    What remains of the noise's learned variance is `gain` times it, plus `extra`, plus the
    variance of an error that is `shared` by the rows of a setting or a group.
    That learned variance varies over the rows as its `contrast`-th power does.
    """

    rates: Array
    smoothness: float
    variance: float
    gain: float
    extra: float
    shared: float = 0.0
    replaces_network: bool = False
    contrast: float = 1.0

    def scaled(self, inputs: Array) -> Array:
        """Without the inputs that play no part."""
        return inputs[..., self.rates > 0] * self.rates[self.rates > 0]

    def covariance(self, squared_distances: Array) -> Array:
        return self.variance * np.exp(-self.smoothness * self.log_base(squared_distances))

    def slope(self, squared_distances: Array, covariance: Array) -> Array:
        """Of the covariance, in the squared distance."""
        return -covariance / (2 + squared_distances / self.smoothness)

    def log_base(self, squared_distances: Array) -> Array:
        return np.log(1 + squared_distances / (2 * self.smoothness))

    def nugget(self, learned: Array, fixed: Array) -> Array:
        return self.gain * learned + self.extra + fixed + JITTER * self.variance

    def noise_matrix(self, nugget: Array, clusters: Array) -> Array:
        return np.diag(nugget) + self.shared * (clusters[:, None] == clusters)

    def frequencies(self, rng: np.random.Generator, n: int) -> Array:
        """(scaled input, n), drawn from the kernel's spectrum."""
        precisions = rng.gamma(self.smoothness, 1 / self.smoothness, n)
        return rng.standard_normal((np.count_nonzero(self.rates), n)) * np.sqrt(precisions)


def squared_distances(first: Array, second: Array) -> Array:
    """(..., m, n) for points (..., m, d) and (..., n, d)."""
    lengths = np.vecdot(first, first)[..., None] + np.vecdot(second, second)[..., None, :]
    return np.maximum(lengths - 2 * first @ second.mT, 0)
