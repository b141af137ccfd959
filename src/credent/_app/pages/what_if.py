"""The prediction at a setting, and how it moves with each input."""

import io
import json
import math
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from flask import Blueprint, render_template, request, send_file
from flask.typing import ResponseReturnValue

from credent._app import commands
from credent._app.findings import plain
from credent._app.pages.fit import FOUND, fitted, relevance
from credent._app.pages.shared import project
from credent._app.projects import MODEL
from credent._cli.models import Estimator
from credent._fitting.explaining import explain
from credent._io.tables.writing import write_csv
from credent._workflow.optimum import best_setting
from credent._workflow.what_if import Setting, WhatIf

MOST_CURVES, MOST_PARTS, MOST_DOTS = 12, 10, 400
SETTING = "setting.csv"

page = Blueprint("what_if", __name__)


@page.get("/what-if")
def show() -> ResponseReturnValue:
    if (done := project().load(FOUND)) is None:
        return render_template("what_if.html", model=None)
    model = _model()
    ranked = relevance(fitted()).index.tolist()
    dials = [
        vars(dial) | {"levels": ["(blank)" if pd.isna(x) else str(x) for x in dial.levels]}
        for dial in model.dials.values()
    ]
    prefix = "Chance of " * model.is_of_classes
    about = {
        "dials": dials,
        "ranked": ranked,
        "shown": [name for name in model.dials if name in ranked[:MOST_CURVES]],
        "setting": model.typical(),
        "outputs": model.outputs,
        "titles": [prefix + name for name in model.outputs],
        "spans": [model.span(i) for i in range(len(model.outputs))],
        "is_of_classes": model.is_of_classes,
    }
    return render_template("what_if.html", model=about, mixtures=model.mixtures, done=done)


@page.post("/what-if/curves")
def curves() -> ResponseReturnValue:
    model, asked, setting, output = _question()
    model = model.as_draft() if asked["moved"] else model
    setting = model.moved(setting, asked["moved"], asked["locked"])
    found = model.curves(setting, asked["shown"][:MOST_CURVES], output, asked["locked"])
    beyond, is_far = model.strangeness(setting)
    words, above = ["predict", MODEL, SETTING, "--explain"], None
    if asked.get("limit") is not None and not model.is_of_classes:
        above = model.chance_above(setting, float(asked["limit"]), output)
        words += commands.flag("--above", asked["limit"])
    told = {"setting": setting, "curves": found, "prediction": model.prediction(setting, output)}
    command = commands.as_typed([*words, "--out", "predictions.csv"])
    return plain(told | {"beyond": beyond, "is_far": is_far, "above": above, "command": command})


@page.post("/what-if/why")
def why() -> ResponseReturnValue:
    model, _, setting, output = _question()
    parts = explain(model.fit, model.row(setting))
    output = parts.outputs.index(model.outputs[output])
    values, lower, upper = (
        np.atleast_3d(x)[0, :, output] for x in (parts.values, parts.lower, parts.upper)
    )
    largest = np.argsort(-np.abs(values))[:MOST_PARTS]
    told = {"values": values[largest], "lower": lower[largest], "upper": upper[largest]}
    names = [parts.columns[i] for i in largest]
    return plain(told | {"names": names, "base": np.ravel(parts.base)[output]})


@page.post("/what-if/map")
def surface() -> ResponseReturnValue:
    model, asked, setting, output = _question()
    if len(names := {asked["across"], asked["up"]} & setting.keys()) < 2:
        raise ValueError("A map needs two different inputs.")
    found = model.surface(setting, asked["across"], asked["up"], output, asked["locked"])
    dots = {
        name: model.seen[name].to_numpy()[:: 1 + len(model.seen) // MOST_DOTS] for name in names
    }
    return plain(found | {"seen": dots})


@page.post("/what-if/optimise")
def optimise() -> ResponseReturnValue:
    model, asked, setting, output = _question()
    if asked["aim"] is None:
        raise ValueError("Type the value to aim for.")
    return {"setting": best_setting(model, setting, asked["locked"], output, asked["aim"])}


@page.post("/what-if/setting")
def download() -> ResponseReturnValue:
    model, text = _model(), io.StringIO()
    write_csv(text, [model.row(_setting(model, json.loads(request.form["setting"])))])
    return send_file(
        io.BytesIO(text.getvalue().encode()), as_attachment=True, download_name=SETTING
    )


def _question() -> tuple[WhatIf, dict[str, Any], Setting, int]:
    model, asked = _model(), request.get_json()
    if asked["output"] not in range(len(model.outputs)):
        raise ValueError("The model has changed. Reload the page.")
    return model, asked, _setting(model, asked["setting"]), asked["output"]


def _setting(model: WhatIf, given: dict[str, Any]) -> Setting:
    for name, dial in model.dials.items():
        value = given.get(name)
        is_number = isinstance(value, int | float) and math.isfinite(value)
        if not is_number or (dial.levels and value not in range(len(dial.levels))):
            raise ValueError(f"{name} has no value that the model knows. Reload the page.")
    return {name: float(given[name]) for name in model.dials}


def _model() -> WhatIf:
    return _what_if(fitted())


@lru_cache(2)
def _what_if(estimator: Estimator) -> WhatIf:
    return WhatIf(estimator._fitted)
