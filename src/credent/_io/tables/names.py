"""Finding the columns that a user or a model asks for."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from credent._io.tables.notation import tidy


def find_column(wanted: str, names: Sequence[str], flag: str) -> str:
    """A name, or a position from 1 where no column has that name."""
    if name := match_columns([wanted], names).get(wanted):
        return name
    if re.fullmatch("[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    close = get_close_matches(wanted, names, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    raise ValueError(
        f"{flag} {wanted!r} is not a column.{guess} Give a position from 1 to {len(names)}, "
        f"or a name: {list_names(names)}."
    )


def match_columns(wanted: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """The name that each wanted one has here. Case and spacing may differ where that is safe."""
    present = set(names)
    found = {name: tidy(name) for name in wanted if tidy(name) in present}
    rest = _by_key([name for name in wanted if name not in found])
    free = _by_key(list(present - set(found.values())))
    for key, alike in rest.items():
        if len(alike) == 1 and len(free.get(key, ())) == 1:
            found[alike[0]] = free[key][0]
    return found


def loosely(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def list_names(names: Sequence[str], most: int = 30) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def _by_key(names: list[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(loosely(name), []).append(name)
    return groups
