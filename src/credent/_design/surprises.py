"""What may be left to gain where a model has not explained the results, from their own tail."""

import math

import numpy as np

from credent._types import Array

TOP = 5  # results whose lead over the next one measures the tail
HORIZON = 4  # times as many more results; so few cannot tell what a tail does beyond that


def gains_by_chance(results: Array, n_untried: int, n_draws: int) -> Array | None:
    """Draws of how far the best of more results like these would pass them; None from under 3.

    The leads are taken to be exponential, of an unknown scale. The best of m more then passes the
    best of n by that scale times log(m / n) and a logistic variate (Gumbel, 1958).

    They are (2, draw): first shrunk so that their mean is unbiased, and then whole, for quantiles.
    """
    if (count := min(TOP, len(results) - 1)) < 2:
        return None
    top, rng = -np.sort(-results), np.random.default_rng(0)
    scales = np.sum(top[:count] - top[count]) / rng.gamma(count, size=n_draws)
    further = math.log(min(max(n_untried, 1) / len(results), HORIZON))
    gains = np.maximum(scales * (further + rng.logistic(size=n_draws)), 0)
    return np.array([gains * (count - 1) / count, gains])
