"""Convergence statistics of draws (chain, draw, ...), after Vehtari et al. (arXiv 1903.08008).

A quantity that never changes has nothing to converge to: its R-hat is 1, its effective sample size
the number of draws and its Monte Carlo error 0. With under four draws per chain, all are NaN.

Every verdict needs R-hat and the bulk effective sample size, so those are computed here: importing
ArviZ takes as long as a small fit.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from credent._types import Array

MIN_DRAWS = 4  # split R-hat needs two draws in each half of a chain


def rhat(draws: Array) -> Array:
    """Rank-normalised split R-hat."""
    if len(draws) == 1:
        half = draws.shape[1] // 2
        draws = np.concatenate([draws[:, :half], draws[:, half : 2 * half]])
    return _per_quantity(_rank_rhat, draws, if_constant=1.0)


def ess(draws: Array, method: str = "bulk") -> Array:
    """The effective sample size: "bulk", "tail" or "mean"."""
    total = draws.shape[0] * draws.shape[1]
    if method == "bulk":
        return _per_quantity(_bulk_ess, draws, if_constant=total)
    options = {"prob": (0.05, 0.95)} if method == "tail" else {}
    return _per_quantity(partial(_arviz().ess, method=method, **options), draws, if_constant=total)


def mcse(draws: Array, method: str = "mean") -> Array:
    """The Monte Carlo standard error of the "mean" or the "sd"."""
    return _per_quantity(partial(_arviz().mcse, method=method), draws, if_constant=0.0)


def _arviz() -> Any:
    from arviz_stats.base import array_stats

    return array_stats


def _per_quantity(statistic: Callable[[Array], Array], draws: Array, if_constant: float) -> Array:
    """The statistic takes (quantity, chain, draw), as do the functions below."""
    if draws.shape[1] < MIN_DRAWS:
        return np.full(draws.shape[2:], np.nan)
    quantities = np.moveaxis(draws.reshape(*draws.shape[:2], -1), -1, 0).astype(np.float64)
    spreads = np.ptp(quantities, axis=(1, 2))
    result = np.where(spreads == 0, float(if_constant), np.nan)
    if (varies := spreads > 0).any():
        with np.errstate(divide="ignore", invalid="ignore"):
            result[varies] = statistic(quantities[varies])
    return result.reshape(draws.shape[2:])


def _rank_rhat(quantities: Array) -> Array:
    """The worse of R-hat for the draws and for their distances from the median."""
    if quantities.shape[2] < MIN_DRAWS:
        return np.full(len(quantities), np.nan)
    halves = _split(quantities)
    folded = np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True))
    ratios = (np.divide(*_variances(_normal_scores(x))) for x in (halves, folded))
    return np.sqrt(np.fmax(*ratios))


def _bulk_ess(quantities: Array) -> Array:
    """Sum the autocorrelations by Geyer's (1992) initial monotone sequence, as Stan does."""
    scores = _normal_scores(_split(quantities))
    n_draws, size = scores.shape[2], scores[0].size
    total, within = (variance[:, None] for variance in _variances(scores))
    spectra = np.fft.rfft(scores - scores.mean(axis=2, keepdims=True), 2 * n_draws)
    covariances = np.fft.irfft(np.mean(np.abs(spectra) ** 2, axis=1)) / n_draws
    n_pairs = max((n_draws - 1) // 2, 1)
    correlations = 1 - (within - covariances[:, : 2 * n_pairs]) / total
    correlations[:, 0] = 1
    even, pairs = correlations[:, ::2], correlations[:, ::2] + correlations[:, 1::2]
    # The sum ends at the first pair of lags that is not positive, and takes only its even lag.
    is_summed = np.logical_and.accumulate(pairs[:, :-1] > 0, axis=1)
    last = np.arange(len(pairs)), is_summed.sum(axis=1)
    rest = np.where(pairs[last] < 0, np.maximum(even[last], 0), even[last])
    time = 2 * np.minimum.accumulate(pairs[:, :-1], axis=1).sum(axis=1, where=is_summed) + rest - 1
    return size / np.maximum(time, 1 / np.log10(size))


def _split(quantities: Array) -> Array:
    half = quantities.shape[2] // 2
    return np.concatenate([quantities[..., :half], quantities[..., -half:]], axis=1)


def _normal_scores(quantities: Array) -> Array:
    """Replace each draw by the normal quantile of its rank. Ties share their mean rank."""
    scores = np.empty(quantities.shape)
    for draws, into in zip(quantities, scores, strict=True):
        _, places, counts = np.unique(draws, return_inverse=True, return_counts=True)
        ranks = np.cumsum(counts) - (counts - 1) / 2
        into[:] = ndtri((ranks - 3 / 8) / (draws.size + 1 / 4))[places]
    return scores


def _variances(quantities: Array) -> tuple[Array, Array]:
    """Estimate the posterior's variance from all the chains together, and within each."""
    within, n_draws = quantities.var(axis=2, ddof=1).mean(axis=1), quantities.shape[2]
    return within * (1 - 1 / n_draws) + quantities.mean(axis=2).var(axis=1, ddof=1), within
