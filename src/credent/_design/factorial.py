"""Combinations of levels from which each input's own effect can be told: a D-optimal design.

It is found by exchanges (Cook and Nachtsheim, 1980). A weak prior keeps the criterion finite with
too few runs, and then puts the numbers' linear effects first (DuMouchel and Jones, 1994).
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from credent._types import Array

MOST_EFFECTS = 512
PRIOR_OF_LEVELS, PRIOR_OF_TRENDS = 1e2, 1e4  # variances, over that of the noise
RUNS_TRIED, MOST_PASSES = 800, 8  # runs over all restarts


def optimal_combinations(
    levels: Array, is_category: Array, room: Array, taken: Array, n: int, rng: np.random.Generator
) -> Array:
    """The positions of `n` among `levels` (combination, factor), which may repeat.

    room: (combination,), how often each may be used; `n` at least in all.
    taken: (combination,), how often each has been.
    """
    effects = _effects(levels, is_category)
    known = np.eye(effects.shape[1]) + (effects.T * taken) @ effects
    designs = [_exchanged(effects, known, room, n, rng) for _ in range(max(1, RUNS_TRIED // n))]
    return max(designs, key=lambda x: np.linalg.slogdet(known + effects[x].T @ effects[x])[1])


def _effects(levels: Array, is_category: Array) -> Array:
    """(combination, effect), scaled so that each has a prior variance of 1."""
    trends = np.column_stack([np.ones(len(levels)), levels[:, ~is_category] - 0.5])
    own = np.hstack([column[:, None] == np.unique(column) for column in levels.T])
    return np.hstack([PRIOR_OF_TRENDS**0.5 * trends, PRIOR_OF_LEVELS**0.5 * own])


def _exchanged(
    effects: Array, known: Array, room: Array, n: int, rng: np.random.Generator
) -> Array:
    """From a random design, each run in turn gives way to the one that is then least known."""
    picks = rng.choice(np.repeat(np.arange(len(room)), np.minimum(room, n)), n, replace=False)
    room, best = room - np.bincount(picks, minlength=len(room)), -np.inf
    for _ in range(MOST_PASSES):
        factor = cho_factor(known + effects[picks].T @ effects[picks])
        if (worth := np.log(np.diag(factor[0])).sum()) < best + 1e-9:
            break
        covariance, best = cho_solve(factor, np.eye(len(known))), worth
        variances = np.vecdot(effects @ covariance, effects)
        for place in range(n):
            _count(effects, covariance, variances, picks[place], -1)
            room[picks[place]] += 1
            ties = 1 + 1e-6 * rng.random(len(room))
            picks[place] = np.argmax(variances * ties * (room > 0))
            room[picks[place]] -= 1
            _count(effects, covariance, variances, picks[place], +1)
    return picks


def _count(effects: Array, covariance: Array, variances: Array, row: int, sign: int) -> None:
    """Add a run or take it away, in place, by Sherman and Morrison's formula."""
    direction = covariance @ effects[row]
    weight = sign / (1 + sign * effects[row] @ direction)
    covariance -= weight * np.outer(direction, direction)
    variances -= weight * (effects @ direction) ** 2
