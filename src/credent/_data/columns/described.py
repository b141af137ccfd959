"""Columns of labels with descriptors, from which a new level can be predicted.

A level's identity is separate from its descriptors. Descriptors make levels similar, and never
merge them. Levels that the descriptors can hardly tell apart, or not at all, are called isomers.
"""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._data.columns.base import Column
from credent._data.columns.category import Category, categorical_option, factorize
from credent._data.columns.descriptors import DescriptorScaling
from credent._data.frames import RowError
from credent._data.scaling import Scaling
from credent._data.unknowns import MISSING, key_of_level
from credent._messages import Fix
from credent._types import Array

# Every level gets an effect of its own if levels repeat this often, so that it can be learned...
MIN_ROWS_PER_LEVEL = 3
# ...and there are at most this many, since each is an input of the network.
MAX_LEVEL_EFFECTS = 200
# The prior variance between isomers, as a share of that between all levels. Most tables have too
# few isomers to estimate it.
ISOMER_VARIANCE = 0.25
# A kind of column is guessed only if this share of its labels fits. The rest are reported as typos.
MIN_PARSED_SHARE = 0.9

# This bit, above those of `key_of_level`, marks the key of a new isomer of a training level.
ISOMER_BIT = 1 << 57
ABSENT = ("", "none", "-", "–", "—")


@dataclass(frozen=True, eq=False)
class Described(Column):
    """Its inputs are indicators of levels, and then the scaled descriptors.

    levels: the training levels, as `identify` spells them. None stands for a blank cell.
    spellings: the same levels as the user first wrote them.
    has_effects: whether every level has an indicator. If not, only blanks and `isomers` do.
    isomers: in groups, the training levels that are isomers of each other, unless `has_effects`.
    signatures: (level,), a number computed from each level's inputs, by which it is recognised.
    draws_descriptors: whether each draw perturbs the descriptors of a new isomer, and imputes
        those that the user's table leaves blank.
    """

    name: str
    levels: Category = None  # type: ignore[assignment]
    spellings: Sequence[str | None] = ()
    has_effects: bool = False
    isomers: Sequence[Sequence[str]] = ()
    scaling: DescriptorScaling = None  # type: ignore[assignment]
    signatures: Array = None  # type: ignore[assignment]
    draws_descriptors: bool = True

    @abstractmethod
    def identify(self, label: str) -> str | None:
        """Return a spelling that two labels share only if they are one level, or None if blank.

        For an invalid label, raise a ValueError whose text is a clause that says why.
        """

    @abstractmethod
    def describe(self, levels: Sequence[str]) -> pd.DataFrame:
        """Return the table (level, descriptor), with NaN where a descriptor has no value."""

    @abstractmethod
    def isomer_keys(self, levels: Sequence[str]) -> list[Hashable]:
        """Return a value for each level that it shares with its isomers."""

    def learn_scaling(self, levels: Sequence[str]) -> DescriptorScaling:
        return DescriptorScaling.learn(self.describe(levels))

    @property
    def fixes(self) -> tuple[Fix, ...]:
        """What to do about an invalid label."""
        option = categorical_option(self.name)
        return Fix("Correct it."), Fix("To read the column as plain labels, use {}.", option)

    def standard(self, label: str | None) -> str | None:
        """Return a label's level. A spelling from training keeps the meaning that it had then."""
        if label in self._levels_by_spelling:
            return self._levels_by_spelling[label]
        return None if label is None else self.identify(label)

    def fitted(self, column: pd.Series, scaling: Scaling) -> Self:
        """Return a copy that has learned its levels and scaling from the training values."""
        codes, labels, found = self._read(column)
        rows = pd.Series(pd.Categorical(np.array(found, dtype=object)[codes]), name=self.name)
        levels = Category.learn(self.name, rows, scaling)
        if not (present := [level for level in levels.labels if level is not None]):
            raise ValueError(f"Column {self.name!r} is blank in every row. Leave it out.")
        first_spellings = dict(zip(found[::-1], labels[::-1], strict=True))
        learned = replace(
            self,
            levels=levels,
            spellings=[first_spellings[level] for level in levels.labels],
            has_effects=levels.width <= min(len(rows) / MIN_ROWS_PER_LEVEL, MAX_LEVEL_EFFECTS),
            scaling=self.learn_scaling(present),
        )
        if not learned.has_effects:
            groups = [x for x in learned._isomer_groups.values() if len(x) > 1]
            learned = replace(learned, isomers=groups)
        return replace(learned, signatures=_signatures(learned._blocks(levels.labels)))

    @property
    def ard_groups(self) -> list[int]:
        sizes = [self._n_level_inputs, self._n_isomer_inputs, *self.scaling.ard_groups]
        return [size for size in sizes if size] or [1]

    @property
    def width(self) -> int:
        return sum(self.ard_groups)

    @property
    def continuous_inputs(self) -> list[int]:
        start = self.descriptor_inputs.start
        return list(range(start, start + self.scaling.n_single))

    @property
    def descriptor_inputs(self) -> slice:
        start = self._n_level_inputs + self._n_isomer_inputs
        return slice(start, start + sum(self.scaling.ard_groups))

    def scaled_like(self, earlier: Any) -> Self | None:
        if type(earlier) is not type(self) or earlier.levels.width != self.levels.width:
            return None
        try:
            found = earlier._read(pd.Series(self.spellings, dtype=object))[2]
        except ValueError:
            return None
        return earlier if set(found) == set(earlier.levels.labels) else None

    def encode(self, column: pd.Series, out: Array) -> None:
        codes, _, found = self._read(column)
        out[:] = self._blocks(found)[codes]

    def restore(self, block: Array) -> pd.Categorical:
        order = np.argsort(self.signatures)
        middles = (self.signatures[order[1:]] + self.signatures[order[:-1]]) / 2
        places = order[np.searchsorted(middles, _signatures(block))]
        return pd.Categorical(np.array(self.spellings, dtype=object)[places])

    def distances(self, column: pd.Series, value: Any) -> Array:
        """Different levels are from 0.05 to 1 apart, by the distance between their descriptors."""
        codes, _, found = self._read(column)
        (level,) = self._read(pd.Series([value], dtype=object))[2]
        distances = np.array([float(other != level) for other in found])
        others = {i: x for i, x in enumerate(found) if x not in (None, level)}
        if level is not None and others:
            points = self.scaling.centred(self.describe([level, *filter(None, others.values())]))
            gaps = np.linalg.norm(points[1:] - points[0], axis=1)
            distances[list(others)] = 0.05 + 0.95 * gaps / (gaps + (self.scaling.reach or 1))
        return distances[codes]

    def level_keys(self, column: pd.Series) -> Array:
        """Return a number for each row that is equal only for the same level."""
        codes, _, found = self._read(column)
        return np.array([MISSING if x is None else key_of_level(x) for x in found])[codes]

    def outside_range(self, column: pd.Series) -> Array:
        codes, _, found = self._read(column)
        flagged = {level for level, key in zip(found, self._keys(found), strict=True) if key}
        if new := self._new_levels(found):
            are_unlike = self.scaling.are_unlike(self.describe(new)) | self._are_isomers(new)
            flagged |= {level for level, unlike in zip(new, are_unlike, strict=True) if unlike}
        return np.array([level in flagged for level in found])[codes]

    def unknowns(self, column: pd.Series) -> Array:
        codes, _, found = self._read(column)
        return np.array(self._keys(found))[codes]

    def unseen_among(self, block: Array, seen: Array) -> Array:
        if not self.has_effects:
            return super().unseen_among(block, seen)
        return self.levels.unseen_among(*(x[:, : self._n_level_inputs] for x in (block, seen)))

    def fill(self, key: int, rng: np.random.Generator, donors: Array, blocks: Array) -> Array:
        """Draw a new level's own effect, and a random shift for what its descriptors omit."""
        if key == MISSING:
            return donors[:, None]
        n_draws, inputs, variance = len(donors), self.descriptor_inputs, 0.0
        filled = np.repeat(blocks[None], n_draws, axis=0)
        if self.has_effects:
            filled[..., : self._n_level_inputs] = self.levels.fill(key, rng, donors, blocks)
            variance = self.scaling.unseen_share
        if key & ISOMER_BIT:
            variance = max(variance, ISOMER_VARIANCE)
            if n_inputs := self._n_isomer_inputs:
                mixing = rng.standard_normal((n_draws, 1, n_inputs)) / math.sqrt(n_inputs)
                filled[..., self._n_level_inputs : inputs.start] = mixing
        sizes = math.sqrt(variance) * rng.standard_normal((n_draws, 1))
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
    def _positions(self) -> dict[str | None, int]:
        return {level: position for position, level in enumerate(self.levels.labels)}

    @cached_property
    def _levels_by_spelling(self) -> dict[str | None, str | None]:
        return dict(zip(self.spellings, self.levels.labels, strict=True)) if self.spellings else {}

    @property
    def _training_levels(self) -> list[str]:
        return [level for level in self.levels.labels if level is not None]

    @cached_property
    def _isomer_groups(self) -> dict[Hashable, list[str]]:
        groups: dict[Hashable, list[str]] = {}
        levels = self._training_levels
        for level, key in zip(levels, self.isomer_keys(levels), strict=True):
            groups.setdefault(key, []).append(level)
        return groups

    @property
    def _n_level_inputs(self) -> int:
        return self.levels.width if self.has_effects else int(None in self._positions)

    @cached_property
    def _n_isomer_inputs(self) -> int:
        """One for each isomer. If they are very many, different groups share inputs."""
        sizes = list(map(len, self.isomers))
        return max([min(sum(sizes), MAX_LEVEL_EFFECTS), *sizes])

    @cached_property
    def _isomer_inputs(self) -> dict[str | None, int]:
        isomers = (level for group in self.isomers for level in group)
        start, n_inputs = self._n_level_inputs, self._n_isomer_inputs
        return {level: start + i % n_inputs for i, level in enumerate(isomers)}

    def _new_levels(self, levels: Sequence[str | None]) -> list[str]:
        return [level for level in levels if level is not None and level not in self._positions]

    def _are_isomers(self, new: Sequence[str]) -> Array:
        """Whether each new level is an isomer of a training level."""
        return np.array([key in self._isomer_groups for key in self.isomer_keys(new)])

    def _keys(self, levels: Sequence[str | None]) -> list[int]:
        keys: dict[str | None, int] = {} if None in self._positions else {None: MISSING}
        if new := self._new_levels(levels):
            are_isomers = self._are_isomers(new) & self.draws_descriptors
            keys |= dict(zip(new, map(self._new_key, new, are_isomers), strict=True))
        return [keys.get(level, 0) for level in levels]

    def _new_key(self, level: str, is_isomer: bool) -> int:
        """Return the key under which `fill` imputes a new level, or 0 if it needs no imputing."""
        if is_isomer:
            return key_of_level(level) | ISOMER_BIT
        return key_of_level(level) if self.has_effects else 0

    def _blocks(self, levels: Sequence[str | None]) -> Array:
        """Encode levels as (level, width)."""
        blocks, is_blank = np.zeros((len(levels), self.width)), pd.isna(np.array(levels, object))
        if self.has_effects:
            self.levels.encode(pd.Series(levels, dtype=object), blocks[:, : self._n_level_inputs])
        else:
            blocks[is_blank, : self._n_level_inputs] = 1
        for row, level in enumerate(levels):
            if level in self._isomer_inputs:
                blocks[row, self._isomer_inputs[level]] = 1
        if present := [level for level in levels if level is not None]:
            blocks[~is_blank, self.descriptor_inputs] = self.scaling.apply(self.describe(present))
        return blocks

    def _reproduces_training(self, levels: Sequence[str | None], blocks: Array) -> bool:
        """Whether those of the levels that were in training are still encoded as they were."""
        positions = np.array([self._positions.get(level, -1) for level in levels])
        known = positions >= 0
        return np.allclose(_signatures(blocks[known]), self.signatures[positions[known]])

    def _read(self, column: pd.Series) -> tuple[Array, list[str | None], list[str | None]]:
        """Return codes (row,), and the label and the level that each code stands for."""
        codes, labels = factorize(column)
        levels: list[str | None] = []
        for code, label in enumerate(labels):
            try:
                levels.append(self.standard(label))
            except ValueError as reason:
                fault = f"Column {self.name!r} holds {str(label)[:80]!r}, which {reason},"
                rows = np.flatnonzero(codes == code)
                raise RowError(fault, rows, self.fixes, self.name) from None
        return codes, labels, levels


def is_absent(label: str) -> bool:
    """Whether the label means that there is no substance, as in a run without an additive."""
    return label.strip().lower() in ABSENT


def sample_counts(column: pd.Series) -> Counter[str]:
    """Count the labels that are not blank, in up to 2,000 evenly spaced rows."""
    codes, labels = factorize(column.iloc[:: 1 + len(column) // 2000])
    pairs = zip(labels, np.bincount(codes).tolist(), strict=True)
    return Counter({label: count for label, count in pairs if label and not is_absent(label)})


def _signatures(blocks: Array) -> Array:
    """Project rows onto one irregular direction, along which different rows hardly ever tie."""
    return blocks @ np.cos(np.arange(1, 1 + blocks.shape[1]) ** 2)
