"""The prediction at a design point, and how it moves with each input."""

import io
import json
import math
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from flask import Blueprint, render_template, request, send_file
from flask.typing import ResponseReturnValue

from credent._app.pages.fit import fitted, relevance
from credent._app.pages.shared import project
from credent._app.projects import MODEL
from credent._app.results import for_json
from credent._fitting.explaining import explain
from credent._io.tables.writing import write_csv
from credent._workflow.equivalents import as_command, command_words, python_call
from credent._workflow.optimum import best_point
from credent._workflow.requests import PredictRequest
from credent._workflow.training import Estimator
from credent._workflow.what_if import DesignPoint, WhatIf

# What the page has room for.
MAX_CURVES = 12
MAX_CONTRIBUTIONS = 10
MAX_DOTS = 400  # measured rows on the map
POINT_FILE = "point.csv"

page = Blueprint("what_if", __name__)


@page.get("/what-if")
def show() -> ResponseReturnValue:
    if (done := project().load_step("fit")) is None:
        return render_template("what_if.html", model=None)
    model = _model()
    ranked = relevance(fitted()).index.tolist()
    ranges = [
        vars(input_range)
        | {"levels": ["(blank)" if pd.isna(x) else str(x) for x in input_range.levels]}
        for input_range in model.ranges.values()
    ]
    prefix = "Chance of " if model.is_of_classes else ""
    about = {
        "ranges": ranges,
        "ranked": ranked,
        "shown": [name for name in model.ranges if name in ranked[:MAX_CURVES]],
        "point": model.typical(),
        "outputs": model.outputs,
        "titles": [prefix + name for name in model.outputs],
        "spans": [model.span(i) for i in range(len(model.outputs))],
        "is_of_classes": model.is_of_classes,
    }
    return render_template("what_if.html", model=about, mixtures=model.mixtures, done=done)


@page.post("/what-if/curves")
def curves() -> ResponseReturnValue:
    model, asked, point, output = _question()
    model = model.as_draft() if asked["moved"] else model
    point = model.moved(point, asked["moved"], asked["locked"])
    found = model.curves(point, asked["shown"][:MAX_CURVES], output, asked["locked"])
    beyond, is_far = model.extrapolation(point)
    limit = None if model.is_of_classes else asked.get("limit")
    above = () if limit is None else (limit,)
    task = PredictRequest(MODEL, POINT_FILE, above=above, explain=True, out=Path("predictions.csv"))
    return for_json(
        {
            "point": point,
            "curves": found,
            "prediction": model.prediction(point, output),
            "beyond": beyond,
            "is_far": is_far,
            "above": None if limit is None else model.chance_above(point, float(limit), output),
            "command": as_command(command_words(task)),
            "python": python_call(task),
        }
    )


@page.post("/what-if/why")
def why() -> ResponseReturnValue:
    model, _, point, output = _question()
    parts = explain(model.fit, model.row(point))
    output = parts.outputs.index(model.outputs[output])
    values, lower, upper = (
        np.atleast_3d(x)[0, :, output] for x in (parts.values, parts.lower, parts.upper)
    )
    largest = np.argsort(-np.abs(values))[:MAX_CONTRIBUTIONS]
    contributions = {"values": values[largest], "lower": lower[largest], "upper": upper[largest]}
    names = [parts.columns[i] for i in largest]
    return for_json(contributions | {"names": names, "base": np.ravel(parts.base)[output]})


@page.post("/what-if/map")
def surface() -> ResponseReturnValue:
    model, asked, point, output = _question()
    if len(names := {asked["across"], asked["up"]} & point.keys()) < 2:
        raise ValueError("A map needs two different inputs.")
    found = model.surface(point, asked["across"], asked["up"], output, asked["locked"])
    dots = {name: model.seen[name].to_numpy()[:: 1 + len(model.seen) // MAX_DOTS] for name in names}
    return for_json(found | {"seen": dots})


@page.post("/what-if/optimise")
def optimise() -> ResponseReturnValue:
    model, asked, point, output = _question()
    if asked["aim"] is None:
        raise ValueError("Type the value to aim for.")
    return {"point": best_point(model, point, asked["locked"], output, asked["aim"])}


@page.post("/what-if/point")
def download() -> ResponseReturnValue:
    model, text = _model(), io.StringIO()
    write_csv(text, [model.row(_point(model, json.loads(request.form["point"])))])
    return send_file(
        io.BytesIO(text.getvalue().encode()), as_attachment=True, download_name=POINT_FILE
    )


def _question() -> tuple[WhatIf, dict[str, Any], DesignPoint, int]:
    model, asked = _model(), request.get_json()
    if asked["output"] not in range(len(model.outputs)):
        raise ValueError("The model has changed. Reload the page.")
    return model, asked, _point(model, asked["point"]), asked["output"]


def _point(model: WhatIf, given: dict[str, Any]) -> DesignPoint:
    for name, input_range in model.ranges.items():
        value = given.get(name)
        is_number = isinstance(value, int | float) and math.isfinite(value)
        if not is_number or (input_range.levels and value not in range(len(input_range.levels))):
            raise ValueError(f"{name} has no value that the model knows. Reload the page.")
    return {name: float(given[name]) for name in model.ranges}


def _model() -> WhatIf:
    return _what_if(fitted())


@lru_cache(2)
def _what_if(estimator: Estimator) -> WhatIf:
    return WhatIf(estimator._fitted)
