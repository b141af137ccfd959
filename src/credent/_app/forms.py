"""From the pages' forms to the options of a request."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from credent._options import FileOptions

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
MONOTONIC = {"": "Any effect", "rising": "Increases the target", "falling": "Decreases the target"}
SEED = 0  # stated, so that the equivalent command gives the same result


def file_options(form: Form) -> dict[str, Any]:
    return {x.name: text for x in fields(FileOptions) if (text := form.get(x.name, "").strip())}


def column_options(form: Form, names: Sequence[str]) -> dict[str, Any]:
    """A column's fields are named "role:NAME", "kind:NAME", "way:NAME" and "word:NAME"."""
    options: dict[str, Any] = {"target": []}
    for name in names:
        role, kind, monotonic, word = (
            form.get(f"{field}:{name}", "") for field in ("role", "kind", "way", "word")
        )
        for option in filter(None, [role, kind, monotonic] if role in ("", "use") else [role]):
            if option not in ROLES | KINDS | MONOTONIC:
                raise ValueError(f"Column {name!r} has an unknown role. Choose it again.")
            value = f"{name}={word}" if option == "observed" and word else name
            options.setdefault(option, []).append(value)
    for role in options.keys() & {"group", "weight", "exposure"}:
        if len(options[role]) > 1:
            raise ValueError(f"Only one column can have the role “{ROLES[role]}”. Choose one.")
        options[role] = options[role][0]
    return options


def model_options(form: Form, targets: Sequence[str]) -> dict[str, Any]:
    options: dict[str, Any] = {
        x: form.get(x) or None for x in ("task", "noise", "ordered", "effort")
    }
    if (
        options["noise"] == "varying"
    ):  # the default, which must not imply that the target is numeric
        del options["noise"]
    bounds = [(form.get(f"low:{name}", ""), form.get(f"high:{name}", "")) for name in targets]
    return options | {"bounds": bounds if any(map(any, bounds)) else None, "seed": SEED}
