"""Sequential Monte Carlo (Del Moral et al. 2006), for a likelihood that takes many points at once.

The particles start from the prior, and the likelihood is raised to a power that grows from 0 to 1.
Every mode thus keeps its share of the particles.
"""

import math
from collections.abc import Callable

import numpy as np
import scipy
from scipy.special import softmax

from credent._types import Array

ESS_SHARE = 0.5  # each stage raises the power until the effective sample size falls to this share
MAX_STAGES = 200  # the last one goes straight to the power 1
MOVES = 3  # a stage ends once the average particle has accepted this many proposals
MAX_SWEEPS = 24  # or after this many proposals for each particle


def temper(
    log_likelihood: Callable[[Array], Array], points: Array, rng: np.random.Generator
) -> Array:
    """Turn draws (point, dim) from a flat prior into as many draws from the posterior.

    Outside the prior's support, the log likelihood must be −inf.
    """
    logs, power = log_likelihood(points), 0.0
    for stages_left in range(MAX_STAGES, 0, -1):
        step = _step(logs, 1 - power) if stages_left > 1 else 1 - power
        places = (np.arange(len(logs)) + rng.random()) / len(logs)
        kept = np.searchsorted(softmax(step * logs).cumsum()[:-1], places)
        is_last, power = step == 1 - power, power + step
        points, logs = _mix(log_likelihood, points[kept], logs[kept], power, rng)
        if is_last:
            break
    return rng.permutation(points)


def _step(logs: Array, max_step: float) -> float:
    """Return the increase in the power, given each particle's log likelihood."""

    def excess(log_step: float) -> float:
        weights = softmax(math.exp(log_step) * logs)
        return 1 / (weights @ weights) - ESS_SHARE * np.isfinite(logs).sum()

    if excess(math.log(max_step)) >= 0 or excess(-700) <= 0:
        return max_step
    return math.exp(scipy.optimize.brentq(excess, -700, math.log(max_step), xtol=0.01))


def _mix(
    log_likelihood: Callable[[Array], Array],
    points: Array,
    logs: Array,
    power: float,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Metropolis steps along the difference of two particles (ter Braak 2006).

    A full difference can jump between modes, and a small fraction suits a narrow mode or a ridge.
    """
    n, moves = len(points), 0.0
    for _ in range(MAX_SWEEPS):
        sizes = np.minimum(10 ** rng.uniform(-2, 0.3, (n, 1)), 1)
        first, second = rng.integers(n, size=(2, n))
        proposed = points + sizes * (points[first] - points[second])
        found = log_likelihood(proposed)
        is_accepted = power * (found - logs) > -rng.exponential(size=n)
        points = np.where(is_accepted[:, None], proposed, points)
        logs = np.where(is_accepted, found, logs)
        if (moves := moves + is_accepted.mean()) > MOVES:
            break
    return points, logs
