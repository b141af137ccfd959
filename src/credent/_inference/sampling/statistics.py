"""Convergence statistics of draws (chain, draw, ...), through arviz-stats.

A quantity that never changes has nothing to converge to: its R-hat is 1, its effective sample size
the number of draws and its Monte Carlo error 0. With under four draws per chain, all are NaN.
"""

from typing import Any

import numpy as np

from credent._types import Array

MIN_DRAWS = 4  # split R-hat needs two draws in each half of a chain


def rhat(draws: Array) -> Array:
    """Rank-normalised split R-hat (Vehtari et al., arXiv 1903.08008)."""
    if len(draws) == 1:
        half = draws.shape[1] // 2
        draws = np.concatenate([draws[:, :half], draws[:, half : 2 * half]])
    return _per_quantity("rhat", draws, if_constant=1.0)


def ess(draws: Array, method: str = "bulk") -> Array:
    """The effective sample size: "bulk", "tail" or "mean"."""
    options = {"prob": (0.05, 0.95)} if method == "tail" else {}
    total = draws.shape[0] * draws.shape[1]
    return _per_quantity("ess", draws, if_constant=total, method=method, **options)


def mcse(draws: Array, method: str = "mean") -> Array:
    """The Monte Carlo standard error of the "mean" or the "sd"."""
    return _per_quantity("mcse", draws, if_constant=0.0, method=method)


def _per_quantity(statistic: str, draws: Array, if_constant: float, **options: Any) -> Array:
    from arviz_stats.base import array_stats

    if draws.shape[1] < MIN_DRAWS:
        return np.full(draws.shape[2:], np.nan)
    quantities = np.moveaxis(draws.reshape(*draws.shape[:2], -1), -1, 0).astype(np.float64)
    varies = np.ptp(quantities, axis=(1, 2)) != 0
    result = np.full(len(quantities), float(if_constant))
    if varies.any():
        with np.errstate(divide="ignore", invalid="ignore"):
            result[varies] = getattr(array_stats, statistic)(quantities[varies], **options)
    return result.reshape(draws.shape[2:])
