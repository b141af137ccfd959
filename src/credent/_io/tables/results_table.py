"""A campaign's table, in which each row is finished, pending or failed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from credent._io.tables.layout import Layout, find_layout
from credent._io.tables.names import find_column, match_columns
from credent._io.tables.source import NoRowsError, Row
from credent._io.tables.table import Table
from credent._options import FileOptions

FAILED, PENDING = "failed", "pending"
MIN_ADDED_COLUMNS = 5  # a batch has at least this many columns beyond its table's


class ResultsTable(Table):
    """Batches may have been pasted into it whole, with their extra columns and their header.

    expected: names that its header may hold. Those that it does hold keep this spelling.
    overflow: by row, the cells of a pasted batch that lie beyond the last column.
    """

    def __init__(self, source: Any, options: FileOptions, expected: Sequence[str]) -> None:
        self._expected, self.targets = expected, list[str]()
        self.overflow: dict[int, list[str]] = {}
        super().__init__(source, options)
        spelling = {own: name for name, own in match_columns(expected, self.names).items()}
        self.names = [spelling.get(name, name) for name in self.names]

    def add_target(self, wanted: str, option: str) -> str:
        if (name := find_column(wanted, self.names, option)) not in self.targets:
            self.targets.append(name)
        return name

    @cached_property
    def cells(self) -> pd.DataFrame:
        with suppress(NoRowsError):
            cells = super().read()
            repeats_names = cells == pd.Series(self.names, self.names)
            return cells[repeats_names.sum(axis="columns") < 2]
        return pd.DataFrame(columns=self.names, dtype="string[pyarrow]")

    @property
    def is_failed(self) -> pd.Series:
        marks = (self.cells[name].str.lower().str.startswith(FAILED) for name in self.targets)
        return pd.concat(marks, axis="columns").any(axis="columns").astype(bool)

    @property
    def is_pending(self) -> pd.Series:
        gaps = pd.concat(map(self.notation.gaps, self._results.values()), axis="columns")
        return gaps.all(axis="columns").astype(bool) & ~self.is_failed

    @property
    def failed_with_results(self) -> list[int]:
        """The numbers of the failed rows in which some other target has a result."""
        has = (
            ~self.notation.gaps(x) & ~x.str.lower().str.startswith(FAILED)
            for x in self._results.values()
        )
        has_any = pd.concat(has, axis="columns").any(axis="columns").astype(bool)
        return self.cells.index[self.is_failed & has_any].tolist()

    def read(self) -> pd.DataFrame:
        """Return the finished rows only."""
        return self.cells.assign(**self._results)[~self.is_failed & ~self.is_pending]

    @property
    def _results(self) -> dict[str, pd.Series]:
        columns = {name: self.cells[name] for name in self.targets}
        return {name: x.mask(x.str.lower() == PENDING, "") for name, x in columns.items()}

    def _find_layout(self, sample: list[Row], header: int | None) -> Layout:
        if header is None:
            found = {number: len(match_columns(self._expected, cells)) for number, cells in sample}
            header = max(found, key=found.__getitem__) if any(found.values()) else None
        words = (form for x in (FAILED, PENDING) for form in (x, x.title(), x.upper()))
        marks = (*self.notation.extra_missing, *words)
        return find_layout(sample, replace(self.notation, extra_missing=marks), header)

    def _fit_to_width(self, number: int, cells: list[str]) -> list[str]:
        added = cells[len(self.names) :]
        # A first design with costs adds only the name of the target to measure.
        if len(added) < MIN_ADDED_COLUMNS and not (len(added) == 1 and added[0] in self.names):
            return super()._fit_to_width(number, cells)
        self.overflow[number] = added
        return cells[: len(self.names)]
