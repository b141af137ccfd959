"""The values that one input may take. In a point, a category is held as its position."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from credent._types import Array

SLACK = 1e-9  # of a range; it forgives rounding
DIGITS = 5  # of a range, that a value keeps when it is written down
# A value that was reached, as 80.1 for 80, may miss by these shares: of a range, of a step, and of
# a fixed value.
MISS_OF_RANGE, MISS_OF_STEP, MISS_OF_VALUE = 0.01, 0.05, 0.01


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False
    size = math.inf

    def spread(self, shares: Array, low: Any, high: Any) -> Array:
        """Values that are even between the two ends, from `shares` that are even from 0 to 1."""
        values = low * (high / low) ** shares if self.log else low + shares * (high - low)
        return self.nearest(values)

    def nearest(self, values: Array) -> Array:
        return np.clip(values, self.low, self.high)

    def shares(self, values: Array) -> Array:
        """How far along the whole range each lies."""
        if self.log:
            return np.log(values / self.low) / math.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low)

    def near(self, values: Array, reach: Array, rng: np.random.Generator) -> Array:
        """Most are moved by about `reach`, in shares."""
        shares = np.clip(self.shares(values) + reach * rng.standard_normal(len(values)), 0, 1)
        moved = self.spread(shares, self.low, self.high)
        return np.where(rng.random(len(values)) < 0.7, moved, values)

    def match(self, values: Array) -> tuple[Array, Array]:
        """The settings that these measured values stand for, and whether they lie on the axis."""
        settings = self.nearest(values)
        return settings, np.abs(values - settings) <= MISS_OF_RANGE * self.stretch(settings)

    def stretch(self, values: Array) -> Array:
        """The slope of a value in its share."""
        if self.log:
            return values * math.log(self.high / self.low)
        return np.full(len(values), self.high - self.low)

    def decimals(self, values: Array) -> Array:
        return DIGITS - np.ceil(np.log10(values if self.log else self.stretch(values)))

    def column(self, values: Array) -> Any:
        return values

    def read(self, column: pd.Series) -> Array:
        return _numbers(column)


@dataclass(frozen=True, eq=False)
class Levels:
    """Some numbers, in order."""

    values: Array
    log: bool = False

    @property
    def low(self) -> float:
        return float(self.values[0])

    @property
    def high(self) -> float:
        return float(self.values[-1])

    @property
    def size(self) -> int:
        return len(self.values)

    def spread(self, shares: Array, low: Any, high: Any) -> Array:
        slack = SLACK * (self.high - self.low)
        first, stop = (np.searchsorted(self.values, end) for end in (low - slack, high + slack))
        picks = first + shares * (stop - first)
        if self.log:
            picks = np.searchsorted(self.values, self.nearest(low * (high / low) ** shares))
        return self.values[np.clip(picks.astype(int), first, stop - 1).clip(0)].astype(float)

    def nearest(self, values: Array) -> Array:
        middles = (self.values[1:] + self.values[:-1]) / 2
        return self.values[np.searchsorted(middles, values)].astype(float)

    def shares(self, values: Array) -> Array:
        if self.log and self.size > 1:
            return Range(self.low, self.high, log=True).shares(values)
        return (np.searchsorted(self.values, values) + 0.5) / self.size

    def near(self, values: Array, reach: Array, rng: np.random.Generator) -> Array:
        moved = self.spread(self._shares_near(values, reach, rng), self.low, self.high)
        return np.where(rng.random(len(values)) < 0.3, moved, values)

    def match(self, values: Array) -> tuple[Array, Array]:
        """A value between two steps stands for itself."""
        if self.size == 1:  # whole numbers may be codes, as a year is
            misses = np.array([min(MISS_OF_VALUE * abs(self.low), 0.5) + SLACK * (not self.low)])
        else:
            steps = np.pad(np.diff(self.values), 1, "edge")
            misses = MISS_OF_STEP * np.minimum(steps[1:], steps[:-1])
        nearest = self.nearest(values)
        is_set = np.abs(values - nearest) <= misses[np.searchsorted(self.values, nearest)]
        return np.where(is_set, nearest, values), is_set | (values > self.low) & (
            values < self.high
        )

    def _shares_near(self, values: Array, reach: Array, rng: np.random.Generator) -> Array:
        steps = rng.standard_normal(len(values)) * np.maximum(reach, 1 / self.size)
        return np.clip(self.shares(values) + steps, 0, 1)

    def column(self, values: Array) -> Any:
        return values.astype(self.values.dtype)

    def read(self, column: pd.Series) -> Array:
        return _numbers(column)


class Categories(Levels):
    def __init__(self, labels: list[Any]) -> None:
        super().__init__(np.arange(len(labels)))
        self.labels = pd.Index(labels)

    def column(self, values: Array) -> Any:
        return self.labels[values.astype(int)]

    def read(self, column: pd.Series) -> Array:
        positions = self.labels.map(str).get_indexer(column.astype(str))
        return np.where(positions < 0, np.nan, positions)

    def _shares_near(self, values: Array, reach: Array, rng: np.random.Generator) -> Array:
        return rng.random(len(values))


Axis = Range | Levels


def spread_over(axes: Sequence[Axis], shares: Array) -> Array:
    """Points (point, axis) from shares of each whole axis."""
    pairs = zip(axes, shares.T, strict=True)
    return np.column_stack([axis.spread(own, axis.low, axis.high) for axis, own in pairs])


def nearest_on(axes: Sequence[Axis], points: Array) -> Array:
    """On each axis alone."""
    return np.column_stack([axis.nearest(own) for axis, own in zip(axes, points.T, strict=True)])


def _numbers(column: pd.Series) -> Array:
    return pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
