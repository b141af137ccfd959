"""An axis holds the values that one input may take.

A point has a number for each axis, with a category as the position of its label. A share is a
position along an axis, from 0 to 1, on its own linear or log scale.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from credent._types import Array

ROUND_OFF = 1e-9  # as a share of a range; values this close count as equal
DIGITS = 5  # a proposed value keeps this many digits of its range, which a laboratory could set
# A recorded value is seldom exactly the one that was set, as with 80.1 for 80. It may pass a limit
# or miss a fixed value by this share of that value, though never by more of the whole range.
TOLERANCE = 0.01
STEP_TOLERANCE = 0.05  # and it may miss a step by this share of the distance to the next one


@dataclass(frozen=True)
class Range:
    """Any value from `low` to `high`."""

    low: float
    high: float
    log: bool = False
    size = math.inf

    def from_shares(self, shares: Array, low: Any, high: Any) -> Array:
        """Map shares to values between the given ends."""
        values = low * (high / low) ** shares if self.log else low + shares * (high - low)
        return self.nearest(values)

    def nearest(self, values: Array) -> Array:
        return np.clip(values, self.low, self.high)

    def shares(self, values: Array) -> Array:
        """Map values to shares of the whole range."""
        if self.log:
            return np.log(values / self.low) / math.log(self.high / self.low)
        return (values - self.low) / (self.high - self.low)

    def near(self, values: Array, step_size: Array, rng: np.random.Generator) -> Array:
        """Move most of the values at random, by about `step_size` in shares."""
        shares = np.clip(self.shares(values) + step_size * rng.standard_normal(len(values)), 0, 1)
        moved = self.from_shares(shares, self.low, self.high)
        return np.where(rng.random(len(values)) < 0.7, moved, values)

    def match(self, values: Array) -> tuple[Array, Array]:
        """Return the design values that recorded ones stand for, and which lie on the axis."""
        nearest = self.nearest(values)
        tolerances = TOLERANCE * limit_scale(nearest, self.scale_at(nearest))
        return nearest, np.abs(values - nearest) <= tolerances

    def scale_at(self, values: Array) -> Array:
        """Return the derivative of each value in its share."""
        if self.log:
            return values * math.log(self.high / self.low)
        return np.full(len(values), self.high - self.low)

    def decimals(self, values: Array) -> Array:
        """Return the number of decimals to which each value is rounded."""
        return DIGITS - np.ceil(np.log10(values if self.log else self.scale_at(values)))

    def column(self, values: Array) -> Any:
        return values

    def read(self, column: pd.Series) -> Array:
        return _numbers(column)


@dataclass(frozen=True, eq=False)
class Levels:
    """A finite set of numbers, in ascending order."""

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

    def from_shares(self, shares: Array, low: Any, high: Any) -> Array:
        margin = ROUND_OFF * (self.high - self.low)
        first, stop = (np.searchsorted(self.values, end) for end in (low - margin, high + margin))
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

    def near(self, values: Array, step_size: Array, rng: np.random.Generator) -> Array:
        moved = self.from_shares(self._shares_near(values, step_size, rng), self.low, self.high)
        return np.where(rng.random(len(values)) < 0.3, moved, values)

    def match(self, values: Array) -> tuple[Array, Array]:
        """As for `Range`. A value between two steps is on the axis, and stands for itself."""
        if self.size == 1:  # whole numbers may be codes, such as a year
            tolerances = np.array(
                [min(TOLERANCE * abs(self.low), 0.5) + ROUND_OFF * (not self.low)]
            )
        else:
            steps = np.pad(np.diff(self.values), 1, "edge")
            tolerances = STEP_TOLERANCE * np.minimum(steps[1:], steps[:-1])
        nearest = self.nearest(values)
        is_on_step = np.abs(values - nearest) <= tolerances[np.searchsorted(self.values, nearest)]
        is_between = (self.low < values) & (values < self.high)
        return np.where(is_on_step, nearest, values), is_on_step | is_between

    def _shares_near(self, values: Array, step_size: Array, rng: np.random.Generator) -> Array:
        steps = rng.standard_normal(len(values)) * np.maximum(step_size, 1 / self.size)
        return np.clip(self.shares(values) + steps, 0, 1)

    def column(self, values: Array) -> Any:
        return values.astype(self.values.dtype)

    def read(self, column: pd.Series) -> Array:
        return _numbers(column)


class Categories(Levels):
    """Labels without an order."""

    def __init__(self, labels: list[Any]) -> None:
        super().__init__(np.arange(len(labels)))
        self.labels = pd.Index(labels)

    def column(self, values: Array) -> Any:
        return self.labels[values.astype(int)]

    def read(self, column: pd.Series) -> Array:
        positions = self.labels.map(str).get_indexer(column.astype(str))
        return np.where(positions < 0, np.nan, positions)

    def _shares_near(self, values: Array, step_size: Array, rng: np.random.Generator) -> Array:
        return rng.random(len(values))


Axis = Range | Levels


def points_from_shares(axes: Sequence[Axis], shares: Array) -> Array:
    """Map shares (point, axis) of the whole axes to points."""
    pairs = zip(axes, shares.T, strict=True)
    return np.column_stack(
        [axis.from_shares(column, axis.low, axis.high) for axis, column in pairs]
    )


def nearest_on(axes: Sequence[Axis], points: Array) -> Array:
    """Move each coordinate to the nearest value of its axis, ignoring any constraints."""
    return np.column_stack(
        [axis.nearest(column) for axis, column in zip(axes, points.T, strict=True)]
    )


def limit_scale(limit: Any, extent: Any) -> Array:
    """Return what a tolerance at a limit is relative to: the limit, up to the quantity's extent.

    A limit of 0 has no size of its own, and takes the extent.
    """
    return np.where(limit == 0, extent, np.minimum(np.abs(limit), extent))


def _numbers(column: pd.Series) -> Array:
    return pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
