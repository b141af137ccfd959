"""The format of the app's projects, and the work folders of format 1.

Such a folder holds project.json, with the pages' forms by column name, a list of the batches' rows,
and the typed cells by row. It is only ever read.
"""

import csv
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PROJECT_FORMAT = 2

Fields = dict[str, str]

_STATE = "project.json"
_FILE_OPTIONS = ("sheet", "header", "separator", "encoding", "decimal")
_SETTINGS = ("missing", "date_order", "noise", "effort")
_COLUMN_FIELDS = {
    "role": "role",
    "kind": "kind",
    "way": "effect",
    "low": "floor",
    "high": "ceiling",
}
_GOAL_FIELDS = {"aim": "aim", "value": "aim_value", "low": "at_least", "high": "at_most"}
_PREDICTED = ("mean", "std", "lower", "upper")


@dataclass
class ProposedRow:
    """`cells` and `predicted` are by column name. The latter holds "mean", "lower" and so on."""

    cells: Fields
    predicted: dict[str, Fields]
    why: str
    is_in_last_batch: bool


@dataclass
class OldProject:
    """An old folder's content, with the fields named as they now are. Numbers are as typed.

    known: by column name, what the user stated for the fit.
    planned: likewise, for the campaign.
    exact_words: for a column of run-out marks, the word for an exact value, if it was stated.
    typed: the cells that were typed into the file's rows, by row number.
    model: the model, if it was fitted with what is `known`.
    predicted: the last file that was predicted, and its predictions.
    """

    name: str
    table: Path | None
    file_options: Fields
    settings: Fields
    known: dict[str, Fields] = field(default_factory=dict)
    planned: dict[str, Fields] = field(default_factory=dict)
    exact_words: Fields = field(default_factory=dict)
    rules: list[str] = field(default_factory=list)
    typed: dict[int, Fields] = field(default_factory=dict)
    proposed: list[ProposedRow] = field(default_factory=list)
    n_batches: int = 0
    model: Path | None = None
    predicted: tuple[Path, Path] | None = None
    round_report: Path | None = None


def check_project_format(number: int) -> None:
    if number > PROJECT_FORMAT:
        raise ValueError("This project was saved by a newer Credent. Upgrade to open it.")
    if number != PROJECT_FORMAT:
        raise ValueError("This is not one of Credent's projects.")


def old_project_summary(folder: Path) -> tuple[str, float] | None:
    """Return the name of an old project and when it last changed, or None if there is none."""
    try:
        return _load(folder / _STATE)["title"], (folder / _STATE).stat().st_mtime
    except (OSError, ValueError, KeyError):
        return None


def read_old_project(folder: Path) -> OldProject:
    state = _load(folder / _STATE)
    form, plan = (state["forms"].get(page, {}) for page in ("data", "campaign"))
    settings = {x: form[x] for x in _SETTINGS if form.get(x) not in (None, "varying", "1")}
    old = OldProject(
        state["title"],
        state["table"] and folder / state["table"],
        {name: form[name].strip() for name in _FILE_OPTIONS if name in form},
        settings | {"batch_size": plan.get("n", "")},
        rules=[rule for rule in plan.get("rules", ()) if rule.strip()],
        n_batches=state["rounds"],
    )
    _read_known(old, form)
    _read_plan(old, plan)
    _read_rows(old, state, _load(folder / "step-next.json").get("first", 0))
    if _load(folder / "step-fit.json").get("form") == form:
        old.model = _existing(folder / "model.credent")
    if words := _load(folder / "step-predict.json").get("words"):
        source, output = (_existing(folder / name) for name in (words[2], words[-1]))
        old.predicted = (source, output) if source and output else None
    old.round_report = _existing(folder / f"round-{old.n_batches}.html")
    return old


def _read_known(old: OldProject, form: Fields) -> None:
    for key, text in form.items():
        control, _, name = key.partition(":")
        if text and control in _COLUMN_FIELDS:
            old.known.setdefault(name, {})[_COLUMN_FIELDS[control]] = text
        elif text and control == "word":
            old.exact_words[name] = text
    for fields in old.known.values():
        if fields.get("role") == "target":
            kinds = {"regression": "number", "classification": "categorical"}
            fields["kind"] = (
                "ordered" if form.get("ordered") else kinds.get(form.get("task", ""), "")
            )
            fields["order"] = _as_list(form.get("ordered", ""))


def _read_plan(old: OldProject, plan: dict[str, Any]) -> None:
    for each in plan.get("inputs", ()):
        if name := each.get("name"):
            is_range = each["kind"] == "range"
            fields = {x: each.get(x, "") for x in ("low", "high", "step") if is_range}
            fields |= {x: "yes" for x in ("log", "shared") if each.get(x)}
            fields["values"] = "" if is_range else _as_list(each.get("values", ""))
            kind = "categorical" if each["kind"] == "labels" else "number"
            old.planned[name] = fields | {"role": "use", "kind": kind}
    for each in plan.get("goals", ()):
        if name := each.get("name"):
            fields = {new: each.get(key, "") for key, new in _GOAL_FIELDS.items()}
            old.planned[name] = fields | {"role": "target"}


def _read_rows(old: OldProject, state: dict[str, Any], first_of_last_batch: int) -> None:
    for key, cells in state["typed"].items():
        if key.startswith("table-"):
            old.typed[int(key.removeprefix("table-"))] = cells
    for place, row in enumerate(state["rows"]):
        cells, predicted = dict(row), {}
        for name in row:
            if all(f"{name}_{part}" in row for part in _PREDICTED):
                predicted[name] = {part: cells.pop(f"{name}_{part}") for part in _PREDICTED}
        own = ("why", "p_in_limits", "p_success") if predicted else ()
        why = {name: cells.pop(name, "") for name in own}.get("why", "")
        cells |= state["typed"].get(f"batch-{place}", {})
        old.proposed.append(ProposedRow(cells, predicted, why, place >= first_of_last_batch))


def _as_list(text: str) -> str:
    items = next(csv.reader([text], skipinitialspace=True), [])
    return "".join(f"{item};" for item in items)


def _existing(path: Path) -> Path | None:
    return path if path.is_file() else None


def _load(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text("utf-8")) if path.exists() else {}
