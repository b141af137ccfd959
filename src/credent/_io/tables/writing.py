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


def join_results(cells: pd.DataFrame, notation: Notation, results: pd.DataFrame) -> pd.DataFrame:
    """The user's cells, with decimal points, and then the results. No column is overwritten."""
    if notation.decimal == ",":
        cells = cells.map(notation.with_point)
    for name in results.columns.intersection(cells.columns):
        spare = name
        while spare in cells or spare in results:
            spare += "_earlier"
        cells = cells.rename(columns={name: spare})
    return pd.concat([cells, results], axis="columns")


def write_csv(file: TextIO, frames: Iterable[pd.DataFrame], separator: str = ",") -> int:
    """Write frames of the same columns under one header, and count their rows."""
    writer, n_rows = csv.writer(file, delimiter=separator), 0
    for frame in frames:
        if not n_rows:
            writer.writerow(_inert(frame.columns.to_series()))
        writer.writerows(zip(*(_inert(column) for _, column in frame.items()), strict=True))
        n_rows += len(frame)
    return n_rows


def _inert(column: pd.Series) -> list[object]:
    if is_numeric_dtype(column):
        return column.tolist()
    text = column.astype("string[pyarrow]").fillna("")
    if (risky := text.str.match(_FORMULA) & ~text.str.fullmatch(_HARMLESS)).any():
        text = text.mask(risky, "'" + text)
    return text.to_numpy(dtype=object).tolist()
