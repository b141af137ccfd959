"""The columns that `predict`, `suggest` and `next` add to a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from credent._analysis.predictive import PredictiveDistribution, class_probabilities
from credent._cli.training import numbered_as
from credent._data.classes import Classes
from credent._fitting.explaining import explain
from credent._fitting.fit import Fit
from credent._fitting.functions import predictive_distribution
from credent._io.tables.inputs import InputReader
from credent._types import Array

OUTSIDE = "outside_range"


def predict_columns(
    fit: Fit,
    reader: InputReader,
    cells: pd.DataFrame,
    *,
    level: float = 0.9,
    above: Sequence[float] = (),
    y_err: Array | None = None,
    allowable: Sequence[float] = (),
) -> pd.DataFrame:
    """`above` is empty, or has a limit for each target. `allowable` is empty, or two shares."""
    X, targets = reader.read(cells), fit.problem.targets
    with numbered_as(cells.index):
        inputs = fit.encode(X)
    if isinstance(targets, Classes):
        columns = _class_columns(targets, class_probabilities(fit.posterior, inputs, n_jobs=-1))
    else:
        with numbered_as(cells.index):
            dist = predictive_distribution(fit, X, y_err, reader.exposure(cells), n_jobs=-1)
        columns = value_columns(dist, targets.names, level, above, allowable)
    changed = reader.has_changed(cells).to_numpy()
    outside = fit.problem.inputs.outside_range(X) | changed
    novelty = np.maximum(fit.novelty(inputs), changed)
    return pd.DataFrame({**columns, OUTSIDE: outside, "novelty": novelty}, index=X.index)


def explained_columns(fit: Fit, reader: InputReader, cells: pd.DataFrame) -> pd.DataFrame:
    """The base and each input's part, for each target or class."""
    targets, parts = fit.problem.targets, explain(fit, reader.read(cells))
    prefix = f"{targets.names[0]}_p_" * isinstance(targets, Classes)
    exposure = reader.exposure(cells)
    factor = 1.0 if exposure is None else exposure.to_numpy()
    columns = {}
    for output, name in enumerate(parts.outputs):
        columns[f"{prefix}{name}_base"] = factor * np.ravel(parts.base)[output]
        for column, values in zip(
            parts.columns, np.atleast_3d(parts.values)[..., output].T, strict=True
        ):
            columns[f"{prefix}{name}_by_{column}"] = factor * values
    return pd.DataFrame(columns, cells.index)


def _class_columns(classes: Classes, probabilities: Array) -> dict[str, Array]:
    (name,), by_class = classes.names, zip(classes.labels, probabilities.T, strict=True)
    return {
        f"{name}_predicted": classes.labels[probabilities.argmax(axis=1)],
        **{f"{name}_p_{label}": values for label, values in by_class},
    }


def value_columns(
    dist: PredictiveDistribution,
    targets: list[str],
    level: float = 0.9,
    above: Sequence[float] = (),
    allowable: Sequence[float] = (),
) -> dict[str, Array]:
    parts = {"mean": dist.mean, "median": dist.quantile(0.5)}
    parts |= {part: getattr(dist, part) for part in ("std", "model_std", "noise_std")}
    parts["lower"], parts["upper"] = dist.interval(level)
    if above:
        parts["p_above"] = 1 - dist.cdf(above)
    if allowable:
        parts["allowable"] = dist.tolerance_bound(allowable[0], allowable[1])
    return {
        f"{name}_{part}": values.reshape(-1, len(targets))[:, target]
        for target, name in enumerate(targets)
        for part, values in parts.items()
    }
