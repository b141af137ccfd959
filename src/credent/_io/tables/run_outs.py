"""The columns of the option `observed`, which tell exact values from run-outs."""

import re
from collections.abc import Sequence

import pandas as pd

from credent._io.tables.names import list_names, loose_key, match_columns
from credent._io.tables.table import Table, list_rows
from credent._messages import Fix, InputError, Option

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
    """Split COLUMN=WORD, unless a column has that whole name."""
    if "=" not in argument or match_columns([argument], names):
        return argument, None
    column, _, word = argument.rpartition("=")
    return column, word


def read_observed(table: Table, cells: pd.Series, word: str | None) -> pd.Series:
    """Whether each value is exact. `word` is the one that says so, if the user named it."""
    name, labels = cells.name, table.notation.labels(cells)
    if rows := list(labels.index[labels.isna()]):
        raise InputError(
            f"Column {name!r} is empty in {list_rows(rows)}. Say of each value whether it is exact "
            "or a run-out.",
            row=rows[0],
            column=name,
        )
    keys = labels.astype(object).map({label: _key(label) for label in labels.unique()})
    counts, spelling = keys.value_counts(), dict(zip(keys, labels, strict=True))
    words, found = set(counts.index), list_names([spelling[key] for key in counts.index], 5)
    if word is None and _is_unambiguous(name, words):
        return keys.isin(_YES | _EXACT)
    if len(words) > 2:
        third = list(keys.index[~keys.isin(counts.index[:2])])
        raise InputError(
            f"Column {name!r} has a third word in {list_rows(third)}: it holds {found}. Keep one "
            "word for exact values and one for run-outs.",
            row=third[0],
            column=name,
        )
    if word is not None:
        (stated,) = table.notation.labels(pd.Series([word], dtype=cells.dtype)).astype(object)
        if (key := _key(str(stated))) in words:
            return keys == key
    problem = "either may mean a run-out" if word is None else f"not {word!r}"
    raise InputError(
        f"Column {name!r} holds {found}, and {problem}.",
        Fix("Set {}, with the word that marks an exact value.", Option("observed", {name: "WORD"})),
        column=name,
    )


def _is_unambiguous(name: str, words: set[str]) -> bool:
    if words <= _YES | _NO:
        # Under a name such as "censored", yes means the opposite.
        return not any(word in _key(name).replace("uncensor", "") for word in (*_RUN_OUT, "censor"))
    return words <= _EXACT | _RUN_OUT


def _key(word: str) -> str:
    return re.sub(r"(?<=[a-z])-", "", loose_key(word))
