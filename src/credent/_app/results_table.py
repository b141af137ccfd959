"""A campaign's results table: the user's table, the batches, and what was typed into them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from credent._app.projects import Project
from credent._app.reading import read
from credent._io.outputs import save_batch
from credent._io.tables.dialect import Dialect
from credent._io.tables.notation import Notation, unescaped
from credent._io.tables.table import Table
from credent._options import FileOptions

FIRST_ROW = 2  # below the header


def batch_key(place: int) -> str:
    return f"batch-{place}"


class CampaignTable:
    """Rows are numbered as in the file that it writes.

    keys: a permanent name for each row number, which holds however the table is later read.
    """

    def __init__(self, project: Project, names: Sequence[str], targets: Sequence[str]) -> None:
        self._state, self._names, self._targets = project.state, names, targets
        self._from_file, self._notation, self.dialect = pd.DataFrame(), Notation("."), Dialect()
        if self._state.table is not None:
            reading = read(project)
            self._from_file, self._notation = reading.cells, reading.table.notation
            dialect = reading.dialect
            separator = ";" if dialect.decimal == "," else ","
            self.dialect = replace(dialect, separator=separator, encoding=None)
        keys = [f"table-{row}" for row in self._from_file.index]
        keys += [batch_key(place) for place in range(len(self._state.rows))]
        self.keys = dict(enumerate(keys, FIRST_ROW))
        typed = self._state.typed
        self._typed = {number: typed[key] for number, key in self.keys.items() if key in typed}

    @cached_property
    def cells(self) -> pd.DataFrame:
        """All the rows, with the typed cells exactly as they were typed."""
        header = list(dict.fromkeys([*self._from_file, *self._names, *self._targets]))
        parts = [
            self._from_file.astype(object).reindex(columns=header),
            pd.DataFrame(self._state.rows),
        ]
        cells = pd.concat(parts, ignore_index=True).astype(object)
        cells.index += FIRST_ROW
        for number, typed in self._typed.items():
            for name, text in typed.items():
                cells.loc[number, name] = text
        return cells.fillna("")

    def number_of(self, place: int) -> int:
        """Return the row number of a position among the batches' rows."""
        return FIRST_ROW + len(self._from_file) + place

    def open_rows(self) -> pd.Index:
        """Return the rows that accept results: the batches', and the table's without any."""
        given = self._from_file.reindex(columns=self._targets).astype("string").fillna("")
        is_blank = np.all([self._notation.gaps(x).to_numpy(bool) for _, x in given.items()], axis=0)
        numbers = self.cells.index
        return numbers[: len(is_blank)][is_blank].append(numbers[len(is_blank) :])

    def save(self, path: Path, labels: Sequence[str]) -> None:
        """Typed numbers get the table's decimal mark, except in the columns of `labels`."""
        cells = self.cells.copy()
        for number, typed in self._typed.items():
            for name in typed.keys() - set(labels):
                try:
                    cells.loc[number, name] = self.dialect.with_own_decimal_mark(
                        typed[name].strip()
                    )
                except ValueError as error:
                    raise ValueError(f"Row {number} of column {name!r}: {error}") from None
        if path.suffix == ".xlsx":
            cells = cells.map(replace(self._notation, decimal=self.dialect.decimal).with_point)
        save_batch(path, cells, self.dialect)

    def read_batch(self, path: Path) -> list[dict[str, str]]:
        separator, decimal = self.dialect.separator, self.dialect.decimal
        options = FileOptions(separator=separator, decimal=decimal, encoding="utf-8", header=1)
        return Table(path, options).read().map(unescaped).to_dict("records")
