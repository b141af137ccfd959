"""What every page of a project has: the project, its job, its files and its errors."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from flask import Blueprint, Response, abort, current_app, g, redirect, request, send_file, url_for
from flask import render_template as render
from flask.typing import ResponseReturnValue
from werkzeug.security import safe_join

from credent._app.jobs import Job, Jobs
from credent._app.projects import Project
from credent._app.wording import worded
from credent._messages import BAD_INPUT
from credent._workflow.requests import Request

POLL_SECONDS = 0.3  # how long a request for a job's progress waits for the job to end

page = Blueprint("shared", __name__)


@page.app_url_value_preprocessor
def find_project(_: str | None, values: dict[str, Any] | None) -> None:
    key = (values or {}).pop("key", None)
    g.key, g.project = key, key and current_app.config["PROJECTS"].find(key)


@page.before_app_request
def need_project() -> None:
    if g.key and not g.project:
        abort(404, "There is no such page.")


@page.app_url_defaults
def name_project(endpoint: str, values: dict[str, Any]) -> None:
    if g.get("project") and current_app.url_map.is_endpoint_expecting(endpoint, "key"):
        values.setdefault("key", g.key)


def bad_input(error: Exception) -> ResponseReturnValue:
    if request.is_json:
        return {"error": error_text(error)}, 400
    return render("refused.html", error=error_text(error)), 400


for kind in BAD_INPUT:
    page.app_errorhandler(kind)(bad_input)


@page.get("/job")
def job() -> ResponseReturnValue:
    latest = jobs().latest(project())
    return {
        "is_over": not latest or latest.is_over.wait(POLL_SECONDS),
        "share": latest and latest.share,
    }


@page.post("/cancel")
def cancel() -> ResponseReturnValue:
    jobs().cancel(project())
    return redirect(request.referrer or url_for("data.show"), 303)


@page.get("/files/<name>")
def file(name: str) -> Response:
    if (
        not (path := safe_join(str(project().folder), name))
        or not (project().folder / name).is_file()
    ):
        abort(404, "That file has not been made yet.")
    return send_file(path, as_attachment=True)


def project() -> Project:
    return g.project


def jobs() -> Jobs:
    return current_app.config["JOBS"]


def start(task: Request, on_result: Callable[[dict[str, Any]], None]) -> None:
    jobs().start(Job(project(), task, on_result))


def step(name: str) -> dict[str, Any]:
    """For a template: the step's last result, and the state of its latest job."""
    latest = jobs().latest(project(), name)
    is_over = not latest or latest.is_over.is_set()
    return {
        "is_busy": not is_over,
        "is_cancelled": latest and latest.is_cancelled,
        "failure": latest and is_over and not latest.is_cancelled and latest.error,
        "done": project().load_step(name),
    }


@contextmanager
def noting(content: dict[str, Any]) -> Iterator[None]:
    """Bad input ends the block, and becomes the page's `error`."""
    try:
        yield
    except BAD_INPUT as error:
        content["error"] = error_text(error)


def error_text(error: Exception) -> str:
    """Word an error for the app, naming files without the project's folder."""
    return worded(error).replace(f"{project().folder}{os.sep}", "") if g.project else worded(error)
