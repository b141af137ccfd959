"""The columns that `predict` and `suggest` add to a table."""

from collections.abc import Sequence

import pandas as pd

from credent._cli.models import Estimator
from credent._estimators.classifier import BNNClassifier
from credent._estimators.regressor import BNNRegressor
from credent._types import Array

OUTSIDE = "outside_range"


def predict_columns(
    estimator: Estimator,
    X: pd.DataFrame,
    *,
    level: float = 0.9,
    above: Sequence[float] = (),
    y_err: Array | None = None,
) -> pd.DataFrame:
    """`above` is empty, or has a limit for each target."""
    if isinstance(estimator, BNNClassifier):
        columns = _class_columns(estimator, X)
    else:
        columns = _value_columns(estimator, X, level, above, y_err)
    return pd.DataFrame({**columns, OUTSIDE: estimator.outside_range(X)}, index=X.index)


def _class_columns(estimator: BNNClassifier, X: pd.DataFrame) -> dict[str, Array]:
    (name,), probabilities = estimator.target_names_, estimator.predict_proba(X)
    by_class = zip(estimator.classes_, probabilities.T, strict=True)
    return {
        f"{name}_predicted": estimator.classes_[probabilities.argmax(axis=1)],
        **{f"{name}_p_{label}": values for label, values in by_class},
    }


def _value_columns(
    estimator: BNNRegressor,
    X: pd.DataFrame,
    level: float,
    above: Sequence[float],
    y_err: Array | None,
) -> dict[str, Array]:
    dist = estimator.predict_dist(X, y_err=y_err)
    parts = {part: getattr(dist, part) for part in ("mean", "std", "model_std", "noise_std")}
    parts["lower"], parts["upper"] = dist.interval(level)
    if above:
        parts["p_above"] = 1 - dist.cdf(above)
    return {
        f"{name}_{part}": values.reshape(len(X), -1)[:, target]
        for target, name in enumerate(estimator.target_names_)
        for part, values in parts.items()
    }
