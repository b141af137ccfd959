"""The covariance function of a Gaussian process, with its noise parameters."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from credent._models.gaussian_process.observations import Observations
from credent._types import Array

JITTER = 1e-10  # relative to the variance; it lets a noise-free covariance matrix be factorised
PARAMETERS = (
    "smoothness",
    "variance",
    "noise_factor",
    "extra_noise",
    "cluster_variance",
    "linear",
    "quadratic",
)


class MainEffect(NamedTuple):
    """A squared exponential kernel of one input, or of one coordinate of the points."""

    position: int
    inverse_length_scale: float
    variance: float

    def between(self, first: Array, second: Array) -> tuple[Array, Array]:
        """Return the gaps (m, n) between two sets of rows, in length scales, and the covariance."""
        own, other = (self.inverse_length_scale * x[:, self.position] for x in (first, second))
        gaps = own[:, None] - other
        return gaps, self.variance * np.exp(-0.5 * gaps**2)


@dataclass(frozen=True, eq=False)
class Kernel:
    """The rational quadratic kernel v·(1 + d²/2s)⁻ˢ of one target, plus a trend a·p + b·p².

    The first part is a scale mixture of squared exponential kernels, and tends to a single one as
    s grows. The trend is a random quadratic surface, which levels off far beyond the data.

    inverse_length_scales: (input,). A point is a row's inputs, less `origin`, multiplied by these.
        d is the distance between two points, and p is the dot product of the `bounded` points.
    smoothness, variance: s and v.
    noise_factor: multiplies the noise variance that the network learned.
    extra_noise: a constant variance that is added to that.
    cluster_variance: the variance of an error shared by the rows of one design point or group.
    linear, quadratic: a and b.
    reach: (input,), the distance from the origin at which the trend levels off.
    main_effects: further terms, by which one input may vary the target quickly without implying
        that all its interactions vary as quickly.
    """

    inverse_length_scales: Array
    smoothness: float
    variance: float
    noise_factor: float
    extra_noise: float
    cluster_variance: float
    linear: float = 0.0
    quadratic: float = 0.0
    origin: Array | float = 0.0
    reach: Array | float = 1.0
    main_effects: tuple[MainEffect, ...] = ()

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        effects = tuple(MainEffect(*each) for each in record.get("main_effects", ()))
        return cls(**{**record, "main_effects": effects})

    @property
    def has_trend(self) -> bool:
        return self.linear > 0 or self.quadratic > 0

    @property
    def stationary_variance(self) -> float:
        return self.variance + sum(effect.variance for effect in self.main_effects)

    @property
    def inputs_with_main_effects(self) -> list[int]:
        return [effect.position for effect in self.main_effects]

    def main_effects_of_points(self) -> Iterator[MainEffect]:
        scales = self.inverse_length_scales
        for position, inverse_length, variance in self.main_effects:
            coordinate = int(np.count_nonzero(scales[:position]))
            yield MainEffect(coordinate, inverse_length / scales[position], variance)

    def scaled(self, inputs: Array) -> Array:
        """Return the inputs as points, without the coordinates that the kernel ignores."""
        used = self.inverse_length_scales > 0
        return (inputs - self.origin)[..., used] * self.inverse_length_scales[used]

    def between(self, first: Array, second: Array) -> Array:
        """Return the whole covariance (m, n) between points (m, d) and (n, d)."""
        covariance = self.covariance(scipy.spatial.distance.cdist(first, second, "sqeuclidean"))
        if self.has_trend:
            covariance += self.trend(self.bounded(first) @ self.bounded(second).T)
        for effect in self.main_effects_of_points():
            covariance += effect.between(first, second)[1]
        return covariance

    def bounded(self, points: Array) -> Array:
        """Return the points as the trend reads them. Far out, its variance would explode."""
        return points * self._shrinkage(points)

    def bounded_slopes(self, points: Array) -> Array:
        return self._shrinkage(points) ** 5

    def trend(self, products: Array) -> Array:
        return products * (self.linear + self.quadratic * products)

    def trend_slope(self, products: Array) -> Array:
        """Return the derivative of the trend's covariance with respect to the dot product."""
        return self.linear + 2 * self.quadratic * products

    def covariance(self, squared_distances: Array) -> Array:
        """Return the covariance without the trend and the main effects."""
        return self.variance * np.exp(-self.smoothness * self.log_base(squared_distances))

    def slope(self, squared_distances: Array, covariance: Array) -> Array:
        """Return the derivative of the covariance with respect to the squared distance."""
        return -covariance / (2 + squared_distances / self.smoothness)

    def log_base(self, squared_distances: Array) -> Array:
        return np.log(1 + squared_distances / (2 * self.smoothness))

    def nugget(self, observations: Observations) -> Array:
        """Return the variance (row,) of each observation's independent noise."""
        learned = self.noise_factor * observations.learned_noise + self.extra_noise
        jitter = JITTER * self.stationary_variance
        return (learned + observations.known_noise + jitter) / observations.weights

    def noise_matrix(self, nugget: Array, clusters: Array) -> Array:
        matrix = np.diag(nugget)
        if self.cluster_variance:
            matrix[clusters[:, None] == clusters] += self.cluster_variance
        return matrix

    def frequencies(self, rng: np.random.Generator, n: int) -> Array:
        """Draw frequencies (scaled input, n) from the kernel's spectral density."""
        precisions = rng.gamma(self.smoothness, 1 / self.smoothness, n)
        n_used = np.count_nonzero(self.inverse_length_scales)
        return rng.standard_normal((n_used, n)) * np.sqrt(precisions)

    def _shrinkage(self, points: Array) -> Array:
        """It is almost 1 until a point nears the bounds, so a line stays straight in the data."""
        return (1 + np.square(np.square(points / self._bounds))) ** -0.25

    @cached_property
    def _bounds(self) -> Array:
        return (self.reach * self.inverse_length_scales)[self.inverse_length_scales > 0]


def squared_distances(first: Array, second: Array) -> Array:
    """Return the squared distances (..., m, n) between points (..., m, d) and (..., n, d)."""
    lengths = np.vecdot(first, first)[..., None] + np.vecdot(second, second)[..., None, :]
    return np.maximum(lengths - 2 * first @ second.mT, 0)
