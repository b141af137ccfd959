"""A model and its data, with the encodings that lead back to the user's own units."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credent._data.classes import Classes
from credent._data.findings import Finding
from credent._data.inputs import InputEncoding
from credent._data.measurements import Measurements
from credent._models import Data, Model
from credent._types import Array

Targets = Measurements | Classes


@dataclass(frozen=True, eq=False)
class Problem:
    """The encoded rows and the model to fit to them.

    findings: what encoding noticed in the data, for the verdict to report.
    sources: for each of the user's rows, its row in `data`, or −1 if it was left out. Duplicates
        share one. None if the rows are the same.
    clusters: (row,). Rows that share a code are held out together: those of a group if
        `has_groups`, and otherwise the replicates of a design point. None in a plain fit without
        groups.
    folds: (row,), if any rows are held out.
    """

    inputs: InputEncoding
    targets: Targets
    model: Model
    data: Data
    findings: tuple[Finding, ...] = ()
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
        """For each row of `data`, its position among the user's rows."""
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
            "notes": [finding.to_record() for finding in self.findings],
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
            tuple(map(Finding.from_record, record["notes"])),
            record["sources"],
            record["clusters"],
            record["has_groups"],
            record["folds"],
        )


def output_names(targets: Targets) -> list[str]:
    """Return the names of the numeric targets, or of the classes."""
    return list(map(str, getattr(targets, "labels", targets.names)))
