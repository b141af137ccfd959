"""The fit, its verdict, its outlying rows, which columns matter, and their effects."""

import io
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
from flask import Blueprint, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from credent._app.pages.shared import (
    digits_of,
    done,
    latest,
    noting,
    project,
    reading,
    sheet,
    start,
)
from credent._app.state.project import MODEL
from credent._estimators.loading import load
from credent._io.tables.writing import write_csv
from credent._messages import BAD_INPUT
from credent._report.effects import Style, effects_content
from credent._report.rendering import render
from credent._workflow.training import Estimator

MAX_RANKED = 20  # columns listed by relevance

page = Blueprint("fit", __name__)


@dataclass(frozen=True)
class _ProjectStyle(Style):
    fit: dict[str, Any]

    def title(self, column: str) -> str:
        return title_of(self.fit, column)

    def numbers(self, target: str, values: Sequence[float], width: float) -> list[str]:
        digits = digits_of(sheet().columns.get(self.fit["ids"].get(target)))
        return [
            digits.rounded(round(x, 1 - math.floor(math.log10(width or 1))), width) for x in values
        ]


@page.get("/fit")
def show() -> ResponseReturnValue:
    content: dict[str, Any] = {"fit": (fit := latest("fit")), "is_stale": is_stale(fit)}
    with noting(content):
        _ = reading().training
    if fit is not None:
        content["outliers"] = _rows([outlier["row"] for outlier in fit["outliers"]])
        content["chosen"] = _rows(request.args.getlist("row", type=int))
    return render_template("fit.html", **content)


@page.post("/fit")
def start_fit() -> ResponseReturnValue:
    current, table = project(), reading()
    _ = table.training  # raises at once for a table that the fit would refuse
    about = {"ids": table.ids, "fingerprint": table.fingerprint}
    start(table.fit_request, lambda run, x: current.keep_as_latest("fit", run, x | about))
    return done(go=url_for("fit.show"))


@page.get("/relevance")
def ranking() -> ResponseReturnValue:
    fit = required_fit()
    ranked = relevance(model_of(fit)).rename(index=lambda name: title_of(fit, name))
    return render_template("ranking.html", ranking=ranked[:MAX_RANKED], n_columns=len(ranked))


@page.get("/effects")
def effects() -> ResponseReturnValue:
    found = model_of(fit := required_fit())._fitted.effects
    if not found.terms:
        return "<p>They need an input that is a number, or whose labels repeat.</p>"
    return render("effects.html", **effects_content(found, _ProjectStyle(fit)))


@page.get("/effects.csv")
def download_effects() -> ResponseReturnValue:
    write_csv(text := io.StringIO(), [model_of(required_fit()).effects().reset_index()])
    return send_file(io.BytesIO(text.getvalue().encode()), "text/csv", True, "effects.csv")


def required_fit() -> dict[str, Any]:
    if (fit := latest("fit")) is None:
        raise ValueError("There is no model yet. Fit one first.")
    return fit


def is_stale(fit: dict[str, Any] | None) -> bool:
    """Whether fitting again would give another model."""
    with suppress(*BAD_INPUT):
        return fit is not None and fit["fingerprint"] != reading().fingerprint
    return True


def title_of(fit: dict[str, Any], name: str) -> str:
    """Return today's name for a column of the model."""
    return sheet().names.get(fit["ids"].get(name), name)


def model_of(fit: dict[str, Any]) -> Estimator:
    return _load(project().path_of(f"{fit['run']}/{MODEL}"))


@lru_cache(2)
def relevance(estimator: Estimator) -> pd.DataFrame:
    return estimator.relevance()


@lru_cache(2)
def _load(path: Path) -> Estimator:
    return load(path)


def _rows(ids: list[int]) -> dict[int, dict[str, str]]:
    rows = {id: sheet().records.get("row", id) for id in ids if 0 <= id < 2**53}
    return {id: row for id, row in rows.items() if row is not None}
