"""Columns whose labels have descriptors: molecules, formulas, and the user's own tables."""

from typing import Any

import pandas as pd

from credent._data.columns.formula import are_formulas
from credent._data.columns.molecule import are_smiles, has_rdkit
from credent._io.tables.kinds import infer_kind, read_column
from credent._io.tables.names import match_columns
from credent._io.tables.roles import LeftOut, is_row_counter
from credent._io.tables.table import Table
from credent._messages import Note
from credent._options import FileOptions


def recognise(labels: pd.Series) -> str | None:
    """Return "molecule" or "formula" if the labels clearly are such, and can be read here."""
    if are_smiles(labels):
        return "molecule" if has_rdkit() else None
    return "formula" if are_formulas(labels) else None


def read_descriptors(
    name: str, source: Any, options: FileOptions
) -> tuple[pd.DataFrame, list[Note]]:
    """Read the descriptors of the column `name`, indexed by level, and notes on what was left out.

    The levels are in the column of that name, or else in the first that is not a row number.
    """
    if isinstance(source, pd.DataFrame) and name not in source:
        source = source.reset_index()  # as for the estimators, the index may hold the levels
    table = Table(source, FileOptions(decimal=options.decimal, missing=options.missing))
    cells = table.read()
    kinds = {column: infer_kind(table, texts) for column, texts in cells.items()}
    key = match_columns([name], table.names).get(name)
    numbers = {
        column: read_column(table, cells[column], "number")
        for column in table.names
        if kinds[column] == "number" and column != key
    }
    counters = [column for column, values in numbers.items() if is_row_counter(values, table.names)]
    has_labels = "category" in kinds.values()
    key = key or next(x for x in table.names if x not in counters or not has_labels)
    kept = [column for column in numbers if column not in (key, *counters)]
    notes = [
        Note(f"Column {column!r} of the descriptors for {name!r} was left out: {reason}.")
        for column in table.names
        if column not in (key, *kept)
        for reason in [LeftOut.ROW_NUMBER if column in counters else "not numbers"]
    ]
    levels = table.notation.labels(cells[key]).astype(object)
    return pd.DataFrame(numbers, cells.index)[kept].set_axis(levels), notes
