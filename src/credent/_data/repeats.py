"""Rows that were entered twice. Taken for two measurements, they would halve the noise."""

import math

import numpy as np
import pandas as pd
import scipy

from credent._data.observations import Observations
from credent._data.recordings import find_grid, find_ties, resolution
from credent._models import Recipe
from credent._types import Array

# With no replicates that differ, their noise is taken to be this share of the target's sd.
PRESUMED_NOISE = 0.1
HASHED_ROWS = 20_000  # at a time, so that their columns stay in the cache


def originals(inputs: Array, observed: Observations, recipe: Recipe) -> Array:
    """For each row, the position of the one that it is a copy of, or its own.

    Equal ratings, piled values and limits are often real, so only continuous values are evidence.
    """
    own = np.arange(len(inputs))
    settings = first_equal(inputs)
    if (settings == own).all():
        return own
    firsts = first_equal(np.column_stack([settings, observed.values, observed.censored]))
    chances = np.ones(len(own))
    for target in range(len(observed.names)):
        values = np.where(observed.censored[:, target], np.nan, observed.values[:, target])
        chances *= _chance_of_a_tie(values, settings, firsts == own, recipe)

    telling = chances < 1
    earlier_replicates = pd.Series(own[telling]).groupby(settings[telling]).cumcount().to_numpy()
    n_copies = np.count_nonzero(telling & (firsts != own))
    if (
        scipy.stats.poisson.sf(n_copies - 1, earlier_replicates @ chances[telling])
        >= recipe.significance
    ):
        return own
    # Where most replicates are copies, the other equal rows are copies too.
    mostly_copies = 2 * n_copies > np.count_nonzero(earlier_replicates)
    return np.where(telling | mostly_copies, firsts, own)


def _chance_of_a_tie(values: Array, settings: Array, distinct: Array, recipe: Recipe) -> Array:
    """For each row, that a true replicate would give the same value; at most twice too high."""
    seen = ~np.isnan(values)
    sample = values[seen & distinct]
    if len(sample) < 2 or not np.ptp(sample) or find_grid(sample, recipe):
        return np.ones(len(values))
    spreads = pd.Series(sample).groupby(settings[seen & distinct]).std().dropna()
    noise = math.sqrt(np.mean(spreads**2)) if spreads.any() else PRESUMED_NOISE * sample.std()
    chance = min(resolution(sample) / (math.sqrt(math.pi) * noise), 1)
    return np.where(seen & ~np.isin(values, list(find_ties(sample, recipe))), chance, 1)


def first_equal(rows: Array) -> Array:
    """For each row of a matrix, the position of the first that equals it."""
    frames = (pd.DataFrame(rows[i : i + HASHED_ROWS]) for i in range(0, len(rows), HASHED_ROWS))
    hashes = np.concatenate([pd.util.hash_pandas_object(x, index=False) for x in frames])
    if np.diff(np.sort(hashes)).all():  # the usual case, in a fraction of the time and memory
        return np.arange(len(rows))
    _, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[which]
