"""The choice of a log scale for a skewed target, by the leave-one-out scores of a pilot fit."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr

from credent._data.censoring import EM_ITERATIONS, conditional_moments
from credent._data.pilot import KernelRidge
from credent._data.scaling import outlying_values
from credent._models.distributions.link import LogLink
from credent._models.distributions.shapes import Gaussian
from credent._types import Array

# Fewer distinct values cannot show which scale fits better.
MIN_PILOT_VALUES = 15
# The pilot fit's cost is cubic in the rows, so it uses a subsample.
MAX_PILOT_ROWS = 400
# A target with less skewness is left on its own scale, without a pilot fit.
MIN_SKEW = 0.5
# That is, unless its logarithm has a larger sd than this, as two clusters decades apart have.
# Values spread evenly up from zero have an sd of 1.
MIN_LOG_SPREAD = 1.5
# Log-normal noise with a smaller sd is nearly symmetric, so a log scale would gain little.
MIN_LOG_NOISE = 0.3
# A target still counts as positive if no more than this share of it is zero or negative.
MAX_NONPOSITIVE_SHARE = 0.02
# How many standard errors make one scale's score clearly better than the other's.
CLEAR_GAIN = 2.0


class Skew(NamedTuple):
    """How a target's skew is handled.

    needs_floor: whether it is positive, and might be predicted to be negative on its own scale.
    """

    link: LogLink | None
    needs_floor: bool = False


def find_skew(
    inputs: Array, values: Array, sides: Array, *, ran_out: bool, keeps_positive: bool = True
) -> Skew:
    """Choose a log link, perhaps shifted, if it fits better than the target's own scale.

    sides: −1 or +1 for a value that is censored or in a point mass, and otherwise 0.
    ran_out: whether some values are right-censored. That hides the skew which lifetimes nearly
        always have, so a positive target then gets the log link unless it is clearly worse.
    keeps_positive: whether to prevent negative predictions of a positive target.
    """
    lowest, about_zero = float(values.min()), _link_about_zero(values)
    presumed = about_zero if ran_out else None
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~outlying_values(values)))[
        :MAX_PILOT_ROWS
    ]
    inputs, values, sides = inputs[rows], values[rows], sides[rows]
    unit, is_positive = np.abs(values).max(), keeps_positive and lowest > 0
    if not np.ptp(values) or not (presumed or _is_skewed(values / unit, is_positive)):
        return Skew(presumed)
    if len(np.unique(values[sides == 0])) < MIN_PILOT_VALUES:
        means = np.full(len(values), np.mean(values / unit))
        return Skew(presumed, is_positive and _predicts_negatives(means, np.std(values / unit)))

    pilot = KernelRidge(inputs)
    untransformed, means, sd = _held_out_scores(pilot, values / unit, sides)
    untransformed -= (sides == 0) * math.log(unit)
    needs_floor = is_positive and _predicts_negatives(means, sd)
    shift = float(np.median((values - lowest)[values > lowest]) / 2)
    for link in filter(None, [about_zero, LogLink(lowest - shift, math.log(shift))]):
        logs = link.to_x(values)
        scores, _, log_noise = _held_out_scores(pilot, logs, sides)
        gains = scores - (sides == 0) * link.log_slope(logs) - untransformed
        margin = CLEAR_GAIN * gains.std() / math.sqrt(len(gains))
        matters = log_noise > MIN_LOG_NOISE or (needs_floor and link is about_zero)
        if (gains.mean() > margin and matters) or (link is presumed and gains.mean() > -margin):
            return Skew(link, needs_floor)
    return Skew(None, needs_floor)


def _link_about_zero(values: Array) -> LogLink | None:
    """Return the unshifted link, if nearly all the values are positive."""
    lowest, positive = float(values.min()), values[values > 0]
    if lowest > 0:
        return LogLink()
    if not len(positive) or len(values) - len(positive) > max(
        1, MAX_NONPOSITIVE_SHARE * len(values)
    ):
        return None
    return LogLink(0.0, math.log(max(positive.min(), -lowest)))


def _is_skewed(values: Array, is_positive: bool) -> bool:
    """Whether the values have a long upper tail, or are positive and crowd towards zero."""
    is_wide = is_positive and np.log(values).std() > MIN_LOG_SPREAD
    centred = values - values.mean()
    return bool(is_wide or np.mean(centred**3) > MIN_SKEW * centred.std() ** 3)


def _predicts_negatives(means: Array, sd: float) -> bool:
    """Whether these normal predictions expect at least one negative value among the rows."""
    return bool(ndtr(-means / sd).sum() >= 1)


def _held_out_scores(pilot: KernelRidge, values: Array, sides: Array) -> tuple[Array, Array, float]:
    """Return each row's log density (log probability if censored) and mean, and their sd."""
    expected, variance = values, np.zeros(len(values))
    for _ in range(EM_ITERATIONS if sides.any() else 1):
        residuals = pilot.held_out_residuals(expected)
        mean, sd = expected - residuals, math.sqrt(np.mean(residuals**2 + variance))
        expected, variance = conditional_moments(values, sides, mean, sd)
    z = (values - mean) / sd
    densities = Gaussian().logpdf(z) - math.log(sd)
    return np.where(sides, log_ndtr(-sides * z), densities), mean, sd
