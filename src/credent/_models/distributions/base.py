"""What every predictive distribution can do."""

from abc import ABC, abstractmethod

import numpy as np

from credent._types import Array


class Distribution(ABC):
    """One target's distribution at each of some rows, in its own units. Methods map (row,).

    Each is a mixture of equally weighted components. A row's result never depends, even in its
    last bit, on the rows that come with it.
    """

    @abstractmethod
    def cdf(self, y: Array) -> Array: ...

    @abstractmethod
    def logpdf(self, y: Array) -> Array:
        """The log of the density, or of the mass at an atom."""

    @abstractmethod
    def quantile(self, q: float) -> Array: ...

    @abstractmethod
    def component_moments(self) -> tuple[Array, Array, Array | float]:
        """Each one's mean and variance (row, component), and the noise's share of that variance."""

    @abstractmethod
    def squared_tails(self, y: Array) -> Array:
        """∫cdf² up to y and ∫(1 − cdf)² from y on, stacked as (2, row). Their sum is the CRPS."""

    @abstractmethod
    def sample(self, components: Array, rng: np.random.Generator) -> Array:
        """(n, row), from the components numbered (n,)."""

    def moments(self) -> Array:
        """The mean, the model's variance and the noise's variance, stacked as (3, row)."""
        mean, variance, noise_share = self.component_moments()
        with np.errstate(over="ignore", invalid="ignore"):
            noise_variance = np.mean(variance * noise_share, axis=1)
            model_variance = mean.var(axis=1) + np.mean(variance * (1 - noise_share), axis=1)
            moments = np.stack([mean.mean(axis=1), model_variance, noise_variance])
        return np.where(np.isnan(moments), np.inf, moments)  # overflow

    def mass(self, y: Array) -> Array:
        """The chance of exactly y."""
        return np.zeros(len(y))

    def cdf_range(self, y: Array) -> Array:
        """(2, row): the chance of less than what was recorded as y, and of no more."""
        up_to = self.cdf(y)
        return np.stack([up_to - self.mass(y), up_to])


def squared_tails_through(knots: Array, cdf: Array, y: Array, cdf_at_y: Array) -> Array:
    """`squared_tails` of a cdf that is straight between `knots` (knot, row), and flat beyond."""
    inside = np.clip(y, knots[0], knots[-1])

    def integral(x: Array, heights: Array) -> Array:
        left, right = heights[:-1], heights[1:]
        areas = np.diff(x, axis=0) * (left * left + left * right + right * right) / 3
        return np.cumsum(areas, axis=0)[-1]  # in order, so that padding changes no bit

    below = integral(np.minimum(knots, inside), np.minimum(cdf, cdf_at_y))
    above = integral(np.maximum(knots, inside), 1 - np.maximum(cdf, cdf_at_y))
    return np.stack([below + np.maximum(y - inside, 0), above + np.maximum(inside - y, 0)])
