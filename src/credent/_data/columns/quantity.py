"""A column of numbers, dates or durations."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype

from credent._data.columns.base import Column
from credent._data.columns.skew import Unskewing, spans_decades
from credent._data.frames import as_numbers, check_parsed
from credent._data.scaling import (
    LINEAR_RANGE,
    Scaling,
    bounded,
    check_unscaled,
    moments,
    outlying_values,
    scaling_still_fits,
    unit_of,
)
from credent._data.unknowns import MISSING
from credent._types import Array

# A constant that passed through float32 or a text file can differ by this relative amount...
ROUNDING = 2e-6
# ...and take this many distinct values. A column with more of them is really varying.
MAX_ROUNDED_VALUES = 4
# A column with this much skewness gets a second input, with the skew removed.
MIN_SKEW = 1.0

_KINDS = {
    "number": ("floating", "integer", "mixed-integer-float", "decimal", "complex", "boolean"),
    "date": ("datetime64", "datetime", "date"),
    "duration": ("timedelta64", "timedelta"),
}


@dataclass(frozen=True)
class Quantity(Column):
    """A number, or a date or duration in seconds, as z = (value − offset) / scale.

    Beyond ±`knee`, z grows only as a logarithm, so that no outlier can swamp the other inputs.
    A missing value is replaced by the mean. If training had any (`has_gaps`), a second input flags
    them. With `unskewing`, a last input holds the value again with its skew removed.
    """

    name: str
    kind: str
    mean: float
    offset: float
    scale: float
    low: float
    high: float
    has_gaps: bool
    unskewing: Unskewing | None = None
    knee: float = math.inf

    @classmethod
    def learn(cls, name: str, column: pd.Series, scaling: Scaling) -> Self | None:
        if (kind := quantity_kind(column)) is None:
            return None
        values = _magnitudes(name, column, kind)
        if (missing := np.isnan(values)).all():
            # An infinite scale encodes every value as 0, since nothing was learned about any.
            return cls(name, kind, 0.0, 0.0, math.inf, math.inf, -math.inf, True)
        seen, has_gaps = values[~missing], bool(missing.any())
        low, high = float(seen.min()), float(seen.max())
        inliers = ~missing & ~outlying_values(values) if scaling.transforms else ~missing
        mean, sd = moments(values[inliers], scaling.weights_of(inliers))
        tolerance = ROUNDING * abs(mean)
        if high - low < min(tolerance, 1) and len(np.unique(seen)) <= MAX_ROUNDED_VALUES:
            sd, low, high = 0.0, low - tolerance, high + tolerance
        if not scaling.standardize:
            check_unscaled(f"Column {name!r}", seen)
            return cls(name, kind, mean, 0.0, 1.0, low, high, has_gaps)
        plain = cls(name, kind, mean, mean, unit_of(mean, sd), low, high, has_gaps)
        if not scaling.transforms:
            return plain
        z = (values[inliers] - mean) / plain.scale
        knee = max(LINEAR_RANGE, float(np.abs(z).max()))
        if spans_decades(seen):
            return replace(plain, knee=knee, unskewing=Unskewing.about_zero(seen))
        is_skewed = abs(skew := float(np.mean(z**3))) >= MIN_SKEW
        unskewing = Unskewing.from_crowded_end(values[inliers], skew) if is_skewed else None
        return replace(plain, knee=knee, unskewing=unskewing)

    @property
    def width(self) -> int:
        return 1 + self.has_gaps + (self.unskewing is not None)

    @property
    def ard_groups(self) -> list[int]:
        return [1] * self.width

    @property
    def continuous_inputs(self) -> list[int]:
        return [0 if self.unskewing is None else self.width - 1]

    @property
    def increasing_inputs(self) -> list[int]:
        return sorted({0, *self.continuous_inputs})

    @property
    def spans_decades(self) -> bool:
        """Whether it is best seen on a log axis."""
        return self.unskewing is not None and self.unskewing.origin == 0 and self.low > 0

    def scaled_like(self, earlier: Any) -> "Quantity | None":
        if (
            isinstance(earlier, Quantity)
            and (earlier.kind, earlier.has_gaps) == (self.kind, self.has_gaps)
            and math.isinf(earlier.scale) == math.isinf(self.scale)
            and scaling_still_fits(earlier.offset, earlier.scale, self.offset, self.scale)
        ):
            return replace(earlier, low=self.low, high=self.high)
        return None

    def encode(self, column: pd.Series, out: Array) -> None:
        values = self._read(column)
        missing = np.isnan(values)
        values = np.where(missing, self.mean, values)
        with np.errstate(over="ignore"):
            out[:, 0] = bounded((values - self.offset) / self.scale)
        z = out[far := np.abs(out[:, 0]) > self.knee, 0]
        out[far, 0] = np.sign(z) * (self.knee + np.log1p(np.abs(z) - self.knee))
        if self.has_gaps:
            out[:, 1] = missing
        if self.unskewing is not None:
            out[:, -1] = self.unskewing.apply(values)

    def slopes(self, column: pd.Series) -> Array:
        values = self._read(column)
        slopes = np.outer(0 * values, np.ones(self.width))
        with np.errstate(over="ignore"):
            beyond = np.abs(bounded((values - self.offset) / self.scale)) - self.knee
        slopes[:, 0] = 1 / self.scale / (1 + np.maximum(beyond, 0))
        if self.unskewing is not None:
            slopes[:, -1] = self.unskewing.slope(values)
        return slopes

    def decode(self, first_input: Array) -> Array:
        linear = np.clip(first_input, -self.knee, self.knee)
        beyond = np.sign(first_input) * np.expm1(np.abs(first_input - linear))
        return self.offset + self.scale * (linear + beyond)

    def restore(self, block: Array) -> Any:
        if math.isinf(self.scale):
            return np.full(len(block), np.nan)
        values = np.where(self.has_gaps and block[:, 1] > 0, np.nan, self.decode(block[:, 0]))
        if self.kind == "date":
            return pd.to_datetime(values, unit="s")
        return pd.to_timedelta(values, unit="s") if self.kind == "duration" else values

    def outside_range(self, column: pd.Series) -> Array:
        values = self._read(column)
        return (values < self.low) | (values > self.high) | (np.isnan(values) & (not self.has_gaps))

    def unknowns(self, column: pd.Series) -> Array:
        return np.where(pd.isna(column.array) & (not self.has_gaps), MISSING, 0)

    def suspects(self, column: pd.Series) -> Array:
        values = self._read(column)
        outlying = outlying_values(values)
        if outlying.any() and spans_decades(values[~np.isnan(values)]):
            return np.zeros_like(outlying)
        return outlying

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        unskewing = record["unskewing"]
        return cls(**{**record, "unskewing": unskewing and Unskewing(**unskewing)})

    def _read(self, column: pd.Series) -> Array:
        if math.isinf(self.scale):  # it was empty in training, so any type is accepted
            return np.where(column.isna(), np.nan, 0.0)
        return _magnitudes(self.name, column, self.kind)


def quantity_kind(column: pd.Series) -> str | None:
    if is_numeric_dtype(column):
        return "number"
    content = infer_dtype(column, skipna=True)
    return next((kind for kind, contents in _KINDS.items() if content in contents), None)


def _magnitudes(name: str, column: pd.Series, kind: str) -> Array:
    """Convert numbers, dates or durations to float64 (row,), with NaN where missing."""
    label = f"Column {name!r}"
    if kind == "number":
        return as_numbers(column, label)
    if quantity_kind(column) not in (kind, None) and column.notna().any():
        raise ValueError(f"{label} held {kind}s in training, but not now. Convert it first.")
    if kind == "date":
        dates = pd.to_datetime(column, errors="coerce", utc=True, format="ISO8601")
        spans = dates - pd.Timestamp(0, unit="s", tz="UTC")
    else:
        spans = pd.to_timedelta(column, errors="coerce")
    check_parsed(column, spans, label, f"a {kind}")
    return spans.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
