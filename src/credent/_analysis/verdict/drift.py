"""A test for errors that are correlated in the order of the rows, as when an instrument drifts."""

import math

import numpy as np

from credent._analysis.verdict.thresholds import MAX_AUTOCORRELATION
from credent._models.gaussian_process.kernel import squared_distances
from credent._models.posterior.chunks import some_rows
from credent._types import Array

# A column counts as sorted if its steps one way outnumber those the other way by this share.
SORTED = 0.7
# How many rows' nearest neighbours are found. Each search reads all the held-out rows.
MAX_SEARCHES = 1000


def drift(
    errors: Array, observed: Array, inputs: Array, clusters: Array, standard_errors: float
) -> float:
    """Return the correlation of consecutive rows' errors, or 0 if it does not show a drift.

    Rows are in the table's order. Two other causes of such a correlation are ruled out: a table
    that is sorted by the target or an input, and consecutive rows that have similar inputs.
    """
    errors = (errors - errors.mean()) / (errors.std() or 1)
    if not (is_new_cluster := np.diff(clusters) != 0).any():
        return 0.0
    correlation = float(np.mean((errors[1:] * errors[:-1])[is_new_cluster]))
    minimum = max(MAX_AUTOCORRELATION, standard_errors / math.sqrt(is_new_cluster.sum()))
    if correlation < minimum:
        return 0.0
    steps = np.sign(np.diff(np.column_stack([observed, inputs]), axis=0))[is_new_cluster]
    n_steps = np.abs(steps).sum(axis=0)
    # An input that seldom changes does not count as sorted: there can be drift between its changes.
    n_steps[1:] = np.maximum(n_steps[1:], len(steps) / 4)
    if (np.abs(steps.sum(axis=0)) > SORTED * n_steps).any():
        return 0.0
    rows = some_rows(len(errors), MAX_SEARCHES)
    distances = squared_distances(inputs[rows], inputs)
    distances[clusters[rows, None] == clusters] = np.inf
    of_similar_rows = np.mean(errors[rows] * errors[distances.argmin(axis=1)])
    return correlation if correlation - of_similar_rows > MAX_AUTOCORRELATION else 0.0
