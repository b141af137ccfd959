"""A table's text cells as a data frame of numbers, dates and labels, for use in Python."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from credent._io.tables.kinds import infer_kind, parse_cells, read_column
from credent._io.tables.notation import single_spaced
from credent._io.tables.ranges import upper_ends
from credent._io.tables.table import Table

# Digits that a float would change: a code such as 007, or a long serial number.
_CODE = r"0[0-9]+|[0-9]{16,}"


def column_values(table: Table, cells: pd.Series) -> pd.Series:
    """Parse a column as its inferred kind. Cells of another kind, such as <0.5, stay text."""
    kind = infer_kind(table, upper_ends(table, cells))
    if kind == "category" or cells.str.fullmatch(_CODE).any():
        return _as_text(table.notation.labels(cells))
    is_text = parse_cells(table, single_spaced(cells), kind).isna() & ~table.notation.gaps(cells)
    values = read_column(table, cells.mask(is_text, ""), kind)
    if is_text.any():
        texts = cells[is_text].astype(object).map(lambda cell: _with_points(table, cell))
        return values.astype(object).mask(is_text, texts)
    is_whole = (
        kind == "number" and cells.str.fullmatch("[+-]?[0-9]+").all() and values.notna().all()
    )
    return values.astype(np.int64) if is_whole else values


def as_values(table: Table, cells: pd.DataFrame) -> pd.DataFrame:
    """Parse columns that are only passed through, so an ambiguous one simply stays text."""
    columns = dict(cells.items())
    for name, column in cells.items():
        with suppress(ValueError):
            columns[name] = column_values(table, column)
    return pd.DataFrame(columns, cells.index)


def _as_text(labels: pd.Series) -> pd.Series:
    return labels.astype(object).infer_objects()


def _with_points(table: Table, cell: str) -> str:
    """Rewrite each number within a cell, such as "1,5 ± 0,2", with a decimal point."""
    return re.sub("[0-9][0-9.,]*", lambda number: table.notation.with_point(number[0]), cell)
