"""What a row is worth, given the picks so far. Values are joint draws (draw, row, output)."""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Protocol

import moocore
import numpy as np
from scipy.special import ndtri
from scipy.stats import iqr, qmc

from credent._design.goals import Goals
from credent._types import Array

DIRECTIONS = 4096  # over all the draws
MARGIN = 0.1  # beyond the front's worst values, as a share of its extent
# Where no draw improves, a gain of about this size remains to lead towards the best.
REMNANT = 1e-6
ROWS_AT_ONCE = 32


class Acquisition(Protocol):
    def gains(self, values: Array) -> Array:
        """(draw, row), were the limits met."""

    def slopes(self, values: Array) -> Array:
        """Of the gains in the values that are aimed at: (draw, row, aim)."""

    def add(self, values: Array) -> None:
        """Count these rows as picked."""


class Improvement:
    """The gain in hypervolume over the measured rows and earlier picks that meet the limits.

    A hypervolume is the mean k-th power of how far the front reaches along random directions
    (Golovin and Zhang, arXiv 2006.04655), and each draw has a few directions of its own. For one
    goal this is noisy expected improvement. A pick raises the bar in the draws where it does well,
    so the next is one that does well in the others (Wilson et al., arXiv 1805.10196).

    measured: gives the measured rows' values, in chunks.
    sets_bar: for each, whether it must be beaten; with `only_front`, if it is best on average.
    """

    def __init__(
        self,
        goals: Goals,
        measured: Callable[[], Iterable[Array]],
        sets_bar: Array,
        only_front: bool,
    ) -> None:
        self._goals, self._power = goals, len(goals.aims)
        parts = [
            (goals.utilities(x).mean(axis=0), goals.are_met(x).mean(axis=0)) for x in measured()
        ]
        means, chances = map(np.concatenate, zip(*parts, strict=True))
        on_front = front_of(means, sets_bar & (chances >= 0.5))
        self.reference, self.spans = _frame(means, on_front)
        self._directions = _directions(len(next(iter(measured()))), self._power)
        self.reach = np.zeros(self._directions.shape[:2])
        self._lacks_any = np.ones((len(self.reach), 1), dtype=bool)
        counted, start = on_front if only_front else sets_bar, 0
        for values in measured():
            self.add(values[:, counted[start : (start := start + values.shape[1])]])
        self._lacks_any &= bool(goals.limits)

    def gains(self, values: Array) -> Array:
        return np.hstack([self._gains(rows) for rows in _chunks(values)]) + self._lacks_any

    def slopes(self, values: Array) -> Array:
        ratios = self._scaled(values)[:, None] / self._directions[:, :, None]
        reach = ratios.min(axis=-1)
        short = np.maximum(self.reach[..., None] - reach, 0)
        on_reach = np.where(
            short > 0, (REMNANT / (REMNANT + short)) ** 2, self._power * reach ** (self._power - 1)
        )
        on_scaled = (
            (ratios == reach[..., None]) * on_reach[..., None] / self._directions[:, :, None]
        )
        return on_scaled.mean(axis=1) * self._goals.signs(values) / self.spans

    def add(self, values: Array) -> None:
        self.reach = self.reach_with(values)
        self._lacks_any &= ~self._goals.are_met(values).any(axis=1, keepdims=True)

    def reach_with(self, values: Array) -> Array:
        """(draw, direction), if these rows were added."""
        reach = self.reach
        for rows in _chunks(values):
            met = self._goals.are_met(rows)[:, None]
            reach = np.maximum(reach, (self._reaches(rows) * met).max(axis=-1))
        return reach

    def _gains(self, values: Array) -> Array:
        reach, bar = self._reaches(values), self.reach[..., None]
        higher = np.maximum(reach, bar)
        remnants = REMNANT**2 / (REMNANT + (higher - reach))
        # Products are several times quicker than a power.
        volumes, before = (math.prod([x] * self._power) for x in (higher, bar))
        return np.mean(volumes - before + remnants, axis=1)

    def _reaches(self, values: Array) -> Array:
        """(draw, direction, row)."""
        scaled = self._scaled(values)
        aims = np.moveaxis(scaled, -1, 0).copy()[:, :, None]
        return reduce(np.minimum, (x / self._directions[..., i, None] for i, x in enumerate(aims)))

    def _scaled(self, values: Array) -> Array:
        return (self._goals.utilities(values) - self.reference) / self.spans


class Exploration:
    """The variance that remains once the earlier picks have revealed what they would."""

    def __init__(self) -> None:
        self._revealed: list[Array] = []

    def gains(self, values: Array) -> Array:
        return self._unknown(values) ** 2

    def slopes(self, values: Array) -> Array:
        return 2 * self._unknown(values)[..., None]

    def add(self, values: Array) -> None:
        for row in range(values.shape[1]):
            unknown = self._unknown(values[:, [row]])[:, 0]
            self._revealed.append(unknown / max(np.linalg.norm(unknown), np.finfo(float).tiny))

    def _unknown(self, values: Array) -> Array:
        unknown = values[..., 0] - values[..., 0].mean(axis=0)
        for revealed in self._revealed:
            # Leaving a tenth keeps a ranking when picks outnumber the model's degrees of freedom.
            unknown -= 0.9 * np.outer(revealed, revealed @ unknown)
        return unknown


def front_of(utilities: Array, allowed: Array) -> Array:
    """Which of the `allowed` rows no other beats in every one of `utilities` (row, aim)."""
    on_front = np.zeros(len(utilities), dtype=bool)
    if allowed.any():
        padded = np.pad(utilities[allowed], [(0, 0), (0, 1)])  # moocore wants two aims or more
        on_front[allowed] = moocore.is_nondominated(padded, maximise=True)
    return on_front


def _frame(means: Array, on_front: Array) -> tuple[Array, Array]:
    """The point from which volume is measured, and how far the best values lie from it."""
    spread = np.ptp(means, axis=0)
    spread = np.where(spread > 0, spread, 1)
    if means.shape[1] == 1 or not on_front.any():
        return means.min(axis=0) - spread, 2 * spread
    # A small front must not shut out the rest of the trade-off.
    extent, usual = np.ptp(means[on_front], axis=0), iqr(means, axis=0).clip(MARGIN * spread)
    margin = MARGIN * np.maximum(extent, usual / 2)
    return means[on_front].min(axis=0) - margin, extent + margin


def _directions(n_draws: int, n_aims: int) -> Array:
    """(draw, direction, aim), evenly over the positive part of the unit sphere."""
    each = 1 if n_aims == 1 else math.ceil(DIRECTIONS / n_draws)
    shares = qmc.Sobol(n_aims, rng=0).random_base2(math.ceil(math.log2(n_draws * each)))
    normals = ndtri(0.5 + shares[: n_draws * each].clip(1e-9, 1 - 1e-9) / 2)
    return (normals / np.linalg.norm(normals, axis=1, keepdims=True)).reshape(n_draws, each, -1)


def _chunks(values: Array) -> Iterable[Array]:
    return (values[:, i : i + ROWS_AT_ONCE] for i in range(0, values.shape[1], ROWS_AT_ONCE))
