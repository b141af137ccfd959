"""Running a request, and reducing its result to the plain values that the pages show."""

from typing import Any

import numpy as np

from credent._analysis.scores import ClassPredictions
from credent._analysis.verdict.diagnostics import Diagnostics
from credent._app.wording import as_control, worded
from credent._io.tables.training import Training
from credent._messages import Option
from credent._models.posterior.chunks import some_rows
from credent._workflow.fit import run_fit
from credent._workflow.interface import Interface
from credent._workflow.next_batch import run_next
from credent._workflow.predict import run_predict
from credent._workflow.requests import FitRequest, NextRequest, PredictRequest, Request
from credent._workflow.training import Estimator

MAX_POINTS = 1500  # in a plot of predicted against observed
MAX_TARGETS = 8  # that get such a plot


class App(Interface):
    training: Training

    def wording(self, option: Option) -> str | None:
        return as_control(option)

    def table_read(self, training: Training) -> None:
        self.training = training


def run(request: Request) -> dict[str, Any]:
    app = App()
    match request:
        case FitRequest():
            return _fit_result(run_fit(request, app), app.training)
        case PredictRequest():
            return {"notes": list(map(worded, run_predict(request).notes))}
        case NextRequest():
            content = run_next(request, app)._report_content
            return content | {"verdict": content["verdict"] and _verdict(content["verdict"])}
    raise TypeError(request)


def for_json(values: Any) -> Any:
    """Convert arrays to lists, with None for NaN, which JSON lacks."""
    if isinstance(values, dict):
        return {key: for_json(value) for key, value in values.items()}
    if isinstance(values, np.ndarray | np.generic | float):
        return np.ma.masked_invalid(values).tolist()
    return values


def _fit_result(model: Estimator, training: Training) -> dict[str, Any]:
    fit, panels = model._fitted, []
    if (held_out := fit.cross_validation) is not None and fit.scored is not None:
        predictions, shown = held_out.own, some_rows(len(fit.scored.rows), MAX_POINTS)
        numbers = training.y.index[fit.problem.positions[fit.scored.rows[shown]]].tolist()
        for target, name in enumerate(model.target_names_[:MAX_TARGETS]):
            points: dict[str, Any]
            if isinstance(predictions, ClassPredictions):
                points = {
                    "observed": predictions.observed[shown],
                    "chance": np.exp(-predictions.losses[shown]),
                    "classes": list(map(str, getattr(fit.problem.targets, "labels", ()))),
                }
            else:
                parts = "observed", "median", "lower", "upper"
                points = {part: getattr(predictions, part)[shown, target] for part in parts}
            linear = held_out.baselines["linear"]
            scores = {"own": predictions.scores(target), "linear": linear.scores(target)}
            panels.append(for_json({"name": name, "rows": numbers, "scores": scores, **points}))
    return {"verdict": _verdict(model.diagnostics_._reworded(as_control)), "panels": panels}


def _verdict(verdict: Diagnostics) -> dict[str, Any]:
    parts = "ok", "headline", "summary", "problems", "notes"
    return {part: getattr(verdict, part) for part in parts}
