"""Whether a column of text holds numbers, times or categories, and its values as such."""

from collections.abc import Callable

import pandas as pd

from credent._data.scaling import LARGEST_VALUE
from credent._io.tables import limits
from credent._io.tables.dates import looks_like_date, looks_like_duration
from credent._io.tables.notation import has_error, looks_numeric, single_spaced
from credent._io.tables.table import Table, list_rows

SAMPLE_CELLS, MOST_SCANNED = 300, 10_000


def infer_kind(table: Table, cells: pd.Series) -> str:
    """A column that is half numbers is one of numbers, so that its words get reported."""
    if len(cells) > MOST_SCANNED:
        cells = cells[written] if not (written := cells.ne("")).all() else cells
        cells = cells.iloc[:: 1 + len(cells) // MOST_SCANNED]
    cells = single_spaced(cells)
    filled = cells[~table.notation.gaps(cells)]
    # Limits say nothing of the kind: among numbers they are numbers, and beside 25-29 labels.
    filled = filled[~limits.are_limits(filled)]
    sample = filled.iloc[:: max(1, len(filled) // SAMPLE_CELLS)]
    counts = sample.value_counts().to_dict()

    def mostly(test: Callable[[str], bool]) -> bool:
        passing = [count for cell, count in counts.items() if test(cell)]
        # Many a "failed" beside a few measurements is still a column of measurements.
        return 2 * sum(passing) >= len(sample) > 0 or len(passing) > max(3, len(counts) / 2)

    if mostly(lambda cell: looks_numeric(cell) or has_error(cell)):
        return "number"
    if mostly(looks_like_duration):
        return "duration"
    return "date" if mostly(looks_like_date) else "category"


def read_column(table: Table, cells: pd.Series, kind: str, cure: str = "") -> pd.Series:
    """`cure` is one more way out of a stray word, beside those that every command has.

    A limit is read as its number; `limits.sides` tells the two apart.
    """
    if kind == "category":
        return table.notation.labels(cells)
    if kind == "number":
        return _read_numbers(table, cells, cure)
    cells = single_spaced(cells)
    if kind == "date":
        values = table.dates.read(cells)
    else:
        spans = cells.astype(object).mask(table.notation.numbers(cells).notna())
        values = pd.to_timedelta(spans, errors="coerce")
    gaps = table.notation.gaps(cells)
    _refuse(cells[values.isna() & ~gaps], f"is not a {kind}", cure)
    return values.mask(gaps)


def _read_numbers(table: Table, cells: pd.Series, cure: str) -> pd.Series:
    notation = table.notation
    values = notation.plain_numbers(cells)
    if (is_odd := values.isna()).any():
        odd = single_spaced(cells[is_odd])
        gaps = notation.gaps(odd)
        values[is_odd] = notation.numbers(limits.without_marks(odd)).mask(gaps)
        _refuse(odd[values[is_odd].isna() & ~gaps], "is not a number", cure)
    if notation.extra_missing:
        values = values.mask(values.isin(notation.missing_numbers) | notation.gaps(cells))
    if max(values.max(), -values.min()) > LARGEST_VALUE:
        _refuse(cells[values.abs() > LARGEST_VALUE], "is infinite or too large", "")
    if is_odd.any():
        _check_percentages(cells, values)
    return values


def _check_percentages(cells: pd.Series, values: pd.Series) -> None:
    """12% is 0.12, so a bare 12 beside it would be a hundred times too large."""
    marked = cells.str.endswith("%")
    if marked.any():
        bare = cells[~marked & (values.abs() > 1)]
        _refuse(bare, "lacks the % sign that other cells there have", "")


def _refuse(cells: pd.Series, problem: str, cure: str) -> None:
    if cells.empty:
        return
    row, cell = cells.index[0], cells.iloc[0][:60]
    others = f" (see also {list_rows(list(cells.index[1:]), 5)})" if len(cells) > 1 else ""
    if problem == "is not a number" and limits.lacks_number(cell):
        raise ValueError(
            f"Row {row} of column {cells.name!r} holds {cell!r}, a limit without a number{others}. "
            "Write the limit in each such cell, as in <0.05. Leave a cell blank only if nothing "
            f"was measured, since dropping the low values biases a fit.{cure}"
        )
    if problem == "is not a number" and has_error(cell):
        raise ValueError(
            f"Row {row} of column {cells.name!r} holds {cell!r}, a value with its error{others}. "
            "Only a target can have one. Keep just the value, or leave the column out."
        )
    if problem == "is not a number" and looks_numeric(cell):
        cure = " If the decimal mark was misread, give --decimal . or --decimal ,"
    raise ValueError(
        f"Row {row} of column {cells.name!r} holds {cell!r}, which {problem}{others}. "
        f"Correct it, or give --missing {cell!r} to treat it as missing.{cure}"
    )
