"""The gain that the upper tail of the results suggests, where a model has not explained them."""

import math

import numpy as np

from credent._types import Array

# The best results, whose excess over the next one estimates the tail. More would reach the bulk.
N_TOP = 5
# So few results cannot tell what the tail does beyond this many times their own number.
MAX_EXTRAPOLATION = 4


def tail_gains(results: Array, n_untried: int, n_draws: int) -> tuple[Array, Array] | None:
    """Draw the amount by which the best of `n_untried` more results would exceed these.

    The excesses are taken to be exponential, with an unknown scale. The best of m more then exceeds
    the best of n by that scale times log(m / n) plus a logistic variate (Gumbel, 1958).

    Return the draws (draw,) twice: shrunk so that their mean is unbiased, and as they are, for
    quantiles. Return None for fewer than three results.
    """
    if (count := min(N_TOP, len(results) - 1)) < 2:
        return None
    top, rng = -np.sort(-results), np.random.default_rng(0)
    scales = np.sum(top[:count] - top[count]) / rng.gamma(count, size=n_draws)
    shift = math.log(min(max(n_untried, 1) / len(results), MAX_EXTRAPOLATION))
    gains = np.maximum(scales * (shift + rng.logistic(size=n_draws)), 0)
    return gains * (count - 1) / count, gains
