"""Columns of labels that have descriptors, so that a new one is predicted from its like."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._data.columns.base import Column
from credent._data.columns.category import Category, factorize
from credent._data.columns.descriptors import DescriptorScaling
from credent._data.frames import RowError
from credent._data.scaling import Scaling
from credent._data.unknowns import MISSING, key_of_level
from credent._types import Array

ROWS_PER_EFFECT, MOST_EFFECTS = 3, 200
ABSENT = ("", "none", "-", "–", "—")


@dataclass(frozen=True, eq=False)
class Described(Column):
    """Its first inputs are each level's own effect, or if levels seldom repeat, a flag for blanks.

    levels: those of training, each in its one standard spelling. None stands for a blank.
    spellings: the same as the user first wrote them.
    signatures: (level,), by which `restore` knows their descriptors again.
    """

    name: str
    levels: Category = None  # type: ignore[assignment]
    spellings: Sequence[str | None] = ()
    has_effects: bool = False
    scaling: DescriptorScaling = None  # type: ignore[assignment]
    signatures: Array = None  # type: ignore[assignment]

    @abstractmethod
    def standard(self, label: str) -> str | None:
        """The one spelling of its level. For a label that has none, a ValueError says why."""

    @abstractmethod
    def describe(self, levels: Sequence[str]) -> pd.DataFrame:
        """(level, descriptor), with NaN where one has no value."""

    def singled_out(self, descriptors: pd.DataFrame) -> list[str]:
        """Those that stay inputs of their own, however many there are."""
        return []

    @property
    def cure(self) -> str:
        return (
            "Correct it, or take the column's cells as mere labels: "
            f"columns={{{self.name!r}: 'category'}} (--categorical)."
        )

    def fitted(self, column: pd.Series, scaling: Scaling) -> Self:
        codes, labels, found = self._read(column)
        rows = pd.Series(pd.Categorical(np.array(found, dtype=object)[codes]), name=self.name)
        levels = Category.learn(self.name, rows, scaling)
        if not (present := [level for level in levels.labels if level is not None]):
            raise ValueError(f"Column {self.name!r} is blank in every row. Leave it out.")
        table, first = self.describe(present), dict(zip(found[::-1], labels[::-1], strict=True))
        learned = replace(
            self,
            levels=levels,
            spellings=[first[level] for level in levels.labels],
            has_effects=levels.width <= min(len(rows) / ROWS_PER_EFFECT, MOST_EFFECTS),
            scaling=DescriptorScaling.learn(table, self.singled_out(table)),
        )
        return replace(learned, signatures=_signatures(learned._blocks(levels.labels)))

    @property
    def ard_groups(self) -> list[int]:
        return [*[self._n_leading] * (self._n_leading > 0), *self.scaling.ard_groups] or [1]

    @property
    def width(self) -> int:
        return sum(self.ard_groups)

    @property
    def continuous_inputs(self) -> list[int]:
        return list(range(self._n_leading, self._n_leading + self.scaling.n_single))

    @property
    def descriptor_inputs(self) -> slice:
        return slice(self._n_leading, self._n_leading + sum(self.scaling.ard_groups))

    def scaled_like(self, earlier: Any) -> "Described | None":
        is_same = type(earlier) is type(self) and earlier.levels.labels == self.levels.labels
        return earlier if is_same and np.allclose(earlier.signatures, self.signatures) else None

    def encode(self, column: pd.Series, out: Array) -> None:
        codes, _, found = self._read(column)
        out[:] = self._blocks(found)[codes]

    def restore(self, block: Array) -> pd.Categorical:
        order = np.argsort(self.signatures)
        middles = (self.signatures[order[1:]] + self.signatures[order[:-1]]) / 2
        places = order[np.searchsorted(middles, _signatures(block))]
        return pd.Categorical(np.array(self.spellings, dtype=object)[places])

    def outside_range(self, column: pd.Series) -> Array:
        codes, _, found = self._read(column)
        new = [level for level in found if level is not None and level not in self._known]
        unlike = set(np.array(new)[self.scaling.are_unlike(self.describe(new))]) if new else set()
        return np.array([level in unlike for level in found])[codes] | (self.unknowns(column) > 0)

    def unknowns(self, column: pd.Series) -> Array:
        codes, _, found = self._read(column)
        return np.array(list(map(self._key, found)))[codes]

    def unseen_among(self, block: Array, seen: Array) -> Array:
        if not self.has_effects:
            return super().unseen_among(block, seen)
        return self.levels.unseen_among(*(x[:, : self._n_leading] for x in (block, seen)))

    def fill(self, key: int, rng: np.random.Generator, donors: Array, blocks: Array) -> Array:
        """A new level's own effect is drawn, and so is what the known ones' descriptors lacked."""
        if key == MISSING:
            return donors[:, None]
        filled, effects = np.repeat(blocks[None], len(donors), axis=0), slice(self._n_leading)
        filled[..., effects] = self.levels.fill(key, rng, donors, blocks)
        sizes = math.sqrt(self.scaling.unseen_share) * rng.standard_normal((len(donors), 1))
        inputs = self.descriptor_inputs
        filled[..., inputs] += (sizes * rng.permutation(donors)[:, inputs])[:, None]
        return filled

    def to_record(self) -> dict[str, Any]:
        record = {field.name: getattr(self, field.name) for field in fields(self)}
        return record | {"levels": asdict(self.levels), "scaling": asdict(self.scaling)}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {
            "levels": Category(**record["levels"]),
            "scaling": DescriptorScaling(**record["scaling"]),
        }
        return cls(**record | parts)

    @cached_property
    def _known(self) -> dict[str | None, int]:
        return {level: position for position, level in enumerate(self.levels.labels)}

    @property
    def _n_leading(self) -> int:
        return self.levels.width if self.has_effects else int(None in self._known)

    def _key(self, level: str | None) -> int:
        if level in self._known:
            return 0
        return MISSING if level is None else self.has_effects * key_of_level(level)

    def _blocks(self, levels: Sequence[str | None]) -> Array:
        blocks, is_blank = np.zeros((len(levels), self.width)), pd.isna(np.array(levels, object))
        if self.has_effects:
            self.levels.encode(pd.Series(levels, dtype=object), blocks[:, : self._n_leading])
        else:
            blocks[is_blank, : self._n_leading] = 1
        if present := [level for level in levels if level is not None]:
            blocks[~is_blank, self.descriptor_inputs] = self.scaling.apply(self.describe(present))
        return blocks

    def _read(self, column: pd.Series) -> tuple[Array, list[str | None], list[str | None]]:
        """Codes (row,), and the label and the level that each stands for."""
        (codes, labels), levels = factorize(column), list[str | None]()
        for code, label in enumerate(labels):
            try:
                levels.append(None if label is None else self.standard(label))
            except ValueError as reason:
                fault = f"Column {self.name!r} holds {str(label)[:80]!r}, which {reason},"
                raise RowError(fault, np.flatnonzero(codes == code), self.cure) from None
        return codes, labels, levels


def is_absent(label: str) -> bool:
    return label.strip().lower() in ABSENT


def counts_of(column: pd.Series) -> dict[str, int]:
    """Of each label that is not blank."""
    codes, labels = factorize(column)
    pairs = zip(labels, np.bincount(codes).tolist(), strict=True)
    return {label: count for label, count in pairs if label and not is_absent(label)}


def _signatures(blocks: Array) -> Array:
    return blocks @ np.cos(np.arange(1, 1 + blocks.shape[1]) ** 2)
