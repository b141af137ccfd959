"""Mixtures of negative binomial distributions."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betainc, expit, logsumexp

from credent._models.distributions.base import Distribution, squared_tails_through
from credent._models.operations import NUMPY, Operations
from credent._types import Array

NEGLECTED_TAIL = 1e-5  # of the probability at each end, which the CRPS ignores
MAX_TERMS = 512  # over a wider range of counts, summing the CRPS term by term is too slow,
KNOTS = 128  # so the cdf is interpolated between this many counts
MAX_LOG_MEAN = 40.0  # NumPy's Poisson generator goes no further


def log_mass(y: Array, log_mean: Array, size: Array, ops: Operations = NUMPY) -> Array:
    """Return the log probability under a negative binomial whose variance is mean + mean²/size."""
    log_odds = log_mean - ops.log(size)
    ways = ops.log_gamma(y + size) - ops.log_gamma(size) - ops.log_gamma(y + 1)
    return ways + y * ops.log_sigmoid(log_odds) + size * ops.log_sigmoid(-log_odds)


def cumulative(y: Array, log_mean: Array, size: Array) -> Array:
    """Return the probability of a count up to y, which is a whole number."""
    probability = betainc(size, np.maximum(y, 0) + 1, expit(np.log(size) - log_mean))
    return np.where(y < 0, 0, probability)


@dataclass(frozen=True)
class Counts(Distribution):
    """`log_mean` and `size` are (row, component)."""

    log_mean: Array
    size: Array

    def cdf(self, y: Array) -> Array:
        whole = np.floor(np.minimum(y, 1e300))[:, None]
        return cumulative(whole, self.log_mean, self.size).mean(axis=1)

    def logpdf(self, y: Array) -> Array:
        possible = np.isfinite(y) & (y >= 0) & (y == np.floor(y))
        terms = log_mass(np.where(possible, y, 0)[:, None], self.log_mean, self.size)
        masses = logsumexp(terms, axis=1) - math.log(terms.shape[1])
        return np.where(possible, masses, np.where(np.isnan(y), np.nan, -np.inf))

    def mass(self, y: Array) -> Array:
        return np.exp(self.logpdf(y))

    def quantile(self, q: float) -> Array:
        """Bisect on a log scale, starting from the bracket that Cantelli's inequality gives."""
        mean, *variances = self.moments()
        sd, odds = np.sqrt(sum(variances)), math.sqrt(q / (1 - q))
        low, high = np.maximum(np.ceil(mean - sd / odds) - 1, -1), np.ceil(mean + sd * odds)
        while True:
            middle = np.maximum(np.floor(np.sqrt(low + 2) * np.sqrt(high + 2) - 2), low + 1)
            if not (rows := (low < middle) & (middle < high)).any():
                return high
            reached = np.zeros(len(rows), dtype=bool)
            reached[rows] = self._take(rows).cdf(middle[rows]) >= q
            low, high = np.where(rows & ~reached, middle, low), np.where(reached, middle, high)

    def component_moments(self) -> tuple[Array, Array, Array | float]:
        mean = np.exp(self.log_mean)
        return mean, mean + mean**2 / self.size, 1.0

    def squared_tails(self, y: Array) -> Array:
        first, last = self.quantile(NEGLECTED_TAIL), self.quantile(1 - NEGLECTED_TAIL)
        tails, few = np.empty((2, len(y))), last - first <= MAX_TERMS
        for rows, method in ((few, Counts._summed_tails), (~few, Counts._interpolated_tails)):
            if rows.any():
                tails[:, rows] = method(self._take(rows), y[rows], first[rows], last[rows])
        return tails

    def sample(self, components: Array, rng: np.random.Generator) -> Array:
        size = self.size.T[components]
        rate = np.exp(self.log_mean.T[components]) * rng.standard_gamma(size) / size
        return rng.poisson(np.minimum(rate, math.exp(MAX_LOG_MEAN))).astype(float)

    def _take(self, rows: Array) -> Self:
        return type(self)(self.log_mean[rows], self.size[rows])

    def _summed_tails(self, y: Array, first: Array, last: Array) -> Array:
        """Sum over the counts by a recurrence, which is far faster than a cdf for each."""
        tails = np.maximum([y - last, first - y], 0)
        cdf, log_masses = self.cdf(first), log_mass(first[:, None], self.log_mean, self.size)
        success = expit(self.log_mean - np.log(self.size))
        for step in range(int((last - first).max())):
            rows = np.flatnonzero(first + step < last)
            count, under = first[rows, None] + step, np.clip(y[rows] - first[rows] - step, 0, 1)
            tails[:, rows] += [under * cdf[rows] ** 2, (1 - under) * (1 - cdf[rows]) ** 2]
            with np.errstate(divide="ignore"):
                log_masses[rows] += np.log(success[rows] * (count + self.size[rows]) / (count + 1))
            cdf[rows] += np.exp(log_masses[rows]).mean(axis=1)
        return tails

    def _interpolated_tails(self, y: Array, first: Array, last: Array) -> Array:
        counts = np.round(np.geomspace(first + 1, last + 1, KNOTS) - 1)
        cdf = np.array([self.cdf(count) for count in counts])
        return squared_tails_through(counts + 0.5, cdf, y, np.clip(self.cdf(y), cdf[0], cdf[-1]))
