"""How one column of inputs becomes a block of the scaled matrix."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype

from credent._encoding.frames import as_numbers, check_parsed
from credent._encoding.scaling import bounded, check_unscaled, moments, still_serves, unit_of
from credent._encoding.skew import Unskewing
from credent._types import Array

# Text with more distinct numerals than this is taken for a mistake, not for codes.
MOST_NUMERAL_CODES = 10

_QUANTITIES = {
    "number": ("floating", "integer", "mixed-integer-float", "decimal", "complex", "boolean"),
    "date": ("datetime64", "datetime", "date"),
    "duration": ("timedelta64", "timedelta"),
}


@dataclass(frozen=True)
class Quantity:
    """A number, or a date or duration in seconds, as (value − offset) / scale.

    A missing value is replaced by the mean. If training had any, a second input flags them.
    With `unskewing`, a last input holds the value again with its skew taken out.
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

    @classmethod
    def learn(
        cls, name: str, column: pd.Series, kind: str, standardize: bool, unskew: bool
    ) -> Self:
        values = _magnitudes(name, column, kind)
        seen = values[~np.isnan(values)]
        if not len(seen):
            # An infinite scale silences a column about which nothing was learned.
            return cls(name, kind, 0.0, 0.0, math.inf, math.inf, -math.inf, True)
        mean, sd = moments(seen)
        if not standardize:
            check_unscaled(f"Column {name!r}", seen)
        offset, scale = (mean, unit_of(mean, sd)) if standardize else (0.0, 1.0)
        low, high = float(seen.min()), float(seen.max())
        unskewing = Unskewing.learn((seen - offset) / scale) if unskew and standardize else None
        return cls(name, kind, mean, offset, scale, low, high, len(seen) < len(values), unskewing)

    @property
    def width(self) -> int:
        return 1 + self.has_gaps + (self.unskewing is not None)

    def scaled_like(self, earlier: "Column") -> "Quantity | None":
        if (
            isinstance(earlier, Quantity)
            and (earlier.kind, earlier.has_gaps) == (self.kind, self.has_gaps)
            and math.isinf(earlier.scale) == math.isinf(self.scale)
            and still_serves(earlier.offset, earlier.scale, self.offset, self.scale)
        ):
            return replace(earlier, low=self.low, high=self.high)
        return None

    def encode(self, column: pd.Series, out: Array) -> None:
        """Fill `out` (row, width)."""
        values = _magnitudes(self.name, column, self.kind)
        missing = np.isnan(values)
        with np.errstate(over="ignore"):
            out[:, 0] = bounded((np.where(missing, self.mean, values) - self.offset) / self.scale)
        if self.has_gaps:
            out[:, 1] = missing
        if self.unskewing is not None:
            out[:, -1] = self.unskewing.apply(out[:, 0])

    def outside_range(self, column: pd.Series) -> Array:
        values = _magnitudes(self.name, column, self.kind)
        return (values < self.low) | (values > self.high) | (np.isnan(values) & (not self.has_gaps))


@dataclass(frozen=True, eq=False)
class Category:
    """An input per label, less its share of the training rows if `centred`.

    The label None stands for a missing value. A label that training never saw becomes the
    average of those that it did.
    """

    kind: ClassVar[str] = "category"
    name: str
    labels: list[str | None]
    shares: list[float]
    centred: bool

    @classmethod
    def learn(cls, name: str, column: pd.Series, standardize: bool) -> Self:
        codes, found = _factorize(column)
        labels = sorted(set(found), key=lambda label: (label is None, label))
        if not isinstance(column.dtype, pd.CategoricalDtype):
            _refuse_numbers_as_text(name, column, labels)
        shares = np.bincount(_positions(found, labels)[codes]) / len(column)
        return cls(name, labels, shares.tolist(), standardize)

    @property
    def width(self) -> int:
        return len(self.labels)

    def scaled_like(self, earlier: "Column") -> "Category | None":
        return earlier if isinstance(earlier, Category) and earlier.labels == self.labels else None

    def encode(self, column: pd.Series, out: Array) -> None:
        """Fill `out` (row, width)."""
        positions = self._locate(column)
        known = positions >= 0
        out[:] = 0
        out[known, positions[known]] = 1
        out[~known] = self.shares
        if self.centred:
            out -= self.shares

    def outside_range(self, column: pd.Series) -> Array:
        return self._locate(column) < 0

    def _locate(self, column: pd.Series) -> Array:
        codes, found = _factorize(column)
        return _positions(found, self.labels)[codes]


Column = Quantity | Category


def learn_column(name: str, column: pd.Series, standardize: bool, unskew: bool) -> Column:
    if kind := _quantity_kind(column):
        return Quantity.learn(name, column, kind, standardize, unskew)
    return Category.learn(name, column, standardize)


def _quantity_kind(column: pd.Series) -> str | None:
    if is_numeric_dtype(column):
        return "number"
    content = infer_dtype(column, skipna=True)
    return next((kind for kind, contents in _QUANTITIES.items() if content in contents), None)


def _magnitudes(name: str, column: pd.Series, kind: str) -> Array:
    """Float64 (row,), with NaN where a value is missing."""
    label = f"Column {name!r}"
    if kind == "number":
        return as_numbers(column, label)
    if _quantity_kind(column) not in (kind, None) and column.notna().any():
        raise ValueError(f"{label} held {kind}s in training, but not now. Convert it first.")
    if kind == "date":
        dates = pd.to_datetime(column, errors="coerce", utc=True, format="ISO8601")
        spans = dates - pd.Timestamp(0, unit="s", tz="UTC")
    else:
        spans = pd.to_timedelta(column, errors="coerce")
    check_parsed(column, spans, label, f"a {kind}")
    return spans.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)


def _factorize(column: pd.Series) -> tuple[Array, list[str | None]]:
    """Codes (row,), and the label that each code stands for."""
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError as error:
        raise ValueError(
            f"Column {column.name!r} holds lists or the like ({error}). Give each cell one value."
        ) from error
    return codes, [_label(value) for value in values]


def _label(value: Any) -> str | None:
    if pd.isna(value):
        return None
    # One missing value turns a column of whole numbers into floats.
    is_whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if is_whole else value)


def _positions(found: list[str | None], labels: list[str | None]) -> Array:
    position_of = {label: position for position, label in enumerate(labels)}
    return np.array([position_of.get(label, -1) for label in found])


def _refuse_numbers_as_text(name: str, column: pd.Series, labels: list[str | None]) -> None:
    n_numerals = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").count()
    if n_numerals > max(MOST_NUMERAL_CODES, len(labels) / 2):
        as_numbers(column, f"Column {name!r} is mostly numbers, but")
        raise ValueError(
            f"Column {name!r} holds numbers as text. Convert it with pandas.to_numeric, "
            'or with .astype("category") if they are codes.'
        )
