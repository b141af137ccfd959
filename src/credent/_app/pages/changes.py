"""The changes that any page can make: edits, rows, columns, and Undo."""

from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from credent._app.pages.shared import cell_address, changing, done, done_and_undoable, sheet
from credent._app.table import edits

page = Blueprint("changes", __name__)


@page.post("/edit")
def edit() -> ResponseReturnValue:
    asked = request.get_json()
    given = edits.Edit(*(_typed(asked, *each) for each in edits.Edit.__annotations__.items()))
    with changing(str(asked.get("gesture", ""))) as change:
        consequence = edits.apply(change, [given])
    entry = sheet().entry(given.kind, given.id, given.field)
    return done(consequence, shown=entry.text, problem=entry.problem)


@page.post("/paste")
def paste() -> ResponseReturnValue:
    asked = request.get_json()
    rows, columns = ([int(id) for id in _typed(asked, x, list)] for x in ("rows", "columns"))
    text, seen = _typed(asked, "text", str), _typed(asked, "seen", int)
    with changing() as change:
        edits.paste(change, text, rows, columns, seen, bool(asked.get("can_extend")))
    return done_and_undoable(change, "Pasted.")


@page.post("/undo/<int:step>")
def undo(step: int) -> ResponseReturnValue:
    with changing() as change:
        label = change.undo(step).label
    return done(f"Undone: {label}.")


@page.post("/redo/<int:step>")
def redo(step: int) -> ResponseReturnValue:
    with changing() as change:
        label = change.redo(step).label
    return done(f"Redone: {label}.")


@page.post("/rows")
def add_row() -> ResponseReturnValue:
    with changing() as change:
        id = edits.add_row(change)
    return done(go=cell_address(id, None))


@page.post("/columns")
def add_column() -> ResponseReturnValue:
    form = request.values
    earlier = form.get("earlier", "") if form.get("role") == "use" else ""
    with changing() as change:
        edits.add_column(change, form["name"], form.get("role", ""), form.get("kind", ""), earlier)
    return done_and_undoable(change, f"Added {form['name'].strip()}.")


@page.post("/columns/<int:id>/fill")
def fill(id: int) -> ResponseReturnValue:
    with changing() as change:
        edits.fill_blanks(change, id, request.form["text"])
    return done_and_undoable(change, "Filled the blanks.")


@page.post("/target")
def choose_target() -> ResponseReturnValue:
    with changing() as change:
        ids = [int(id) for id in request.form["column"].split(",")]
        consequence = edits.choose_targets(change, ids)
    return done_and_undoable(change, consequence)


@page.post("/remove/<any(row, column, rule, derived):kind>/<int:id>")
def remove(kind: str, id: int) -> ResponseReturnValue:
    with changing() as change:
        edits.remove(change, kind, id, int(request.form["seen"]))
    return done_and_undoable(change, f"Removed the {'quantity' if kind == 'derived' else kind}.")


def _typed(asked: Any, name: str, expected: type) -> Any:
    value = asked.get(name) if isinstance(asked, dict) else None
    if type(value) is not expected or (isinstance(value, int) and not 0 <= value < 2**53):
        raise ValueError("That change was not understood. Reload the page.")
    return value
