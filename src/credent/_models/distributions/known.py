"""A target that is already measured in some rows."""

from dataclasses import dataclass

import numpy as np

from credent._models.distributions.base import Distribution
from credent._types import Array


@dataclass(frozen=True)
class Known(Distribution):
    """The `predicted` distribution, clipped to what is known of each value.

    lower, upper: (row,). They are equal for an exact value, and both infinite for an unknown one.
    """

    predicted: Distribution
    lower: Array
    upper: Array

    def cdf(self, y: Array) -> Array:
        return np.where(y < self.lower, 0, np.where(y >= self.upper, 1, self.predicted.cdf(y)))

    def mass(self, y: Array) -> Array:
        return np.where(self._is_exact, y == self.lower, self.predicted.mass(y))

    def cdf_range(self, y: Array) -> Array:
        return np.where(self._is_exact, super().cdf_range(y), self.predicted.cdf_range(y))

    def cdf_between(self, low: float, high: float, n_rows: int) -> Array:
        below, up_to = self.predicted.cdf_between(low, high, n_rows)
        below = np.where(low <= self.lower, 0, np.where(low > self.upper, 1, below))
        up_to = np.where(high >= self.upper, 1, np.where(high < self.lower, 0, up_to))
        return np.array([below, up_to])

    def logpdf(self, y: Array) -> Array:
        inside = np.where(self._is_exact & ~np.isnan(y), 0, self.predicted.logpdf(y))
        return np.where((y < self.lower) | (y > self.upper), -np.inf, inside)

    def quantile(self, q: float) -> Array:
        return self.predicted.quantile(q).clip(self.lower, self.upper)

    def moments(self) -> Array:
        mean, *variances = self.predicted.moments()
        return np.array(
            [mean.clip(self.lower, self.upper), *np.where(self._is_exact, 0, variances)]
        )

    def component_moments(self) -> tuple[Array, Array, Array | float]:
        means, variances, share = self.predicted.component_moments()
        means = means.clip(self.lower[:, None], self.upper[:, None])
        return means, np.where(self._is_exact[:, None], 0, variances), share

    def squared_tails(self, y: Array) -> Array:
        distance = y - np.where(self._is_exact, self.lower, 0)
        of_point = np.maximum([distance, -distance], 0)
        return np.where(self._is_exact, of_point, self.predicted.squared_tails(y))

    def sample(
        self, components: Array, rng: np.random.Generator, scores: Array | None = None
    ) -> Array:
        return self.predicted.sample(components, rng, scores).clip(self.lower, self.upper)

    @property
    def _is_exact(self) -> Array:
        return self.lower == self.upper
