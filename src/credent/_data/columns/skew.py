"""A transform of a skewed input that spreads out the end where its values are crowded."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from credent._data.scaling import MAX_VALUE, moments
from credent._types import Array

# With fewer distinct values, a transform gives the network nothing new.
MIN_DISTINCT_VALUES = 4
# This share is trimmed from each end of a column, so that one outlier does not add decades.
TRIMMED_SHARE = 0.05
# If the rest spans this many powers of ten, as that of three decades does, the transform is like a
# logarithm.
MIN_DECADES = 2.5


@dataclass(frozen=True)
class Unskewing:
    """(asinh((x − origin) / width) − mean) / sd: like a logarithm, but defined for every x."""

    origin: float
    width: float
    mean: float = 0.0
    sd: float = 1.0

    @classmethod
    def from_crowded_end(cls, values: Array, skew: float) -> Self | None:
        if len(np.unique(values)) < MIN_DISTINCT_VALUES:
            return None
        origin = float(values.min() if skew > 0 else values.max())
        width = float(np.median(np.abs(values - origin)[values != origin])) / 2
        return cls(origin, width)._standardised(values)

    @classmethod
    def about_zero(cls, values: Array) -> Self:
        """Return a transform that is logarithmic over all the values' decades, for either sign."""
        return cls(0.0, _size_range(values)[0] / 10)._standardised(values)

    def apply(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            widths = np.clip((values - self.origin) / self.width, -MAX_VALUE, MAX_VALUE)
        return (np.arcsinh(widths) - self.mean) / self.sd

    def slope(self, values: Array) -> Array:
        return 1 / (self.sd * np.hypot(self.width, values - self.origin))

    def _standardised(self, values: Array) -> Self:
        return type(self)(self.origin, self.width, *moments(self.apply(values)))


def spans_decades(values: Array) -> bool:
    """Whether the magnitudes span several decades, with no wide gap such as a code would leave."""
    sizes = np.unique(np.abs(values[values != 0]))
    if len(sizes) < MIN_DISTINCT_VALUES:
        return False
    smallest, largest = np.log10(_size_range(values))
    steps = np.diff(np.clip(np.log10(sizes), smallest, largest))
    return bool(largest - smallest >= MIN_DECADES and steps.max() < (largest - smallest) / 2)


def _size_range(values: Array) -> tuple[float, float]:
    sizes = np.abs(values[values != 0])
    low, high = np.quantile(sizes, [TRIMMED_SHARE, 1 - TRIMMED_SHARE], method="nearest")
    return float(low), float(high)
