"""Cells that give a limit in place of a value, such as <0.01 and >250."""

import re

import numpy as np
import pandas as pd

from credent._io.tables.notation import looks_numeric

_MARK = r"^(?:[<>]=?|[≤≥⩽⩾＜＞]) *"
_BELOW = tuple("<≤⩽＜")
# Laboratories' words for "below the limit of detection".
_WORDS = re.compile(r"n\.?d\.?|b\.?d\.?l?\.?|b?l?lo[dq]|blq|not detected", re.IGNORECASE)


def are_limits(cells: pd.Series) -> pd.Series:
    """Mark the cells that state a limit, with or without its number."""
    likely = cells[cells.str.contains(f"{_MARK}|^(?i:{_WORDS.pattern})$")].unique()
    return cells.isin([x for x in likely if lacks_number(x) or looks_numeric(re.sub(_MARK, "", x))])


def lacks_number(cell: str) -> bool:
    rest = re.sub(_MARK, "", cell)
    return bool(_WORDS.fullmatch(cell) or (rest != cell and re.fullmatch(r"[^\d]*", rest)))


def without_marks(cells: pd.Series) -> pd.Series:
    return cells.str.replace(_MARK, "", regex=True)


def sides(cells: pd.Series, values: pd.Series) -> pd.Series:
    """Return −1 where the true value is below the one read, +1 where above, and otherwise 0."""
    if not cells.ge("<").any():  # every mark sorts after the digits
        return pd.Series(np.zeros(len(cells), dtype=int), cells.index, name=cells.name)
    marked = cells.str.contains(_MARK).astype(bool) & values.notna()
    return marked.astype(int).mask(marked & cells.str.startswith(_BELOW).astype(bool), -1)


def flag_name(column: str) -> str:
    """Name the extra input that flags which of a column's cells are limits."""
    return f"{column} (censored)"
