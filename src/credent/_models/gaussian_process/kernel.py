"""The covariance function of a Gaussian process, with its noise parameters."""

from dataclasses import dataclass

import numpy as np

from credent._models.gaussian_process.observations import Observations
from credent._types import Array

JITTER = 1e-10  # relative to the variance; it lets a noise-free covariance matrix be factorised


@dataclass(frozen=True, eq=False)
class Kernel:
    """The rational quadratic kernel v·(1 + d²/2s)⁻ˢ of one target.

    It is a scale mixture of squared exponential kernels, and tends to a single one as s grows.

    inverse_length_scales: (input,). d is the distance between inputs multiplied by these.
    smoothness, variance: s and v.
    noise_factor: multiplies the noise variance that the network learned.
    extra_noise: a constant variance that is added to that.
    cluster_variance: the variance of an error shared by the rows of one design point or group.
    """

    inverse_length_scales: Array
    smoothness: float
    variance: float
    noise_factor: float
    extra_noise: float
    cluster_variance: float

    def scaled(self, inputs: Array) -> Array:
        """Divide the inputs by their length scales, and drop those that the kernel ignores."""
        used = self.inverse_length_scales > 0
        return inputs[..., used] * self.inverse_length_scales[used]

    def covariance(self, squared_distances: Array) -> Array:
        return self.variance * np.exp(-self.smoothness * self.log_base(squared_distances))

    def slope(self, squared_distances: Array, covariance: Array) -> Array:
        """Return the derivative of the covariance with respect to the squared distance."""
        return -covariance / (2 + squared_distances / self.smoothness)

    def log_base(self, squared_distances: Array) -> Array:
        return np.log(1 + squared_distances / (2 * self.smoothness))

    def nugget(self, observations: Observations) -> Array:
        """Return the variance (row,) of each observation's independent noise."""
        learned = self.noise_factor * observations.learned_noise + self.extra_noise
        return (learned + observations.known_noise + JITTER * self.variance) / observations.weights

    def noise_matrix(self, nugget: Array, clusters: Array) -> Array:
        return np.diag(nugget) + self.cluster_variance * (clusters[:, None] == clusters)

    def frequencies(self, rng: np.random.Generator, n: int) -> Array:
        """Draw frequencies (scaled input, n) from the kernel's spectral density."""
        precisions = rng.gamma(self.smoothness, 1 / self.smoothness, n)
        n_used = np.count_nonzero(self.inverse_length_scales)
        return rng.standard_normal((n_used, n)) * np.sqrt(precisions)


def squared_distances(first: Array, second: Array) -> Array:
    """Return the squared distances (..., m, n) between points (..., m, d) and (..., n, d)."""
    lengths = np.vecdot(first, first)[..., None] + np.vecdot(second, second)[..., None, :]
    return np.maximum(lengths - 2 * first @ second.mT, 0)
