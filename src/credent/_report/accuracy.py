"""The report's panels on how well the model predicts, on held-out rows where possible."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import confusion_matrix

from credent._analysis.chunks import some_rows
from credent._analysis.scores import LEVEL, ClassPredictions, Predictions, ValuePredictions
from credent._analysis.validation import Table, beside_linear, make_folds, predict_known
from credent._report import figures

FOLDS = 5
# This many held-out rows pin a coverage down to half a point, so one fold of them is enough.
ENOUGH_ROWS = 3000
MAX_CLASSES = 20


@dataclass(frozen=True)
class Check:
    """Predictions by model, "credent" and perhaps "linear", and how they were made."""

    predictions: dict[str, Predictions]
    held_out: bool
    explanation: str


def check(estimator: Any, table: Table, groups: Any) -> Check:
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
    return Check({"credent": predict_known(estimator, table, rows)}, False, explanation)


def panels(checked: Check, table: Table, names: list[str]) -> list[dict[str, Any]]:
    """One per target."""
    own = checked.predictions["credent"]
    if isinstance(own, ClassPredictions):
        return [{"name": names[0], "scores": _scores(checked, 0), **_classes(own, table)}]
    return [
        {"name": name, "scores": _scores(checked, target), **_values(own, target)}
        for target, name in enumerate(names)
        if not np.isnan(own.observed[:, target]).all()
    ]


def _cross_validate(estimator: Any, table: Table, groups: Any) -> Check:
    folds = make_folds(table, FOLDS, groups=groups, seed=0, stratify=is_classifier(estimator))
    training, held = folds[0]
    if len(held) >= ENOUGH_ROWS:
        folds = [(training, held[some_rows(len(held), ENOUGH_ROWS)])]
        how = f"A second model was fitted to {len(training):,} rows, and predicted "
        how += f"{ENOUGH_ROWS:,} others that it had never seen."
    else:
        how = f"The rows were split into {FOLDS} parts, and each part was predicted by a model "
        how += "fitted to the rest."
    if groups is not None:
        how += " Rows of one group stayed together."
    return Check(beside_linear(estimator, table, folds), True, how)


def _scores(checked: Check, target: int) -> dict[str, dict[str, float]]:
    return {model: held.scores(target) for model, held in checked.predictions.items()}


def _values(predictions: ValuePredictions, target: int) -> dict[str, Any]:
    n_rows = np.count_nonzero(~np.isnan(predictions.observed[:, target]))
    surplus = predictions.scores(target)["coverage"] - LEVEL
    beyond_chance = abs(surplus) > max(0.03, 2 * math.sqrt(LEVEL * (1 - LEVEL) / n_rows))
    return {
        "intervals": ("wide" if surplus > 0 else "narrow") if beyond_chance else "right",
        "n_rows": n_rows,
        "n_shown": min(n_rows, figures.MAX_POINTS),
        "scatter": figures.predicted_against_observed(predictions, target),
        "calibration": figures.calibration(predictions, target),
    }


def _classes(predictions: ClassPredictions, table: Table) -> dict[str, Any]:
    classes, predicted = table.classes, predictions.probabilities.argmax(axis=1)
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
