"""A column of labels with the user's own descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from credent._data.columns.category import Category, factorize
from credent._data.columns.described import Described, is_absent
from credent._data.frames import as_numbers, check_distinct
from credent._data.scaling import Scaling
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Annotated(Described):
    """values: (listed, descriptor). Levels may be `listed` that were never measured."""

    kind = "described"
    listed: Sequence[str] = ()
    descriptors: Sequence[str] = ()
    values: Array = field(default_factory=lambda: np.empty((0, 0)))

    @classmethod
    def learn(cls, name: str, column: pd.Series, scaling: Scaling) -> None:
        """Only the user can supply them."""

    @classmethod
    def of(cls, name: str, table: pd.DataFrame) -> Self:
        about = f"The table of descriptors for {name!r}"
        codes, labels = factorize(table.index.to_frame().iloc[:, 0])
        if table.empty or None in labels:
            raise ValueError(f"{about} needs a label for each row, and at least one column.")
        if len(labels) < len(table):
            twice = labels[int(np.bincount(codes).argmax())]
            raise ValueError(f"{about} lists {twice!r} twice. Give each level one row.")
        check_distinct(names := list(map(str, table.columns)), about)
        values = [as_numbers(x, f"{about}: column {own!r}") for own, x in table.items()]
        return cls(
            name, listed=list(map(str, labels)), descriptors=names, values=np.transpose(values)
        )

    @property
    def cure(self) -> str:
        return "Correct it, or add it to that table, with the level as the row's label."

    def standard(self, label: str) -> str | None:
        if (position := self._listing.position(label)) >= 0:
            return self.listed[position]
        if not is_absent(label):
            raise ValueError("its table of descriptors lacks")
        return None

    def describe(self, levels: Sequence[str]) -> pd.DataFrame:
        rows = list(map(self._listing.position, levels))
        return pd.DataFrame(self.values[rows], columns=self.descriptors)

    @cached_property
    def _listing(self) -> Category:
        return Category(self.name, list(self.listed), [], centred=False)
