"""Mixtures of negative binomial distributions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy
from scipy.special import betainc, expit, logsumexp, ndtr

from credent._models.distributions.base import Distribution, squared_tails_through
from credent._models.operations import NUMPY, Operations
from credent._types import Array

NEGLECTED_TAIL = 1e-5  # of the probability at each end, which the CRPS ignores
# Adding a count's probability to a running sum takes about 1/200 of the time of one `cumulative`.
# So the sum beats a search for a quantile, and an interpolation for the CRPS, up to these lengths.
MAX_QUANTILE_TERMS, MAX_CRPS_TERMS = 2048, 16_384
MIN_START = 200  # below it, a sum starts from 0 instead of from a `cumulative`
KNOTS = 128  # of the interpolation
TERMS_AT_ONCE = 16
CACHED_VALUES = 2**14  # rows × components, whose terms then stay in the processor's cache
MIN_LOG_MASS = -700.0  # a smaller probability would underflow
MAX_LOG_QUANTILE = 16.0  # the quantiles of a count with a larger log mean are in proportion to it
MAX_SCORE = 8.0  # the probability of a larger normal score rounds to 1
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


def poisson_share(mean: Array, variance: Array) -> Array:
    """Return the share of the variance of a count's logarithm that is Poisson scatter.

    The rest is the rate's, which is taken to be lognormal. The scatter is that at its median.
    """
    mean = np.maximum(mean, 1e-9)
    of_rate = np.maximum(variance - mean, 0) / mean**2
    return 1 / (1 + np.log1p(of_rate) * mean / np.sqrt(1 + of_rate))


def quantiles_at_scores(log_mean: Array, size: Array, scores: Array) -> Array:
    """Return the quantiles at which the standard normal distribution has these values."""
    log_odds = np.minimum(log_mean, MAX_LOG_QUANTILE) - np.log(size)
    excess = np.exp(np.maximum(log_mean - MAX_LOG_QUANTILE, 0))
    shares = ndtr(np.clip(scores, -MAX_SCORE, MAX_SCORE))
    return np.round(excess * scipy.stats.nbinom.ppf(shares, size, expit(-log_odds)))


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
        (mean, sd), odds = self._mean_and_sd, math.sqrt(q / (1 - q))
        # Cantelli's inequality gives a bracket: the quantile is above `low`, and at most `high`.
        low, high = np.maximum(np.ceil(mean - sd / odds) - 1, -1), np.ceil(mean + sd * odds)
        starts = np.where(mean + sd < MAX_QUANTILE_TERMS / 2, low + 1, np.nan)
        starts[starts < MIN_START] = 0
        for rows, counts, cdf in self._running_sums(starts, q, MAX_QUANTILE_TERMS):
            below = counts[:, 0] - 1 + np.sum(cdf < q, axis=1)
            low[rows], high[rows] = below, np.where(cdf[:, -1] < q, high[rows], below + 1)
        return self._bisect(q, low, high)

    def component_moments(self) -> tuple[Array, Array, Array | float]:
        mean = np.exp(self.log_mean)
        return mean, mean + mean**2 / self.size, 1.0

    def squared_tails(self, y: Array) -> Array:
        first, (mean, sd) = self.quantile(NEGLECTED_TAIL), self._mean_and_sd
        is_short = mean + 8 * sd - first < MAX_CRPS_TERMS
        starts, end = np.where(is_short, first, np.nan), 1 - NEGLECTED_TAIL
        tails, is_done = np.maximum([np.zeros(len(y)), first - y], 0), np.zeros(len(y), dtype=bool)
        for rows, counts, cdf in self._running_sums(starts, end, MAX_CRPS_TERMS):
            under, is_done[rows] = np.clip(y[rows, None] - counts, 0, 1), cdf[:, -1] >= end
            tails[:, rows] += np.sum([under * cdf**2, (1 - under) * (1 - cdf) ** 2], axis=2)
            tails[0, rows] += np.where(is_done[rows], np.maximum(y[rows] - counts[:, -1] - 1, 0), 0)
        if (rest := ~is_done).any():
            tails[:, rest] = self._take(rest)._interpolated_tails(y[rest], first[rest])
        return tails

    def sample(
        self, components: Array, rng: np.random.Generator, scores: Array | None = None
    ) -> Array:
        size = self.size.T[components]
        if scores is not None:
            return quantiles_at_scores(self.log_mean.T[components], size, scores)
        rate = np.exp(self.log_mean.T[components]) * rng.standard_gamma(size) / size
        return rng.poisson(np.minimum(rate, math.exp(MAX_LOG_MEAN))).astype(float)

    @cached_property
    def _mean_and_sd(self) -> tuple[Array, Array]:
        mean, *variances = self.moments()
        return mean, np.sqrt(sum(variances))

    def _take(self, rows: Array) -> Self:
        return type(self)(self.log_mean[rows], self.size[rows])

    def _running_sums(
        self, starts: Array, until: float, max_terms: int
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Yield some rows, their next counts (row, term), and the cdf there, by a recurrence.

        A row goes from its start until the cdf reaches `until`, or for `max_terms`. It is left out
        if its start is NaN, or if a component is so far above it that the recurrence would fail.
        """
        size, means = self.size, np.exp(self.log_mean)
        log_masses, at_starts = -size * np.log1p(means / size), np.zeros(len(starts))
        if (late := starts > 0).any():
            log_masses[late] = log_mass(starts[late, None], self.log_mean[late], size[late])
            at_starts[late] = self._take(late).cdf(starts[late] - 1)
        is_lost = np.any((means > starts[:, None]) & (log_masses < MIN_LOG_MASS), axis=1)
        wanted = np.flatnonzero(~np.isnan(starts) & ~is_lost)
        at_once = max(CACHED_VALUES // size.shape[1], 1)
        for rows in np.split(wanted, range(at_once, len(wanted), at_once)):
            masses, below = np.exp(log_masses[rows]), at_starts[rows]
            # From count k − 1 to k, a mass is multiplied by limit + excess / k.
            limit = means[rows] / (means[rows] + size[rows])
            excess = limit * (size[rows] - 1)
            for done in range(0, max_terms, TERMS_AT_ONCE):
                if not len(rows):
                    break
                counts = starts[rows, None] + done + np.arange(TERMS_AT_ONCE)
                sums = np.empty(counts.shape)
                for term, inverse in enumerate(1 / (counts.T[..., None] + 1)):
                    sums[:, term] = masses.sum(axis=1)
                    masses *= limit + excess * inverse
                cdf = below[:, None] + np.cumsum(sums, axis=1) / size.shape[1]
                yield rows, counts, cdf
                goes_on = cdf[:, -1] < until
                rows, masses, below, limit, excess = (
                    x[goes_on] for x in (rows, masses, cdf[:, -1], limit, excess)
                )

    def _bisect(self, q: float, low: Array, high: Array) -> Array:
        """Narrow a quantile's bracket, on a log scale."""
        while True:
            middle = np.maximum(np.floor(np.sqrt(low + 2) * np.sqrt(high + 2) - 2), low + 1)
            if not (rows := (low < middle) & (middle < high)).any():
                return high
            reached = np.zeros(len(rows), dtype=bool)
            reached[rows] = self._take(rows).cdf(middle[rows]) >= q
            low, high = np.where(rows & ~reached, middle, low), np.where(reached, middle, high)

    def _interpolated_tails(self, y: Array, first: Array) -> Array:
        last = self.quantile(1 - NEGLECTED_TAIL)
        counts = np.round(np.geomspace(first + 1, last + 1, KNOTS) - 1)
        cdf = np.array([self.cdf(count) for count in counts])
        return squared_tails_through(counts + 0.5, cdf, y, np.clip(self.cdf(y), cdf[0], cdf[-1]))
