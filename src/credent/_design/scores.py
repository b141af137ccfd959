"""Evenly spread points, and the standard normal scores from which inputs and noise take values."""

import math

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from credent._types import Array


def sobol_points(n: int, n_dimensions: int, rng: np.random.Generator) -> Array:
    """Return scrambled Sobol points (n, dimension), strictly inside the unit cube."""
    engine = qmc.Sobol(max(n_dimensions, 1), rng=rng)
    points = engine.random_base2(math.ceil(math.log2(n)))[:n, :n_dimensions]
    return points + 0.5 / 2**engine.bits


def normal_scores(n: int, n_dimensions: int, rng: np.random.Generator) -> Array:
    return ndtri(sobol_points(n, n_dimensions, rng))


def matched_scores(n_pairs: int, n_dimensions: int, rng: np.random.Generator) -> Array:
    """Return opposite pairs of scores, whose covariance is exactly the identity.

    So a few of them give the mean of any cubic function, and the variance of any linear one.
    """
    half = normal_scores(max(n_pairs, n_dimensions), n_dimensions, rng)
    left, _, right = np.linalg.svd(half, full_matrices=False)
    half = math.sqrt(len(half)) * left @ right
    return np.vstack([half, -half])
