"""A Gaussian copula: how the errors of a row's targets vary together, as normal scores.

A score is an error in units of its predictive sd. It is given by its two `ends` (2, row, target),
which are equal for an exact value, differ for a censored or rounded one, and are both infinite
where the value is missing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from credent._analysis.attenuation import Attenuation
from credent._types import Array

MAX_SCORE = 4.0  # of a training row, so that no single outlier sets a correlation
MIN_ROWS = 5  # that have both of two targets, for any correlation between them
MIN_EVIDENCE = 3.0  # the Bayes factor for a correlation, times the number of other targets
SWEEPS = 60  # of the stochastic EM that fills in the scores; the second half are averaged
EM_RIDGE = 0.4  # its weight, beside the sampling error of the correlations
KEPT_SWEEPS = 4  # of those, for cross-validation
RIDGES = np.r_[np.geomspace(1e-4, 100, 19), 1e9]  # among which a regression chooses
MIN_VARIANCE = 1e-6  # of a score given the others, which keeps every matrix invertible
LATTICE_POINTS = 1024  # give the probability of a box to about 0.001
FAR = 30.0  # replaces an infinite score
UNKNOWN = np.reshape([-np.inf, np.inf], (2, 1, 1))  # the ends of a missing score


class Conditional(NamedTuple):
    """The scores of all targets, given those of some.

    slopes: (known, target), which give the mean. variance: (target,), what remains around it.
    """

    slopes: Array
    variance: Array


@dataclass(frozen=True, eq=False)
class Copula:
    """moments: (target, target), the scores' second moments; 0 between unrelated targets.

    counts: (target, target), how many independent rows had both, or else linked them.
    completed: (sweep, row, target), the scores that it was fitted to, filled in at random.
    """

    moments: Array
    counts: Array
    completed: Array
    attenuation: Attenuation
    _conditionals: dict[bytes, Conditional] = field(default_factory=dict)

    @classmethod
    def fit(cls, ends: Array, weights: Array, poisson_shares: Array | float = 0.0) -> Self:
        """weights: (row,), how much each counts as independent. poisson_shares: (row, target)."""
        ends = np.where(ends[0] < ends[1], ends, ends.clip(-MAX_SCORE, MAX_SCORE))
        is_seen = is_measured(ends)
        counts = (is_seen.T * weights) @ is_seen
        scores = truncated_moments(ends)[0]
        moments, completed = _complete(ends, _related(scores, is_seen, weights, counts))
        shares = np.where(is_seen, poisson_shares, np.nan)
        attenuation = Attenuation.fit(scores, shares, _normalised(moments))
        return cls(moments, _through_chains(counts), completed, attenuation)

    @property
    def correlation(self) -> Array:
        return _normalised(self.moments)

    @property
    def n_rows(self) -> int:
        return self.completed.shape[1]

    @property
    def is_independent(self) -> bool:
        return np.count_nonzero(self.moments) == len(self.moments)

    def without(self, rows: Array) -> Self:
        """Return the copula of the other rows. `rows` is a mask."""
        completed = self.completed[:, ~rows]
        moments = _moments(completed.reshape(-1, len(self.moments)), self.moments != 0)
        return type(self)(moments, self.counts * np.mean(~rows), completed, self.attenuation)

    def given(self, is_known: Array) -> Conditional:
        """Regress each target's score on the known ones that are related to it."""
        if (key := is_known.tobytes()) not in self._conditionals:
            slopes, variance = np.zeros(self.moments.shape), np.ones(len(is_known))
            for related in np.unique(self.moments != 0, axis=0):
                known, others = (np.flatnonzero(related & x) for x in (is_known, ~is_known))
                if len(known) and len(others):
                    slopes[np.ix_(known, others)], variance[others] = self._ridge(known, others)
            self._conditionals[key] = Conditional(slopes[is_known], variance)
        return self._conditionals[key]

    def conditioned(self, ends: Array) -> tuple[Array, Array]:
        """Return the mean and variance (row, target) of each score, given the row's others."""
        (values, doubts), shape = truncated_moments(ends), ends.shape[1:]
        means, variances = np.zeros(shape), np.ones(shape)
        for rows, is_known in patterns(is_measured(ends)):
            slopes, variance = self.given(is_known)
            means[rows] = values[rows][:, is_known] @ slopes
            variances[rows] = np.minimum(variance + doubts[rows][:, is_known] @ slopes**2, 1)
        return means, variances

    def correlations_given(self, is_known: Array, poisson_shares: Array) -> Array:
        """Return the correlations (row, target, target) of what known scores leave unexplained.

        poisson_shares: (row, target), whose attenuation replaces that of the training rows.
        """
        residual = np.eye(len(is_known))
        residual[is_known] -= self.given(is_known).slopes
        covariance = residual.T @ self.moments @ residual
        covariance -= np.diag(self.attenuation.shares * self.moments.diagonal())
        covariance *= np.outer(~is_known, ~is_known)
        of_rates = _normalised(covariance + MIN_VARIANCE * np.eye(len(is_known)))
        return self.attenuation.applied_to(of_rates, poisson_shares)

    def _ridge(self, known: Array, others: Array) -> Conditional:
        """Choose each target's ridge by generalised cross-validation (Golub et al. 1979).

        That criterion is also the variance in a new row, even with more known targets than rows.
        It is widened as Student's t would be, for being estimated.
        """
        correlation, sds = self.correlation, np.sqrt(self.moments.diagonal())
        values, vectors = np.linalg.eigh(correlation[np.ix_(known, known)])
        loadings = vectors.T @ correlation[np.ix_(known, others)]
        inverses = 1 / (values + RIDGES[:, None])
        residuals = 1 - (2 * inverses - values * inverses**2) @ loadings**2
        n_rows = self.counts[np.ix_(known, others)].max(axis=0).clip(1)
        freedom = np.maximum(n_rows - (inverses @ values)[:, None], 1e-9)
        criteria = residuals.clip(MIN_VARIANCE) * (n_rows / freedom) ** 2 * (1 + 2 / freedom)
        best, share = criteria.argmin(axis=0), criteria.min(axis=0).clip(max=1)
        slopes = vectors @ (inverses[best].T * loadings) * sds[others] / sds[known, None]
        # The more that is explained, the more the scores' own size replaces the predicted 1.
        return Conditional(slopes, share * sds[others] ** (2 * (1 - share)))


def is_measured(ends: Array) -> Array:
    return np.isfinite(ends[0]) | np.isfinite(ends[1])


def patterns(is_known: Array) -> Iterator[tuple[Array, Array]]:
    """Yield the rows that have each pattern of known targets, and that pattern."""
    distinct, codes = np.unique(is_known, axis=0, return_inverse=True)
    for code, pattern in enumerate(distinct):
        yield np.flatnonzero(codes.ravel() == code), pattern


def truncated_moments(ends: Array) -> tuple[Array, Array]:
    """Return the mean and variance of a standard normal variable between its ends."""
    sign, low, high = _in_lower_tail(ends)
    with np.errstate(all="ignore"):  # at exact values
        log_mass = log_ndtr(high) + np.log(-np.expm1(log_ndtr(low) - log_ndtr(high)))
        at_low, at_high = (np.exp(-x * x / 2 - log_mass) / np.sqrt(2 * np.pi) for x in (low, high))
        mean = at_low - at_high
        variance = 1 + low * at_low - high * at_high - mean**2
    is_exact = high - low < 1e-4
    return sign * np.where(is_exact, low, mean), np.where(is_exact, 0, variance.clip(0, 1))


def truncated_quantiles(ends: Array, shares: Array) -> Array:
    """Return quantiles of a standard normal variable between its ends."""
    sign, low, high = _in_lower_tail(ends)
    shares = np.where(sign < 0, 1 - shares, shares)
    log_cdf = log_ndtr(high) + np.log1p((1 - shares) * np.expm1(log_ndtr(low) - log_ndtr(high)))
    return sign * np.clip(ndtri_exp(log_cdf), low, high)


def box_probability(below: Array, up_to: Array, correlations: Array) -> Array:
    """Return the probability (row,) that every target lies between two of its own quantiles.

    The integral is by separation of variables (Genz 1992) on a fixed lattice, with the narrowest
    range first.

    below, up_to: (row, target), the cumulative probabilities at the ends.
    correlations: (row, target, target).
    """
    widths = np.maximum(up_to - below, 0)
    if np.count_nonzero(correlations) == widths.size:
        return widths.prod(axis=1)
    order = np.argsort(widths, axis=1, kind="stable")
    ends = ndtri(np.take_along_axis(np.array([below, below + widths]).clip(0, 1), order[None], 2))
    rows = np.arange(len(order))[:, None, None]
    roots = np.linalg.cholesky(correlations[rows, order[:, :, None], order[:, None]])
    points, probabilities = _lattice(order.shape[1]), np.empty(len(order))
    for row, root in enumerate(roots):
        drawn, product = np.zeros(points.shape), np.ones(LATTICE_POINTS)
        for i, shares in enumerate(points):
            low, high = ndtr((ends[:, row, i, None] - root[i, :i] @ drawn[:i]) / root[i, i])
            product *= high - low
            drawn[i] = ndtri(low + shares * (high - low)).clip(-FAR, FAR)
        probabilities[row] = product.mean()
    return probabilities


def _lattice(n_dimensions: int) -> Array:
    """Return points (dimension, point) of a Kronecker sequence, stratified along the first axis."""
    primes = [n for n in range(2, 12 * n_dimensions) if (n % np.arange(2, int(n**0.5) + 1)).all()]
    steps = np.r_[1 / LATTICE_POINTS, np.sqrt(primes[: n_dimensions - 1])]
    return np.outer(steps, np.arange(LATTICE_POINTS) + 0.5) % 1


def _in_lower_tail(ends: Array) -> tuple[Array, Array, Array]:
    """Reflect intervals into the tail that floating point resolves. Return the sign and ends."""
    low, high = ends.clip(-FAR, FAR)
    sign = np.where(low + high > 0, -1, 1)
    return sign, np.minimum(sign * low, sign * high), np.maximum(sign * low, sign * high)


def _related(scores: Array, is_seen: Array, weights: Array, counts: Array) -> Array:
    """Say which targets (target, target) are joined by a chain of evident correlations.

    A correlation is evident if its Bayes factor against zero, under a uniform prior, exceeds the
    number of other targets. So chance relates about as few targets in a wide table as in a narrow.
    """
    scores = scores.clip(-MAX_SCORE, MAX_SCORE)
    squares = (scores.T**2 * weights) @ is_seen
    products = (scores.T * weights) @ scores
    explained = (products**2 / np.maximum(squares * squares.T, 1e-300)).clip(max=1 - 1e-12)
    n = counts.clip(1)
    log_factors = np.log(np.pi / 2 / n) / 2 - (n - 3) / 2 * np.log1p(-explained)
    related = (log_factors > np.log(MIN_EVIDENCE * max(len(counts) - 1, 1))) & (counts >= MIN_ROWS)
    related |= np.eye(len(counts), dtype=bool)
    while ((wider := related * 1.0 @ related > 0) != related).any():
        related = wider
    return related


def _through_chains(counts: Array) -> Array:
    """Where two targets share too few rows, count the rows that link them through others.

    A chain of targets counts as its weakest link, and the best chain is taken.
    """
    if (is_enough := counts >= MIN_ROWS).all():
        return counts
    linked = counts
    for via in range(len(counts)):
        linked = np.maximum(linked, np.minimum.outer(linked[via], linked[via]))
    return np.where(is_enough, counts, linked)


def _complete(ends: Array, related: Array) -> tuple[Array, Array]:
    """Return the second moments, and a few completions of the scores, by stochastic EM."""
    scores, is_open = truncated_moments(ends)[0], (ends[0] < ends[1]) & (related.sum(axis=0) > 1)
    if not is_open.any():
        return _moments(scores, related), scores[None]
    rng, sweeps = np.random.default_rng(0), []
    # Without a ridge, the completed scores come to explain each other. It is in proportion to what
    # each target's closest relative leaves unexplained, so that it spares an exact relation.
    size = EM_RIDGE * np.sqrt((related.sum(axis=0) - 2).clip(0) / len(scores))
    for _ in range(SWEEPS):
        moments = _moments(scores, related)
        unexplained = 1 - np.max(_normalised(moments) ** 2 - np.eye(len(moments)), axis=0)
        precision = np.linalg.inv(moments + np.diag(size * unexplained * moments.diagonal()))
        for i in np.flatnonzero(is_open.any(axis=0)):
            rows, sd = is_open[:, i], precision[i, i] ** -0.5
            mean = scores[rows, i] - scores[rows] @ precision[i] * sd**2
            drawn = truncated_quantiles((ends[:, rows, i] - mean) / sd, rng.random(len(mean)))
            scores[rows, i] = mean + sd * drawn
        sweeps.append(scores.copy())
    settled = np.array(sweeps[SWEEPS // 2 :])
    return _moments(np.concatenate(settled), related), settled[:: len(settled) // KEPT_SWEEPS + 1]


def _moments(scores: Array, related: Array) -> Array:
    return related * (scores.T @ scores) / max(len(scores), 1) + MIN_VARIANCE * np.eye(len(related))


def _normalised(covariance: Array) -> Array:
    sds = np.sqrt(covariance.diagonal())
    return covariance / np.outer(sds, sds)
