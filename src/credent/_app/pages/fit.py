"""The fit, its verdict, and which columns matter."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from credent._app.pages.shared import noting, project, start, step
from credent._app.projects import MODEL, REPORT
from credent._app.reading import Reading, read
from credent._estimators.loading import load
from credent._workflow.equivalents import command_words
from credent._workflow.training import Estimator

MAX_RANKED = 20  # columns listed by relevance

page = Blueprint("fit", __name__)


@page.get("/fit")
def show() -> ResponseReturnValue:
    content = step("fit")
    with noting(content):
        content["words"] = command_words(read(project()).request)
    return render_template("fit.html", **content)


@page.post("/fit")
def start_fit() -> ResponseReturnValue:
    current, reading = project(), read(project())
    _ = reading.training  # raises at once for a table that the fit would refuse

    def on_result(result: dict[str, Any]) -> None:
        (current.folder / REPORT).unlink(missing_ok=True)
        current.save_step(reading.request, result | {"form": reading.stated})

    start(reading.request, on_result)
    return redirect(url_for("fit.show"), 303)


@page.get("/relevance")
def ranking() -> ResponseReturnValue:
    ranked = relevance(fitted())
    return render_template("ranking.html", ranking=ranked[:MAX_RANKED], n_columns=len(ranked))


@page.get("/row/<int:number>")
def row(number: int) -> ResponseReturnValue:
    if number not in (cells := as_fitted().cells).index:
        abort(404, f"The table has no row {number}.")
    return render_template("row.html", number=number, cells=cells.loc[number])


def fitted() -> Estimator:
    if not (path := project().folder / MODEL).exists():
        raise ValueError("There is no model yet. Fit one first.")
    return _load(path, path.stat().st_mtime_ns)


def as_fitted() -> Reading:
    """Read the table under the form with which the model was fitted."""
    return read(project(), (project().load_step("fit") or {}).get("form"))


@lru_cache(2)
def relevance(estimator: Estimator) -> pd.DataFrame:
    return estimator.relevance()


@lru_cache(2)
def _load(path: Path, _changed: int) -> Estimator:
    return load(path)
