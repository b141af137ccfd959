"""The mean and standard deviation of a censored Gaussian sample."""

import numpy as np
from scipy.special import log_ndtr

from credent._data.scaling import moments
from credent._models.distributions.shapes import Gaussian
from credent._types import Array

# Expectation-maximisation only sets a scale here, so it need not converge fully.
EM_ITERATIONS = 30


def conditional_moments(
    values: Array, sides: Array, mean: Array | float, sd: float
) -> tuple[Array, Array]:
    """Return the conditional mean and variance of each true value under a Gaussian.

    sides: −1 or +1 where the true value lies below or above the recorded one, and 0 where exact.
    """
    z = sides * (values - mean) / sd
    hazard = np.exp(Gaussian().logpdf(z) - log_ndtr(-z))
    variance = np.where(sides, np.clip(1 + z * hazard - hazard**2, 0, 1), 0) * sd**2
    return np.where(sides, mean + sides * sd * hazard, values), variance


def censored_moments(values: Array, sides: Array, weights: Array | None) -> tuple[float, float]:
    """Estimate the mean and sd of the uncensored values, by expectation-maximisation."""
    offset, unit = moments(values, weights)
    if not unit or not sides.any():
        return offset, unit
    values, mean, sd = (values - offset) / unit, 0.0, 1.0
    for _ in range(EM_ITERATIONS):
        expected, variance = conditional_moments(values, sides, mean, sd)
        mean, spread = moments(expected, weights)
        sd = float(np.sqrt(spread**2 + np.average(variance, weights=weights)))
    return offset + unit * mean, unit * sd
