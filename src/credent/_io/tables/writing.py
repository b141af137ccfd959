"""Results as delimited text, which stays text when a spreadsheet opens it."""

import csv
from collections.abc import Iterable
from typing import TextIO

import pandas as pd
from pandas.api.types import is_numeric_dtype

from credent._io.tables.notation import Notation

# What a spreadsheet would run: a cell that starts like a formula and is not just a number.
_FORMULA = r"[\s\x00]*[=+@-]"
_HARMLESS = r"(?:[+-][0-9.,]*(?:[eE][+-]?[0-9]+)?%?|-+)"


def join_results(cells: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Append the results to the user's columns, renaming any that they would overwrite."""
    for name in results.columns.intersection(cells.columns):
        unused_name = name
        while unused_name in cells or unused_name in results:
            unused_name += "_earlier"
        cells = cells.rename(columns={name: unused_name})
    return pd.concat([cells, results], axis="columns")


def with_decimal_points(cells: pd.DataFrame, notation: Notation) -> pd.DataFrame:
    return cells.map(notation.with_point) if notation.decimal == "," else cells


def write_csv(file: TextIO, frames: Iterable[pd.DataFrame], separator: str = ",") -> int:
    """Write frames of the same columns under one header, and count their rows."""
    writer, n_rows = csv.writer(file, delimiter=separator), 0
    for frame in frames:
        if not n_rows:
            writer.writerow(_escape_formulas(frame.columns.to_series()))
        writer.writerows(
            zip(*(_escape_formulas(column) for _, column in frame.items()), strict=True)
        )
        n_rows += len(frame)
    return n_rows


def _escape_formulas(column: pd.Series) -> list[object]:
    if is_numeric_dtype(column):
        return column.tolist()
    text = column.astype("string[pyarrow]").fillna("")
    if (risky := text.str.match(_FORMULA) & ~text.str.fullmatch(_HARMLESS)).any():
        text = text.mask(risky, "'" + text)
    return text.to_numpy(dtype=object).tolist()
