"""Finding the columns that a user or a model asks for."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from credent._data.curves import matching
from credent._data.limits import positions_of
from credent._io.tables.notation import normalize_text
from credent._messages import Fix, InputError, Option


def find_column(wanted: str, names: Sequence[str], option: str) -> str:
    """Find a column by name, or else by its position from 1. `option` is the one that named it."""
    if name := match_columns([wanted], names).get(wanted):
        return name
    if re.fullmatch("[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    close = get_close_matches(wanted, names, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(
        f"{wanted!r} is not a column.{guess}",
        Fix(
            "Set {} to a position from 1 to {}, or to one of {}.",
            Option(option),
            len(names),
            list_names(names),
        ),
    )


def find_columns(wanted: str, names: Sequence[str], option: str) -> list[str]:
    """Find one column, or all that fit a pattern in which * stands for any text."""
    if "*" not in wanted or match_columns([wanted], names):
        return [find_column(wanted, names, option)]
    if found := matching(normalize_text(wanted), names):
        return found
    raise InputError(
        f"No column fits the pattern {wanted!r}. The columns are {list_names(names)}.",
        Fix("Correct {}.", Option(option)),
    )


def find_targets(wanted: str, targets: Sequence[str], option: str) -> list[str]:
    """Find a model's targets by a name, loosely spelled, or by a pattern."""
    name = match_columns([wanted], targets).get(wanted, wanted)
    return [targets[i] for i in positions_of(name, targets, option)]


def match_columns(wanted: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Map each wanted name to one of `names`, ignoring case and spacing if that is unambiguous."""
    present = set(names)
    found = {name: normalize_text(name) for name in wanted if normalize_text(name) in present}
    rest = _by_key([name for name in wanted if name not in found])
    free = _by_key(list(present - set(found.values())))
    for key, alike in rest.items():
        if len(alike) == 1 and len(free.get(key, ())) == 1:
            found[alike[0]] = free[key][0]
    return found


def loose_key(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def list_names(names: Sequence[str], limit: int = 30) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(repr, names[:limit])) + more


def _by_key(names: list[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(loose_key(name), []).append(name)
    return groups
