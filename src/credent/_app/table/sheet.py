"""A project at one revision: its columns and settings, and its fields as pages show them.

Nothing here reads the whole table, so that an edit costs the same in a table of any length.
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property, lru_cache

import pandas as pd

from credent._app.state.store import Fields, Records, StaleError
from credent._app.table.columns import LABEL_KINDS, ONLY, Column, Derived, Settings
from credent._app.table.rules import shown_rule
from credent._app.table.typed import UNSURE, Entry, Reader, is_status, number_in, split_list
from credent._io.tables.kinds import infer_kind
from credent._io.tables.notation import Notation
from credent._io.tables.ranges import upper_ends
from credent._io.tables.table import Table
from credent._options import FileOptions

SAMPLE_ROWS = 150  # from each end of the table, which show what a column holds
NUMBER_FIELDS = (
    *("floor", "ceiling", "low", "high", "step", "scatter", "mean", "sd", "mode", "scale"),
    *("aim_value", "at_least", "at_most", "above"),
)
# These are in no column's units, so they are never percentages.
PLAIN_NUMBER_FIELDS = ("batch_size", "header", "cost", "shape", "budget")
LIST_FIELDS = ("values", "order")


class Sheet:
    def __init__(self, records: Records) -> None:
        self.records, self._readers = records, dict[int, Reader]()

    @cached_property
    def settings(self) -> Settings:
        settings = Settings.of(self.fields("project"))
        return settings if settings.decimal == "," else replace(settings, decimal=".")

    @cached_property
    def columns(self) -> dict[int, Column]:
        return {id: Column.of(x, id=id) for id, x in self.records.all("column").items()}

    @cached_property
    def derived(self) -> dict[int, Derived]:
        return {id: Derived.of(x, id=id) for id, x in self.records.all("derived").items()}

    @cached_property
    def names(self) -> dict[int, str]:
        return {id: column.name for id, column in self.columns.items()}

    @property
    def targets(self) -> list[Column]:
        return [column for column in self.columns.values() if column.is_target]

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(split_list(self.settings.missing))

    def fields(self, kind: str, id: int = ONLY) -> Fields:
        return self.records.get(kind, id) or {}

    def column(self, id: int | str) -> Column:
        if (column := self.columns.get(int(id))) is None:
            raise StaleError("That column has been removed, so nothing was changed.")
        return column

    def reader(self, column: Column) -> Reader:
        if column.id not in self._readers:
            cells = tuple(row[column.key] for row in self._sample if column.key in row)
            self._readers[column.id] = _reader(
                cells, column.kind, column.is_target, self.settings.decimal, self.missing
            )
        return self._readers[column.id]

    def number_reader(self, column: Column) -> Reader:
        """Read numbers in the column's units, even where it holds grades, which count 1, 2, 3."""
        return replace(self.reader(column), holds="number", is_target=False)

    def cell(self, row: Fields, column: Column) -> Entry:
        entry = self.reader(column).cell(row.get(column.key, ""))
        is_used = column.role != "ignore" and not row.get("excluded")
        return entry if is_used else Entry(entry.text)

    def entry(self, kind: str, id: int, field: str) -> Entry:
        if kind == "row":
            row = self.fields(kind, id)
            return self.cell(row, self.column(field)) if field.isdigit() else Entry("")
        if kind == "column":
            column = self.column(id)
            stored = getattr(column, field)
            if stored and field == "at":
                return self.reader(column).cell(stored)
            if stored and field in NUMBER_FIELDS:
                return self.number_reader(column).number(stored)
            if field in PLAIN_NUMBER_FIELDS:
                return Reader(self.settings.decimal).number(stored)
            is_list = stored and field in LIST_FIELDS
            return self.reader(column).listed(stored) if is_list else Entry(stored)
        stored = self.fields(kind, id).get(field, "")
        if field == "text":
            return Entry(shown_rule(stored, self.names, self.settings.decimal))
        is_number = field in (*PLAIN_NUMBER_FIELDS, *NUMBER_FIELDS)
        return Reader(self.settings.decimal).number(stored) if is_number else Entry(stored)

    @cached_property
    def _sample(self) -> list[Fields]:
        latest = self.records.all("row", self.records.last_id("row") - SAMPLE_ROWS + 1)
        return list((self.records.all("row", limit=SAMPLE_ROWS) | latest).values())


@lru_cache(2048)
def _reader(
    cells: tuple[str, ...], kind: str, is_target: bool, decimal: str, missing: tuple[str, ...]
) -> Reader:
    notation = Notation(".", missing)
    filled = [cell for cell in cells if not notation.is_gap(cell) and not is_status(cell)]
    holds = "category" if kind in LABEL_KINDS else "number"
    numbers = [cell for cell in filled if number_in(cell) is not None]
    if not kind and 2 * len(numbers) < len(filled):
        table, texts = _blank_table(), [cell.removesuffix(UNSURE) for cell in filled]
        series = pd.Series(texts, dtype="string[pyarrow]")
        holds = infer_kind(table, upper_ends(table, series) if is_target else series)
    is_percent = 2 * sum("%" in cell for cell in numbers) > len(numbers) if numbers else None
    labels = tuple(label for label, _ in Counter(cells).most_common())
    is_case_sensitive = kind in ("molecule", "formula")
    return Reader(
        decimal, holds, is_percent, is_target, () if is_case_sensitive else labels, notation
    )


@lru_cache(1)
def _blank_table() -> Table:
    return Table(pd.DataFrame({"cell": [""]}), FileOptions(decimal="."))
