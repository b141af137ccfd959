"""Weights that keep a network from counting the noise that targets share once for each of them.

Its likelihood treats a row's targets as independent. Where their noise is correlated, one bump in
a shared layer explains it in all of them, and looks like a real effect. So the log likelihood is
scaled by the effective number of targets over their number, much as a composite likelihood's
magnitude is adjusted (Cooley, Davison and Ribatet, arXiv 0911.5357).

A pilot fit's errors give the correlations. But those may be its misfit, and less weight would
spoil a precise fit. So they count only where they are known to be mostly noise: for counts, and
where replicates show it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from credent._analysis.copula import MIN_ROWS
from credent._analysis.moments import on_functions_scale
from credent._analysis.pilot_predictions import pilot_predictions
from credent._data.repeats import first_equal
from credent._models import Data
from credent._models.posterior.chunks import some_rows
from credent._types import Array

MAX_PILOT_ROWS = 200  # give a correlation to within 0.07
MIN_WEIGHT = 0.5  # each target also has weights and a noise level of its own, which need the rows
MIN_NOISE_SHARE = 0.5  # of the pilot's error variance, that the replicates must show
CHANCE = 4.0  # a squared correlation times its rows is below this within two standard errors of 0


def with_shared_noise_counted_once(data: Data) -> Data:
    """Return the data, with less weight on the rows that have several correlated targets."""
    is_seen = ~np.isnan(data.targets)
    if len(rows := np.flatnonzero(is_seen.sum(axis=1) > 1)) < MIN_ROWS:
        return data
    if np.isnan(noise := _noise_variances(data)).all():
        return data
    sample = data[rows[some_rows(len(rows), MAX_PILOT_ROWS)]]
    means, variances = pilot_predictions(sample)
    errors = np.where(
        noise > MIN_NOISE_SHARE * variances, on_functions_scale(sample) - means, np.nan
    )
    if not (squares := _squared_correlations(errors)).any():
        return data
    excess = np.sum((is_seen @ squares) * is_seen, axis=1) / is_seen.sum(axis=1).clip(1)
    weights = np.maximum(1 / (1 + excess), MIN_WEIGHT)[:, None]
    return replace(data, weights=weights * data.fields.get("weights", 1))


def _noise_variances(data: Data) -> Array:
    """Return (target,) the variance among replicates: NaN if they are few, infinite for counts."""
    if data.exposure is not None:
        return np.full(data.targets.shape[1], np.inf)
    points = pd.DataFrame(data.targets).groupby(first_equal(data.inputs))
    squares = ((data.targets - points.transform("mean")) ** 2).sum()
    freedom = (points.count() - 1).clip(lower=0).sum()
    return (squares / freedom.where(freedom >= MIN_ROWS)).to_numpy()


def _squared_correlations(errors: Array) -> Array:
    """Return (target, other), with 0 on the diagonal and wherever chance could explain it."""
    is_seen, errors = ~np.isnan(errors) * 1.0, np.nan_to_num(errors)
    sums = errors.T**2 @ is_seen
    squares = (errors.T @ errors) ** 2 / np.maximum(sums * sums.T, 1e-300)
    np.fill_diagonal(squares, 0)
    return np.where(squares * (is_seen.T @ is_seen) > CHANCE, squares, 0)
