"""What every page of a project has: the project, its job, its files and its errors."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from flask import Blueprint, Response, abort, current_app, g, redirect, request, send_file, url_for
from flask import render_template as render
from flask.typing import ResponseReturnValue
from werkzeug.security import safe_join

from credent._app.jobs import CommandRun, Jobs
from credent._app.projects import Project
from credent._cli import explain

BAD_INPUT = (ValueError, OSError, MemoryError)
PATIENCE = 0.3  # seconds for which a question about a job waits for its end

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
        return {"error": told(error)}, 400
    return render("refused.html", error=told(error)), 400


for kind in BAD_INPUT:
    page.app_errorhandler(kind)(bad_input)


@page.get("/job")
def job() -> ResponseReturnValue:
    latest = jobs().latest(project())
    return {
        "is_over": not latest or latest.is_over.wait(PATIENCE),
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


def start(words: list[str], keep: Callable[[dict[str, Any]], None]) -> None:
    jobs().start(CommandRun(project(), words, keep))


def step(name: str) -> dict[str, Any]:
    """For a template: what the command last found, and how its latest run stands."""
    latest = jobs().latest(project(), name)
    is_over = not latest or latest.is_over.is_set()
    return {
        "is_busy": not is_over,
        "is_cancelled": latest and latest.is_cancelled,
        "failure": latest and is_over and not latest.is_cancelled and latest.error,
        "done": project().load(f"step-{name}.json"),
    }


@contextmanager
def noting(content: dict[str, Any]) -> Iterator[None]:
    """Bad input ends the block, and becomes the page's `error`."""
    try:
        yield
    except BAD_INPUT as error:
        content["error"] = told(error)


def told(error: Exception) -> str:
    """As the command line would, from within the project's folder."""
    return (
        explain(error).replace(f"{project().folder}{os.sep}", "") if g.project else explain(error)
    )
