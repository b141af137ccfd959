"""Which columns to leave out of the inputs, and whether a target holds values or classes."""

import re
from collections.abc import Collection, Sequence
from enum import StrEnum

import pandas as pd

MAX_CATEGORIES = 200  # in an input, unless the user asks for the column
MAX_CLASS_CODES = 10  # in a numeric target that is inferred to hold classes


class LeftOut(StrEnum):
    """Why a column is not an input."""

    ON_REQUEST = "as requested"
    EMPTY = "empty"
    CONSTANT = "constant"
    ROW_NUMBER = "a row number"
    NUMERIC_ID = "an id"
    TEXT_ID = "an id or name"
    FREE_TEXT = "free text"
    RANGES = "ranges; give each cell one number"
    UNITS = "numbers with units; move the unit to the header"
    MANY_CATEGORIES = f"more than {MAX_CATEGORIES} categories"
    PREDICTION = "Credent's output"


_PREDICTED = (
    "mean",
    "std",
    "lower",
    "upper",
    "median",
    "model_std",
    "noise_std",
    "p_above",
    "allowable",
    "base",
)
_BESIDE_PREDICTED = ("outside_range", "novelty", "p_in_limits", "p_success", "why")
_THING = "sample|specimen|run|row|test|record|serial|case|trial|experiment|subject|patient|part"
_ID_NAME = re.compile(rf"(.* )?id|#|no|nr|index|unnamed 0|({_THING})( ?(id|no|nr|num|number|#))?")
_WITH_UNIT = r"[+-]?[0-9.,]+ ?[^0-9 ]\S{0,5}"
_RANGE = r"-?[0-9.,]+ ?(?:[-–—~]|to) ?-?[0-9.,]+"
_NOTES_NAME = re.compile("(comment|note|remark|description)s?")


def reason_to_leave_out(values: pd.Series, kind: str) -> LeftOut | None:
    filled = values.dropna()
    if filled.empty:
        return LeftOut.EMPTY
    # One label beside blanks still tells rows apart, like a tick box.
    if values.nunique(dropna=False) == 1 if kind == "category" else filled.min() == filled.max():
        return LeftOut.CONSTANT
    if kind == "category":
        return _reason_for_labels(values, filled)
    if kind == "number" and _is_whole(filled):
        return _reason_for_integers(filled)
    return None


def is_row_counter(values: pd.Series, names: Sequence[str]) -> bool:
    """Check that a column counts the rows, and has no name or that of an id.

    A short table of descriptors needs this test, since its "carbons" may well be 1, 2, 3.
    """
    is_unnamed = values.name == str(names.index(values.name) + 1)
    counts_up = values.iloc[0] in (0, 1) and values.diff().iloc[1:].eq(1).all()
    return bool(counts_up and (is_unnamed or _ID_NAME.fullmatch(_words(values.name))))


def prediction_columns(names: Collection[str]) -> set[str]:
    """The columns that `predict` or `next` wrote, which would leak a target."""
    targets = [name for name in names if all(f"{name}_{x}" in names for x in _PREDICTED[:4])]
    own = {f"{name}_{part}" for name in targets for part in _PREDICTED}
    own |= set(_BESIDE_PREDICTED if targets else ())
    own |= {f"{target}_by_{name}" for target in targets for name in names}
    return {name for name in names if re.sub("(_earlier)+$", "", name) in own}


def holds_classes(values: pd.Series) -> bool:
    """Whether the numbers of a target are codes: any two, or a few counted from 0 or 1."""
    if not _is_whole(values) or len(values) < 3 * (distinct := values.nunique()):
        return False
    counted = distinct <= MAX_CLASS_CODES and -1 <= values.min() <= 1 and values.max() <= 12
    return distinct == 2 or (distinct > 2 and counted)


def _reason_for_labels(values: pd.Series, filled: pd.Series) -> LeftOut | None:
    distinct = filled.nunique()
    words = filled.cat.categories.str.split().str.len().to_series().mean()
    if _NOTES_NAME.fullmatch(_words(values.name)) or (words > 3 and len(filled) < len(values) / 2):
        return LeftOut.FREE_TEXT
    if distinct == len(values) or distinct > max(10, len(filled) / 2):
        if filled.astype(str).str.fullmatch(_RANGE).mean() > 0.5:
            return LeftOut.RANGES
        if filled.astype(str).str.fullmatch(_WITH_UNIT).mean() > 0.5:
            return LeftOut.UNITS
        return LeftOut.FREE_TEXT if words > 3 else LeftOut.TEXT_ID
    return LeftOut.MANY_CATEGORIES if distinct > MAX_CATEGORIES else None


def _reason_for_integers(filled: pd.Series) -> LeftOut | None:
    """Row numbers can leak the target, because tables are often sorted by it."""
    n, distinct, name = len(filled), filled.nunique(), _words(filled.name)
    consecutive = distinct == n and filled.max() - filled.min() < 1.1 * n
    if consecutive and n >= 5 and (filled.min() in (0, 1) or name == "1"):
        return LeftOut.ROW_NUMBER
    # A name is not enough: NO is also a gas, and ID an inner diameter.
    steps = filled.drop_duplicates().sort_values().diff().dropna()
    is_serial = (steps == 1).mean() > 0.25 or filled.min() >= 1000
    is_assigned = distinct > 0.9 * n or (distinct > n / 3 and filled.is_monotonic_increasing)
    return LeftOut.NUMERIC_ID if _ID_NAME.fullmatch(name) and is_serial and is_assigned else None


def _is_whole(values: pd.Series) -> bool:
    return all((some % 1 == 0).all() for some in (values.head(100), values))


def _words(name: str) -> str:
    """The name in lower case, with single spaces between its words."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).lower()
