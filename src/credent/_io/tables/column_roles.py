"""The columns that the user's options name, checked against a table's header."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import combinations
from typing import TypeVar

from credent._io.tables.names import find_column, find_columns
from credent._io.tables.run_outs import split_word
from credent._messages import Fix, InputError, Option
from credent._option_types import as_list
from credent._options import ColumnOptions

Roles = TypeVar("Roles", bound=ColumnOptions)

ROLES = tuple(each.name for each in fields(ColumnOptions))
LABEL_ROLES = ("categorical", "molecule", "formula", "descriptors")
INPUT_ROLES = ("use", *LABEL_ROLES, "rising", "falling")
PAIRED_ROLES = ("descriptors", "observed")  # each column comes with something of its own


def with_exact_names(roles: Roles, names: Sequence[str], only: Sequence[str] = ROLES) -> Roles:
    """Replace positions, patterns and loose spellings by the header's names. Refuse conflicts."""
    exact: dict[str, object] = {}
    for role in only:
        wanted = columns_in(roles, [role], names)
        if role not in PAIRED_ROLES and isinstance(getattr(roles, role), tuple):
            exact[role] = [name for x in wanted for name in find_columns(x, names, role)]
            continue
        found = [find_column(x, names, role) for x in wanted]
        if role == "descriptors":
            exact[role] = dict(zip(found, dict(roles.descriptors).values(), strict=True))
        elif role == "observed":
            words = (split_word(text, names)[1] for text in roles.observed)
            pairs = zip(found, words, strict=True)
            exact[role] = [name if word is None else f"{name}={word}" for name, word in pairs]
        else:
            exact[role] = next(iter(found), None)
    resolved = replace(roles, **exact)  # type: ignore[arg-type]
    _check_conflicts(resolved, names, only)
    return resolved


def columns_in(
    options: ColumnOptions, roles: Sequence[str], names: Sequence[str] = ()
) -> list[str]:
    """List the columns that have any of `roles`. The header `names` is needed for "observed"."""
    return [
        split_word(column, names)[0] if role == "observed" else column
        for role in roles
        for column in as_list(getattr(options, role) or ())
    ]


def _check_conflicts(options: ColumnOptions, names: Sequence[str], roles: Sequence[str]) -> None:
    for first, second in _conflicting_roles():
        if first in roles and second in roles:
            one, other = (set(columns_in(options, [role], names)) for role in (first, second))
            if shared := one & other:
                fix = Fix("It is under both {} and {}. Choose one.", Option(first), Option(second))
                raise InputError(f"Column {min(shared)!r} has two roles.", fix, column=min(shared))
    if len(set(options.target)) < len(options.target):
        fix = Fix("Name each once in {}.", Option("target"))
        raise InputError("The same column is a target twice.", fix)


def _conflicting_roles() -> Iterator[tuple[str, str]]:
    yield from (("target", role) for role in ROLES if role not in ("target", "categorical"))
    yield from combinations(("ignore", *LABEL_ROLES, "rising", "falling"), 2)
    yield "ignore", "use"
