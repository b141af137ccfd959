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

CDF_TOLERANCE = 1e-9  # the error allowed in the tabulated CDF


def inverse_cdf_sample(ppf: Function, n: int, *, seed: Seed = None) -> Array:
    """Draw from a distribution by passing uniform numbers through its quantile function.

    Parameters
    ----------
    ppf : callable
        Maps probabilities (n,) to quantiles (n,).
    n : int
        The number of draws.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same result.

    Returns
    -------
    array of shape (n,)
        Independent draws.

    Examples
    --------
    >>> import numpy as np
    >>> from credent import mc
    >>> waits = mc.inverse_cdf_sample(lambda u: -np.log(1 - u), 10_000, seed=0)
    >>> print(waits.mean().round(1))
    1.0
    """
    u = open_uniform(np.random.default_rng(seed), check_count("n", n))
    draws = evaluate("ppf", ppf, u)
    check_finite("ppf", draws, u, "A quantile function must be finite between 0 and 1.")
    return draws


class Inverse:
    """A tabulated quantile function, as `invert` returns it.

    Examples
    --------
    >>> from credent import mc
    >>> triangle = mc.invert(lambda x: x, 0, 1)
    >>> mc.inverse_cdf_sample(triangle.ppf, 5, seed=0).shape
    (5,)
    """

    def __init__(self, quantiles: Array, masses: Array) -> None:
        cumulative = np.concatenate([[0], np.cumsum(masses)])
        self._probabilities = cumulative / cumulative[-1]
        self._quantiles = quantiles

    def ppf(self, u: ArrayLike) -> Array:
        """Return the quantiles.

        Parameters
        ----------
        u : float or array
            Probabilities, from 0 to 1.

        Returns
        -------
        array shaped like u
            The value below which each share of the mass lies.
        """
        u = np.asarray(u, float)
        if not np.all((u >= 0) & (u <= 1)):
            raise ValueError("u must hold probabilities, from 0 to 1.")
        return np.interp(u, self._probabilities, self._quantiles)


def invert(pdf: Function, low: float, high: float, *, log: bool = False) -> Inverse:
    """Find the quantile function of a density that is known up to a constant.

    Parameters
    ----------
    pdf : callable
        Maps points (n,) to densities (n,). It may have several modes, gaps, jumps and integrable
        poles.
    low, high : float
        The limits of its range, which may be infinite.
    log : bool, default False
        Whether `pdf` gives log densities.

    Returns
    -------
    Inverse
        Its `ppf` can be passed to `inverse_cdf_sample`.

    Examples
    --------
    >>> from credent import mc
    >>> mc.invert(lambda x: x, 0, 1).ppf([0.25, 0.81]).round(3)
    array([0.5, 0.9])
    """
    # SciPy's numerical inversion silently drops any mode that lies beyond a gap.
    cells = tabulate(Target(pdf, *check_interval(low, high), log), CDF_TOLERANCE)
    return Inverse(cells.edges, cells.shares.sum(axis=1))
