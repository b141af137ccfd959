"""Values that pile up at a floor or a ceiling, as in Tobin's (1958) model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from credent._models.distributions.base import Distribution
from credent._models.distributions.mixture import Mixture
from credent._models.distributions.recording import Recording
from credent._types import Array


class Pile(NamedTuple):
    """It gathers all that lies beyond `edge`: below it if `side` is −1, and above if +1.

    With no width it is an atom. Otherwise it falls off exponentially from the edge, with a mean of
    `value`, so that the distribution keeps a density.
    """

    value: float
    width: float
    side: int

    @property
    def edge(self) -> float:
        return self.value - self.side * self.width

    def depth(self, y: Array) -> Array:
        """How far y lies beyond the edge."""
        return self.side * (y - self.edge)

    def share_beyond(self, depth: Array) -> Array:
        return np.exp(-np.maximum(depth, 0) / self.width) if self.width else np.zeros(len(depth))


@dataclass(frozen=True)
class Piles(Recording):
    """A bound that the user declared has no width. One that was only seen in the data has."""

    name = "piles"
    low_width: float = 0.0
    high_width: float = 0.0

    def __iter__(self) -> Iterator[Pile]:
        both = Pile(self.low, self.low_width, -1), Pile(self.high, self.high_width, 1)
        return (pile for pile in both if math.isfinite(pile.value))

    @property
    def edges(self) -> tuple[float, float]:
        return self.low + self.low_width, self.high - self.high_width

    def intervals(self, y: Array) -> tuple[Array, Array]:
        low, high = self.edges
        inside = np.clip(y, low, high)
        return np.where(y <= low, -np.inf, inside), np.where(y >= high, np.inf, inside)

    def log_density_per_chance(self, y: Array) -> Array:
        result = np.zeros(len(y))
        for pile in self:
            depth = pile.depth(y)
            if pile.width:
                result = np.where(depth >= 0, -depth / pile.width - math.log(pile.width), result)
            else:
                result[depth > 0] = -np.inf
        return result

    def applied_to(self, truth: Mixture) -> Distribution:
        return Piled(truth, self)


@dataclass(frozen=True)
class Piled(Distribution):
    truth: Mixture
    piles: Piles

    def cdf(self, y: Array) -> Array:
        cdf = self.truth.cdf(np.clip(y, *self.piles.edges))
        for pile in self.piles:
            depth = pile.depth(y)
            if pile.side < 0:
                cdf = np.where(depth > 0, cdf * pile.share_beyond(depth), cdf)
            else:
                cdf = np.where(depth >= 0, 1 - (1 - cdf) * pile.share_beyond(depth), cdf)
        return cdf

    def logpdf(self, y: Array) -> Array:
        lower, upper = self.piles.intervals(y)
        piled = self.truth.log_chance(lower, upper) + self.piles.log_density_per_chance(y)
        return np.where(lower < upper, piled, self.truth.logpdf(y))

    def mass(self, y: Array) -> Array:
        at_atom = np.isin(y, [pile.value for pile in self.piles if not pile.width])
        return np.where(at_atom, np.exp(self.logpdf(y)), 0)

    def cdf_range(self, y: Array) -> Array:
        return np.stack([self.truth.cdf(end) for end in self.piles.intervals(y)])

    def quantile(self, q: float) -> Array:
        y = np.clip(self.truth.quantile(q), *self.piles.edges)
        for pile in self.piles:
            excess = self._chances(pile).mean(axis=1) / (q if pile.side < 0 else 1 - q)
            y = y + pile.side * pile.width * np.log(np.maximum(excess, 1))
        return y

    def component_moments(self) -> tuple[Array, Array, Array | float]:
        centre = np.clip(self.truth.quantile(0.5), *self.piles.edges)[:, None]
        first, second = self.truth.partial_moments(*self.piles.edges, centre)
        for pile in self.piles:
            chances, shift = self._chances(pile), pile.value - centre
            first, second = first + chances * shift, second + chances * (shift**2 + pile.width**2)
        mean = np.clip(centre + first, self.piles.low, self.piles.high)
        return mean, np.maximum(second - first**2, 0), self.truth.noise_share

    def squared_tails(self, y: Array) -> Array:
        tails = self.truth.squared_tails(np.clip(y, *self.piles.edges), *self.piles.edges)
        for pile in self.piles:
            chance, depth = self._chances(pile).mean(axis=1), np.maximum(pile.depth(y), 0)
            beyond = pile.share_beyond(depth)
            outer = pile.width * (chance * beyond) ** 2 / 2
            inner = depth + pile.width * chance * (chance / 2 - 2 * (1 - beyond)) - outer
            tails += [outer, inner] if pile.side < 0 else [inner, outer]
        return tails

    def sample(self, components: Array, rng: np.random.Generator) -> Array:
        y = self.truth.sample(components, rng)
        for pile in self.piles:
            spread = pile.edge + pile.side * rng.exponential(pile.width, y.shape)
            y = np.where(pile.depth(y) > 0, spread, y)
        return y

    def _chances(self, pile: Pile) -> Array:
        """(row, component), of ending in the pile."""
        below = self.truth.component_cdf(np.array([pile.edge]))
        return below if pile.side < 0 else 1 - below
