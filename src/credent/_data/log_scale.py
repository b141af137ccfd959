"""The choice of a log scale for a skewed target, by the leave-one-out scores of a pilot fit."""

import math

import numpy as np
import scipy
from scipy.special import log_ndtr

from credent._data.censoring import EM_ITERATIONS, conditional_moments
from credent._data.scaling import wild_values
from credent._models.distributions.link import LogLink
from credent._types import Array

# Fewer distinct values cannot show which scale fits better.
MIN_PILOT_VALUES = 15
# The pilot fit's cost is cubic in the rows, so it uses a subsample.
MAX_PILOT_ROWS = 400
# A target with less skewness is left on its own scale, without a pilot fit.
MIN_SKEW = 0.5
# Log-normal noise with a smaller sd is nearly symmetric, so a log scale would gain little.
MIN_LOG_NOISE = 0.3
# A target still counts as positive if no more than this share of it is zero or negative.
MAX_NONPOSITIVE_SHARE = 0.02
# The ridge penalties that the pilot fit chooses from.
PENALTIES = np.geomspace(1e-4, 1e3, 15)[:, None]
# How many standard errors make one scale's score clearly better than the other's.
CLEAR_GAIN = 2.0


def choose_link(inputs: Array, values: Array, sides: Array, *, ran_out: bool) -> LogLink | None:
    """Return a log link, perhaps shifted, if it fits better than the target's own scale.

    sides: −1 or +1 for a value that is censored or in a point mass, and otherwise 0.
    ran_out: whether some values are right-censored. That hides the skew which lifetimes nearly
        always have, so a positive target then gets the log link unless it is clearly worse.
    """
    lowest, positive = float(values.min()), values > 0
    about_zero = None
    if (
        np.count_nonzero(~positive) <= max(1, MAX_NONPOSITIVE_SHARE * len(values))
        and positive.any()
    ):
        about_zero = LogLink(
            0.0, -math.inf if lowest > 0 else math.log(max(values[positive].min(), -lowest))
        )
    presumed = about_zero if ran_out else None
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~wild_values(values)))[
        :MAX_PILOT_ROWS
    ]
    inputs, values, sides = inputs[rows], values[rows], sides[rows]
    unit, too_few = np.abs(values).max(), len(np.unique(values[sides == 0])) < MIN_PILOT_VALUES
    if too_few or (scipy.stats.skew(values / unit) < MIN_SKEW and not presumed):
        return presumed

    pilot = _KernelRidge(inputs)
    untransformed, _ = pilot.held_out_scores(values / unit, sides)
    untransformed -= (sides == 0) * math.log(unit)
    shift = float(np.median((values - lowest)[values > lowest]) / 2)
    for link in filter(None, [about_zero, LogLink(lowest - shift, math.log(shift))]):
        logs = link.to_x(values)
        scores, log_noise = pilot.held_out_scores(logs, sides)
        gains = scores - (sides == 0) * link.log_slope(logs) - untransformed
        margin = CLEAR_GAIN * gains.std() / math.sqrt(len(gains))
        if link is presumed and gains.mean() > -margin:
            return link
        if gains.mean() > margin and log_noise > MIN_LOG_NOISE:
            return link
    return None


class _KernelRidge:
    """Kernel ridge regression with a linear kernel and two Gaussian ones, broad and narrow.

    Its leave-one-out residuals have a closed form.
    """

    def __init__(self, inputs: Array) -> None:
        distances = scipy.spatial.distance.squareform(
            scipy.spatial.distance.pdist(inputs, "sqeuclidean")
        )
        typical = distances.mean() or 1.0
        smooth = sum(
            np.exp(-precision * distances / typical) / precision**0.5 for precision in (1, 16)
        )
        kernel = 1 + 2 * inputs @ inputs.T / typical + smooth
        values, self._vectors = np.linalg.eigh(kernel)
        self._inverses = 1 / (values.clip(0) + PENALTIES)
        self._diagonals = self._inverses @ self._vectors.T**2

    def held_out_scores(self, values: Array, sides: Array) -> tuple[Array, float]:
        """Return each row's log density (log probability if censored), and the residual sd."""
        expected, variance = values, np.zeros(len(values))
        for _ in range(EM_ITERATIONS if sides.any() else 1):
            coordinates = (expected - expected.mean()) @ self._vectors
            residuals = (self._inverses * coordinates) @ self._vectors.T / self._diagonals
            best = residuals[np.argmin(np.mean(residuals**2, axis=1))]
            mean, sd = expected - best, math.sqrt(np.mean(best**2 + variance))
            expected, variance = conditional_moments(values, sides, mean, sd)
        z = (values - mean) / sd
        return np.where(sides, log_ndtr(-sides * z), scipy.stats.norm.logpdf(z) - math.log(sd)), sd
