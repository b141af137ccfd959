"""A column of labels with the user's own descriptors."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._data.columns.category import Category, factorize
from credent._data.columns.described import ISOMER_BIT, Described, is_absent
from credent._data.frames import as_numbers, check_distinct
from credent._data.scaling import Scaling
from credent._data.unknowns import key_of_level
from credent._messages import Fix
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Annotated(Described):
    """A level is a row of the user's table of descriptors.

    listed: the table's labels, which may include levels that were never measured.
    values: (listed, descriptor), with NaN for a blank.
    """

    kind = "described"
    listed: Sequence[str] = ()
    descriptors: Sequence[str] = ()
    values: Array = field(default_factory=lambda: np.empty((0, 0)))

    @classmethod
    def learn(cls, name: str, column: pd.Series, scaling: Scaling) -> None:
        """This kind is never guessed, since only the user can supply the descriptors."""

    @classmethod
    def of(cls, name: str, table: pd.DataFrame) -> Self:
        """Validate a table of descriptors that is indexed by level."""
        about = f"The table of descriptors for {name!r}"
        codes, labels = factorize(table.index.to_frame().iloc[:, 0])
        if table.empty or None in labels:
            raise ValueError(f"{about} needs a label for each row, and at least one column.")
        if len(labels) < len(table):
            twice = labels[int(np.bincount(codes).argmax())]
            raise ValueError(f"{about} lists {twice!r} twice. Give each level one row.")
        check_distinct(names := list(map(str, table.columns)), about)
        values = [as_numbers(x, f"{about}: column {header!r}") for header, x in table.items()]
        return cls(
            name, listed=list(map(str, labels)), descriptors=names, values=np.transpose(values)
        )

    @property
    def fixes(self) -> tuple[Fix, ...]:
        return (Fix("Correct it, or add a row for that level to the table of descriptors."),)

    def identify(self, label: str) -> str | None:
        if (position := self._listing.position(label)) >= 0:
            return self.listed[position]
        if not is_absent(label):
            raise ValueError("its table of descriptors lacks")
        return None

    def describe(self, levels: Sequence[str]) -> pd.DataFrame:
        """As in the main table, a descriptor that has blanks gets a second one that flags them."""
        table = pd.DataFrame(self._rows(levels), columns=self.descriptors)
        flags = table.isna().loc[:, np.isnan(self.values).any(axis=0)].add_suffix(" is blank")
        return pd.concat([table, flags.astype(float)], axis="columns")

    def isomer_keys(self, levels: Sequence[str]) -> list[Hashable]:
        """Levels count as isomers if they agree in every descriptor that varied in training."""
        return [tuple(row) for row in self.scaling.centred(self.describe(levels)).tolist()]

    def scaled_like(self, earlier: Any) -> Self | None:
        """The new table may list other levels, but must describe the measured ones as before."""
        kept, levels = super().scaled_like(earlier), self._training_levels
        if (
            kept is None
            or (kept._training_levels, list(kept.descriptors)) != (levels, list(self.descriptors))
            or not np.allclose(kept._rows(levels), self._rows(levels), atol=0, equal_nan=True)
        ):
            return None
        return replace(kept, listed=self.listed, values=self.values)

    def fill(self, key: int, rng: np.random.Generator, donors: Array, blocks: Array) -> Array:
        """In each draw, a new level also takes its blank descriptors from one training level."""
        filled = super().fill(key, rng, donors, blocks)
        if (level := self._incomplete_levels.get(key & ~ISOMER_BIT)) is not None:
            stated = self.describe([level] * len(donors))
            imputed = stated.fillna(
                self.describe(rng.choice(self._training_levels, len(donors)).tolist())
            )
            changes = self.scaling.apply(imputed) - self.scaling.apply(stated)
            filled[..., self.descriptor_inputs] += changes[:, None]
        return filled

    def _new_key(self, level: str, is_isomer: bool) -> int:
        key = super()._new_key(level, is_isomer)
        return key or (key_of_level(level) if key_of_level(level) in self._incomplete_levels else 0)

    def _rows(self, levels: Sequence[str]) -> Array:
        return self.values[list(map(self._listing.position, levels))]

    @cached_property
    def _incomplete_levels(self) -> dict[int, str]:
        """The levels whose blank descriptors are imputed, by their keys."""
        are_incomplete = np.isnan(self.values).any(axis=1) & self.draws_descriptors
        levels = (self.listed[row] for row in np.flatnonzero(are_incomplete).tolist())
        return {key_of_level(level): level for level in levels}

    @cached_property
    def _listing(self) -> Category:
        return Category(self.name, list(self.listed), [], centred=False)
