"""Cross-validation of an estimator, compared with a linear model of the same columns."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.utils import check_consistent_length

from credent._analysis.predictive import class_probabilities
from credent._analysis.scores import (
    ClassPredictions,
    Predictions,
    ValuePredictions,
    concatenate,
    scores_by_model,
)
from credent._checks import check_count
from credent._data.classes import Classes
from credent._data.folds import NO_FOLD, k_folds, with_clusters
from credent._data.problem import Problem
from credent._fitting.fit import Fit
from credent._fitting.functions import predictive_distribution
from credent._fitting.refitting import linear_baseline
from credent._messages import InputError, as_note
from credent._types import Array

Scores = dict[str, dict[str, dict[str, float]]]


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Rows as the user gave them. `y` is (row, target), or (row, 1) labels.

    fields: the further arguments of `fit` that have a value for each row.
    """

    X: pd.DataFrame
    y: pd.DataFrame
    fields: dict[str, Array]

    @classmethod
    def of(cls, X: Any, y: Any, **fields: Any) -> Self:
        check_consistent_length(X, y, fields.get("groups"))
        y, given = pd.DataFrame(y), {name: x for name, x in fields.items() if x is not None}
        by_row = {
            name: np.full(y.shape, x) if np.ndim(x) == 0 else np.asarray(x)
            for name, x in given.items()
        }
        return cls(pd.DataFrame(X), y, by_row)

    def __getitem__(self, rows: Array) -> Self:
        fields = {name: values[rows] for name, values in self.fields.items()}
        return type(self)(self.X.iloc[rows], self.y.iloc[rows], fields)

    @property
    def classes(self) -> Array:
        """The distinct labels: sorted, or in the order of an ordered categorical."""
        return np.asarray(self.y.iloc[:, 0].drop_duplicates().sort_values())

    @property
    def weights(self) -> Array:
        return self.fields.get("sample_weight", np.ones(len(self.X)))


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    folds: int = 5,
    seed: int = 0,
    **fields: Any,
) -> Scores:
    """Score all held-out rows, as {target: {"credent" or "linear": {score: value}}}.

    Numbers get "rmse", "log_likelihood", "crps" and "coverage" (of central 90% intervals), and
    classes "accuracy" and "log_loss". A positive target on a log scale also gets "error_factor".
    The rows of a group, or without `groups` the replicates of a design point, stay in one fold.
    Each fold's fit learns its encoding afresh.
    """
    table = LabelledRows.of(X, y, groups=groups, **fields)
    folds, problem = check_count("folds", folds, minimum=2), encode_table(estimator, table)
    fold_of_row = assign_folds(problem, folds, seed)
    by_model: dict[str, list[Predictions]] = {"credent": [], "linear": []}
    for fold in range(fold_of_row.max() + 1):
        fit = _fit_to(estimator, table[np.flatnonzero(fold_of_row != fold)])
        held = np.flatnonzero(fold_of_row == fold)
        by_model["credent"].append(_predict(fit, table, held))
        by_model["linear"].append(_predict(linear_baseline(fit), table, held))
    predictions = {model: concatenate(parts) for model, parts in by_model.items()}
    return {
        str(name): scores_by_model(predictions, problem.targets, target)
        for target, name in enumerate(table.y.columns)
    }


def encode_table(estimator: Any, table: LabelledRows) -> Problem:
    """Encode all the rows as a fit would, which decides the folds and the scale of the scores."""
    rows = estimator._read(table.X, _target(estimator, table), **table.fields)
    return with_clusters(estimator._encode(rows), rows.groups)


def assign_folds(problem: Problem, n_folds: int, seed: int) -> Array:
    """Return each row's fold. Duplicates share theirs, and a row of weight 0 has NO_FOLD."""
    folds = k_folds(problem, n_folds, seed)
    if problem.sources is None:
        return folds
    return np.where(problem.sources < 0, NO_FOLD, folds[problem.sources])


def _predict(fit: Fit, table: LabelledRows, rows: Array) -> Predictions:
    """Predict some of a table's rows. Classes are numbered as in the whole table."""
    part, targets = table[rows], fit.problem.targets
    if not isinstance(targets, Classes):
        observed, field = part.y.to_numpy(dtype=np.float64, na_value=np.nan), part.fields.get
        dist = predictive_distribution(fit, part.X, field("y_err"), field("exposure"), n_jobs=1)
        widths = (
            None if field("y_width") is None else np.resize(part.fields["y_width"], observed.shape)
        )
        return ValuePredictions.of(dist, observed, field("censored", 0), part.weights, widths)
    classes = pd.Index(table.classes)
    probabilities = np.zeros((len(rows), len(classes)))
    probabilities[:, classes.get_indexer(targets.labels)] = class_probabilities(
        fit.posterior, fit.encode(part.X)
    )
    return ClassPredictions(classes.get_indexer(part.y.iloc[:, 0]), probabilities, part.weights)


def _fit_to(estimator: Any, training: LabelledRows) -> Fit:
    y = _target(estimator, training)
    try:
        return clone(estimator).fit(training.X, y, **training.fields)._fitted
    except ValueError as error:
        cause = as_note(error)
        raise InputError(
            f"With one fold held out, the rest cannot be fitted. {cause.text}", *cause.fixes
        ) from error


def _target(estimator: Any, table: LabelledRows) -> pd.Series | pd.DataFrame:
    return table.y.iloc[:, 0] if is_classifier(estimator) else table.y
