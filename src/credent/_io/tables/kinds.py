"""Whether a column of text holds numbers, times or categories, and its values as such."""

from collections.abc import Callable

import pandas as pd

from credent._data.scaling import MAX_VALUE
from credent._io.tables import limits
from credent._io.tables.dates import looks_like_date, looks_like_duration
from credent._io.tables.notation import has_error, looks_numeric, single_spaced
from credent._io.tables.table import Table, list_rows
from credent._messages import Fix, InputError, Option

# A long column's kind is judged from a sample, so that the time does not grow with its length.
MAX_SCANNED_CELLS = 10_000  # searched for filled cells
SAMPLE_CELLS = 300  # of those, parsed


def infer_kind(table: Table, cells: pd.Series) -> str:
    """Return "number", "duration", "date" or "category".

    A column that is half numbers counts as numeric, so that a typo in it is reported as an error.
    """
    if len(cells) > MAX_SCANNED_CELLS:
        cells = cells[written] if not (written := cells.ne("")).all() else cells
        cells = cells.iloc[:: 1 + len(cells) // MAX_SCANNED_CELLS]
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


def read_column(table: Table, cells: pd.Series, kind: str, *fixes: Fix) -> pd.Series:
    """Parse the cells as `kind`. The error for a stray word offers `fixes` beside the usual one.

    A limit such as <0.1 is read as its number; `limits.sides` tells which cells were limits.
    """
    if kind == "category":
        return table.notation.labels(cells)
    if kind == "number":
        return _read_numbers(table, cells, fixes)
    cells = single_spaced(cells)
    values, gaps = parse_cells(table, cells, kind), table.notation.gaps(cells)
    _refuse(cells[values.isna() & ~gaps], f"is not a {kind}", *fixes)
    return values.mask(gaps)


def parse_cells(table: Table, cells: pd.Series, kind: str) -> pd.Series:
    """Parse numbers, dates or durations, with a missing value for each cell that is not one."""
    if kind == "date":
        return table.dates.read(cells)
    numbers = table.notation.numbers(cells)
    if kind == "number":
        return numbers
    return pd.to_timedelta(cells.astype(object).mask(numbers.notna()), errors="coerce")


def _read_numbers(table: Table, cells: pd.Series, fixes: tuple[Fix, ...]) -> pd.Series:
    notation = table.notation
    values = notation.plain_numbers(cells)
    if (is_irregular := values.isna()).any():
        irregular = single_spaced(cells[is_irregular])
        gaps = notation.gaps(irregular)
        values[is_irregular] = notation.numbers(limits.without_marks(irregular)).mask(gaps)
        _refuse_as_numbers(irregular[values[is_irregular].isna() & ~gaps], fixes)
    if notation.extra_missing:
        values = values.mask(values.isin(notation.missing_numbers) | notation.gaps(cells))
    if max(values.max(), -values.min()) > MAX_VALUE:
        _refuse(cells[values.abs() > MAX_VALUE], "is infinite or too large")
    if is_irregular.any():
        _check_percentages(cells, values)
    return values


def _check_percentages(cells: pd.Series, values: pd.Series) -> None:
    """12% is 0.12, so a bare 12 beside it would be a hundred times too large."""
    marked = cells.str.endswith("%")
    if marked.any():
        bare = cells[~marked & (values.abs() > 1)]
        _refuse(bare, "lacks the % sign that other cells there have")


def _refuse_as_numbers(cells: pd.Series, fixes: tuple[Fix, ...]) -> None:
    if cells.empty:
        return
    if limits.lacks_number(cells.iloc[0]):
        advice = Fix(
            "Write the limit in each such cell, as in <0.05. Leave a cell blank only if nothing "
            "was measured, since dropping the low values biases a fit."
        )
        raise _cell_error(cells, "a limit without a number", advice, *fixes)
    if has_error(cells.iloc[0]):
        advice = Fix("Only a target can have one. Keep just the value, or leave the column out.")
        raise _cell_error(cells, "a value with its error", advice)
    if looks_numeric(cells.iloc[0]):
        fixes = (Fix("If the decimal mark was misread, set {}.", Option("decimal")),)
    _refuse(cells, "is not a number", *fixes)


def _refuse(cells: pd.Series, problem: str, *fixes: Fix) -> None:
    if not cells.empty:
        mark = Option("missing", cells.iloc[0][:60])
        usual = Fix("Correct it, or set {} to treat it as missing.", mark)
        raise _cell_error(cells, f"which {problem}", usual, *fixes)


def _cell_error(cells: pd.Series, description: str, *fixes: Fix) -> InputError:
    row, cell = int(cells.index[0]), cells.iloc[0][:60]
    others = f" (see also {list_rows(list(cells.index[1:]), 5)})" if len(cells) > 1 else ""
    text = f"Row {row} of column {cells.name!r} holds {cell!r}, {description}{others}."
    return InputError(text, *fixes, row=row, column=cells.name)
