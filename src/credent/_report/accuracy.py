"""The report's panels on how well the model predicts, on held-out rows where possible."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.metrics import confusion_matrix

from credent._analysis.scores import ClassPredictions, Predictions, ValuePredictions, take
from credent._analysis.verdict.trial import Trial
from credent._estimators.validation import LabelledRows, beside_linear, make_folds, predict_known
from credent._models.posterior.chunks import some_rows
from credent._report import figures
from credent._types import Array

FOLDS = 5
# This many held-out rows pin a coverage down to half a point, so one fold of them is enough.
ENOUGH_ROWS = 3000
MAX_CLASSES, MAX_TARGETS = 20, 8
GROUPS_KEPT = " Rows of one group stayed together."


@dataclass(frozen=True)
class Check:
    """Predictions by model, "credent" and perhaps "linear", and how they were made.

    classes: the labels that predictions of classes refer to.
    clusters: a code for each row, shared by those that were held out together.
    """

    predictions: dict[str, Predictions]
    held_out: bool
    explanation: str
    classes: Array
    clusters: Array


def check(estimator: Any, table: LabelledRows, groups: Any) -> Check:
    if evidence := estimator._fitted.cross_validation:
        explanation = (
            f"Each of these {len(evidence.clusters):,} rows was predicted during the fit, by a "
            "model that had not yet seen it. The finished one has learned from every row, and "
            f"tends to do a little better.{GROUPS_KEPT * (groups is not None)}"
        )
        predictions = {"credent": evidence.own, "linear": evidence.baselines["linear"]}
        classes = getattr(evidence.targets, "labels", table.classes)
        return Check(predictions, True, explanation, classes, evidence.clusters)
    reason = "The fit was interrupted."
    if not estimator.trace_.partial:
        try:
            return _cross_validate(estimator, table, groups)
        except ValueError as error:
            reason = str(error)
    rows = some_rows(len(table.X), ENOUGH_ROWS)
    explanation = (
        f"The model was fitted to these same {len(rows):,} rows, so it will do worse on new ones. "
        f"It could not be cross-validated. {reason}"
    )
    return Check(
        {"credent": predict_known(estimator._fitted, table, rows)},
        False,
        explanation,
        table.classes,
        rows,
    )


def panels(checked: Check, names: list[str], on_log: list[bool]) -> list[dict[str, Any]]:
    """One per target. `on_log` says which need log axes."""
    own = checked.predictions["credent"]
    if isinstance(own, ClassPredictions):
        return [{"name": names[0], "scores": _scores(checked, 0), **_classes(own, checked.classes)}]
    return [
        {
            "name": name,
            "scores": _scores(checked, target),
            **_values(own, checked.clusters, target, on_log[target]),
        }
        for target, name in enumerate(names[:MAX_TARGETS])
        if not np.isnan(own.observed[:, target]).all()
    ]


def _cross_validate(estimator: Any, table: LabelledRows, groups: Any) -> Check:
    folds = make_folds(table, FOLDS, groups=groups, seed=0, stratify=is_classifier(estimator))
    training, held = folds[0]
    if len(held) >= ENOUGH_ROWS:
        folds = [(training, held[some_rows(len(held), ENOUGH_ROWS)])]
        how = f"A second model was fitted to {len(training):,} rows, and predicted "
        how += f"{ENOUGH_ROWS:,} others that it had never seen."
    else:
        how = f"The rows were split into {FOLDS} parts, and each part was predicted by a model "
        how += "fitted to the rest."
    how += GROUPS_KEPT * (groups is not None)
    rows = np.concatenate([held for _, held in folds])
    clusters = rows if groups is None else pd.factorize(np.asarray(groups))[0][rows]
    return Check(beside_linear(estimator, table, folds), True, how, table.classes, clusters)


def _scores(checked: Check, target: int) -> dict[str, dict[str, float]]:
    return {model: held.scores(target) for model, held in checked.predictions.items()}


def _values(
    predictions: ValuePredictions, clusters: Array, target: int, on_log: bool
) -> dict[str, Any]:
    n_rows = np.count_nonzero(rows := ~np.isnan(predictions.observed[:, target]))
    return {
        "intervals": Trial(target, take(predictions, rows), {}, clusters[rows]).intervals,
        "n_rows": n_rows,
        "n_shown": min(n_rows, figures.MAX_POINTS),
        "scatter": figures.predicted_against_observed(predictions, target, on_log),
        "calibration": figures.calibration(predictions, target),
    }


def _classes(predictions: ClassPredictions, classes: Array) -> dict[str, Any]:
    predicted = predictions.probabilities.argmax(axis=1)
    counts = confusion_matrix(predictions.observed, predicted, labels=range(len(classes)))
    totals = counts.sum(axis=1)
    shown = np.sort(np.argsort(-totals, kind="stable")[:MAX_CLASSES])
    return {
        "reliability": figures.reliability(predictions),
        "n_classes": len(classes),
        "classes": classes[shown].tolist(),
        "confusion": counts[np.ix_(shown, shown)].tolist(),
        "totals": np.maximum(totals[shown], 1).tolist(),
    }
