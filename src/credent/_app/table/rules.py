"""The rules of a space. They are stored with {id} for each column, so that renaming keeps them."""

import re
from collections.abc import Mapping

from credent._app.table.typed import DIGITS_AND_MARKS, UNSURE, Reader, number_in
from credent._design.mixtures import ConstantSum, quoted

_LABEL = r"""'[^']*'|"[^"]*"|‘[^’]*’|“[^”]*”"""
_LIST = r"\[[^]]*]|(?<=in )\([^)]*\)"  # in which a comma separates values
_COLUMN = r"\{(\d{1,15})\}"
_MIXTURE = re.compile(rf"((?:{_COLUMN} *\+ *)+{_COLUMN}) *==? *(?P<total>[0-9.]+ ?%?)")


def stored_rule(typed: str, names: Mapping[int, str], decimal: str) -> str:
    ids, reader = {name: id for id, name in names.items()}, Reader(decimal)
    bare = sorted((name for name in ids if number_in(name) is None), key=len, reverse=True)
    known = "|".join(map(re.escape, bare)) or "$^"

    def replace(found: re.Match[str]) -> str:
        if name := found["name"]:
            id = ids.get(name, ids.get(name[1:-1]))
            return name if id is None else f"{{{id}}}"
        if digits := found["digits"]:
            number = digits.rstrip(",")
            return reader.stored(number) + digits[len(number) :]
        return found[0]

    name, digits = rf"`[^`]*`|(?<!\w)(?:{known})(?!\w)", DIGITS_AND_MARKS.pattern
    pattern = rf"(?P<name>{name})|{_LABEL}|{_LIST}|(?P<digits>{digits})"
    return re.sub(pattern, replace, " ".join(typed.split()))


def shown_rule(stored: str, names: Mapping[int, str], decimal: str) -> str:
    def replace(found: re.Match[str]) -> str:
        if found[1]:
            return quoted(names.get(int(found[1]), "a removed column"))
        return found[0].replace(".", decimal) if found[2] else found[0]

    return re.sub(rf"{_COLUMN}|{_LABEL}|{_LIST}|([0-9]\.[0-9]+(?![0-9?]))", replace, stored)


def as_constraint(stored: str, names: Mapping[int, str]) -> str:
    """Write the rule as `Space` reads it. `names` must hold all its columns."""

    def replace(found: re.Match[str]) -> str:
        if found[1]:
            return quoted(names[int(found[1])])
        return f"{number_in(found[2])}" if found[2] else found[0]

    return re.sub(rf"{_COLUMN}|{_LABEL}|([0-9.]+ ?%)", replace, stored)


def columns_of(stored: str) -> list[int]:
    return [int(id) for id in re.findall(f"{_LABEL}|{_COLUMN}", stored) if id]


def is_unsure(stored: str) -> bool:
    return bool(re.search(f"[0-9]{re.escape(UNSURE)}", stored))


def mixture_of(stored: str, names: Mapping[int, str]) -> ConstantSum | None:
    """Recognise a rule of the form a + b + c = total."""
    if not (found := _MIXTURE.fullmatch(stored)) or not (total := number_in(found["total"])):
        return None
    return ConstantSum(tuple(names[id] for id in columns_of(found[1])), total)


def sum_rule(ids: list[int], sign: str, total: str) -> str:
    return f"{' + '.join(f'{{{id}}}' for id in ids)} {sign} {total}"


def count_rule(ids: list[int], most: str) -> str:
    return f"nonzero({', '.join(f'{{{id}}}' for id in ids)}) <= {most}"


def forbidden_rule(conditions: list[tuple[int, str, str]]) -> str:
    """Each condition is a column, a sign, and a number or a quoted label."""
    return f"not ({' and '.join(f'{{{id}}} {sign} {x}' for id, sign, x in conditions)})"


def quoted_label(label: str) -> str:
    return f'"{label}"' if "'" in label else f"'{label}'"
