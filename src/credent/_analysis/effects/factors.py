"""The user's columns as the factors of an experiment: their levels, and those levels coded."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from credent._analysis.local_effects import MAX_CATEGORIES, as_kind, usual_rows
from credent._data.columns import Column
from credent._data.columns.category import Category
from credent._data.columns.described import Described
from credent._data.columns.quantity import ROUNDING, Quantity
from credent._types import Array

# Of two labels, the first in alphabetical order is the low one, unless the other is one of these.
LOW_LABELS = ("low", "lo", "-", "−")
BLANK = "blank"


@dataclass(frozen=True, eq=False)
class Factor:
    """A column with the levels that it is compared at. A number's are its low, middle and high.

    block: the column's positions among the encoded inputs.
    contrasts: (contrast, level). A number or a pair of labels has one, from −1 to +1. With more
        labels each has its own, against the average of the others.
    coded: (row, contrast), the training rows on that scale, with 0 for a missing or rare value.
    """

    column: Column
    block: list[int]
    levels: pd.Series
    contrasts: Array
    coded: Array

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.column, Quantity)

    @property
    def ends(self) -> list[int]:
        """The levels that the contrasts use, which is all but a number's middle."""
        return np.flatnonzero(self.contrasts.any(axis=0)).tolist()

    @property
    def end_labels(self) -> list[str]:
        ends = self.levels[self.ends]
        if not isinstance(self.column, Quantity):
            return [BLANK if label is None else label for label in ends]
        if self.column.kind != "number":
            return [str(x.round("s")).removesuffix(" 00:00:00") for x in ends]
        # Enough digits to tell the ends apart, and few enough to hide rounding errors.
        span = ends.min() if self.column.spans_decades else np.ptp(ends)
        return [f"{round(x, 3 - math.floor(math.log10(span))):z.10g}" for x in ends]

    @property
    def suffixes(self) -> list[str]:
        """What tells its contrasts apart, after the column's name."""
        return [""] if len(self.contrasts) == 1 else [f"[{label}]" for label in self.end_labels]

    def encoded_levels(self) -> Array:
        """Return the model's inputs (level, block)."""
        self.column.encode(self.levels, encoded := np.empty((len(self.levels), len(self.block))))
        return encoded


def factor_of(column: Column, block: list[int], inputs: Array, rows: Array) -> Factor | None:
    """Return None for a constant, and for molecules or formulas that hardly ever repeat.

    The range is that of all the encoded training `inputs`, and only their `rows` are coded.
    """
    if isinstance(column, Quantity):
        return _numeric(column, block, inputs[:, block], rows)
    assert isinstance(column, Category | Described)
    if isinstance(column, Described) and not column.has_effects:
        return None
    labels = column.labels if isinstance(column, Category) else column.spellings
    shares = column.shares if isinstance(column, Category) else column.levels.shares
    commonest = np.sort(np.argsort(np.negative(shares), kind="stable")[:MAX_CATEGORIES])
    levels = [labels[i] for i in commonest]
    if (n := len(levels)) < 2:
        return None
    levels.sort(key=lambda label: label is not None and label.lower() not in LOW_LABELS)
    contrasts = (n * np.eye(n) - 1)[int(n == 2) :] / (n - 1)
    found = pd.Series(column.restore(inputs[rows][:, block]))
    is_level = np.transpose([found.isna() if x is None else found == x for x in levels])
    return Factor(column, block, pd.Series(levels, dtype=object), contrasts, is_level @ contrasts.T)


def _numeric(column: Quantity, block: list[int], inputs: Array, rows: Array) -> Factor | None:
    is_usual = usual_rows(column, inputs)
    if np.ptp(inputs[is_usual, 0]) <= ROUNDING:
        return None
    values = np.clip(column.decode(inputs[:, 0].astype(float)), column.low, column.high)
    low, high = values[is_usual].min(), values[is_usual].max()
    levels = (np.geomspace if column.spans_decades else np.linspace)(low, high, 3)
    place = np.log if column.spans_decades else np.asarray
    coded = np.interp(place(values[rows]), place(levels), [-1, 0, 1]) * is_usual[rows]
    return Factor(
        column, block, as_kind(levels, column.kind), np.array([[-1, 0, 1]]), coded[:, None]
    )
