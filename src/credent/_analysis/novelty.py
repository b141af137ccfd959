"""How unlike the training rows a new row is, over all its columns jointly."""

import numpy as np

from credent._data.unknowns import PartlyKnown, split_unknown
from credent._engines.reference import row_chunks
from credent._gaussian_process.kernel import squared_distances
from credent._posterior.chunks import some_rows
from credent._types import Array

NEIGHBOURS = 5
MOST_ROWS = 5000
ROUNDING = 1e-6  # on a grid, many distances are equal


class Novelty:
    """A row's isolation is its mean distance to the nearest distinct training rows.

    A training row's own is measured without itself, so ordinary new rows rank evenly from 0 to 1,
    however many columns there are.
    """

    def __init__(self, training: Array) -> None:
        self._rows = np.unique(training[some_rows(len(training), MOST_ROWS)].astype(float), axis=0)
        self._count = int(np.clip(len(self._rows) // 4, 1, NEIGHBOURS))
        is_alone = len(self._rows) == 1
        self._usual = np.sort([0.0] if is_alone else self._isolation(self._rows, skipped=1))

    def __call__(self, inputs: Array | PartlyKnown) -> Array:
        """The share of training rows that are less isolated; 1 for a new level or a first gap."""
        matrix, unknown = split_unknown(inputs)
        isolation = self._isolation(matrix)
        isolation[unknown] = np.inf
        return np.searchsorted(self._usual, isolation - ROUNDING) / len(self._usual)

    def _isolation(self, rows: Array, skipped: int = 0) -> Array:
        isolation, last = np.empty(len(rows)), self._count + skipped
        for chunk in row_chunks(len(rows), len(self._rows)):
            nearest = np.partition(squared_distances(rows[chunk], self._rows), last - 1)[:, :last]
            isolation[chunk] = np.sqrt(np.sort(nearest)[:, skipped:]).mean(axis=1)
        return isolation
