"""The report's panels on how well the model predicts, on held-out rows where possible."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from credent._analysis.scores import (
    ClassPredictions,
    Predictions,
    ValuePredictions,
    predictions_at,
    scores_by_model,
    shown,
    take,
)
from credent._analysis.verdict.target_checks import TargetChecks
from credent._data.folds import k_folds, with_clusters
from credent._data.problem import Targets
from credent._fitting.fit import Fit
from credent._fitting.refitting import cross_validate
from credent._messages import as_note
from credent._models.posterior.chunks import some_rows
from credent._report import figures
from credent._report.curves import shown_targets
from credent._report.limits import MAX_TABLE_ROWS
from credent._types import Array

# The usual choice: each refit sees four fifths of the rows.
FOLDS = 5
# This many held-out rows give a coverage to half a percent, so one fold of them is enough.
ENOUGH_ROWS = 3000


@dataclass(frozen=True)
class Check:
    """Predictions of rows with known targets, by model: "credent", and perhaps "linear".

    explanation: how they were made, for the reader.
    clusters: a code for each row, shared by those that were held out together.
    """

    predictions: dict[str, Predictions]
    held_out: bool
    explanation: str
    clusters: Array


def check(fit: Fit) -> Check:
    """Use the fit's own held-out rows; or else cross-validate it; or else use its training rows."""
    problem = fit.problem
    if results := fit.cross_validation:
        explanation = (
            f"Each of these {len(results.clusters):,} rows was predicted during the fit, by a "
            "model that had not yet seen it. The finished model has learned from every row, and "
            f"tends to do a little better.{_on_groups(fit)}"
        )
        predictions = {"credent": results.own, "linear": results.baselines["linear"]}
        return Check(predictions, True, explanation, results.clusters)
    reason = "The fit was interrupted."
    if not fit.trace.partial:
        try:
            return _cross_validate(fit)
        except ValueError as error:
            reason = as_note(error).text
    rows = some_rows(len(problem.data), ENOUGH_ROWS)
    data = problem.data[rows]
    explanation = (
        f"The model was fitted to these same {len(rows):,} rows, so it will do worse on new ones. "
        f"It could not be cross-validated. {reason}"
    )
    in_sample = predictions_at(fit.posterior, data.inputs, problem.targets, data)
    return Check({"credent": in_sample}, False, explanation, rows)


def panels(checked: Check, targets: Any, on_log: list[bool]) -> list[dict[str, Any]]:
    """Return a panel for each target. `on_log` says which need logarithmic axes."""
    own, names = checked.predictions["credent"], targets.names
    if isinstance(own, ClassPredictions):
        scores = _scores(checked, targets, 0)
        return [{"name": names[0], "scores": scores, **_classes(own, targets.labels)}]
    return [
        {
            "name": names[target],
            "scores": _scores(checked, targets, target),
            **_values(own, checked.clusters, target, on_log[target]),
        }
        for target in shown_targets(names)
        if not np.isnan(own.observed[:, target]).all()
    ]


def _cross_validate(fit: Fit) -> Check:
    problem = with_clusters(fit.problem, None) if fit.problem.clusters is None else fit.problem
    assert problem.clusters is not None
    folds = k_folds(problem, FOLDS)
    splits = [(np.flatnonzero(folds != i), np.flatnonzero(folds == i)) for i in np.unique(folds)]
    training, held = splits[0]
    if len(held) >= ENOUGH_ROWS:
        splits = [(training, held[some_rows(len(held), ENOUGH_ROWS)])]
        method = (
            f"A second model was fitted to {len(training):,} rows, and predicted "
            f"{ENOUGH_ROWS:,} others that it had never seen."
        )
    else:
        method = (
            f"The rows were split into {len(splits)} folds, and each fold was predicted by a model "
            "fitted to the rest."
        )
    clusters = problem.clusters[np.concatenate([held for _, held in splits])]
    return Check(cross_validate(fit, problem, splits), True, method + _on_groups(fit), clusters)


def _on_groups(fit: Fit) -> str:
    return " The rows of each group stayed together." if fit.problem.has_groups else ""


def _scores(checked: Check, targets: Targets, target: int) -> dict[str, dict[str, float]]:
    by_model = scores_by_model(checked.predictions, targets, target)
    return {model: shown(scores) for model, scores in by_model.items()}


def _values(
    predictions: ValuePredictions, clusters: Array, target: int, on_log: bool
) -> dict[str, Any]:
    n_rows = np.count_nonzero(rows := ~np.isnan(predictions.observed[:, target]))
    return {
        "intervals": TargetChecks(target, take(predictions, rows), {}, clusters[rows]).intervals,
        "n_rows": n_rows,
        "n_shown": min(n_rows, figures.MAX_POINTS),
        "scatter": figures.predicted_against_observed(predictions, target, on_log),
        "calibration": figures.calibration(predictions, target),
    }


def _classes(predictions: ClassPredictions, classes: Array) -> dict[str, Any]:
    predicted = predictions.probabilities.argmax(axis=1)
    counts = np.zeros((len(classes), len(classes)), dtype=int)
    np.add.at(counts, (predictions.observed, predicted), 1)
    totals = counts.sum(axis=1)
    listed = np.sort(np.argsort(-totals, kind="stable")[:MAX_TABLE_ROWS])
    return {
        "reliability": figures.reliability(predictions),
        "n_classes": len(classes),
        "classes": classes[listed].tolist(),
        "confusion": counts[np.ix_(listed, listed)].tolist(),
        "totals": np.maximum(totals[listed], 1).tolist(),
    }
