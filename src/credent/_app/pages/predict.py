"""Predictions for another file."""

from functools import partial
from pathlib import Path

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from credent._app import forms
from credent._app.pages.data import ROWS_SHOWN
from credent._app.pages.fit import fitted
from credent._app.pages.shared import noting, project, start, step
from credent._app.projects import MODEL
from credent._io.tables.notation import parse_number
from credent._io.tables.table import Table
from credent._options import FileOptions
from credent._workflow.requests import PredictRequest

FORMATS = {"csv": "CSV", "xlsx": "Excel workbook"}

page = Blueprint("predict", __name__)


@page.get("/predict")
def show() -> ResponseReturnValue:
    content = step("predict") | {"form": project().state.forms.get("predict", {})}
    if (done := content["done"]) and not content["is_busy"]:
        with noting(content):
            table = Table(path := project().folder / done["output"], FileOptions(header=1))
            model_made = (project().folder / MODEL).stat().st_mtime
            content["is_stale"] = path.stat().st_mtime < model_made
            content["cells"] = next(table.blocks())[:ROWS_SHOWN]
    has_model = project().load_step("fit") is not None
    is_of_values = has_model and fitted()._fitted.problem.targets.scales is not None
    about = {"has_model": has_model, "is_of_values": is_of_values, "formats": FORMATS}
    return render_template("predict.html", **about, **content)


@page.app_template_filter()
def short(cell: str) -> str:
    """Shorten a long number or text for the preview."""
    is_long = len(cell) > 12 and "." in cell and (value := parse_number(cell, ".")) is not None
    return f"{value:.5g}" if is_long else cell[:80]


@page.post("/predict")
def start_predicting() -> ResponseReturnValue:
    current, given = project(), request.files.get("file")
    with current.editing() as state:
        name = state.forms.get("predict", {}).get("file")
        if given and given.filename:
            name = current.copy_in(given.filename, given.stream, beside=state.table)
        form = state.forms["predict"] = {**request.form, "file": name}
    if name is None:
        raise ValueError("Choose a file to predict.")
    suffix = form["format"] if form.get("format") in FORMATS else "csv"
    task = PredictRequest(
        MODEL,
        name,
        out=Path(f"predictions.{suffix}"),
        above=(form["above"],) if form.get("above") else (),
        explain="explain" in form,
        **forms.file_options(request.form),
    )
    start(task, partial(current.save_step, task))
    return redirect(url_for("predict.show"), 303)
