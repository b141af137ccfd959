"""Whether errors trend or clump in the order of the rows, as when an instrument drifts."""

import math

import numpy as np

from credent._models.gaussian_process.kernel import squared_distances
from credent._models.posterior.chunks import some_rows
from credent._types import Array

LEAST_CORRELATION = 0.3
SORTED = 0.7  # how far the steps up must outnumber those down, or the reverse, as a share of all
MOST_COMPARED = 1000


def drift(
    errors: Array, observed: Array, inputs: Array, clusters: Array, threshold: float
) -> float:
    """The correlation of neighbouring rows' errors, or 0 if within `threshold` standard errors.

    Rows are in the table's order. A table that was sorted, by the target or an input, has such a
    correlation without any drift, and so do rows whose inputs are alike.
    """
    errors = (errors - errors.mean()) / (errors.std() or 1)
    if not (apart := np.diff(clusters) != 0).any():
        return 0.0
    correlation = float(np.mean((errors[1:] * errors[:-1])[apart]))
    least = max(LEAST_CORRELATION, threshold / math.sqrt(apart.sum()))
    steps = np.sign(np.diff(np.column_stack([observed, inputs]), axis=0))[apart]
    moves = np.abs(steps).sum(axis=0)
    # An input that seldom changes leaves room for a drift between its changes.
    moves[1:] = np.maximum(moves[1:], len(steps) / 4)
    if correlation < least or (np.abs(steps.sum(axis=0)) > SORTED * moves).any():
        return 0.0
    rows = some_rows(len(errors), MOST_COMPARED)
    distances = squared_distances(inputs[rows], inputs)
    distances[clusters[rows, None] == clusters] = np.inf
    explained = np.mean(errors[rows] * errors[distances.argmin(axis=1)])
    return correlation if correlation - explained > LEAST_CORRELATION else 0.0
