"""D-optimal designs: combinations of levels that separate the inputs' main effects.

They are found by exchanges (Cook and Nachtsheim, 1980). A weak prior keeps the criterion finite
with too few runs, and then puts the numbers' linear effects first (DuMouchel and Jones, 1994).
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from credent._types import Array

MAX_EFFECTS = 512  # each exchange costs their square; a larger design only fills the space
# Prior variances, relative to the noise. Both are weak, and linear trends come before levels.
PRIOR_OF_LEVELS = 1e2
PRIOR_OF_TRENDS = 1e4
RUNS_TRIED = 800  # over all the random restarts, so a small design gets many
MAX_PASSES = 8  # of exchanges over a design; later passes gain almost nothing


def optimal_combinations(
    levels: Array,
    is_category: Array,
    available: Array,
    taken: Array,
    n: int,
    rng: np.random.Generator,
) -> Array:
    """Return the positions of `n` among `levels` (combination, factor), perhaps with repeats.

    available: (combination,), how often each may be used; at least `n` in all.
    taken: (combination,), how often each has been used already.
    """
    effects = _effects(levels, is_category)
    precision = np.eye(effects.shape[1]) + (effects.T * taken) @ effects
    designs = [
        _exchanged(effects, precision, available, n, rng) for _ in range(max(1, RUNS_TRIED // n))
    ]
    return max(designs, key=lambda x: np.linalg.slogdet(precision + effects[x].T @ effects[x])[1])


def _effects(levels: Array, is_category: Array) -> Array:
    """Return the model matrix (combination, effect), scaled to prior variances of 1."""
    trends = np.column_stack([np.ones(len(levels)), levels[:, ~is_category] - 0.5])
    indicators = np.hstack([column[:, None] == np.unique(column) for column in levels.T])
    return np.hstack([PRIOR_OF_TRENDS**0.5 * trends, PRIOR_OF_LEVELS**0.5 * indicators])


def _exchanged(
    effects: Array, precision: Array, available: Array, n: int, rng: np.random.Generator
) -> Array:
    """Start from a random design, and replace each run in turn by the most uncertain one."""
    picks = rng.choice(
        np.repeat(np.arange(len(available)), np.minimum(available, n)), n, replace=False
    )
    available, best = available - np.bincount(picks, minlength=len(available)), -np.inf
    for _ in range(MAX_PASSES):
        factor = cho_factor(precision + effects[picks].T @ effects[picks])
        if (criterion := np.log(np.diag(factor[0])).sum()) < best + 1e-9:
            break
        covariance, best = cho_solve(factor, np.eye(len(precision))), criterion
        variances = np.vecdot(effects @ covariance, effects)
        for place in range(n):
            _update(effects, covariance, variances, picks[place], -1)
            available[picks[place]] += 1
            ties = 1 + 1e-6 * rng.random(len(available))
            picks[place] = np.argmax(variances * ties * (available > 0))
            available[picks[place]] -= 1
            _update(effects, covariance, variances, picks[place], +1)
    return picks


def _update(effects: Array, covariance: Array, variances: Array, row: int, sign: int) -> None:
    """Add a run or take it away, in place, by Sherman and Morrison's formula."""
    direction = covariance @ effects[row]
    weight = sign / (1 + sign * effects[row] @ direction)
    covariance -= weight * np.outer(direction, direction)
    variances -= weight * (effects @ direction) ** 2
