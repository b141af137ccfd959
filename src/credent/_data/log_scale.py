"""Whether a skewed target is better modelled by its logarithm, by the evidence of a quick fit."""

import math

import numpy as np
import scipy
from scipy.special import log_ndtr

from credent._data.censoring import completed
from credent._data.scaling import wild_values
from credent._models.distributions.link import LogLink
from credent._types import Array

FEWEST_ROWS, MOST_ROWS = 15, 400
LEAST_SKEW, LEAST_SCATTER = 0.5, 0.3  # less relative noise is as good as symmetric
STRAY_SHARE = 0.02  # of values at or below 0, which leave the bulk positive
PENALTIES = np.geomspace(1e-4, 1e3, 15)[:, None]
CENSORED_ROUNDS = 10
CLEAR_GAIN = 2.0  # standard errors


def choose_link(inputs: Array, values: Array, sides: Array, *, ran_out: bool) -> LogLink | None:
    """The logarithm, perhaps shifted, if it suits the rows better than the values do.

    sides: −1 or +1 for a value that is censored or piled, and otherwise 0.
    ran_out: some values are only lower limits. That hides the skew which lifetimes nearly always
        have, so for positive values the logarithm is presumed, unless it is clearly worse.
    """
    lowest, positive = float(values.min()), values > 0
    about_zero = None
    if np.count_nonzero(~positive) <= max(1, STRAY_SHARE * len(values)) and positive.any():
        about_zero = LogLink(
            0.0, -math.inf if lowest > 0 else math.log(max(values[positive].min(), -lowest))
        )
    presumed = about_zero if ran_out else None
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~wild_values(values)))[:MOST_ROWS]
    inputs, values, sides = inputs[rows], values[rows], sides[rows]
    unit, too_few = np.abs(values).max(), len(np.unique(values[sides == 0])) < FEWEST_ROWS
    if too_few or (scipy.stats.skew(values / unit) < LEAST_SKEW and not presumed):
        return presumed

    pilot = _KernelRidge(inputs)
    plain, _ = pilot.held_out_scores(values / unit, sides)
    plain -= (sides == 0) * math.log(unit)
    shift = float(np.median((values - lowest)[values > lowest]) / 2)
    for link in filter(None, [about_zero, LogLink(lowest - shift, math.log(shift))]):
        logs = link.to_x(values)
        scores, scatter = pilot.held_out_scores(logs, sides)
        gains = scores - (sides == 0) * link.log_slope(logs) - plain
        chance = CLEAR_GAIN * gains.std() / math.sqrt(len(gains))
        if link is presumed and gains.mean() > -chance:
            return link
        if gains.mean() > chance and scatter > LEAST_SCATTER:
            return link
    return None


class _KernelRidge:
    """A line plus a broad and a fine function, whose leave-one-out residuals have a closed form."""

    def __init__(self, inputs: Array) -> None:
        distances = scipy.spatial.distance.squareform(
            scipy.spatial.distance.pdist(inputs, "sqeuclidean")
        )
        typical = distances.mean() or 1.0
        smooth = sum(
            np.exp(-fineness * distances / typical) / fineness**0.5 for fineness in (1, 16)
        )
        kernel = 1 + 2 * inputs @ inputs.T / typical + smooth
        values, self._vectors = np.linalg.eigh(kernel)
        self._inverses = 1 / (values.clip(0) + PENALTIES)
        self._diagonals = self._inverses @ self._vectors.T**2

    def held_out_scores(self, values: Array, sides: Array) -> tuple[Array, float]:
        """Each row's log density, or log chance if it is censored; and the residuals' sd."""
        expected, variance = values, np.zeros(len(values))
        for _ in range(CENSORED_ROUNDS if sides.any() else 1):
            coordinates = (expected - expected.mean()) @ self._vectors
            residuals = (self._inverses * coordinates) @ self._vectors.T / self._diagonals
            best = residuals[np.argmin(np.mean(residuals**2, axis=1))]
            mean, sd = expected - best, math.sqrt(np.mean(best**2 + variance))
            expected, variance = completed(values, sides, mean, sd)
        z = (values - mean) / sd
        return np.where(sides, log_ndtr(-sides * z), scipy.stats.norm.logpdf(z) - math.log(sd)), sd
