"""Cells of a target that give a range in place of a value, such as 100-150."""

import re

import pandas as pd

from credent._io.tables.dates import looks_like_date
from credent._io.tables.notation import looks_numeric, single_spaced
from credent._io.tables.table import Table, list_rows
from credent._messages import Fix, InputError, Option

# An end stops at a digit or a sign such as %, so the dash in 1e-3 cannot follow one.
_RANGE = r"^(.*?[0-9.%€$£¥]) ?(?:[-−‐‑–—~]|to|To|TO) ?(.*[0-9].*)$"
_PADDED = re.compile("0[0-9]")  # as in dates and codes


def upper_ends(table: Table, cells: pd.Series) -> pd.Series:
    """Replace each range, such as 100-150, by its upper end."""
    ends = _ends(table, cells)
    return cells.mask(cells.index.isin(ends.index), ends["upper"]) if len(ends) else cells


def read_widths(table: Table, cells: pd.Series, upper: pd.Series) -> pd.Series:
    """Return each range's width, or 0. `upper` holds the parsed values of `upper_ends`."""
    lower = _ends(table, cells)["lower"].rename(cells.name)
    widths = upper[lower.index] - table.notation.numbers(lower)
    if rows := list(widths.index[~widths.between(0, float("inf"), inclusive="neither")]):
        raise InputError(
            f"Column {cells.name!r} holds {cells[rows[0]]!r}, which is not a range from a lower to "
            f"a higher number, in {list_rows(rows)}.",
            Fix(
                "Correct it, or set {} if the cells are classes.", Option("task", "classification")
            ),
            row=rows[0],
            column=cells.name,
        )
    return widths.reindex(cells.index, fill_value=0.0)


def _ends(table: Table, cells: pd.Series) -> pd.DataFrame:
    """The lower and upper end, as text, of just the rows that hold a range."""
    cells = table.notation.irregular_cells(cells)
    cells = single_spaced(cells[~table.notation.gaps(cells)])
    likely = cells[cells.str.fullmatch(_RANGE).astype(bool)]
    found = {cell: ends for cell in likely.unique() if (ends := split_range(cell))}
    ranges = likely[likely.isin(list(found))]
    return pd.DataFrame(
        [found[cell] for cell in ranges], ranges.index, ["lower", "upper"], dtype=cells.dtype
    )


def split_range(cell: str) -> tuple[str, str] | None:
    if not (match := re.fullmatch(_RANGE, cell)) or looks_like_date(cell):
        return None
    lower, upper = match.groups()
    if not all(looks_numeric(end) and not _PADDED.match(end) for end in (lower, upper)):
        return None
    # In 10-20% the sign belongs to both.
    return (lower.removesuffix("%") + "%" if upper.endswith("%") else lower), upper
