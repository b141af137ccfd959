"""The interface of a predictive distribution."""

from abc import ABC, abstractmethod

import numpy as np

from credent._types import Array


class Distribution(ABC):
    """One target's distribution at each row, in the target's units. Methods map arrays (row,).

    It is a mixture of equally weighted components. A row's result is bit for bit the same whatever
    other rows are evaluated with it.
    """

    @abstractmethod
    def cdf(self, y: Array) -> Array: ...

    @abstractmethod
    def logpdf(self, y: Array) -> Array:
        """Return the log density, or the log probability at a point mass."""

    @abstractmethod
    def quantile(self, q: float) -> Array: ...

    @abstractmethod
    def component_moments(self) -> tuple[Array, Array, Array | float]:
        """Return means and variances (row, component), and the noise's share of each variance."""

    @abstractmethod
    def squared_tails(self, y: Array) -> Array:
        """Return ∫cdf² up to y and ∫(1 − cdf)² from y on, as (2, row). Their sum is the CRPS."""

    @abstractmethod
    def sample(
        self, components: Array, rng: np.random.Generator, scores: Array | None = None
    ) -> Array:
        """Draw samples (n, row), one from each of the `components` (n,).

        scores: (n, row), standard normal values that set the noise, so that it can be correlated.
        """

    def moments(self) -> Array:
        """Return the mean, the model's variance and the noise's variance, stacked as (3, row)."""
        mean, variance, noise_share = self.component_moments()
        with np.errstate(over="ignore", invalid="ignore"):
            noise_variance = np.mean(variance * noise_share, axis=1)
            model_variance = mean.var(axis=1) + np.mean(variance * (1 - noise_share), axis=1)
            moments = np.stack([mean.mean(axis=1), model_variance, noise_variance])
        return np.where(np.isnan(moments), np.inf, moments)  # overflow

    def mass(self, y: Array) -> Array:
        """Return the probability of exactly y."""
        return np.zeros(len(y))

    def cdf_range(self, y: Array) -> Array:
        """Return P(Y < y) and P(Y ≤ y) for a recorded value y, stacked as (2, row)."""
        up_to = self.cdf(y)
        return np.stack([up_to - self.mass(y), up_to])

    def cdf_between(self, low: float, high: float, n_rows: int) -> Array:
        """Return the probabilities (2, row) of recording less than `low`, and at most `high`."""
        lows, highs = np.full(n_rows, low), np.full(n_rows, high)
        below = self.cdf(lows) - self.mass(lows) if np.isfinite(low) else lows > 0
        return np.array([below, self.cdf(highs) if np.isfinite(high) else highs > 0], dtype=float)


def squared_tails_through(knots: Array, cdf: Array, y: Array, cdf_at_y: Array) -> Array:
    """Return `squared_tails` for a cdf that is linear between `knots` (knot, row), flat beyond."""
    inside = np.clip(y, knots[0], knots[-1])

    def integral(x: Array, heights: Array) -> Array:
        left, right = heights[:-1], heights[1:]
        areas = np.diff(x, axis=0) * (left * left + left * right + right * right) / 3
        return np.cumsum(areas, axis=0)[-1]  # sequential, so that padding cannot change the sum

    below = integral(np.minimum(knots, inside), np.minimum(cdf, cdf_at_y))
    above = integral(np.maximum(knots, inside), 1 - np.maximum(cdf, cdf_at_y))
    return np.stack([below + np.maximum(y - inside, 0), above + np.maximum(inside - y, 0)])
