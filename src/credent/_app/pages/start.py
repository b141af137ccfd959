"""The first page: a file, an example, a blank project, and the list of projects."""

from importlib.resources import files
from typing import IO

from flask import Blueprint, abort, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from credent._app.pages.shared import jobs
from credent._app.state.project import Project
from credent._app.state.projects import Projects
from credent._app.table.columns import ONLY
from credent._app.table.edits import Edit, apply
from credent._app.table.sheet import Sheet

# For each: its title, a line about it, and what is known of its columns.
EXAMPLES = {
    "reaction.csv": (
        "A reaction",
        "Yield and cost, by heat, time, catalyst and solvent.",
        {
            "Yield (%)": {"guessed": "", "aim": "max", "floor": "0", "ceiling": "100"},
            "Cost (€/g)": {"role": "target", "aim": "min"},
        },
    ),
    "coating.csv": ("A coating", "Hardness, by a mixture of three parts and its cure.", {}),
}

page = Blueprint("start", __name__)


@page.get("/")
def arrive() -> ResponseReturnValue:
    if (key := current_app.config["FIRST"]) and _projects().find(key):
        return redirect(url_for("data.show", key=key))
    return show()


@page.get("/start")
def show() -> ResponseReturnValue:
    return render_template("start.html", examples=EXAMPLES, projects=_projects().summaries())


@page.post("/open")
def upload() -> ResponseReturnValue:
    given = request.files["file"]
    return _go_to(*_open(given.filename or "table.csv", given.stream))


@page.post("/example/<name>")
def example(name: str) -> ResponseReturnValue:
    if name not in EXAMPLES:
        abort(404)
    with (files("credent._app") / "examples" / name).open("rb") as content:
        project, was_there = _open(name, content)
    if not was_there:
        with project.store.changing() as change:
            for id, column in Sheet(change).names.items():
                change.update("column", id, EXAMPLES[name][2].get(column, {}))
    return _go_to(project, was_there)


@page.post("/blank")
def blank() -> ResponseReturnValue:
    project = _projects().blank("," if request.form.get("decimal") == "," else ".")
    return {"go": url_for("space.show", key=project.key)}


@page.post("/projects/<name>/rename")
def rename(name: str) -> ResponseReturnValue:
    with _existing(name).store.changing() as change:
        apply(change, [Edit("project", ONLY, "name", request.form["name"], change.revision)])
    return {}


@page.post("/projects/<name>/duplicate")
def duplicate(name: str) -> ResponseReturnValue:
    _projects().duplicate(_existing(name))
    return {"message": "Made a copy."}


@page.post("/projects/<name>/delete")
def delete(name: str) -> ResponseReturnValue:
    for job in jobs().of(Project(_projects().folder / name)).values():
        jobs().cancel(job)
    _projects().delete(name)
    return {"message": "Deleted the project.", "undo": url_for("start.restore", name=name)}


@page.post("/projects/<name>/restore")
def restore(name: str) -> ResponseReturnValue:
    _projects().restore(name)
    return {"message": "Restored the project."}


@page.post("/projects/<name>/erase")
def erase(name: str) -> ResponseReturnValue:
    _projects().erase(name)
    return {"message": "Erased the project."}


def _open(name: str, content: IO[bytes]) -> tuple[Project, bool]:
    return _projects().open_file(name, content)


def _go_to(project: Project, was_there: bool) -> ResponseReturnValue:
    text = "You had opened this table before, so this is its project." * was_there
    return {"go": url_for("data.show", key=project.key), "message": text}


def _existing(key: str) -> Project:
    return _projects().find(key) or abort(404)


def _projects() -> Projects:
    return current_app.config["PROJECTS"]
