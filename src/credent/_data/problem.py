"""A model and its data, with the encodings that lead back to the user's own units."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credent._data.classes import Classes
from credent._data.inputs import InputEncoding
from credent._data.measurements import Measurements
from credent._models import Data, Model
from credent._types import Array

Targets = Measurements | Classes


@dataclass(frozen=True, eq=False)
class Problem:
    """notes: what was done to the data, for the verdict to tell.

    sources: if the data are not simply the user's rows, then for each of those the row of the data
        that stands for it, or −1.
    clusters: in an automatic fit, a code for each row of the data. Rows that share one are held out
        together: those of a group if `has_groups`, and otherwise those of a setting.
    folds: (row,), if any are held out.
    """

    inputs: InputEncoding
    targets: Targets
    model: Model
    data: Data
    notes: tuple[str, ...] = ()
    sources: Array | None = None
    clusters: Array | None = None
    has_groups: bool = False
    folds: Array | None = None

    @property
    def n_rows(self) -> int:
        """How many rows the user gave, duplicates and those of weight 0 included."""
        return len(self.data if self.sources is None else self.sources)

    @property
    def positions(self) -> Array:
        """Of each row of the data among the user's."""
        if self.sources is None:
            return np.arange(len(self.data))
        rows, firsts = np.unique(self.sources, return_index=True)
        return firsts[rows >= 0]

    def to_record(self) -> dict[str, Any]:
        return {
            "inputs": self.inputs.to_record(),
            self.targets.kind: self.targets.to_record(),
            "model": self.model.to_record(),
            "data": self.data.fields,
            "notes": list(self.notes),
            "sources": self.sources,
            "clusters": self.clusters,
            "has_groups": self.has_groups,
            "folds": self.folds,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        targets = Measurements if Measurements.kind in record else Classes
        return cls(
            InputEncoding.from_record(record["inputs"]),
            targets.from_record(record[targets.kind]),
            Model.from_record(record["model"]),
            Data(**record["data"]),
            tuple(record["notes"]),
            record["sources"],
            record["clusters"],
            record["has_groups"],
            record["folds"],
        )
