"""How unlike the training rows a new row is, over all its columns jointly."""

import numpy as np

from credent._data.unknowns import PartlyKnown, split_unknown
from credent._models.gaussian_process.kernel import squared_distances
from credent._models.posterior.chunks import some_rows
from credent._models.reference import row_chunks
from credent._types import Array

# Averaging over a few neighbours keeps one close row from hiding an empty region.
NEIGHBOURS = 5
# The training rows are compared in pairs, so a larger table is sampled.
MAX_ROWS = 5000
# Distances this close are ties, of which a grid has many.
ROUNDING = 1e-6


class Novelty:
    """A row's isolation is its mean distance to the nearest design points of the training table.

    It is ranked among their own isolations, as if the row had been added to the table. So ordinary
    new rows rank evenly from 0 to 1, for any number of columns and design points.
    """

    def __init__(self, training: Array) -> None:
        self._points = np.unique(training[some_rows(len(training), MAX_ROWS)].astype(float), axis=0)
        self._count = int(np.clip(len(self._points) - 1, 1, NEIGHBOURS))
        nearest = np.zeros((len(self._points), self._count))
        for chunk in row_chunks(len(nearest), len(nearest)) if len(nearest) > 1 else ():
            distances = self._distances(self._points[chunk])
            nearest[chunk] = self._nearest(distances, self._count + 1)[:, 1:]  # the first is itself
        self._usual, self._reach = nearest.mean(axis=1), nearest[:, -1]

    def __call__(self, inputs: Array | PartlyKnown) -> Array:
        """Return the share of design points that are less isolated; 1 for an unknown input."""
        matrix, unknown = split_unknown(inputs)
        shares = np.empty(len(matrix))
        for chunk in row_chunks(len(matrix), len(self._points)):
            distances = self._distances(matrix[chunk])
            own = self._nearest(distances, self._count).mean(axis=1, keepdims=True)
            theirs = self._usual - np.maximum(self._reach - distances, 0) / self._count
            shares[chunk] = np.mean(theirs < own - ROUNDING, axis=1)
        shares[unknown] = 1
        return shares

    def _distances(self, rows: Array) -> Array:
        return np.sqrt(squared_distances(rows, self._points))

    @staticmethod
    def _nearest(distances: Array, count: int) -> Array:
        return np.sort(np.partition(distances, count - 1)[:, :count])
