"""Point masses at a floor or a ceiling, as in the Tobit model (Tobin 1958)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from credent._models.distributions.base import Distribution
from credent._models.distributions.mixture import Mixture
from credent._models.distributions.recording import Recording
from credent._types import Array


class PointMass(NamedTuple):
    """Collects all the probability beyond `edge`: below it if `side` is −1, and above it if +1.

    With no width, that probability lies exactly at `value`. Otherwise it is spread exponentially
    from the edge, with a mean of `value`, so that the distribution still has a density. It ends
    at a `bound`, which must be so far out that the rest of the exponential is negligible.
    """

    value: float
    width: float
    side: int
    bound: float

    @property
    def edge(self) -> float:
        return self.value - self.side * self.width

    def depth(self, y: Any) -> Any:
        """Return how far y lies beyond the edge."""
        return self.side * (y - self.edge)

    def share_beyond(self, depth: Array) -> Array:
        if not self.width:
            return np.zeros(len(depth))
        return np.exp(-np.maximum(depth, 0) / self.width) * (depth < self.depth(self.bound))


@dataclass(frozen=True)
class PointMasses(Recording):
    """Point masses at the ends. One at a declared bound has no width; an inferred one has.

    low_bound, high_bound: bounds that lie beyond an inferred point mass.
    """

    name = "piles"
    low_width: float = 0.0
    high_width: float = 0.0
    low_bound: float = -math.inf
    high_bound: float = math.inf

    def __iter__(self) -> Iterator[PointMass]:
        low, high = self.bounds
        both = (
            PointMass(self.low, self.low_width, -1, low),
            PointMass(self.high, self.high_width, 1, high),
        )
        return (point for point in both if math.isfinite(point.value))

    @property
    def bounds(self) -> tuple[float, float]:
        low = self.low_bound if self.low_width else self.low
        return low, self.high_bound if self.high_width else self.high

    @property
    def edges(self) -> tuple[float, float]:
        return self.low + self.low_width, self.high - self.high_width

    def intervals(self, y: Array) -> tuple[Array, Array]:
        low, high = self.edges
        inside = np.clip(y, low, high)
        return np.where(y <= low, -np.inf, inside), np.where(y >= high, np.inf, inside)

    def true_range(self, low: float, high: float) -> tuple[float, float]:
        """An inferred point mass is spread a little, but is inside or outside as a whole."""
        inside = np.clip([low, high], *self.edges)
        low = -math.inf if low <= self.low else math.inf if low > self.high else inside[0]
        high = -math.inf if high < self.low else math.inf if high >= self.high else inside[1]
        return low, high

    def log_density_per_probability(self, y: Array) -> Array:
        result = np.zeros(len(y))
        for point in self:
            depth = point.depth(y)
            if point.width:
                result = np.where(depth >= 0, -depth / point.width - math.log(point.width), result)
            result[point.side * y > point.side * point.bound] = -np.inf
        return result

    def applied_to(self, truth: Mixture) -> Distribution:
        return WithPointMasses(truth, self)


@dataclass(frozen=True)
class WithPointMasses(Distribution):
    truth: Mixture
    masses: PointMasses

    def cdf(self, y: Array) -> Array:
        cdf = self.truth.cdf(np.clip(y, *self.masses.edges))
        for point in self.masses:
            depth = point.depth(y)
            if point.side < 0:
                cdf = np.where(depth > 0, cdf * point.share_beyond(depth), cdf)
            else:
                cdf = np.where(depth >= 0, 1 - (1 - cdf) * point.share_beyond(depth), cdf)
        return cdf

    def logpdf(self, y: Array) -> Array:
        lower, upper = self.masses.intervals(y)
        in_mass = self.truth.log_probability(
            lower, upper
        ) + self.masses.log_density_per_probability(y)
        return np.where(lower < upper, in_mass, self.truth.logpdf(y))

    def mass(self, y: Array) -> Array:
        is_exact_mass = np.isin(y, [point.value for point in self.masses if not point.width])
        return np.where(is_exact_mass, np.exp(self.logpdf(y)), 0)

    def cdf_range(self, y: Array) -> Array:
        return np.stack([self.truth.cdf(end) for end in self.masses.intervals(y)])

    def cdf_between(self, low: float, high: float, n_rows: int) -> Array:
        return self.truth.cdf_between(*self.masses.true_range(low, high), n_rows)

    def quantile(self, q: float) -> Array:
        y = np.clip(self.truth.quantile(q), *self.masses.edges)
        for point in self.masses:
            excess = self._probabilities(point).mean(axis=1) / (q if point.side < 0 else 1 - q)
            y = y + point.side * point.width * np.log(np.maximum(excess, 1))
        return np.clip(y, *self.masses.bounds)

    def moments(self) -> Array:
        moments = super().moments()
        moments[0] = moments[0].clip(*self.masses.bounds)  # an average can round past its values
        return moments

    def component_moments(self) -> tuple[Array, Array, Array | float]:
        centre = np.clip(self.truth.quantile(0.5), *self.masses.edges)[:, None]
        first, second = self.truth.partial_moments(*self.masses.edges, centre)
        for point in self.masses:
            probabilities, shift = self._probabilities(point), point.value - centre
            first, second = (
                first + probabilities * shift,
                second + probabilities * (shift**2 + point.width**2),
            )
        mean = np.clip(centre + first, self.masses.low, self.masses.high)
        return mean, np.maximum(second - first**2, 0), self.truth.noise_share

    def squared_tails(self, y: Array) -> Array:
        tails = self.truth.squared_tails(np.clip(y, *self.masses.edges), *self.masses.edges)
        for point in self.masses:
            probability, depth = (
                self._probabilities(point).mean(axis=1),
                np.maximum(point.depth(y), 0),
            )
            beyond = point.share_beyond(depth)
            outer = point.width * (probability * beyond) ** 2 / 2
            inner = depth + point.width * probability * (probability / 2 - 2 * (1 - beyond)) - outer
            tails += [outer, inner] if point.side < 0 else [inner, outer]
        return tails

    def sample(
        self, components: Array, rng: np.random.Generator, scores: Array | None = None
    ) -> Array:
        y = self.truth.sample(components, rng, scores)
        for point in self.masses:
            spread = point.edge + point.side * rng.exponential(point.width, y.shape)
            y = np.where(point.depth(y) > 0, spread, y)
        return np.clip(y, *self.masses.bounds)

    def _probabilities(self, point: PointMass) -> Array:
        """Return the probability (row, component) of falling in this point mass."""
        below = self.truth.component_cdf(np.array([point.edge]))
        return below if point.side < 0 else 1 - below
