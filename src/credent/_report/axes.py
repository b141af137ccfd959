"""A chart's axes: where a value lies along each, and its ticks."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from credent._types import Array

# The share of the data's range that is left free at each end, if no limits are given.
MARGIN = 0.05
# Browsers fail to draw a line to a point that lies much further out, in lengths of the axis.
FAR = 1000
MAX_TICKS = 9
MAX_CATEGORY_CHARACTERS = 14
# A pandas frequency, its rough length in seconds, and the format of its ticks.
DATE_STEPS = (
    *((f"{n}s", n, "%H:%M:%S") for n in (1, 5, 15)),
    *((f"{n}min", 60 * n, "%H:%M") for n in (1, 5, 15)),
    *((f"{n}h", 3600 * n, "%d %b %H:%M") for n in (1, 3, 6, 12)),
    *((f"{n}D", 86_400 * n, "%Y-%m-%d") for n in (1, 2, 4, 7, 14)),
    *((f"{n}MS", 2.63e6 * n, "%b %Y") for n in (1, 2, 3, 6)),
    *((f"{n}YS", 3.16e7 * n, "%Y") for n in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000)),
)


class Ticks(NamedTuple):
    values: Array
    labels: list[str]


@dataclass(frozen=True)
class Axis:
    """A linear axis. Without `limits`, it spans whatever is drawn."""

    title: str = ""
    limits: tuple[float, float] | None = None
    smallest_step: ClassVar[float] = 0

    def around(self, values: Array) -> Self:
        """Return this axis with limits that differ."""
        if self.limits is not None and self.limits[0] < self.limits[1]:
            return self
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        margin = MARGIN * (high - low or abs(high) or 1)
        return replace(self, limits=(low - margin, high + margin))

    def shares(self, values: Array) -> Array:
        """Map the limits to 0 and 1, and infinite values to them too."""
        low, high = self._stretch(np.array(self.limits))
        shares = (self._stretch(values) - low) / (high - low)
        return np.where(np.isinf(shares), shares > 0, shares.clip(-FAR, FAR))

    def tick_choices(self) -> Iterator[Ticks]:
        """Yield sets of ticks within the limits, from dense to sparse."""
        low, high = self._ends
        finest = max((high - low) / MAX_TICKS, self.smallest_step, 1e-14 * abs(high))
        for power in count(math.floor(math.log10(finest))):
            for step in (factor * 10.0**power for factor in (1, 2, 5)):
                if step > high - low:
                    return
                if step >= finest:
                    values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
                    yield Ticks(values, self._labels(values, power))

    @property
    def _ends(self) -> tuple[float, float]:
        assert self.limits is not None
        return self.limits

    def _stretch(self, values: Array) -> Array:
        return values

    def _labels(self, values: Array, power: int) -> list[str]:
        """The values are multiples of 10 to this power."""
        if abs(power) > 6:
            texts = [re.sub(r"\.?0*e", "e", f"{x:.13e}") if x else "0" for x in values]
        else:
            separator = "," * bool(np.any(np.abs(values) >= 10_000))  # none in a year
            texts = [f"{x:{separator}.{max(-power, 0)}f}" for x in values]
        return list(map(_with_minus_signs, texts))


class WholeAxis(Axis):
    """Its ticks are whole numbers."""

    smallest_step = 1


@dataclass(frozen=True)
class PercentAxis(Axis):
    """For shares, from 0 to 1."""

    limits: tuple[float, float] | None = (-0.03, 1.03)
    smallest_step = 0.01

    def _labels(self, values: Array, power: int) -> list[str]:
        return [f"{x:.0%}" for x in values]


class LogAxis(Axis):
    """What is not positive lies at its lower end."""

    def around(self, values: Array) -> Self:
        if self.limits is not None:
            return self
        low, high = np.exp(Axis().around(self._stretch(values))._ends)
        return replace(self, limits=(low, high))

    def tick_choices(self) -> Iterator[Ticks]:
        low, high = self._ends
        if high < 10 * low:
            yield from super().tick_choices()
            return
        powers = np.arange(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        within_decades = (np.outer(10.0**powers, x).ravel() for x in ((1, 2, 5), (1, 3)))
        decades = (10.0 ** powers[::-stride][::-1] for stride in range(1, len(powers) + 1))
        for values in (*within_decades, *decades):
            values = values[(low <= values) & (values <= high)]
            if len(values) <= MAX_TICKS:
                yield Ticks(values, [_with_minus_signs(f"{x:,g}") for x in values])

    def _stretch(self, values: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(values, 0))


class DateAxis(Axis):
    """Its values are seconds since 1970."""

    def tick_choices(self) -> Iterator[Ticks]:
        low, high = self._ends
        first, last = (pd.Timestamp(np.datetime64(round(end), "s")) for end in (low, high))
        for frequency, seconds, form in DATE_STEPS:
            if high - low <= MAX_TICKS * seconds:
                start = first.ceil(frequency if seconds <= 86_400 else "D")
                dates = pd.date_range(start, last, freq=frequency, unit="s")
                yield Ticks(dates.asi8, [date.strftime(form) for date in dates])


@dataclass(frozen=True)
class CategoryAxis(Axis):
    """Its values are positions in `labels`, where None stands for a missing value."""

    labels: Sequence[str | None] = ()

    def around(self, values: Array) -> Self:
        return replace(self, limits=(-0.5, len(self.labels) - 0.5))

    def tick_choices(self) -> Iterator[Ticks]:
        yield Ticks(np.arange(len(self.labels)), list(map(shortened, self.labels)))


def _with_minus_signs(number: str) -> str:
    return number.replace("-", "−")


def shortened(label: str | None, most: int = MAX_CATEGORY_CHARACTERS) -> str:
    text = "(missing)" if label is None else label
    return text if len(text) <= most else f"{text[: most - 1]}…"
