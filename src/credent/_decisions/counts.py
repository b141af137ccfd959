"""Counts as smooth functions of a normal score, quickly enough for millions of simulated runs.

A negative binomial's distribution function extends to real numbers through the incomplete beta
function. Its inverse is slow, so it is interpolated from a table, which is filled as needed.
"""

from functools import cache

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.special import btdtrib, expit, ndtr

from credent._models.distributions.counts import MAX_LOG_QUANTILE
from credent._types import Array

# The table's nodes. Between them, a quantile is typically off by 0.002 in its score.
STEP = 0.125  # in the score; the log mean and the log size have twice that
LOG_STEP = 2 * STEP
SCORES = np.arange(-7, 7 + STEP, STEP)
MIN_LOG_MEAN = -25.0  # a lower mean gives a count of 0 at every score
MIN_LOG_ODDS = -15.0  # of the mean to the size, beyond which the distribution is Poisson's


def unrounded_counts(log_mean: Array, size: Array, scores: Array) -> Array:
    """Return real numbers that round to the quantiles at these standard normal `scores`."""
    means = np.clip(log_mean, MIN_LOG_MEAN, MAX_LOG_QUANTILE) / LOG_STEP
    sizes = np.log(size) / LOG_STEP
    rows, columns = (range(int(np.floor(x.min())), int(x.max()) + 2) for x in (means, sizes))
    table = np.array([[_log_quantiles(i, j) for j in columns] for i in rows])
    places = np.broadcast_arrays(means - rows[0], sizes - columns[0], (scores - SCORES[0]) / STEP)
    logs = map_coordinates(table, places, output=float, order=1, mode="nearest")
    return np.expm1(logs + np.maximum(log_mean - MAX_LOG_QUANTILE, 0)) - 0.5


@cache
def _log_quantiles(row: int, column: int) -> Array:
    """Return log(x + 2) at each of the SCORES, where x is the quantile as a real number."""
    log_mean = row * LOG_STEP
    log_odds = max(log_mean - column * LOG_STEP, MIN_LOG_ODDS)
    return np.log1p(btdtrib(np.exp(log_mean - log_odds), ndtr(SCORES), expit(-log_odds)))
