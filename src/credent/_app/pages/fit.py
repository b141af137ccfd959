"""The fit, its verdict, and which columns matter."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from credent._app import commands
from credent._app.pages.shared import noting, project, start, step
from credent._app.projects import MODEL, REPORT
from credent._app.reading import Reading, read
from credent._cli.models import Estimator
from credent._estimators.loading import load

FOUND, MOST_RANKED = "step-fit.json", 20

page = Blueprint("fit", __name__)


@page.get("/fit")
def show() -> ResponseReturnValue:
    content = step("fit")
    with noting(content):
        content["words"] = words(read(project()))
    return render_template("fit.html", **content)


@page.post("/fit")
def start_fit() -> ResponseReturnValue:
    own, reading = project(), read(project())
    _ = reading.training  # what it would refuse is told at once

    def keep(found: dict[str, Any]) -> None:
        (own.folder / REPORT).unlink(missing_ok=True)
        own.save(FOUND, found | {"form": reading.stated})

    start(words(reading), keep)
    return redirect(url_for("fit.show"), 303)


@page.get("/relevance")
def ranking() -> ResponseReturnValue:
    ranked = relevance(fitted())
    return render_template("ranking.html", ranking=ranked[:MOST_RANKED], n_columns=len(ranked))


@page.get("/row/<int:number>")
def row(number: int) -> ResponseReturnValue:
    if number not in (cells := as_fitted().cells).index:
        abort(404, f"The table has no row {number}.")
    return render_template("row.html", number=number, cells=cells.loc[number])


def words(reading: Reading) -> list[str]:
    return ["fit", reading.path.name, *commands.flags(*reading.options), "--out", MODEL]


def fitted() -> Estimator:
    if not (path := project().folder / MODEL).exists():
        raise ValueError("There is no model yet. Fit one first.")
    return _load(path, path.stat().st_mtime_ns)


def as_fitted() -> Reading:
    """The table under the form that the model was fitted by."""
    return read(project(), (project().load(FOUND) or {}).get("form"))


@lru_cache(2)
def relevance(estimator: Estimator) -> pd.DataFrame:
    return estimator.relevance()


@lru_cache(2)
def _load(path: Path, _changed: int) -> Estimator:
    return load(path)
