"""A pilot fit's leave-one-out predictions of every numeric target, on the model's scale."""

import numpy as np

from credent._analysis.copula import MIN_ROWS, MIN_VARIANCE, patterns, truncated_moments
from credent._analysis.moments import on_functions_scale
from credent._data.censoring import EM_ITERATIONS
from credent._data.pilot import KernelRidge
from credent._models import Data
from credent._types import Array


def pilot_predictions(data: Data) -> tuple[Array, Array]:
    """Return the means (row, target), and the variance (target,) of the values about them.

    They are NaN where a value is missing, and for a target with too few values.
    """
    values, is_inexact = on_functions_scale(data).astype(float), data.inexact
    ends = np.array([data.fields.get(end, values) for end in ("lower", "upper")])
    means, variances = np.full(values.shape, np.nan), np.full(values.shape[1], np.nan)
    for targets, rows in patterns(~np.isnan(values.T)):
        if rows.sum() >= MIN_ROWS:
            pilot = KernelRidge(data.inputs[rows].astype(float))
            for i in targets:
                intervals = ends[:, rows, i] if is_inexact[:, i].any() else None
                means[rows, i], variances[i] = _of_target(pilot, values[rows, i], intervals)
    return means, variances


def _of_target(pilot: KernelRidge, values: Array, ends: Array | None) -> tuple[Array, float]:
    """Values that are only known to lie between their `ends` (2, row) are filled in by EM."""
    within = np.zeros(len(values))
    for _ in range(1 if ends is None else EM_ITERATIONS):
        residuals = pilot.held_out_residuals(values)
        means, variance = values - residuals, np.mean(residuals**2 + within) + MIN_VARIANCE
        if ends is not None:
            scores, shares = truncated_moments((ends - means) / variance**0.5)
            values, within = means + scores * variance**0.5, shares * variance
    return means, variance
