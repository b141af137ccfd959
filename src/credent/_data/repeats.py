"""Detection of rows that were entered twice. As replicates, they would understate the noise."""

import math

import numpy as np
import pandas as pd
import scipy

from credent._data.observations import Observations
from credent._data.recordings import SIGNIFICANCE, find_grid, find_ties, resolution
from credent._types import Array

# If no replicates differ, the noise is assumed to be this share of the target's sd.
PRESUMED_NOISE = 0.1
# Rows are hashed this many at a time, so that their columns stay in the cache.
HASHED_ROWS = 20_000


def originals(inputs: Array, observed: Observations) -> Array:
    """Return for each row the position of the row that it duplicates, or else its own position.

    Copying repeats every result at a design point equally often, so tied results beside untied ones
    are true replicates. Equal ratings, point masses and censoring limits are often real, so they
    are no evidence of copying.
    """
    positions = np.arange(len(inputs))
    points = first_equal(inputs)
    if (points == positions).all():
        return positions
    firsts = first_equal(np.column_stack([points, observed.values, observed.censored]))
    tie_probabilities = np.ones(len(positions))
    for target in range(len(observed.names)):
        values = np.where(observed.is_exact[:, target], observed.values[:, target], np.nan)
        tie_probabilities *= _tie_probability(values, points, firsts == positions)

    multiplicity, informative = np.zeros(len(positions), dtype=int), tie_probabilities < 1
    np.gcd.at(multiplicity, points, np.bincount(firsts)[firsts])
    is_copy = pd.Series(positions).groupby(firsts).cumcount().to_numpy() % multiplicity[points] > 0
    earlier_replicates = (
        pd.Series(positions[informative]).groupby(points[informative]).cumcount().to_numpy()
    )
    n_copies = np.count_nonzero(informative & is_copy)
    if (
        scipy.stats.poisson.sf(n_copies - 1, earlier_replicates @ tie_probabilities[informative])
        >= SIGNIFICANCE
    ):
        return positions
    # Where a design point has other results too, ties are copies only if most rows are doubled.
    is_doubled = np.mean(multiplicity[points[informative]] > 1) > 0.5
    is_only_result = np.bincount(points)[points] == multiplicity[points]
    return np.where(is_copy & ((informative & is_only_result) | is_doubled), firsts, positions)


def _tie_probability(values: Array, points: Array, distinct: Array) -> Array:
    """Return the probability that a true replicate ties with each row, overstated up to twofold."""
    seen = ~np.isnan(values)
    sample = values[seen & distinct]
    if len(sample) < 2 or not np.ptp(sample) or find_grid(sample):
        return np.ones(len(values))
    spreads = pd.Series(sample).groupby(points[seen & distinct]).std().dropna()
    noise = math.sqrt(np.mean(spreads**2)) if spreads.any() else PRESUMED_NOISE * sample.std()
    probability = min(resolution(sample) / (math.sqrt(math.pi) * noise), 1)
    return np.where(seen & ~np.isin(values, list(find_ties(sample))), probability, 1)


def first_equal(rows: Array) -> Array:
    """Return for each row of a matrix the position of the first row that equals it."""
    frames = (pd.DataFrame(rows[i : i + HASHED_ROWS]) for i in range(0, len(rows), HASHED_ROWS))
    hashes = np.concatenate([pd.util.hash_pandas_object(x, index=False) for x in frames])
    if np.diff(np.sort(hashes)).all():  # the usual case, in a fraction of the time and memory
        return np.arange(len(rows))
    _, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[which]
