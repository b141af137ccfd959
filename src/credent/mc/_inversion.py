"""Sampling by passing uniform draws through a quantile function."""

import numpy as np
from numpy.typing import ArrayLike

from credent._checks import check_count
from credent._types import Array
from credent.mc._arguments import (
    Function,
    Seed,
    Target,
    check_finite,
    check_interval,
    evaluate,
    open_uniform,
)
from credent.mc._cells import tabulate

CDF_TOLERANCE = 1e-9


def inverse_cdf_sample(ppf: Function, n: int, *, seed: Seed = None) -> Array:
    """Draw (n,) values through `ppf`, which maps probabilities (n,) to quantiles (n,)."""
    u = open_uniform(np.random.default_rng(seed), check_count("n", n))
    draws = evaluate("ppf", ppf, u)
    check_finite("ppf", draws, u, "A quantile function must be finite between 0 and 1.")
    return draws


class Inverse:
    """A tabulated quantile function, as `invert` returns it."""

    def __init__(self, quantiles: Array, masses: Array) -> None:
        cumulative = np.concatenate([[0], np.cumsum(masses)])
        self._probabilities = cumulative / cumulative[-1]
        self._quantiles = quantiles

    def ppf(self, u: ArrayLike) -> Array:
        """The quantiles at probabilities `u`, of any shape."""
        u = np.asarray(u, float)
        if not np.all((u >= 0) & (u <= 1)):
            raise ValueError("u must hold probabilities, from 0 to 1.")
        return np.interp(u, self._probabilities, self._quantiles)


def invert(pdf: Function, low: float, high: float, *, log: bool = False) -> Inverse:
    """Find the quantile function of a density on (low, high) that is known up to a constant.

    pdf: maps points (n,) to densities (n,), or with `log` to their logs. It may have several
        modes, gaps, jumps and integrable poles, and the limits may be infinite.
    """
    # SciPy's numerical inversion silently drops any mode that lies beyond a gap.
    cells = tabulate(Target(pdf, *check_interval(low, high), log), CDF_TOLERANCE)
    return Inverse(cells.edges, cells.shares.sum(axis=1))
