"""The rules by which formats 1 to 3 encoded a table, which their checkpoints must continue with."""

import math
from typing import Any

import numpy as np
import pandas as pd
import scipy

from credent._data.observations import Observations
from credent._data.recordings import SIGNIFICANCE, find_grid, find_ties, resolution
from credent._data.repeats import first_equal
from credent._types import Array

_PRESUMED_NOISE = 0.1  # as a share of the target's sd, where no replicates differ


def settings_of(choices: dict[str, Any]) -> dict[str, Any]:
    """Return the changes to the settings that a checkpoint's choices call for."""
    rules = {"find_duplicates": _originals, "keeps_positive": False, "interpolates_curves": False}
    return {"is_automatic": choices["is_automatic"]} | (rules if choices.get("old_rules") else {})


def _originals(inputs: Array, observed: Observations) -> Array:
    """Treat equal rows as copies if they are too many for the precision and the scatter."""
    positions = np.arange(len(inputs))
    points = first_equal(inputs)
    if (points == positions).all():
        return positions
    firsts = first_equal(np.column_stack([points, observed.values, observed.censored]))
    chances = np.ones(len(positions))
    for target in range(len(observed.names)):
        values = np.where(observed.is_exact[:, target], observed.values[:, target], np.nan)
        chances *= _chance_of_a_tie(values, points, firsts == positions)

    times, is_informative = np.zeros(len(positions), dtype=int), chances < 1
    np.gcd.at(times, points, np.bincount(firsts)[firsts])
    is_copy = pd.Series(positions).groupby(firsts).cumcount().to_numpy() % times[points] > 0
    earlier_replicates = (
        pd.Series(positions[is_informative]).groupby(points[is_informative]).cumcount().to_numpy()
    )
    n_copies = np.count_nonzero(is_informative & is_copy)
    if (
        scipy.stats.poisson.sf(n_copies - 1, earlier_replicates @ chances[is_informative])
        >= SIGNIFICANCE
    ):
        return positions
    # Among differing replicates, equal ones are copies only if most of the table occurs twice.
    is_doubled = np.mean(times[points[is_informative]] > 1) > 0.5
    is_only_result = np.bincount(points)[points] == times[points]
    return np.where(is_copy & ((is_informative & is_only_result) | is_doubled), firsts, positions)


def _chance_of_a_tie(values: Array, points: Array, distinct: Array) -> Array:
    """Return for each row the probability that a true replicate would give the same value."""
    seen = ~np.isnan(values)
    sample = values[seen & distinct]
    if len(sample) < 2 or not np.ptp(sample) or find_grid(sample):
        return np.ones(len(values))
    spreads = pd.Series(sample).groupby(points[seen & distinct]).std().dropna()
    noise = math.sqrt(np.mean(spreads**2)) if spreads.any() else _PRESUMED_NOISE * sample.std()
    chance = min(resolution(sample) / (math.sqrt(math.pi) * noise), 1)
    return np.where(seen & ~np.isin(values, list(find_ties(sample))), chance, 1)
