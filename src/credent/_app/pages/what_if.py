"""The prediction at a point of the space, and how it moves with each input."""

import hashlib
import io
import json
import secrets
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from flask import Blueprint, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from credent._app import campaign
from credent._app.decision_results import is_within
from credent._app.digits import percent
from credent._app.pages.fit import is_stale, model_of, relevance, required_fit
from credent._app.pages.shared import changing, done_and_undoable, latest, project, reading, sheet
from credent._app.profiler import CHANGED, MAX_CURVES, Profiler, View
from credent._app.reading import Reading
from credent._app.results import MEASURED, for_json
from credent._app.space import plan_of
from credent._app.state.project import MODEL
from credent._app.state.store import StaleError
from credent._design.mixtures import ConstantSum
from credent._design.space import Space
from credent._fitting.explaining import explain
from credent._io.tables.writing import write_csv
from credent._workflow.equivalents import as_command, command_words, python_call
from credent._workflow.optimum import best_point
from credent._workflow.requests import PredictRequest
from credent._workflow.training import Estimator
from credent._workflow.what_if import DesignPoint, WhatIf

# What the page has room for.
MAX_CONTRIBUTIONS = 10
MAX_DOTS = 400  # measured rows on the map
NEAREST_ROWS = 5
POINT_FILE = "point.csv"
CLOSE = 0.01  # of the observed range, within which a value counts as reached

page = Blueprint("what_if", __name__)


@page.get("/what-if")
def show() -> ResponseReturnValue:
    if (fit := latest("fit")) is None:
        return render_template("what_if.html", fit=None)
    profiler, version = _profiler(fit)
    view = _saved_view(fit, profiler)
    nearest = {
        x: sheet().records.get("row", x)
        for x in profiler.what_if.nearest_rows(view.point, NEAREST_ROWS)
    }
    task = PredictRequest(MODEL, POINT_FILE, explain=True, out=Path("predictions.csv"))
    files = {
        MODEL: url_for("shared.file", run=fit["run"], name=MODEL),
        POINT_FILE: url_for("what_if.download"),
    }
    return render_template(
        "what_if.html",
        fit=fit,
        is_stale=is_stale(fit),
        profiler=profiler,
        model=for_json(profiler.description()) | {"version": version},
        view=view,
        window_ranges=_window_ranges(),
        view_author=sheet().records.note("view author"),
        nearest={id: row for id, row in nearest.items() if row is not None},
        repeat={
            "command": as_command(command_words(task)),
            "python": python_call(task),
            "files": files,
        },
    )


@page.post("/what-if/point")
def move() -> ResponseReturnValue:
    profiler, view, asked = _question()
    changes = {
        name: profiler.value_of(name, given)
        for name, given in dict(asked.get("changes", {})).items()
        if name in profiler.inputs
    }
    wanted, view.point = changes, profiler.what_if.moved(view.point, changes, view.locked)
    answer = profiler.answer(view, bool(asked.get("is_draft")))
    if asked.get("is_typed"):
        answer["message"] = _corrections(profiler, view, wanted)
    if asked.get("saves"):
        _save(profiler.to_save(view))
    return for_json(answer)


@page.post("/what-if/why")
def why() -> ResponseReturnValue:
    profiler, view, _ = _question()
    what_if = profiler.what_if
    parts = explain(what_if.fit, what_if.row(view.point), view.output)
    output = list(map(str, parts.outputs)).index(name := what_if.outputs[view.output])
    values, lower, upper = (
        np.atleast_3d(x)[0, :, output] for x in (parts.values, parts.lower, parts.upper)
    )
    largest = np.argsort(-np.abs(values))[:MAX_CONTRIBUTIONS]
    contributions = {"values": values[largest], "lower": lower[largest], "upper": upper[largest]}
    base = np.ravel(parts.base)[output]
    style = percent if what_if.is_of_classes else profiler.digits(name).rounded
    titles = [profiler.title(parts.columns[i]) for i in largest]
    return for_json(contributions | {"titles": titles, "base": base, "base_text": style(base)})


@page.post("/what-if/map")
def surface() -> ResponseReturnValue:
    profiler, view, _ = _question()
    if len(names := {view.across, view.up} - {""}) < 2:
        raise ValueError("A map needs two different inputs.")
    what_if = profiler.what_if
    found = what_if.surface(view.point, view.across, view.up, view.output, view.locked)
    dots = {x: what_if.seen[x].to_numpy()[:: 1 + len(what_if.seen) // MAX_DOTS] for x in names}
    window, others = _window_ranges(), what_if.row(view.point).drop(columns=list(names))
    holds = all(is_within(window[x], others[x].iloc[0]) for x in others if x in window)
    ranges = {x: window.get(x) for x in names if holds and not what_if.ranges[x].levels}
    return for_json(found | {"seen": dots, "ranges": ranges})


@page.post("/what-if/optimise")
def optimise() -> ResponseReturnValue:
    profiler, view, asked = _question()
    what_if, aim = profiler.what_if, asked.get("aim")
    if aim not in ("max", "min"):
        digits = profiler.digits(what_if.outputs[view.output])
        aim = profiler.typed_number(str(asked.get("value", "")), digits)
        aim = aim / 100 if what_if.is_of_classes else aim
    best = best_point(what_if, view.point, view.locked, (view.output, aim), profiler.all_limits)
    moves = [
        [profiler.title(x), profiler.text_of(x, view.point[x]), profiler.text_of(x, best[x])]
        for x in profiler.inputs
        if best[x] != view.point[x]
    ]
    return {"point": best, "moves": moves, "misses": _misses(profiler, best, view.output, aim)}


@page.post("/what-if/batch")
def add_to_batch() -> ResponseReturnValue:
    profiler, view, _ = _question()
    row, planned = profiler.what_if.row(view.point).iloc[0].dropna(), plan_of(reading()).inputs
    inputs = {
        column.key: value
        for name, value in row.items()
        if (column := profiler.column(name)) and column.id in planned
    }
    with changing() as change:
        id = campaign.add_to_batch(change, inputs, "You chose it under What if.")
    return done_and_undoable(change, f"Added to the campaign's batch, as row {id}.")


@page.post("/what-if/reset")
def reset() -> ResponseReturnValue:
    _save("", author="")
    return {}


@page.get("/what-if/point.csv")
def download() -> ResponseReturnValue:
    row = saved_point(fit := required_fit())
    write_csv(text := io.StringIO(), [pd.DataFrame([row[_profiler(fit)[0].inputs]])])
    return send_file(io.BytesIO(text.getvalue().encode()), "text/csv", True, POINT_FILE)


def saved_point(fit: dict[str, Any]) -> pd.Series:
    """Return the value of each of the model's inputs."""
    profiler, _ = _profiler(fit)
    return profiler.what_if.row(_saved_view(fit, profiler).point).astype(object).iloc[0]


def _window_ranges() -> dict[str, list[Any]]:
    """Return the latest operating window by input, unless it belongs to an earlier model."""
    window = latest("window")
    return window["ranges"] if window and window["fit"] == sheet().records.note("fit") else {}


def _question() -> tuple[Profiler, View, dict[str, Any]]:
    (profiler, version), asked = _profiler(required_fit()), dict(request.get_json())
    if asked.get("version") != version:
        raise StaleError(CHANGED)
    return profiler, profiler.checked_view(asked), asked


def _saved_view(fit: dict[str, Any], profiler: Profiler) -> View:
    """Only a model with too many inputs to show has to wait for their ranking."""
    is_wide = len(profiler.inputs) > MAX_CURVES
    ranked = relevance(model_of(fit)).index.tolist() if is_wide else profiler.ranked_by_effect
    return profiler.saved_view(sheet().records.note("view"), ranked)


def _save(view: str, author: str | None = None) -> None:
    with changing() as change:
        change.set_note("view", view)
        change.set_note(
            "view author", request.headers.get("X-Author", "") if author is None else author
        )
        change.set_note("view revision", secrets.token_hex(6))


def _corrections(profiler: Profiler, view: View, wanted: DesignPoint) -> str:
    return " ".join(
        f"{profiler.title(name)} is {profiler.text_of(name, view.point[name])}, the nearest that "
        "the space and the locks allow."
        for name, value in wanted.items()
        if not np.isclose(value, view.point[name], rtol=1e-9, atol=0)
    )


def _misses(profiler: Profiler, point: DesignPoint, output: int, aim: str | float) -> list[str]:
    what_if, misses = profiler.what_if, []
    predictions = what_if.prediction(point)
    for each, mean in enumerate(predictions[0]):
        low, high = profiler.limits(each)
        slack = CLOSE * np.ptp(what_if.span(each))
        title, text = (
            profiler.output_title(each),
            profiler.prediction_texts(each, predictions[:, each])[0],
        )
        if (low is not None and mean < low - slack) or (high is not None and mean > high + slack):
            misses.append(f"No point meets the limits on {title}. The nearest gives {text}.")
        if each == output and not isinstance(aim, str) and abs(mean - aim) > slack:
            misses.append(f"No point reaches that value. The nearest gives {text}.")
    return misses


def _profiler(fit: dict[str, Any]) -> tuple[Profiler, str]:
    measured = project().path_of(f"{fit['run']}/{MEASURED}")
    return _profiler_of(model_of(fit), measured, reading(), tuple(fit["ids"].items()))


@lru_cache(2)
def _profiler_of(
    model: Estimator, measured: Path, table: Reading, ids: tuple[tuple[str, int], ...]
) -> tuple[Profiler, str]:
    """The version differs whenever a page's numbers would mean something else."""
    plan, rows, columns = plan_of(table), _measured(measured), dict(ids)
    names = {
        id: name
        for name, id in ids
        if name in rows and id in plan.inputs
        if plan.inputs[id].is_numeric == pd.api.types.is_numeric_dtype(rows[name])
    }
    space, mixtures = plan.usable(names)
    flags = tuple(name for name in rows if name not in columns)
    profiler = Profiler(_what_if(model, measured, flags, space, tuple(mixtures)), table, columns)
    described = json.dumps([measured.parent.name, for_json(profiler.description())])
    return profiler, hashlib.sha256(described.encode()).hexdigest()[:16]


@lru_cache(2)
def _what_if(
    model: Estimator,
    measured: Path,
    flags: tuple[str, ...],
    space: Space | None,
    mixtures: tuple[ConstantSum, ...],
) -> WhatIf:
    """A value that the user sets is exact, so the `flags` of censored inputs stay at 0."""
    rows = _measured(measured).assign(**dict.fromkeys(flags, 0))
    return WhatIf(model._fitted, rows, space, mixtures)


@lru_cache(2)
def _measured(path: Path) -> pd.DataFrame:
    return pd.read_parquet(path)
