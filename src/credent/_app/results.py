"""Running a request in its own folder, and reducing its result to plain values for the pages."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from credent._analysis.scores import ClassPredictions, ValuePredictions
from credent._analysis.verdict.diagnostics import Diagnostics
from credent._app.decision_results import of_optimum, of_simulation, of_window
from credent._app.state.project import SPACE, TABLE
from credent._app.wording import as_control, message
from credent._design.outlook import Outlook
from credent._io.outputs import save_table
from credent._io.tables.notation import looks_numeric
from credent._io.tables.training import Training
from credent._messages import Option
from credent._models.posterior.chunks import some_rows
from credent._report.curves import shown_targets
from credent._types import Array
from credent._workflow.campaign import PREDICTED
from credent._workflow.costs import MEASURE
from credent._workflow.fit import run_fit
from credent._workflow.interface import Interface
from credent._workflow.next_batch import run_next
from credent._workflow.optimize import run_optimize
from credent._workflow.predict import run_predict
from credent._workflow.requests import (
    DecisionRequest,
    FitRequest,
    NextRequest,
    OptimizeRequest,
    PredictRequest,
    Request,
    SimulateRequest,
)
from credent._workflow.round import Round
from credent._workflow.simulate import run_simulate
from credent._workflow.training import Estimator

MEASURED = "measured.parquet"  # in a fit's folder: some training rows' inputs, for What if
MAX_MEASURED = 2000
MAX_POINTS = 1500  # in a plot of predicted against observed
MAX_OUTLIERS = 10
MAX_TRADE_OFFS = 12
# An outlier is this many half-intervals from its prediction: 3.6 sds, under a normal distribution.
OUTLYING = 2.2
UNLIKELY = 0.02  # the chance that the model gave to a value so far out, or to that class
# One short chain that strays towards a typo can stretch its interval. So a value is also outlying
# if its error is this many times what nine rows in ten stay within,
OUTLYING_ERROR = 4.0
OUTER = 0.25  # and it lies in one of the outer quarters of its prediction
EMPTY_ROUND: dict[str, Any] = {
    "verdict": None,
    "gain": None,
    "summary": [],
    "choices": [],
    "warnings": [],
}

Ids = Mapping[str, int]


class App(Interface):
    training: Training

    def wording(self, option: Option) -> str | None:
        return as_control(option)

    def table_read(self, training: Training) -> None:
        self.training = training


def run(request: Request, ids: Ids) -> dict[str, Any]:
    """Run in the current folder. `ids` are those of the request's columns, by name."""
    app, folder = App(), Path()
    match request:
        case FitRequest():
            result = of_fit(run_fit(request, app), app.training, ids, folder)
        case PredictRequest():
            result = {"notes": [message(note) for note in run_predict(request).notes]}
        case NextRequest():
            result = _of_round(run_next(request, app), ids)
        case SimulateRequest():
            simulation = run_simulate(request, app)._simulation
            result = of_simulation(simulation) | {"notes": list(map(message, simulation.notes))}
        case OptimizeRequest():
            optimum = run_optimize(request, app)
            best, window = optimum._optimisation, optimum._window
            result = (of_optimum(best) if best else {}) | (of_window(window) if window else {})
            result["notes"] = [message(note) for x in (best, window) if x for note in x.notes]
    return for_json(result | with_inputs(request, folder))


def with_inputs(request: Any, folder: Path) -> dict[str, Any]:
    """Write the request's table and space as files, and return options that read those."""
    if isinstance(table := getattr(request, "table", None), pd.DataFrame):
        save_table(folder / TABLE, [table])
        has_numeric_names = any(map(looks_numeric, table.columns))
        request = replace(request, table=TABLE, header=1 if has_numeric_names else None)
    if isinstance(request, NextRequest | DecisionRequest):
        request.space.write(folder / SPACE)
        request = replace(request, space=SPACE)
    options = {
        x.name: str(value) if isinstance(value, Path) else value for x, value in request.given()
    }
    return {"options": options}


def of_fit(model: Estimator, training: Training, ids: Ids, folder: Path) -> dict[str, Any]:
    fit, panels, outliers = model._fitted, [], []
    training.X.iloc[some_rows(len(training.X), MAX_MEASURED)].to_parquet(folder / MEASURED)
    if (held_out := fit.cross_validation) is not None and fit.scored is not None:
        own, shown = held_out.own, some_rows(len(fit.scored.rows), MAX_POINTS)
        rows = training.y.index[fit.problem.positions[fit.scored.rows]].to_numpy()
        with_panels = shown_targets(model.target_names_)
        for target, name in enumerate(model.target_names_):
            if isinstance(own, ClassPredictions):
                classes = list(map(str, getattr(fit.problem.targets, "labels", ())))
                points, surprise = _of_classes(own, classes)
                about: dict[str, Any] = {"classes": classes}
            else:
                scales: Any = fit.problem.targets.scales
                points, surprise = _of_values(own, target, scales[target].log)
                observed = own.observed[:, target]
                is_wide = 0 < 10 * np.nanmin(observed) < np.nanmax(observed)
                about = {"is_log": bool(scales[target].log and is_wide)}
            worst = [i for i in np.argsort(-surprise)[:MAX_OUTLIERS] if surprise[i] > 0]
            outliers += [
                {"row": rows[i], "column": ids[name], **{x: own[i] for x, own in points.items()}}
                for i in worst
            ]
            if target in with_panels:
                kept = np.union1d(shown, worst).astype(int)
                panels.append(
                    about
                    | {part: values[kept] for part, values in points.items()}
                    | {
                        "column": ids[name],
                        "rows": rows[kept],
                        "scores": held_out.shown_scores(target),
                    }
                )
    about = {"n_rows": len(training.y), "panels": panels, "outliers": outliers[:MAX_OUTLIERS]}
    about["known_gains"] = " ".join(note.text for note in fit.notes_on_relations)
    return for_json(about | {"verdict": _verdict(model.diagnostics_, ids)})


def for_json(values: Any) -> Any:
    """Convert arrays to lists, with None for NaN, which JSON lacks."""
    if isinstance(values, dict):
        return {key: for_json(value) for key, value in values.items()}
    if isinstance(values, list | tuple):
        return list(map(for_json, values))
    if isinstance(values, np.ndarray | np.number | float):
        return np.ma.masked_invalid(values).tolist()
    return bool(values) if isinstance(values, np.bool_) else values


def _of_classes(own: ClassPredictions, classes: list[str]) -> tuple[dict[str, Array], Array]:
    """Return each row's figures, and how outlying it is, or 0 if it is not."""
    chance = np.exp(-own.losses)
    is_outlying = chance < UNLIKELY / len(classes)
    return {"observed": own.observed, "chance": chance}, own.losses * is_outlying


def _of_values(own: ValuePredictions, target: int, is_log: bool) -> tuple[dict[str, Array], Array]:
    """Return each row's figures, and how outlying it is, or 0 if it is not."""
    points = {x: getattr(own, x)[:, target] for x in ("observed", "median", "lower", "upper")}
    values = np.array(list(points.values()))
    with np.errstate(all="ignore"):
        observed, median, lower, upper = np.where(
            is_log & (values > 0).all(axis=0), np.log(values), values
        )
        distance = (observed - median) / (np.where(observed > median, upper, lower) - median)
    # This also spares a limit on the right side of its prediction, and a likely count.
    tail = np.minimum(own.up_to[:, target], 1 - own.below[:, target])
    surprise = np.maximum(
        np.nan_to_num(np.abs(distance), posinf=OUTLYING + 1) / OUTLYING * (tail < UNLIKELY),
        _relative_errors(own.of_target(target), is_log) / OUTLYING_ERROR * (tail < OUTER),
    )
    return points, surprise * (surprise > 1)


def _relative_errors(own: ValuePredictions, is_log: bool) -> Array:
    """Return each row's error over the 90th percentile of the errors, or 0 where that is 0."""
    errors = own.log_errors(own.median) if is_log else own.known_errors(own.observed - own.median)
    errors = np.abs(errors[:, 0])
    known = errors[~np.isnan(errors)]
    usual = np.quantile(known, 0.9) if len(known) else 0
    return np.nan_to_num(errors / usual) if usual else np.zeros(len(errors))


def _verdict(verdict: Diagnostics, ids: Ids) -> dict[str, Any]:
    texts = {
        part: [message(note, ids) for note in getattr(verdict, part)]
        for part in ("summary", "problems", "notes")
    }
    return texts | {"outcome": str(verdict.outcome), "headline": verdict.headline}


def _of_round(done: Round, ids: Ids) -> dict[str, Any]:
    proposal, targets = done._proposal, done.targets if done.model else []
    picks = [
        {
            "inputs": _inputs(inputs, ids),
            "why": why,
            "measure": str(ids[predicted[MEASURE]]) if proposal.follows_up else "",
            "row": row,
            "predicted": {
                str(ids[name]): {part[1:]: predicted[name + part] for part in PREDICTED}
                for name in targets
            },
        }
        for inputs, predicted, why, row in zip(
            proposal.picks.values.to_dict("records"),
            done.batch.to_dict("records"),
            done._reasons,
            proposal.follows_up or [None] * len(done.batch),
            strict=True,
        )
    ]
    gain = done._gain and {
        "expected": done._gain.expected,
        "upper": done._gain.upper_bound,
        "of_batch": done._gain.of_batch,
        "can_stop": done.can_stop,
        "column": ids.get(goal := _only_goal(proposal.outlook)),
        "is_distance": bool(goal) and goal not in ids,
    }
    return EMPTY_ROUND | {
        "picks": picks,
        "gain": gain,
        "verdict": done.model and _verdict(done.model.diagnostics_, ids),
        "summary": [message(note, ids) for note in done.summary],
        "choices": _trade_offs(proposal.outlook, ids),
    }


def _only_goal(outlook: Outlook | None) -> str:
    return outlook.names[0] if outlook and len(outlook.goals.aims) == 1 else ""


def _trade_offs(outlook: Outlook | None, ids: Ids) -> list[dict[str, Any]]:
    """Return untried points along the predicted front, with intervals that leave out the noise."""
    if outlook is None or outlook.goals.explores or len(outlook.names) < 2:
        return []
    rows, draws = outlook.trade_offs(MAX_TRADE_OFFS)
    lower, upper = np.quantile(draws, [0.05, 0.95], axis=0)
    parts = {"mean": draws.mean(axis=0), "lower": lower, "upper": upper}
    return [
        {
            "inputs": _inputs(inputs, ids),
            "predicted": {
                str(ids[name]): {part: values[place, output] for part, values in parts.items()}
                for output, name in enumerate(outlook.names)
                if name in ids  # a distance from a curve is no column
            },
        }
        for place, inputs in enumerate(rows.to_dict("records"))
        if pd.isna(rows.index[place])
    ]


def _inputs(values: dict[str, Any], ids: Ids) -> dict[str, Any]:
    """An uncontrolled input has no value yet."""
    known = {name: x for name, x in values.items() if not pd.isna(x)}
    return {str(ids[name]): x if isinstance(x, str) else float(x) for name, x in known.items()}
