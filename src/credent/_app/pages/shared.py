"""What every page of a project has: the project at one revision, its jobs, files and errors.

A GET renders a page from the saved state, and changes nothing. A POST makes a change and answers in
JSON, upon which the page renders itself again.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from flask import Blueprint, Response, abort, current_app, g, request, send_file, url_for
from flask import render_template as render
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from credent._app import wording
from credent._app.digits import Digits
from credent._app.jobs import Job, Jobs
from credent._app.reading import Reading, read
from credent._app.state.project import LATEST, Project
from credent._app.state.store import Change, StaleError
from credent._app.table.columns import Column
from credent._app.table.sheet import Sheet
from credent._messages import BAD_INPUT
from credent._workflow.equivalents import as_command, equivalents
from credent._workflow.requests import COMMANDS, Request

HTTP_MESSAGES = {
    404: "There is no such page. If its project was deleted, the first page can restore it.",
    413: "That file is over 2 GB. Use a sample of it, or the command line.",
    500: "Something went wrong in Credent. Your work is saved. Its terminal window has details.",
}

page = Blueprint("shared", __name__)


class JobView(NamedTuple):
    """A job as it was when the request began, so that it is never ahead of the sheet."""

    name: str
    state: str
    is_busy: bool
    error: dict[str, Any] | None


def project() -> Project:
    return g.project


def jobs() -> Jobs:
    return current_app.config["JOBS"]


@page.app_template_global()
def sheet() -> Sheet:
    """Return the project as it is saved. It stays at one revision until the request changes it."""
    if "sheet" not in g:
        g.sheet = Sheet(g.open.enter_context(project().store.reading()))
    return g.sheet


def reading() -> Reading:
    return read(project(), sheet())


@contextmanager
def changing(gesture: str = "") -> Iterator[Change]:
    with project().store.changing(request.headers.get("X-Author", ""), gesture) as change:
        yield change
    g.pop("sheet", None)


def done(text: str = "", **more: Any) -> dict[str, Any]:
    """Answer a change. The page shows `text`, and goes to any address under `go`."""
    return {"revision": sheet().records.revision, "message": text, **more}


def done_and_undoable(change: Change, text: str) -> dict[str, Any]:
    step = sheet().records.step_to_undo()
    is_own = step is not None and step.label == change.label
    return done(text, undo=step and is_own and url_for("changes.undo", step=step.number))


def latest(command: str) -> dict[str, Any] | None:
    """Return the result of the last run of a kind in `LATEST`."""
    return project().result_of(sheet().records.note(command))


def start(
    task: Request, on_result: Callable[[str, dict[str, Any]], None], folder: Path | None = None
) -> None:
    """`on_result` takes the name of the run's folder and its result, outside any request."""
    run, ids = folder or project().new_subfolder(task.command), reading().ids
    jobs().start(Job(run, task, ids, lambda result: on_result(run.name, result)))


@contextmanager
def noting(content: dict[str, Any]) -> Iterator[None]:
    """Bad input ends the block, and becomes the page's `error`."""
    try:
        yield
    except BAD_INPUT as error:
        content["error"] = message(error)


def message(source: str | BaseException) -> dict[str, Any]:
    """Word a note or an error, naming files without their folders."""
    if not g.get("project"):
        return wording.message(source)
    worded = wording.message(source, {name: id for id, name in sheet().names.items()})
    for folder in (*project().subfolders(), project().folder):
        worded["text"] = worded["text"].replace(f"{folder}{os.sep}", "")
    return worded


@page.app_template_global()
def links(worded: dict[str, Any]) -> list[tuple[str, str]]:
    """Return a label and an address for a message's cell, and for each control that it names."""
    row, column, found = worded["row"], worded["column"], {}
    if row is not None:
        found[f"Go to row {row}"] = cell_address(row, column)
    for endpoint, field in map(wording.control_of, worded["options"]):
        if request.blueprint == "decide" and field in ("at_least", "aim"):
            endpoint = "decide.show"
        is_of_column = column and (endpoint == "data.columns" or field == "at")
        anchor = f"column-{column}-{field}" if is_of_column else f"project-1-{field}"
        title = {"data.columns": "Columns", "data.file": "File"}.get(endpoint)
        found.setdefault(
            f"Go to {title or wording.LABELS[field]}", url_for(endpoint, _anchor=anchor)
        )
    if column and not found:
        found["Go to the column"] = url_for("data.columns", _anchor=f"column-{column}-role")
    return list(found.items())


@page.app_template_global()
def cell_address(row: int, column: int | None) -> str:
    column = column or next(iter(sheet().columns), 0)
    return url_for("data.show", row=row, _anchor=f"row-{row}-{column}")


@page.app_template_global()
def digits_of(column: Column | None) -> Digits:
    is_percent = column is not None and sheet().reader(column).is_percent
    return Digits(sheet().settings.decimal, bool(is_percent))


@page.app_template_global()
def repeat_of(command: str, result: dict[str, Any] | None) -> dict[str, Any] | None:
    """Return the command and the Python call that repeat a run, and the files that they read."""
    request_type = next(each for each in COMMANDS if each.command == command)
    if result is not None:
        with suppress(KeyError, TypeError, ValueError):  # a migrated or imported run may lack them
            found = equivalents(request_type(**result["options"]))
            files = {x: url_for("shared.file", run=result["run"], name=x) for x in found["files"]}
            return found | {"command": as_command(found["words"]), "files": files}
    return None


@page.app_template_global()
def stamp() -> str:
    """Differs whenever a page of the project may look different."""
    notes = map(sheet().records.note, ("revision", *LATEST, "view revision"))
    return " ".join([*notes, *(f"{job.name}:{job.state}" for job in g.jobs.values())])


@page.app_url_value_preprocessor
def take_key(_: str | None, values: dict[str, Any] | None) -> None:
    g.key = (values or {}).pop("key", None)


@page.before_app_request
def open_project() -> None:
    g.open = ExitStack()
    if g.key is None:
        return
    if (found := current_app.config["PROJECTS"].find(g.key)) is None:
        abort(404)
    g.jobs = {
        command: JobView(job.folder.name, job.state, job.is_busy, job.error)
        for command, job in jobs().of(found).items()
    }
    g.sheet = Sheet(g.open.enter_context(found.store.reading()))
    g.project = found


@page.teardown_app_request
def close_project(_: BaseException | None) -> None:
    g.pop("sheet", None)
    g.pop("open", ExitStack()).close()


@page.app_url_defaults
def name_project(endpoint: str, values: dict[str, Any]) -> None:
    if g.get("project") and current_app.url_map.is_endpoint_expecting(endpoint, "key"):
        values.setdefault("key", g.key)


def refuse(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status = error.code or 500
        worded = message(HTTP_MESSAGES.get(status, "That did not work. Reload the page."))
    else:
        status, worded = 409 if isinstance(error, StaleError) else 400, message(error)
    if request.method == "POST":
        return {"error": worded["text"], "links": links(worded)}, status
    return render("refused.html", error=worded), status


for kind in (*BAD_INPUT, HTTPException):
    page.app_errorhandler(kind)(refuse)


@page.get("/state")
def state() -> ResponseReturnValue:
    shares = {command: job.share for command, job in jobs().of(project()).items() if job.is_busy}
    return {"stamp": stamp(), "shares": shares}


@page.post("/cancel/<command>")
def cancel(command: str) -> ResponseReturnValue:
    if job := jobs().of(project()).get(command):
        jobs().cancel(job)
    return done("Cancelled. Nothing was changed.")


@page.get("/files/<run>/<name>")
def file(run: str, name: str) -> Response:
    if not (path := project().path_of(f"{run}/{name}")).is_file():
        raise ValueError("That file has been replaced by a newer one. Go back, and try again.")
    return send_file(path, as_attachment=True)
