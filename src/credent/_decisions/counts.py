"""Counts as smooth functions of a normal score, quickly enough for millions of simulated runs.

A negative binomial's distribution function extends to real numbers through the incomplete beta
function. Its inverse is slow, so it is interpolated from a table, which is filled as needed.
"""

import math
from functools import cache

import numpy as np
from scipy.special import btdtrib, ndtr

from credent._models.distributions.counts import MAX_LOG_QUANTILE
from credent._types import Array

# The table's nodes. Between them, a quantile is typically off by 0.002 in its score.
STEP = 0.125  # in the score; the log mean and the dispersion have twice that
LOG_STEP = 2 * STEP
MAX_SCORE = 7.0  # the table's ends, to which further scores are clipped
MIN_LOG_MEAN = -25.0  # a lower mean gives a count of 0 at every score
MIN_ODDS = 1e-7  # of the mean to the size, below which the distribution is Poisson's


def unrounded_counts(log_mean: Array, size: Array, scores: Array) -> Array:
    """Return real numbers that round to the quantiles at these standard normal `scores`."""
    tabulated = np.clip(log_mean, MIN_LOG_MEAN, MAX_LOG_QUANTILE, dtype=np.float32)
    # Unlike the size, this is near 0 for every distribution that is close to Poisson's.
    dispersion = np.log1p((np.exp(tabulated) + 1) / size.astype(np.float32))
    means, dispersions = tabulated / LOG_STEP, dispersion / LOG_STEP
    rows, columns = (range(math.floor(x.min()), int(x.max()) + 2) for x in (means, dispersions))
    table = np.array([[_log_quantiles(i, j) for j in columns] for i in rows])
    of_scores = (np.clip(scores, -MAX_SCORE, MAX_SCORE, dtype=np.float32) + MAX_SCORE) / STEP
    logs = _interpolated(table, [means - rows[0], dispersions - columns[0], of_scores])
    return np.expm1(logs + np.maximum(log_mean - MAX_LOG_QUANTILE, 0)) - 0.5


def _interpolated(table: Array, places: list[Array]) -> Array:
    """Interpolate linearly along each axis. It takes half the time of SciPy's `map_coordinates`."""
    strides, nodes = np.array(table.strides) // table.itemsize, list(map(np.floor, places))
    first = sum(node * int(stride) for node, stride in zip(nodes, strides, strict=True))
    first, shares = np.asarray(first, np.intp), list(map(np.subtract, places, nodes))

    def along(axis: int, offset: int) -> Array:
        if axis == table.ndim:
            return table.ravel()[offset:].take(first, mode="clip")
        low, high = along(axis + 1, offset), along(axis + 1, offset + strides[axis])
        return low + shares[axis] * (high - low)

    return along(0, 0)


@cache
def _log_quantiles(row: int, column: int) -> Array:
    """Return log(x + 2) at each node of the score, where x is the quantile as a real number."""
    mean = math.exp(row * LOG_STEP)
    odds = max(math.expm1(column * LOG_STEP) * mean / (mean + 1), MIN_ODDS)
    shares = ndtr(np.arange(-MAX_SCORE, MAX_SCORE + STEP, STEP))
    return np.log1p(btdtrib(mean / odds, shares, 1 / (1 + odds))).astype(np.float32)
