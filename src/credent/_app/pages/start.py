"""The first page: a file, an example, a campaign from nothing, or earlier work."""

from datetime import datetime
from importlib.resources import files

from flask import Blueprint, abort, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from credent._app.projects import STATE, Project, Projects

EXAMPLES = {
    "reaction.csv": ("A reaction", "Yield and cost, by heat, time, catalyst and solvent."),
    "coating.csv": ("A coating", "Hardness, by a mixture of three parts and its cure."),
}

page = Blueprint("start", __name__)


@page.get("/")
def arrive() -> ResponseReturnValue:
    if key := current_app.config["FIRST"]:
        return redirect(url_for("data.show", key=key, token=request.args.get("token")))
    return show()


@page.get("/start")
def show() -> ResponseReturnValue:
    recent = [
        (each, datetime.fromtimestamp((each.folder / STATE).stat().st_mtime))
        for each in _projects().recent()
    ]
    return render_template("start.html", examples=EXAMPLES, recent=recent)


@page.post("/upload")
def upload() -> ResponseReturnValue:
    given = request.files["file"]
    return _open(_projects().of_table(given.filename or "table.csv", given.stream))


@page.post("/example/<name>")
def example(name: str) -> ResponseReturnValue:
    if name not in EXAMPLES:
        abort(404, "There is no such example.")
    with (files("credent._app") / "examples" / name).open("rb") as content:
        return _open(_projects().of_table(name, content))


@page.post("/blank")
def blank() -> ResponseReturnValue:
    return redirect(url_for("campaign.show", key=_projects().without_table().key), 303)


def _open(project: Project) -> ResponseReturnValue:
    return redirect(url_for("data.show", key=project.key), 303)


def _projects() -> Projects:
    return current_app.config["PROJECTS"]
