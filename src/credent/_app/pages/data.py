"""The table, what the user knows of its columns, and the file that it came from."""

import shutil
from bisect import bisect_left
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from credent._app.pages.shared import (
    changing,
    done_and_undoable,
    message,
    noting,
    project,
    reading,
    sheet,
)
from credent._app.state.archive import is_archive
from credent._app.table import importing
from credent._app.table.files import check_is_table, read_file, sheets_of
from credent._data.curves import find_curves

MAX_CELLS_SHOWN = 1500
ROWS_SHOWN = (10, 100)  # the fewest and the most on a page

page = Blueprint("data", __name__)


@page.get("/data")
def show() -> ResponseReturnValue:
    record = sheet().fields("file")
    if record.get("address") and not record.get("is_read") and not sheet().columns:
        return redirect(url_for("data.file"))
    ids = sheet().records.ids("row")
    size = min(max(MAX_CELLS_SHOWN // (len(sheet().columns) or 1), ROWS_SHOWN[0]), ROWS_SHOWN[1])
    place = min(bisect_left(ids, request.args.get("row", 0, type=int)), max(len(ids) - 1, 0))
    first = place - place % size
    content = {
        "rows": sheet().records.all("row", ids[first], size) if ids else {},
        "n_rows": len(ids),
        "previous": ids[first - size] if first else None,
        "following": ids[first + size] if first + size < len(ids) else None,
    }
    return render_template("data.html", **content, **_as_read())


@page.app_template_global()
def target_choices() -> dict[str, list[int]]:
    """Return what can be predicted, and its columns' ids: each curve, and each column."""
    ids, names = list(sheet().names), list(sheet().names.values())
    curves = {
        f"{curve.pattern}, {curve.description}": sorted(ids[i] for i in curve.targets)
        for curve in find_curves(names)
    }
    return curves | {name: [id] for id, name in sheet().names.items()}


@page.get("/columns")
def columns() -> ResponseReturnValue:
    marks = {x.id: reading().labels(x) for x in sheet().columns.values() if x.role == "observed"}
    return render_template("columns.html", marks=marks, **_as_read())


@page.get("/file")
def file() -> ResponseReturnValue:
    record = sheet().fields("file")
    content: dict[str, Any] = {"record": record, "notes": record.get("notes", "").splitlines()}
    if address := record.get("address"):
        with noting(content):
            content |= {"path": (path := project().path_of(address)), "sheets": sheets_of(path)}
            if not record.get("is_read"):
                read_file(path, record)  # to say why it cannot be read
    return render_template("file.html", **content)


@page.post("/file")
def read_again() -> ResponseReturnValue:
    with changing() as change:
        importing.read_with(project(), change, sheet().fields("file")["address"], request.form)
    return done_and_undoable(change, "Read the file again.") | {"go": url_for("data.show")}


@page.post("/merge")
def merge() -> ResponseReturnValue:
    given = request.files["file"]
    if is_archive(name := given.filename or "table.csv", given.stream):
        raise ValueError("That is a whole project. To open it, drop it on the first page.")
    check_is_table(name)
    address = project().copy_in(name, given.stream)
    try:
        with changing() as change:
            outcome = importing.merge_in(project(), change, address)
    except ValueError as error:
        worded = message(error)["text"]
        shutil.rmtree(project().path_of(address).parent)
        raise ValueError(worded) from error
    return done_and_undoable(change, outcome) | {"go": url_for("data.show")}


def _as_read() -> dict[str, Any]:
    """Return how each column would be read for a fit, or why there can be none."""
    content: dict[str, Any] = {"summaries": {}, "notes": []}
    if sheet().columns:
        with noting(content):
            training = reading().training
            content["summaries"] = training.summaries
            content["notes"] = list(map(message, training.notes))
    return content
