"""The shape of one tail of the noise, as far as the residuals show it.

The likelihood's own shape suits the bulk of the values, but a tolerance bound lies where they are
few. So each draw's standardised residuals on that side of its median are refitted by Tukey's g
distribution, a + b·(exp(g·Z) − 1)/g with Z standard normal. It is normal at g = 0, close to the
lower tail of a Weibull's logarithm at 0.35, and lognormal towards zero at negative g. If the
residuals themselves reach further than that fit, as those of a flawed minority do, they decide.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np
from scipy.special import exprel, ndtr, ndtri, softmax

from credent._models import Continuous, Data
from credent._models.distributions.shapes import SHAPES
from credent._models.posterior.base import Posterior
from credent._models.posterior.groups import Residuals, rows_of_groups
from credent._types import Array

# The means and sds of the normal priors of a, log b and g. Until the residuals say otherwise, the
# tail is about as long as a Weibull's, which is the longest that strengths and lives commonly have.
PRIOR_MEANS = (0.0, 0.0, 0.3)
PRIOR_SDS = (0.4, 0.4, 0.2)
CANDIDATES = 2**13  # drawn from the prior; enough to resolve the posterior of 2,000 residuals
# The residuals are counted between these depths into the tail, in sds. Those on the other side of
# the median share the first bin, so their shape has no say.
EDGES = np.r_[-np.inf, np.sinh(np.arange(0, 3.7, 0.15)), np.inf]
MIN_PROBABILITY = 1e-12  # of a bin, so that no single residual rules out every candidate


@dataclass(frozen=True, eq=False)
class Tails:
    """The tails of a posterior's noise, given its training rows and their groups, if any."""

    posterior: Posterior
    data: Data
    groups: Array | None = None

    def shifts(self, level: float) -> Array:
        """Return how far the `quantiles` lie above that of the likelihood's shape, in sds."""
        family = cast(Continuous, self.posterior.family)
        shape = SHAPES[family.predictive_shape_name or family.shape_name]
        return self.quantiles(level) - shape.quantile(level)

    def quantiles(self, level: float) -> Array:
        """Return a draw of the noise's quantile in sds, for each posterior draw: (draw, target)."""
        sign, rng = math.copysign(1, level - 0.5), np.random.default_rng(0)
        share, depths = min(level, 1 - level), []
        for ends in np.moveaxis(np.sort(sign * self._residuals(), axis=0), -1, 0):
            starts, stops = ends[..., ~np.isnan(ends[0, 0])]
            fitted = _fitted_depths(starts, stops, share, rng)
            depths.append(np.maximum(fitted, _observed_depths(starts, share, rng)))
        return sign * np.transpose(depths)

    def _residuals(self) -> Array:
        """Return both ends of each standardised residual: (2, draw, row, target)."""
        groups = np.arange(len(self.data)) if self.groups is None else self.groups
        rows, family = rows_of_groups(groups), cast(Continuous, self.posterior.family)
        data = self.data[rows]
        raw = self.posterior.raw(data.inputs)
        ends = np.array([data.fields.get(end, data.targets) for end in ("lower", "upper")])
        ends = np.where(np.isnan(data.targets), np.nan, ends)[:, None]
        residuals, sds = ends - raw[..., : family.n_functions], np.sqrt(family.scatter(raw, data))
        if self.groups is None:
            return residuals / sds
        shifts, sizes = _whitening(Residuals.of(family, raw, data, groups[rows]), sds)
        return (residuals - shifts) / (sizes * sds)


def _whitening(residuals: Residuals, sds: Array) -> tuple[Array, Array]:
    """Return what to subtract from residuals to make a group's independent, and their size then.

    This is the transformation of generalised least squares with a random intercept. The size is
    relative to `sds`, which include the draw's variance between groups.
    """
    is_seen, means = residuals.precisions > 0, residuals.means[:, residuals.groups]
    counts = np.maximum(residuals.sums(is_seen * 1.0)[:, residuals.groups], 1)

    def mean_square(values: Array, freedom: Array) -> Array:
        squares = np.sum(is_seen * (values / sds) ** 2, axis=1, keepdims=True)
        return squares / np.maximum(np.sum(is_seen * freedom, axis=1, keepdims=True), 1)

    ones = np.ones(())
    total = mean_square(residuals.values, ones)
    within = np.maximum(mean_square(residuals.values - means, 1 - 1 / counts), total / 1e12)
    shifts = means * (1 - np.sqrt(within / (within + counts * np.maximum(total - within, 0))))
    return shifts, np.sqrt(mean_square(residuals.values - shifts, ones))


def _fitted_depths(starts: Array, stops: Array, share: float, rng: np.random.Generator) -> Array:
    """Draw the depth (draw,) beyond which this share of Tukey's distribution lies."""
    cdf = _posteriors(starts, stops).cumsum(axis=1)
    a, b, g = _candidates()[:, np.sum(cdf[:, :-1] < rng.random((len(cdf), 1)), axis=1)]
    z = -ndtri(share)
    return a + b * z * exprel(g * z)


def _observed_depths(starts: Array, share: float, rng: np.random.Generator) -> Array:
    """Draw a depth (draw,) that this share passes under any shape, from the order statistics."""
    n_draws, n_rows = starts.shape
    n_beyond = np.minimum(rng.binomial(n_rows, share, n_draws), n_rows - 1)
    return np.sort(starts)[np.arange(n_draws), n_rows - 1 - n_beyond]


def _posteriors(starts: Array, stops: Array) -> Array:
    """Return the probabilities (draw, candidate), given residuals (draw, row) as intervals."""
    first = np.minimum(np.searchsorted(EDGES, starts, side="right"), len(EDGES) - 1) - 1
    last = np.maximum(np.searchsorted(EDGES, stops), first + 1)
    ranges, codes = np.unique(first * len(EDGES) + last, return_inverse=True)
    counts = np.array([np.bincount(row, minlength=len(ranges)) for row in codes], np.float32)
    beyond = _exceedances()
    probabilities = beyond[ranges // len(EDGES)] - beyond[ranges % len(EDGES)]
    return softmax(counts @ np.log(probabilities + MIN_PROBABILITY, dtype=np.float32), axis=1)


@cache
def _candidates() -> Array:
    """Return a, b and g, as (3, candidate)."""
    a, log_b, g = np.random.default_rng(0).normal(PRIOR_MEANS, PRIOR_SDS, (CANDIDATES, 3)).T
    return np.array([a, np.exp(log_b), g])


@cache
def _exceedances() -> Array:
    """Return the probability (edge, candidate) that the noise lies beyond each of the EDGES."""
    a, b, g = _candidates()
    with np.errstate(divide="ignore"):  # beyond the end of the support
        return ndtr(-np.log(np.maximum(1 + g * (EDGES[:, None] - a) / b, 0)) / g)
