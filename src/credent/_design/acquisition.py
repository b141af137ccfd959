"""Acquisition functions: what a row is worth, given the picks so far.

Values are joint posterior draws (draw, row, output).
"""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Protocol

import moocore
import numpy as np
from scipy.special import ndtri
from scipy.stats import iqr

from credent._design.goals import Goals
from credent._design.scores import sobol_points
from credent._types import Array

N_DIRECTIONS = 4096  # over all the draws; they estimate a hypervolume to about a percent
REFERENCE_MARGIN = 0.1  # the reference point lies this share of the front's extent beyond it
# Where no draw improves, a gain of about this size remains, whose slope leads towards the best.
GAIN_FLOOR = 1e-6
ROWS_AT_ONCE = 32  # keeps the (draw, direction, row) arrays in the processor's cache


class Acquisition(Protocol):
    def gains(self, values: Array) -> Array:
        """Return the gains (draw, row), ignoring the limits."""

    def slopes(self, values: Array) -> Array:
        """Return the derivatives (draw, row, aim) of the gains in the values."""

    def add(self, values: Array) -> None:
        """Count these rows as picked."""


class Improvement:
    """The gain in hypervolume over the measured rows and earlier picks that meet the limits.

    A hypervolume is the mean k-th power of how far the front reaches along random directions
    (Golovin and Zhang, arXiv 2006.04655), and each draw has a few directions of its own. For one
    goal this is noisy expected improvement. A pick extends the front in the draws where it does
    well, so the next pick is one that does well in the others (Wilson et al., arXiv 1805.10196).

    measured: returns the measured rows' values, in chunks.
    is_baseline: (measured row,), whether a pick must improve on it.
    only_front: keep only the baseline rows whose posterior means are on the Pareto front.
    """

    def __init__(
        self,
        goals: Goals,
        measured: Callable[[], Iterable[Array]],
        is_baseline: Array,
        only_front: bool,
    ) -> None:
        self._goals, self._power = goals, len(goals.aims)
        parts = [
            (goals.utilities(x).mean(axis=0), goals.are_met(x).mean(axis=0)) for x in measured()
        ]
        means, chances = map(np.concatenate, zip(*parts, strict=True))
        on_front = front_of(means, is_baseline & (chances >= 0.5))
        self.reference, self.spans = _reference_and_spans(means, on_front)
        self._directions = _directions(len(next(iter(measured()))), self._power)
        self.reach = np.zeros(self._directions.shape[:2])
        # In a draw where no row meets the limits yet, meeting them is a gain in itself.
        self._none_feasible = np.ones((len(self.reach), 1), dtype=bool)
        counted, start = on_front if only_front else is_baseline, 0
        for values in measured():
            stop = start + values.shape[1]
            self.add(values[:, counted[start:stop]])
            start = stop
        self._none_feasible &= bool(goals.limits)

    def gains(self, values: Array) -> Array:
        return np.hstack([self._gains(rows) for rows in _chunks(values)]) + self._none_feasible

    def slopes(self, values: Array) -> Array:
        ratios = self._scaled(values)[:, None] / self._directions[:, :, None]
        reach = ratios.min(axis=-1)
        short = np.maximum(self.reach[..., None] - reach, 0)
        on_reach = np.where(
            short > 0,
            (GAIN_FLOOR / (GAIN_FLOOR + short)) ** 2,
            self._power * reach ** (self._power - 1),
        )
        on_scaled = (
            (ratios == reach[..., None]) * on_reach[..., None] / self._directions[:, :, None]
        )
        return on_scaled.mean(axis=1) * self._goals.signs(values) / self.spans

    def add(self, values: Array) -> None:
        self.reach = self.reach_with(values)
        self._none_feasible &= ~self._goals.are_met(values).any(axis=1, keepdims=True)

    def reach_with(self, values: Array) -> Array:
        """Return how far the front would reach (draw, direction) with these rows added."""
        reach = self.reach
        for rows in _chunks(values):
            met = self._goals.are_met(rows)[:, None]
            reach = np.maximum(reach, (self._reaches(rows) * met).max(axis=-1))
        return reach

    def _gains(self, values: Array) -> Array:
        reach, front = self._reaches(values), self.reach[..., None]
        higher = np.maximum(reach, front)
        floors = GAIN_FLOOR**2 / (GAIN_FLOOR + (higher - reach))
        # Products are several times quicker than a power.
        volumes, before = (math.prod([x] * self._power) for x in (higher, front))
        return np.mean(volumes - before + floors, axis=1)

    def _reaches(self, values: Array) -> Array:
        """Return how far each row reaches along each direction: (draw, direction, row)."""
        scaled = self._scaled(values)
        aims = np.moveaxis(scaled, -1, 0).copy()[:, :, None]
        return reduce(np.minimum, (x / self._directions[..., i, None] for i, x in enumerate(aims)))

    def _scaled(self, values: Array) -> Array:
        return (self._goals.utilities(values) - self.reference) / self.spans


class Exploration:
    """The posterior variance that would remain once the earlier picks had been measured.

    Each pick removes its own direction from the centred draws. Together these projections are
    I − directions · weights, with a column and a row for each pick.
    """

    def __init__(self) -> None:
        self._directions: list[Array] = []
        self._weights: list[Array] = []

    def gains(self, values: Array) -> Array:
        return self._residuals(values) ** 2

    def slopes(self, values: Array) -> Array:
        return 2 * self._residuals(values)[..., None]

    def add(self, values: Array) -> None:
        for row in range(values.shape[1]):
            residual = self._residuals(values[:, [row]])[:, 0]
            direction = residual / max(np.linalg.norm(residual), np.finfo(float).tiny)
            weights = direction
            if self._directions:
                weights = direction - (np.array(self._directions) @ direction) @ self._weights
            self._directions.append(direction)
            # Leaving a tenth keeps a ranking when picks outnumber the model's degrees of freedom.
            self._weights.append(0.9 * weights)

    def _residuals(self, values: Array) -> Array:
        centred = values[..., 0] - values[..., 0].mean(axis=0)
        if not self._directions:
            return centred
        return centred - np.transpose(self._directions) @ (self._weights @ centred)


def front_of(utilities: Array, allowed: Array) -> Array:
    """Mark the `allowed` rows that are on the Pareto front of `utilities` (row, aim)."""
    on_front = np.zeros(len(utilities), dtype=bool)
    if allowed.any():
        padded = np.pad(utilities[allowed], [(0, 0), (0, 1)])  # moocore wants two aims or more
        on_front[allowed] = moocore.is_nondominated(padded, maximise=True)
    return on_front


def _reference_and_spans(means: Array, on_front: Array) -> tuple[Array, Array]:
    """Return the hypervolume's reference point, and the best values' distances from it."""
    spread = np.ptp(means, axis=0)
    spread = np.where(spread > 0, spread, 1)
    if means.shape[1] == 1 or not on_front.any():
        return means.min(axis=0) - spread, 2 * spread
    # A small front must not shut out the rest of the trade-off.
    extent, typical = (
        np.ptp(means[on_front], axis=0),
        iqr(means, axis=0).clip(REFERENCE_MARGIN * spread),
    )
    margin = REFERENCE_MARGIN * np.maximum(extent, typical / 2)
    return means[on_front].min(axis=0) - margin, extent + margin


def _directions(n_draws: int, n_aims: int) -> Array:
    """Return unit vectors (draw, direction, aim), spread evenly over the positive orthant."""
    per_draw = 1 if n_aims == 1 else math.ceil(N_DIRECTIONS / n_draws)
    normals = ndtri(0.5 + sobol_points(n_draws * per_draw, n_aims, np.random.default_rng(0)) / 2)
    return (normals / np.linalg.norm(normals, axis=1, keepdims=True)).reshape(n_draws, per_draw, -1)


def _chunks(values: Array) -> Iterable[Array]:
    return (values[:, i : i + ROWS_AT_ONCE] for i in range(0, values.shape[1], ROWS_AT_ONCE))
