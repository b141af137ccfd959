"""Sequential Monte Carlo (Del Moral et al. 2006), for a likelihood that takes many points at once.

Particles from the prior feel the likelihood by degrees, so every mode keeps its share of them.
"""

import math
from collections.abc import Callable

import numpy as np
import scipy
from scipy.special import softmax

from credent._types import Array

KEPT_SHARE = 0.5  # of the particles' effective number, at each stage
MOST_STAGES = 200
MOVES, MOST_SWEEPS = 3, 24  # a stage ends once a particle has moved this often on average


def temper(
    log_likelihood: Callable[[Array], Array], points: Array, rng: np.random.Generator
) -> Array:
    """From draws (point, dim) of a flat prior to as many of the posterior.

    Outside the prior's support, the log likelihood must be −inf.
    """
    logs, power = log_likelihood(points), 0.0
    for stages_left in range(MOST_STAGES, 0, -1):
        step = _step(logs, 1 - power) if stages_left > 1 else 1 - power
        places = (np.arange(len(logs)) + rng.random()) / len(logs)
        kept = np.searchsorted(softmax(step * logs).cumsum()[:-1], places)
        is_last, power = step == 1 - power, power + step
        points, logs = _mix(log_likelihood, points[kept], logs[kept], power, rng)
        if is_last:
            break
    return rng.permutation(points)


def _step(logs: Array, most: float) -> float:
    def excess(log_step: float) -> float:
        weights = softmax(math.exp(log_step) * logs)
        return 1 / (weights @ weights) - KEPT_SHARE * np.isfinite(logs).sum()

    if excess(math.log(most)) >= 0 or excess(-700) <= 0:
        return most
    return math.exp(scipy.optimize.brentq(excess, -700, math.log(most), xtol=0.01))


def _mix(
    log_likelihood: Callable[[Array], Array],
    points: Array,
    logs: Array,
    power: float,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Metropolis steps along the difference of two particles (ter Braak 2006).

    A whole difference can leap between modes, and small ones serve a narrow mode or a ridge.
    """
    n, moves = len(points), 0.0
    for _ in range(MOST_SWEEPS):
        sizes = np.minimum(10 ** rng.uniform(-2, 0.3, (n, 1)), 1)
        first, second = rng.integers(n, size=(2, n))
        proposed = points + sizes * (points[first] - points[second])
        found = log_likelihood(proposed)
        is_taken = power * (found - logs) > -rng.exponential(size=n)
        points, logs = (
            np.where(is_taken[:, None], proposed, points),
            np.where(is_taken, found, logs),
        )
        if (moves := moves + is_taken.mean()) > MOVES:
            break
    return points, logs
