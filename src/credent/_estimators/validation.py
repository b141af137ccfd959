"""Cross-validation of an estimator, beside a linear model that reads the same columns."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold
from sklearn.utils import check_consistent_length

from credent._analysis.predictive import class_probabilities
from credent._analysis.scores import ClassPredictions, Predictions, ValuePredictions, concatenate
from credent._checks import check_count
from credent._data.classes import Classes
from credent._ensemble.ensemble import Ensemble
from credent._ensemble.linear import fit_line
from credent._fitting.fit import Fit
from credent._fitting.functions import predictive_distribution
from credent._types import Array

Fold = tuple[Array, Array]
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
        check_consistent_length(X, y)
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
        """In their own order, if they have one."""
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
    """Scores over all held-out rows, as {target: {"credent" or "linear": {score: value}}}.

    Values get "rmse", "log_likelihood", "crps" and "coverage" (of central 90% intervals), and
    classes "accuracy" and "log_loss". Rows that share a label in `groups` stay in one fold.
    """
    table = LabelledRows.of(X, y, groups=groups, **fields)
    splits = make_folds(table, folds, groups=groups, seed=seed, stratify=is_classifier(estimator))
    predictions = beside_linear(estimator, table, splits)
    return {
        str(name): {model: held.scores(target) for model, held in predictions.items()}
        for target, name in enumerate(table.y.columns)
    }


def make_folds(
    table: LabelledRows, folds: int, *, groups: Any, seed: int, stratify: bool
) -> list[Fold]:
    """The (training, held-out) row positions of each fold."""
    check_count("folds", folds, minimum=2)
    if groups is not None:
        check_consistent_length(table.X, groups)
        codes, labels = pd.factorize(pd.Series(groups), use_na_sentinel=False)
        _check_enough(len(labels), "groups", folds)
        return list(GroupKFold(folds).split(codes, groups=codes))
    _check_enough(len(table.X), "rows", folds)
    codes = pd.factorize(table.y.iloc[:, 0], use_na_sentinel=False)[0]
    splitter = StratifiedKFold if stratify and np.bincount(codes).max() >= folds else KFold
    with warnings.catch_warnings():
        # A rare class that is absent from some folds does no harm: scores pool all the folds.
        warnings.filterwarnings("ignore", "The least populated class")
        return list(splitter(folds, shuffle=True, random_state=seed % 2**32).split(codes, codes))


def beside_linear(estimator: Any, table: LabelledRows, folds: list[Fold]) -> dict[str, Predictions]:
    """Held-out predictions, fold after fold, from the estimator and from the verdict's line."""
    fits = [_fit_to(estimator, table[training]) for training, _ in folds]
    lines = [replace(fit, ensemble=Ensemble.of(fit_line(fit.problem).whole)) for fit in fits]
    return {
        name: concatenate(
            [predict_known(fit, table, held) for fit, (_, held) in zip(each, folds, strict=True)]
        )
        for name, each in {"credent": fits, "linear": lines}.items()
    }


def predict_known(fit: Fit, table: LabelledRows, rows: Array) -> Predictions:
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
    y = training.y.iloc[:, 0] if is_classifier(estimator) else training.y
    try:
        return clone(estimator).fit(training.X, y, **training.fields)._fitted
    except ValueError as error:
        raise ValueError(f"With one fold held out, the rest cannot be fitted. {error}") from error


def _check_enough(count: int, what: str, folds: int) -> None:
    if count < folds:
        raise ValueError(f"{folds} folds need at least {folds} {what}; there are only {count}.")
