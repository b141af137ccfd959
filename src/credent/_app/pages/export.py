"""Everything that can be downloaded."""

import threading
from typing import Any

from flask import Blueprint, Response, current_app, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from credent._app.pages import campaign, fit
from credent._app.pages.shared import file, project
from credent._app.projects import REPORT
from credent._app.wording import as_control

_DRAWING = threading.Lock()  # Matplotlib's settings are global

page = Blueprint("export", __name__)


@page.get("/export")
def show() -> ResponseReturnValue:
    steps = {name: project().load_step(name) for name in ("fit", "predict", "next")}
    return render_template("export.html", state=project().state, steps=steps)


@page.get("/report")
def report() -> Response:
    with _DRAWING:
        if not (path := project().folder / REPORT).exists():
            fit.fitted()._write_report(path, as_control)
    return file(REPORT)


@page.get("/space")
def space() -> Response:
    (project().folder / "space.toml").write_text(campaign.current_plan().space_file(), "utf-8")
    return file("space.toml")


@page.get("/results.<any(csv, xlsx):suffix>")
def results(suffix: str) -> Response:
    return file(_save_results(suffix))


@page.post("/branch")
def branch() -> ResponseReturnValue:
    """Open the campaign's results as the table of a new project."""
    plan, state, name = campaign.current_plan(), project().state, _save_results("csv")
    with (project().folder / name).open("rb") as content:
        new = current_app.config["PROJECTS"].of_table(f"campaign-{state.rounds}.csv", content)
    known: dict[str, Any] = {key: x for key, x in state.forms.get("data", {}).items() if ":" in key}
    with new.editing() as new_state:
        new_state.forms.setdefault("data", known | {f"role:{x}": "target" for x in plan.targets})
    return redirect(url_for("data.show", key=new.key), 303)


def _save_results(suffix: str) -> str:
    plan = campaign.current_plan()
    campaign.results_table(plan).save(
        project().folder / (name := f"results.{suffix}"), campaign.labels(plan)
    )
    return name
