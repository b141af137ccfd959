"""From the pages' forms to the command line's options, and from those to its words."""

import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from credent._cli.options import ColumnOptions, FileOptions, ModelOptions

Form = Mapping[str, str]

ROLES = {
    "": "Automatic",
    "target": "Target",
    "use": "Input",
    "ignore": "Leave out",
    "group": "Groups of rows",
    "observed": "Marks run-outs",
    "error_column": "Known error",
    "weight": "Weight",
    "exposure": "Exposure",
}
KINDS = {
    "": "Kind: automatic",
    "categorical": "Categories",
    "molecule": "Molecules",
    "formula": "Formulas",
}
DIRECTIONS = {"": "Acts either way", "rising": "Only raises it", "falling": "Only lowers it"}
SEED = 0  # stated, so that the command gives the same result


def file_options(form: Form) -> FileOptions:
    given: dict[str, Any] = {
        x.name: form.get(x.name, "").strip() or None for x in fields(FileOptions)
    }
    given["header"] = given["header"] and int(given["header"])
    given["missing"] = given["missing"] and [given["missing"]]
    return FileOptions(**given)


def column_options(form: Form, names: Sequence[str]) -> ColumnOptions:
    """A column's fields are "role:NAME", "kind:NAME" and so on."""
    flags: dict[str, Any] = {"target": []}
    for name in names:
        role, kind, way, word = (
            form.get(f"{x}:{name}", "") for x in ("role", "kind", "way", "word")
        )
        for flag in filter(None, [role, kind, way] if role in ("", "use") else [role]):
            flags.setdefault(flag, []).append(
                f"{name}={word}" if flag == "observed" and word else name
            )
    for role in flags.keys() & {"group", "weight", "exposure"}:
        if len(flags[role]) > 1:
            raise ValueError(f"Only one column can have the role {ROLES[role]!r}. Choose one.")
        flags[role] = flags[role][0]
    return ColumnOptions(**flags)


def model_options(form: Form, targets: Sequence[str]) -> ModelOptions:
    bounds = [f"{form.get(f'low:{x}', '')},{form.get(f'high:{x}', '')}" for x in targets]
    given: dict[str, Any] = {x: form.get(x) or None for x in ("task", "noise", "ordered")}
    return ModelOptions(
        bounds=bounds if set(bounds) - {","} else None,
        effort=float(form.get("effort") or 1),
        seed=SEED,
        **given,
    )


def flags(*groups: Any) -> Iterator[str]:
    """The words for what differs from the defaults."""
    for group in groups:
        for option in fields(group):
            if (value := getattr(group, option.name)) in (option.default, [], None):
                continue
            name = "--" + option.name.replace("_", "-")
            for each in value if isinstance(value, list) else [value]:
                yield from [name] if each is True else flag(name, each)


def flag(name: str, value: Any) -> list[str]:
    return [f"{name}={value}"] if str(value).startswith("-") else [name, str(value)]


def as_typed(words: Sequence[str]) -> str:
    """For this system's shell."""
    return (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)(["credent", *words])
