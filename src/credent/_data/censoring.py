"""Moments of Gaussian values of which some are known only to lie beyond a limit."""

import numpy as np
import scipy
from scipy.special import log_ndtr

from credent._data.scaling import moments
from credent._types import Array

ROUNDS = 30


def completed(values: Array, sides: Array, mean: Array | float, sd: float) -> tuple[Array, Array]:
    """Each value's mean and variance, given that it lies on its side (−1, 0, +1) of `values`."""
    z = sides * (values - mean) / sd
    hazard = np.exp(scipy.stats.norm.logpdf(z) - log_ndtr(-z))
    variance = np.where(sides, np.clip(1 + z * hazard - hazard**2, 0, 1), 0) * sd**2
    return np.where(sides, mean + sides * sd * hazard, values), variance


def censored_moments(values: Array, sides: Array, weights: Array | None) -> tuple[float, float]:
    """The mean and sd of the whole values, by expectation-maximisation."""
    offset, unit = moments(values, weights)
    if not unit or not sides.any():
        return offset, unit
    values, mean, sd = (values - offset) / unit, 0.0, 1.0
    for _ in range(ROUNDS):
        expected, variance = completed(values, sides, mean, sd)
        mean, spread = moments(expected, weights)
        sd = float(np.sqrt(spread**2 + np.average(variance, weights=weights)))
    return offset + unit * mean, unit * sd
