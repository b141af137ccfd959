"""How unlike the training rows a new row is, over all its columns jointly."""

import numpy as np

from credent._data.unknowns import PartlyKnown, split_unknown
from credent._models.gaussian_process.kernel import squared_distances
from credent._models.posterior.chunks import some_rows
from credent._models.reference import row_chunks
from credent._types import Array

NEIGHBOURS = 5
MOST_ROWS = 5000
ROUNDING = 1e-6  # on a grid, many distances are equal


class Novelty:
    """A row's isolation is its mean distance to the nearest of the training table's settings.

    It is ranked among theirs as if it had joined them, so ordinary new rows rank evenly from 0 to
    1, however many columns and however few settings there are.
    """

    def __init__(self, training: Array) -> None:
        self._settings = np.unique(
            training[some_rows(len(training), MOST_ROWS)].astype(float), axis=0
        )
        self._count = int(np.clip(len(self._settings) - 1, 1, NEIGHBOURS))
        nearest = np.zeros((len(self._settings), self._count))
        for chunk in row_chunks(len(nearest), len(nearest)) if len(nearest) > 1 else ():
            nearest[chunk] = self._nearest(self._distances(self._settings[chunk]), self._count + 1)[
                :, 1:
            ]
        self._usual, self._reach = nearest.mean(axis=1), nearest[:, -1]

    def __call__(self, inputs: Array | PartlyKnown) -> Array:
        """The share of settings that are less isolated; 1 for a new level or a first gap."""
        matrix, unknown = split_unknown(inputs)
        shares = np.empty(len(matrix))
        for chunk in row_chunks(len(matrix), len(self._settings)):
            distances = self._distances(matrix[chunk])
            own = self._nearest(distances, self._count).mean(axis=1, keepdims=True)
            theirs = self._usual - np.maximum(self._reach - distances, 0) / self._count
            shares[chunk] = np.mean(theirs < own - ROUNDING, axis=1)
        shares[unknown] = 1
        return shares

    def _distances(self, rows: Array) -> Array:
        return np.sqrt(squared_distances(rows, self._settings))

    @staticmethod
    def _nearest(distances: Array, count: int) -> Array:
        return np.sort(np.partition(distances, count - 1)[:, :count])
