"""How unlike the training rows a new row is, over all its columns jointly."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from credent._analysis.chunks import some_rows
from credent._encoding.unknowns import PartlyKnown, split_unknown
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
        self._index = NearestNeighbors(n_neighbors=self._count).fit(self._rows)
        is_alone = len(self._rows) == 1
        self._usual = np.sort([0.0] if is_alone else self._index.kneighbors()[0].mean(axis=1))

    def __call__(self, inputs: Array | PartlyKnown) -> Array:
        """The share of training rows that are less isolated; 1 for a new level or a first gap."""
        matrix, unknown = split_unknown(inputs)
        isolation = self._index.kneighbors(matrix)[0].mean(axis=1)
        isolation[unknown] = np.inf
        return np.searchsorted(self._usual, isolation - ROUNDING) / len(self._usual)
