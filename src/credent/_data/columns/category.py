"""A column of labels."""

from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._data.columns.base import Column
from credent._data.frames import as_numbers
from credent._data.scaling import Scaling
from credent._data.unknowns import MISSING, key_of_level
from credent._messages import Fix, InputError, Option
from credent._types import Array

# Text with more distinct numerals than this is probably a number column with a typo, not codes.
MAX_NUMERAL_CODES = 10


@dataclass(frozen=True, eq=False)
class Category(Column):
    """A one-hot encoding. If `centred`, each label's share of the training rows is subtracted.

    The label None stands for a missing value. A new label is encoded as the training average,
    which `fill` then replaces in each draw.
    """

    kind = "category"
    name: str
    labels: list[str | None]
    shares: list[float]
    centred: bool

    @classmethod
    def learn(cls, name: str, column: pd.Series, scaling: Scaling) -> Self:
        codes, found = factorize(column)
        labels = sorted(set(found), key=lambda label: (label is None, label))
        if not isinstance(column.dtype, pd.CategoricalDtype):
            _refuse_numbers_as_text(name, column, labels)
        counts = np.bincount(pd.Index(labels, object).get_indexer(found)[codes], scaling.weights)
        return cls(name, labels, (counts / counts.sum()).tolist(), scaling.standardize)

    @property
    def width(self) -> int:
        return len(self.labels)

    def scaled_like(self, earlier: Any) -> "Category | None":
        return earlier if isinstance(earlier, Category) and earlier.labels == self.labels else None

    def encode(self, column: pd.Series, out: Array) -> None:
        positions = self._locate(column)
        known = positions >= 0
        out[:] = 0
        out[known, positions[known]] = 1
        out[~known] = self.shares
        if self.centred:
            out -= self.shares

    def restore(self, block: Array) -> pd.Categorical:
        positions = np.argmax(block + np.multiply(self.shares, self.centred), axis=1)
        return pd.Categorical(np.array(self.labels, dtype=object)[positions])

    def outside_range(self, column: pd.Series) -> Array:
        return self._locate(column) < 0

    def distances(self, column: pd.Series, value: Any) -> Array:
        codes, found = factorize(column)
        # A label from training is identified by its position, and a new one by its text.
        level, *others = (
            position if (position := self.position(label)) >= 0 else label
            for label in [_label(value), *found]
        )
        return np.array([float(other != level) for other in others])[codes]

    def unknowns(self, column: pd.Series) -> Array:
        codes, found = factorize(column)
        keys = [MISSING if label is None else key_of_level(label) for label in found]
        return np.where([self.position(label) < 0 for label in found], keys, 0)[codes]

    def unseen_among(self, block: Array, seen: Array) -> Array:
        levels = block.argmax(axis=1)
        return ~np.isin(levels, seen.argmax(axis=1)) * (MISSING + 1 + levels)

    def fill(self, key: int, rng: np.random.Generator, donors: Array, blocks: Array) -> Array:
        """Encode a new level as a random mix of the known ones, so its effect varies as theirs do.

        This is the Student's t prediction for one more member of a normal sample. It has at least 4
        degrees of freedom, since two or three known levels would give extremely heavy tails.
        """
        if key == MISSING:
            return donors[:, None]
        n, size, freedom = len(donors), self.width, max(self.width - 1, 4)
        mixing = rng.standard_normal((n, size))
        if size > 1:
            spread = np.sqrt((1 + 1 / size) / (size - 1) * freedom / rng.chisquare(freedom, (n, 1)))
            mixing = spread * (mixing - mixing.mean(axis=1, keepdims=True))
        return 1 / size + mixing[:, None] - np.multiply(self.shares, self.centred)

    def position(self, label: str | None) -> int:
        """Return a label's index, or −1 if it is new. Without an exact match, 2 matches 02."""
        if label in self._positions:
            return self._positions[label]
        matches = self._positions_by_value.get(_value(label), [-1])
        if len(matches) > 1:
            raise InputError(
                f"Column {self.name!r} holds {label!r}, which could be any of several labels in "
                "training.",
                Fix("Read the column as text, to keep their spelling."),
                column=self.name,
            )
        return matches[0]

    @cached_property
    def _positions(self) -> dict[str | None, int]:
        return {label: position for position, label in enumerate(self.labels)}

    @cached_property
    def _positions_by_value(self) -> dict[Any, list[int]]:
        positions: dict[Any, list[int]] = {}
        for position, label in enumerate(self.labels):
            positions.setdefault(_value(label), []).append(position)
        return positions

    def _locate(self, column: pd.Series) -> Array:
        codes, found = factorize(column)
        return np.array([self.position(label) for label in found])[codes]


def factorize(column: pd.Series) -> tuple[Array, list[str | None]]:
    """Return codes (row,), and the label that each code stands for."""
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError as error:
        raise ValueError(
            f"Column {column.name!r} holds lists or the like ({error}). Give each cell one value."
        ) from error
    return codes, [_label(value) for value in values]


def categorical_option(name: str) -> Option:
    """Return the option that makes a column categorical, for use in a message."""
    return Option("categorical", name, parameter=f"columns={{{name!r}: 'category'}}")


def _label(value: Any) -> str | None:
    if pd.isna(value):
        return None
    # One missing value turns a column of whole numbers into floats.
    is_whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if is_whole else value)


def _value(label: str | None) -> Any:
    """Normalise a label as a spreadsheet would: 02 becomes 2, and TRUE becomes true."""
    if label is None:
        return None
    with suppress(InvalidOperation):
        if (number := Decimal(label)).is_finite():
            return number
    return label.lower() if label.lower() in ("true", "false") else label


def _refuse_numbers_as_text(name: str, column: pd.Series, labels: list[str | None]) -> None:
    n_numerals = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").count()
    if n_numerals > max(MAX_NUMERAL_CODES, len(labels) / 2):
        as_numbers(column, f"Column {name!r} is mostly numbers, but")
        raise InputError(
            f"Column {name!r} holds numbers as text.",
            Fix("Convert it to numbers."),
            Fix("If they are codes, use {}.", categorical_option(name)),
            column=name,
        )
