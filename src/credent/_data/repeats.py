"""Rows that were entered twice. Taken for two measurements, they would halve the noise."""

import math

import numpy as np
import pandas as pd
import scipy

from credent._data.observations import Observations
from credent._data.recordings import SIGNIFICANCE, find_grid, find_ties, resolution
from credent._types import Array

# With no replicates that differ, their noise is taken to be this share of the target's sd.
PRESUMED_NOISE = 0.1
HASHED_ROWS = 20_000  # at a time, so that their columns stay in the cache


def originals(inputs: Array, observed: Observations) -> Array:
    """For each row, the position of the one that it is a copy of, or its own.

    Copying repeats every result of a setting alike, so results that tie beside others that do not
    are replicates. Equal ratings, piled values and limits are often real, and are no evidence.
    """
    own = np.arange(len(inputs))
    settings = first_equal(inputs)
    if (settings == own).all():
        return own
    firsts = first_equal(np.column_stack([settings, observed.values, observed.censored]))
    chances = np.ones(len(own))
    for target in range(len(observed.names)):
        values = np.where(observed.is_exact[:, target], observed.values[:, target], np.nan)
        chances *= _chance_of_a_tie(values, settings, firsts == own)

    times, telling = np.zeros(len(own), dtype=int), chances < 1
    np.gcd.at(times, settings, np.bincount(firsts)[firsts])
    is_copy = pd.Series(own).groupby(firsts).cumcount().to_numpy() % times[settings] > 0
    earlier_replicates = pd.Series(own[telling]).groupby(settings[telling]).cumcount().to_numpy()
    n_copies = np.count_nonzero(telling & is_copy)
    if scipy.stats.poisson.sf(n_copies - 1, earlier_replicates @ chances[telling]) >= SIGNIFICANCE:
        return own
    # Beside other results, equal ones are copies only where most of the table stands twice.
    is_doubled = np.mean(times[settings[telling]] > 1) > 0.5
    is_only_result = np.bincount(settings)[settings] == times[settings]
    return np.where(is_copy & ((telling & is_only_result) | is_doubled), firsts, own)


def _chance_of_a_tie(values: Array, settings: Array, distinct: Array) -> Array:
    """For each row, that a true replicate would give the same value; at most twice too high."""
    seen = ~np.isnan(values)
    sample = values[seen & distinct]
    if len(sample) < 2 or not np.ptp(sample) or find_grid(sample):
        return np.ones(len(values))
    spreads = pd.Series(sample).groupby(settings[seen & distinct]).std().dropna()
    noise = math.sqrt(np.mean(spreads**2)) if spreads.any() else PRESUMED_NOISE * sample.std()
    chance = min(resolution(sample) / (math.sqrt(math.pi) * noise), 1)
    return np.where(seen & ~np.isin(values, list(find_ties(sample))), chance, 1)


def first_equal(rows: Array) -> Array:
    """For each row of a matrix, the position of the first that equals it."""
    frames = (pd.DataFrame(rows[i : i + HASHED_ROWS]) for i in range(0, len(rows), HASHED_ROWS))
    hashes = np.concatenate([pd.util.hash_pandas_object(x, index=False) for x in frames])
    if np.diff(np.sort(hashes)).all():  # the usual case, in a fraction of the time and memory
        return np.arange(len(rows))
    _, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[which]
