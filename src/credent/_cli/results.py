"""The columns that `predict`, `suggest` and `next` add to a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from credent._analysis.predictive import PredictiveDistribution
from credent._cli.models import Estimator
from credent._cli.training import numbered_as
from credent._estimators.classifier import BNNClassifier
from credent._tables.inputs import InputReader
from credent._types import Array

OUTSIDE = "outside_range"


def predict_columns(
    estimator: Estimator,
    reader: InputReader,
    cells: pd.DataFrame,
    *,
    level: float = 0.9,
    above: Sequence[float] = (),
    y_err: Array | None = None,
) -> pd.DataFrame:
    """`above` is empty, or has a limit for each target."""
    X = reader.read(cells)
    if isinstance(estimator, BNNClassifier):
        columns = _class_columns(estimator, X)
    else:
        with numbered_as(cells.index):
            dist = estimator.predict_dist(X, y_err=y_err, exposure=reader.exposure(cells))
        columns = value_columns(dist, estimator.target_names_, level, above)
    changed = reader.has_changed(cells).to_numpy()
    outside, novelty = (
        estimator.outside_range(X) | changed,
        np.maximum(estimator.novelty(X), changed),
    )
    return pd.DataFrame({**columns, OUTSIDE: outside, "novelty": novelty}, index=X.index)


def _class_columns(estimator: BNNClassifier, X: pd.DataFrame) -> dict[str, Array]:
    (name,), probabilities = estimator.target_names_, estimator.predict_proba(X)
    by_class = zip(estimator.classes_, probabilities.T, strict=True)
    return {
        f"{name}_predicted": estimator.classes_[probabilities.argmax(axis=1)],
        **{f"{name}_p_{label}": values for label, values in by_class},
    }


def value_columns(
    dist: PredictiveDistribution,
    targets: list[str],
    level: float = 0.9,
    above: Sequence[float] = (),
) -> dict[str, Array]:
    parts = {part: getattr(dist, part) for part in ("mean", "std", "model_std", "noise_std")}
    parts["lower"], parts["upper"] = dist.interval(level)
    if above:
        parts["p_above"] = 1 - dist.cdf(above)
    return {
        f"{name}_{part}": values.reshape(-1, len(targets))[:, target]
        for target, name in enumerate(targets)
        for part, values in parts.items()
    }
