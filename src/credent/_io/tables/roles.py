"""Which columns are no use as inputs, and whether a target holds values or classes."""

import re
from collections.abc import Collection

import pandas as pd

MOST_CATEGORIES = 200
MOST_CLASS_CODES = 10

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


def why_not_input(values: pd.Series, kind: str) -> str | None:
    """The reason to set a column aside, if there is one."""
    filled = values.dropna()
    if filled.empty:
        return "empty"
    # A label beside blanks tells rows apart, as a tick does.
    if values.nunique(dropna=False) == 1 if kind == "category" else filled.min() == filled.max():
        return "constant"
    if kind == "category":
        return _why_not_category(values, filled)
    if kind == "number" and _is_whole(filled):
        return _why_not_count(filled)
    return None


def predictions_among(names: Collection[str]) -> set[str]:
    """The columns that `predict` or `next` wrote, which would give a target away."""
    targets = [name for name in names if all(f"{name}_{x}" in names for x in _PREDICTED[:4])]
    own = {f"{name}_{part}" for name in targets for part in _PREDICTED}
    own |= set(_BESIDE_PREDICTED if targets else ())
    own |= {f"{target}_by_{name}" for target in targets for name in names}
    return {name for name in names if re.sub("(_earlier)+$", "", name) in own}


def holds_classes(values: pd.Series) -> bool:
    """Whether the numbers of a target are codes: any two, or a few counted from 0 or 1."""
    if not _is_whole(values) or len(values) < 3 * (distinct := values.nunique()):
        return False
    counted = distinct <= MOST_CLASS_CODES and -1 <= values.min() <= 1 and values.max() <= 12
    return distinct == 2 or (distinct > 2 and counted)


def _why_not_category(values: pd.Series, filled: pd.Series) -> str | None:
    distinct = filled.nunique()
    words = filled.cat.categories.str.split().str.len().to_series().mean()
    if _NOTES_NAME.fullmatch(_words(values.name)) or (words > 3 and len(filled) < len(values) / 2):
        return "free text"
    if distinct == len(values) or distinct > max(10, len(filled) / 2):
        if filled.astype(str).str.fullmatch(_RANGE).mean() > 0.5:
            return "ranges; give each cell one number"
        if filled.astype(str).str.fullmatch(_WITH_UNIT).mean() > 0.5:
            return "numbers with units; move the unit to the header"
        return "free text" if words > 3 else "an id or name"
    return f"{distinct:,} categories" if distinct > MOST_CATEGORIES else None


def _why_not_count(filled: pd.Series) -> str | None:
    """Row numbers can give the answer away, because tables are often sorted by it."""
    n, distinct, name = len(filled), filled.nunique(), _words(filled.name)
    consecutive = distinct == n and filled.max() - filled.min() < 1.1 * n
    if consecutive and n >= 5 and (filled.min() in (0, 1) or name == "1"):
        return "a row number"
    # A name is not enough: NO is also a gas, and ID an inner diameter.
    steps = filled.drop_duplicates().sort_values().diff().dropna()
    is_serial = (steps == 1).mean() > 0.25 or filled.min() >= 1000
    is_assigned = distinct > 0.9 * n or (distinct > n / 3 and filled.is_monotonic_increasing)
    return "an id" if _ID_NAME.fullmatch(name) and is_serial and is_assigned else None


def _is_whole(values: pd.Series) -> bool:
    return all((some % 1 == 0).all() for some in (values.head(100), values))


def _words(name: str) -> str:
    """The name in lower case, with single spaces between its words."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).lower()
