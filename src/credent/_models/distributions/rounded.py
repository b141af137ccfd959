"""Values that are rounded to a coarse grid, as ratings are."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from credent._models.distributions.base import Distribution, squared_tails_through
from credent._models.distributions.mixture import Mixture
from credent._models.distributions.recording import Recording
from credent._types import Array

# The ends of a grid are only inferred, so this share of the probability beyond one stays there.
LEAK = 1e-4
MAX_KNOTS = 256  # moments and the CRPS merge cells beyond this many, to bound their cost


@dataclass(frozen=True)
class Grid(Recording):
    """The values `anchor` + k·`step`. `low` and `high` also collect the values beyond them."""

    name = "grid"
    step: float = 1.0
    anchor: float = 0.0

    @property
    def edges(self) -> tuple[float, float]:
        return self.low - self.step / 2, self.high + self.step / 2

    def nearest(self, y: Array) -> Array:
        return self.anchor + self.step * np.floor((y - self.anchor) / self.step + 0.5)

    def intervals(self, y: Array) -> tuple[Array, Array]:
        half = self.step / 2
        lower = np.where(y < self.low + half, -np.inf, y - half)
        return lower, np.where(y > self.high - half, np.inf, y + half)

    def true_range(self, low: float, high: float) -> tuple[float, float]:
        """A grid value within the limits brings all of its cell."""
        steps = np.round((np.array([low, high]) - self.anchor) / self.step, 9)
        first, last = np.ceil(steps[0]) - 0.5, np.floor(steps[1]) + 0.5
        return self.anchor + self.step * first, self.anchor + self.step * last

    def log_density_per_probability(self, y: Array) -> Array:
        return np.full(len(y), -math.log(self.step))

    def applied_to(self, truth: Mixture) -> Distribution:
        return Rounded(truth, self)


@dataclass(frozen=True)
class Rounded(Distribution):
    """A histogram: each grid value's probability is uniform over the values that round to it."""

    truth: Mixture
    grid: Grid

    def cdf(self, y: Array) -> Array:
        start, below, above = self._cell(y)
        with np.errstate(invalid="ignore"):
            between = below + (above - below) * (y - start) / self.grid.step
        return np.where(np.isinf(y), y > 0, between)

    def cdf_between(self, low: float, high: float, n_rows: int) -> Array:
        return super().cdf_between(*self.grid.true_range(low, high), n_rows)

    def logpdf(self, y: Array) -> Array:
        value, half, (low, high) = self.grid.nearest(y), self.grid.step / 2, self.grid.edges
        leaked = self.truth.log_probability(value - half, value + half) + math.log(LEAK)
        gathered = self.truth.log_probability(*self.grid.intervals(value)) + math.log1p(-LEAK)
        gathered[(value < low) | (value > high)] = -np.inf
        with np.errstate(invalid="ignore"):
            return np.logaddexp(leaked, gathered) - math.log(self.grid.step)

    def quantile(self, q: float) -> Array:
        y, (low, high) = (
            np.clip(self.truth.quantile(q), self.grid.low, self.grid.high),
            self.grid.edges,
        )
        if q < LEAK:
            y = np.where((far := self.truth.quantile(q / LEAK)) < low, far, y)
        elif 1 - q < LEAK:
            y = np.where((far := self.truth.quantile(1 - (1 - q) / LEAK)) > high, far, y)
        start, below, above = self._cell(y)
        share = (q - below) / np.maximum(above - below, np.finfo(float).tiny)
        return start + self.grid.step * np.clip(share, 0, 1)

    def component_moments(self) -> tuple[Array, Array, Array | float]:
        knots = self._knots()
        first = second = below = np.zeros(self.truth.location.shape)
        for start, stop in pairwise(knots):
            above = np.where((stop == knots[-1])[:, None], 1, self.truth.component_cdf(stop))
            middle, width = ((start + stop) / 2 - knots[0])[:, None], (stop - start)[:, None]
            first = first + (above - below) * middle
            second, below = second + (above - below) * (middle**2 + width**2 / 12), above
        return knots[0][:, None] + first, second - first**2, self.truth.noise_share

    def squared_tails(self, y: Array) -> Array:
        knots = self._knots()
        cdf = np.array([self._cdf_at_edge(knot) for knot in knots])
        return squared_tails_through(knots, cdf, y, np.clip(self.cdf(y), cdf[0], cdf[-1]))

    def sample(
        self, components: Array, rng: np.random.Generator, scores: Array | None = None
    ) -> Array:
        true = self.truth.sample(components, rng, scores)
        y = self.grid.nearest(true)
        y = np.where(rng.random(y.shape) < LEAK, y, np.clip(y, self.grid.low, self.grid.high))
        if scores is None:
            return y + self.grid.step * rng.uniform(-0.5, 0.5, y.shape)
        # The true value's rank within its cell is uniform too, and keeps the correlation.
        below, above, own = (
            self.truth.cdf_of(components, x) for x in (*self.grid.intervals(y), true)
        )
        share = (own - below) / np.maximum(above - below, np.finfo(float).tiny)
        return y + self.grid.step * (share.clip(0, 1) - 0.5)

    def _cell(self, y: Array) -> tuple[Array, Array, Array]:
        """Return where y's cell starts, and the cdf at its two edges."""
        start = self.grid.nearest(y) - self.grid.step / 2
        return start, self._cdf_at_edge(start), self._cdf_at_edge(start + self.grid.step)

    def _cdf_at_edge(self, edge: Array) -> Array:
        cdf = self.truth.cdf(edge)
        cdf = np.where(edge < self.grid.low, LEAK * cdf, cdf)
        return np.where(edge > self.grid.high, 1 - LEAK * (1 - cdf), cdf)

    def _knots(self) -> Array:
        """Return up to MAX_KNOTS edges (knot, row) of the cells that hold nearly all the mass."""
        grid, neglected = self.grid, 2 * LEAK  # so that the leaked tails lie outside
        first, last = (
            grid.nearest(np.clip(self.truth.quantile(q), grid.low, grid.high))
            for q in (neglected, 1 - neglected)
        )
        cells = np.round((last - first) / grid.step) + 1
        stride = np.ceil(cells / MAX_KNOTS)
        steps = np.arange(np.ceil(cells / stride).max() + 1)[:, None] * stride
        return first + grid.step * (np.minimum(steps, cells) - 0.5)
