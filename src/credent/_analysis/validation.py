"""Cross-validation of an estimator, beside a linear model that reads the same columns."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold
from sklearn.utils import check_consistent_length

from credent._analysis.scores import ClassPredictions, Predictions, ValuePredictions, concatenate
from credent._checks import check_count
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
    table = LabelledRows.of(X, y, **fields)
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
    """Held-out predictions, fold after fold, from the estimator and from a linear baseline."""
    models = {"credent": estimator, "linear": linear_baseline(estimator, table)}
    return {
        name: concatenate([_hold_out(model, table, fold) for fold in folds])
        for name, model in models.items()
    }


def linear_baseline(estimator: Any, table: LabelledRows) -> Any:
    """The same kind of likelihood on a linear function, in closed form where there is one."""
    kept = {"random_state": 0, "progress": False, "n_jobs": estimator.n_jobs}
    baseline = type(estimator)(hidden=[], **kept)
    if is_classifier(estimator):
        ordered = estimator.ordered
        return baseline.set_params(ordered=ordered, method="auto" if ordered else "laplace")
    likelihood = estimator.likelihood if estimator.likelihood in ("lognormal", "count") else "auto"
    is_plain = likelihood != "count" and estimator.bounds is None and "censored" not in table.fields
    stated = {"likelihood": likelihood, "bounds": estimator.bounds, "noise": "constant"}
    return baseline.set_params(method="exact" if is_plain else "auto", **stated)


def predict_known(fitted: Any, table: LabelledRows, rows: Array) -> Predictions:
    """Predict some of a table's rows. Classes are numbered as in the whole table."""
    part = table[rows]
    if not is_classifier(fitted):
        observed = part.y.to_numpy(dtype=np.float64, na_value=np.nan)
        known = {name: part.fields.get(name) for name in ("y_err", "exposure")}
        dist, censored = fitted.predict_dist(part.X, **known), part.fields.get("censored", 0)
        return ValuePredictions.of(dist, observed, censored, part.weights)
    classes = pd.Index(table.classes)
    probabilities = np.zeros((len(rows), len(classes)))
    probabilities[:, classes.get_indexer(fitted.classes_)] = fitted.predict_proba(part.X)
    return ClassPredictions(classes.get_indexer(part.y.iloc[:, 0]), probabilities, part.weights)


def _hold_out(estimator: Any, table: LabelledRows, fold: Fold) -> Predictions:
    training = table[fold[0]]
    y = training.y.iloc[:, 0] if is_classifier(estimator) else training.y
    try:
        fitted = clone(estimator).fit(training.X, y, **training.fields)
    except ValueError as error:
        raise ValueError(f"With one fold held out, the rest cannot be fitted. {error}") from error
    return predict_known(fitted, table, fold[1])


def _check_enough(count: int, what: str, folds: int) -> None:
    if count < folds:
        raise ValueError(f"{folds} folds need at least {folds} {what}; there are only {count}.")
