"""The columns of --observed, which tell exact values from run-outs."""

import re
from collections.abc import Sequence

import pandas as pd

from credent._io.tables.names import list_names, loosely, match_columns
from credent._io.tables.table import Table, list_rows

_YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}
_EXACT = {
    *("observed", "exact", "uncensored", "event", "failure", "failed", "fail"),
    *("broken", "broke", "fracture", "fractured", "dead", "died", "death"),
}
_RUN_OUT = {
    *("censored", "rightcensored", "runout", "ranout", "suspended", "suspension"),
    *("survived", "survivor", "alive", "intact", "unbroken"),
}


def split_word(argument: str, names: Sequence[str]) -> tuple[str, str | None]:
    """COLUMN=WORD as its two parts, unless a column has that whole name."""
    if "=" not in argument or match_columns([argument], names):
        return argument, None
    column, _, word = argument.rpartition("=")
    return column, word


def read_observed(table: Table, cells: pd.Series, word: str | None) -> pd.Series:
    """Whether each value is exact. `word` is the one that says so, if the user named it."""
    name, labels = cells.name, table.notation.labels(cells)
    if rows := list(labels.index[labels.isna()]):
        raise ValueError(
            f"--observed {name!r} is missing in {list_rows(rows)}. Say of each value whether it is "
            "exact or a run-out."
        )
    keys = labels.astype(object).map({label: _key(label) for label in labels.unique()})
    counts, spelling = keys.value_counts(), dict(zip(keys, labels, strict=True))
    words, found = set(counts.index), list_names([spelling[key] for key in counts.index], 5)
    if word is None and _is_evident(name, words):
        return keys.isin(_YES | _EXACT)
    if len(words) > 2:
        odd = list(keys.index[~keys.isin(counts.index[:2])])
        raise ValueError(
            f"--observed {name!r} has a third word in {list_rows(odd)}: it holds {found}. Keep one "
            "word for exact values and one for run-outs."
        )
    if word is not None:
        (stated,) = table.notation.labels(pd.Series([word], dtype=cells.dtype)).astype(object)
        if (key := _key(str(stated))) in words:
            return keys == key
    doubt = "either may mean a run-out" if word is None else f"not {word!r}"
    raise ValueError(
        f"--observed {name!r} holds {found}, and {doubt}. Give --observed {name + '=WORD'!r}, "
        "with the word that marks an exact value."
    )


def _is_evident(name: str, words: set[str]) -> bool:
    if words <= _YES | _NO:
        # Under a name such as "censored", yes means the opposite.
        return not any(word in _key(name).replace("uncensor", "") for word in (*_RUN_OUT, "censor"))
    return words <= _EXACT | _RUN_OUT


def _key(word: str) -> str:
    return re.sub(r"(?<=[a-z])-", "", loosely(word))
