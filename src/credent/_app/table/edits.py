"""The changes that a user can make. Each is one step for Undo."""

import csv
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

from credent._app import wording
from credent._app.state.store import Change, StaleError
from credent._app.table.columns import YES, Column
from credent._app.table.rules import stored_rule
from credent._app.table.sheet import LIST_FIELDS, NUMBER_FIELDS, PLAIN_NUMBER_FIELDS, Sheet
from credent._app.table.typed import Reader
from credent._data.curves import abridged
from credent._io.tables.notation import normalize_text, unescaped
from credent._io.tables.source import MAX_COLUMNS

MAX_TEXT = 32_767  # characters, as in a spreadsheet's cell
_FILE_FIELDS = ("sheet", "header", "separator", "encoding", "decimal", "date_order", "missing")
EDITABLE = {
    "row": ("excluded",),  # and its cells
    "column": (
        *("name", "role", "kind", "effect", "run_out", "log", "shared", "aim", "cost"),
        *("distribution", "shape", "at"),
        *NUMBER_FIELDS,
        *LIST_FIELDS,
    ),
    "rule": ("text",),
    "derived": ("name", "text", "aim", "aim_value", "at_least", "at_most"),
    "project": (
        *("name", "decimal", "missing", "date_order"),
        *("noise", "likelihood", "effort", "batch_size", "budget"),
        *("probability", "ignores_scatter", "wanted_class", "least_chance"),
    ),
    "predict": ("format", "explain", "known", "limits", *_FILE_FIELDS),
}


class Edit(NamedTuple):
    """New text for a field, typed on a page that showed revision `seen`."""

    kind: str
    id: int
    field: str
    text: str
    seen: int


def apply(change: Change, edits: Sequence[Edit]) -> str:
    """Make all the edits or none. Return a sentence on anything else that they changed."""
    sheet, consequence = Sheet(change), ""
    stored = [_stored(sheet, edit) for edit in edits]
    for edit, text in zip(edits, stored, strict=True):
        current = change.existing(edit.kind, edit.id).get(edit.field, "")
        if current != text and change.is_stale(edit.kind, edit.id, edit.seen, edit.field):
            now = sheet.entry(edit.kind, edit.id, edit.field).text
            raise StaleError(
                f"{_subject(sheet, edit)} was changed elsewhere{f' to “{now}”' * bool(now)}, so "
                f"“{edit.text}” was not saved. Enter it again if it is right."
            )
        change.update(edit.kind, edit.id, {edit.field: text})
        if edit.kind == "column" and edit.field != "name":
            change.update("column", edit.id, {"guessed": ""})
            if (edit.field, text) == ("role", "target"):
                consequence = _retire(change, [x for x in Sheet(change).targets if x.guessed])
        change.label = f"Change {_subject(sheet, edit)}"
    return consequence


def paste(
    change: Change, text: str, rows: list[int], columns: list[int], seen: int, can_extend: bool
) -> None:
    """Paste a block at the first of these rows and columns, which the page showed in this order.

    can_extend: whether it may run on into the table's later rows, and then into new ones.
    """
    try:
        block = list(csv.reader(io.StringIO(text.rstrip("\r\n"), newline=""), delimiter="\t"))
    except csv.Error:
        raise ValueError("That is not a block of cells, so nothing was pasted.") from None
    width = max(map(len, block), default=0)
    if width > len(columns):
        raise ValueError(
            f"The block has {width} columns, and there is room for {len(columns)}. Paste it "
            "further left, or add columns first."
        )
    if len(block) > len(rows) and not can_extend:
        raise ValueError(f"The block has {len(block)} rows, and there is room for {len(rows)}.")
    if len(block) > len(rows):
        rows = rows + list(change.all("row", max(rows, default=-1) + 1, len(block) - len(rows)))
        rows += [change.add("row", {}) for _ in range(len(block) - len(rows))]
    edits = [
        Edit("row", row, str(column), unescaped(cell), seen)
        for row, cells in zip(rows, block, strict=False)
        for column, cell in zip(columns, cells or [""], strict=False)
    ]
    apply(change, edits)
    change.label = f"Paste {wording.count(len(edits), 'cell')}"


def add_row(change: Change) -> int:
    change.label = f"Add row {(id := change.add('row', {}))}"
    return id


def add_column(change: Change, name: str, role: str, kind: str, earlier: str = "") -> int:
    """`earlier` is the value that the column had in the rows so far."""
    sheet = Sheet(change)
    if len(sheet.columns) >= MAX_COLUMNS:
        raise ValueError(f"A table can have {MAX_COLUMNS:,} columns.")
    fields = {"name": _free_name(sheet, name), "role": _chosen("role", role)}
    id = change.add("column", fields | {"kind": _chosen("kind", kind)})
    if earlier.strip():
        fill_blanks(change, id, earlier)
    change.label = f"Add the column {fields['name']}"
    return id


def fill_blanks(change: Change, id: int, typed: str) -> None:
    sheet = Sheet(change)
    column = sheet.column(id)
    reader = sheet.reader(column)
    text = reader.stored(typed)
    if problem := reader.cell(text).problem if text else "It is blank.":
        raise ValueError(f"Cannot fill {column.name} with “{typed}”. {problem}")
    for row, fields in change.all("row").items():
        if column.key not in fields:
            change.update("row", row, {column.key: text})
    change.label = f"Fill the blanks of {column.name}"


def add_rule(change: Change, stored: str) -> None:
    change.add("rule", {"text": stored})
    change.label = "Add a rule"


def add_derived(change: Change, name: str, formula: str) -> None:
    sheet = Sheet(change)
    name, text = _free_name(sheet, name), stored_rule(formula, sheet.names, sheet.settings.decimal)
    change.add("derived", {"name": name, "text": text})
    change.label = f"Add the quantity {name}"


def remove(change: Change, kind: str, id: int, seen: int) -> None:
    """A column's cells stay in their rows, where Undo finds them."""
    name = change.existing(kind, id).get("name")
    if change.is_stale(kind, id, seen):
        raise StaleError(f"That {kind} has just been changed elsewhere, so it was kept.")
    change.remove(kind, id)
    subjects = {"row": f"row {id}", "column": f"the column {name}", "rule": "a rule"}
    subject = subjects.get(kind, f"the quantity {name}")
    change.label = f"Remove {subject}"


def choose_targets(change: Change, ids: Sequence[int]) -> str:
    """Make these columns the only targets, and say what has become of the others."""
    sheet = Sheet(change)
    names = [sheet.column(id).name for id in ids]
    consequence = _retire(change, [column for column in sheet.targets if column.id not in ids])
    for id in ids:
        change.update("column", id, {"role": "target", "guessed": ""})
    change.label = f"Predict {', '.join(abridged(names))}"
    return consequence


def aim_for_curve(change: Change, ids: Sequence[int], typed: str) -> None:
    """Give each point of a curve its wanted value, from a row or a column of a spreadsheet."""
    sheet, values = Sheet(change), re.split(r"\s*;\s*|,?\s+", typed.strip())
    if len(values) != len(ids):
        raise ValueError(
            f"The curve has {len(ids):,} points, but there are {len(values):,} values. Separate "
            "them by spaces or semicolons."
        )
    for id, value in zip(ids, values, strict=True):
        reader = sheet.number_reader(sheet.column(id))
        if problem := reader.number(stored := reader.stored(value)).problem:
            raise ValueError(f"Cannot use “{value}”. {problem}")
        change.update("column", id, {"aim": "value" if stored else "none", "aim_value": stored})
    change.label = "Set the curve to match"


def _stored(sheet: Sheet, edit: Edit) -> str:
    kind, id, field, text, _ = edit
    text = text.encode(errors="replace").decode()  # half of a surrogate pair cannot be shown
    if len(text) > MAX_TEXT:
        raise ValueError(f"That is too long. A field holds {MAX_TEXT:,} characters.")
    if kind == "row" and field.isdecimal() and field == str(int(field)):
        return sheet.reader(sheet.column(field)).stored(text)
    if field not in EDITABLE.get(kind, ()):
        raise ValueError("There is no such field. Reload the page.")
    if field in wording.CHOICES:
        return _chosen(field, text)
    if field in ("excluded", "log", "shared", "explain", "known", "limits", "ignores_scatter"):
        return YES if text else ""
    if field == "text":
        return stored_rule(text, sheet.names, sheet.settings.decimal)
    if field == "name":
        return _name(text) if kind == "project" else _free_name(sheet, text, (kind, id))
    if field == "at":
        return sheet.reader(sheet.column(id)).stored(text)
    if field in NUMBER_FIELDS and kind == "column":
        return sheet.number_reader(sheet.column(id)).stored(text)
    if field in LIST_FIELDS:
        return sheet.reader(sheet.column(id)).stored_list(text)
    if field == "missing":
        return Reader(sheet.settings.decimal).stored_list(text)
    if field in (*PLAIN_NUMBER_FIELDS, *NUMBER_FIELDS):
        return Reader(sheet.settings.decimal).stored(text)
    return normalize_text(text)


def _chosen(field: str, text: str) -> str:
    if text and text not in wording.CHOICES[field]:
        raise ValueError("That is not one of the choices. Reload the page.")
    return text


def _name(typed: str) -> str:
    if not (name := unescaped(normalize_text(typed))):
        raise ValueError("A name cannot be blank.")
    return name


def _free_name(sheet: Sheet, typed: str, own: tuple[str, int] | None = None) -> str:
    name = _name(typed)
    for other in (*sheet.columns.values(), *sheet.derived.values()):
        if other.name == name and (other.record, other.id) != own:
            noun = "Another column" if other.record == "column" else "A derived quantity"
            raise ValueError(f"{noun} is already called {name}.")
    return name


def _retire(change: Change, targets: list[Column]) -> str:
    """A result that the user had named must not turn into an input unasked."""
    for column in targets:
        role = "" if column.guessed else "ignore"
        change.update("column", column.id, {"role": role, "guessed": ""})
    return " ".join(
        f"{name} is no longer a target, and {now}."
        for now, is_guessed in (("may now be an input", True), ("is now left out", False))
        for name in abridged([x.name for x in targets if bool(x.guessed) == is_guessed])
    )


def _subject(sheet: Sheet, edit: Edit) -> str:
    label = wording.LABELS.get(edit.field, edit.field)
    if edit.kind == "derived" and edit.id in sheet.derived:
        return f"“{'Formula' if edit.field == 'text' else label}” of {sheet.derived[edit.id].name}"
    if edit.kind == "row":
        is_cell = edit.field.isdecimal()
        return f"{sheet.column(edit.field).name if is_cell else '“Use”'} in row {edit.id}"
    return f"“{label}” of {sheet.column(edit.id).name}" if edit.kind == "column" else f"“{label}”"
