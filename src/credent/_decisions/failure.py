"""The probability of failure under every posterior draw, by adaptive importance sampling.

Inputs and noise are functions of standard normal scores. If a plain sample of those is not enough,
a wide one follows. Each later stage centres a mixture of normal distributions on the failures so
far, or on the nearest misses, as in the cross-entropy method. The estimate then takes a fresh
sample of the last mixture, since the points that it was fitted to would bias it.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.special import logsumexp, ndtri, stdtrit

from credent._design.scores import sobol_points
from credent._models.gaussian_process.kernel import squared_distances
from credent._types import Array

REPLICATES = 8  # independent scrambles of each stage, whose differences give the Monte Carlo error
PLAIN_POINTS, STAGE_POINTS, FINAL_POINTS, MAX_POINTS = 2048, 512, 4096, 16_384
MAX_STAGES = 10  # each reaches most of an sd further out, so these find about 1e-10
RELATIVE_ERROR = 0.02  # of the typical draw's probability, at which the plain sample is enough
NEAREST_MISSES = 128  # stand in for the failures of a draw that has fewer
COMPONENTS = (2, 6, 16)  # the sizes of mixture that are tried, for separate ways to fail
POINTS_TO_CLUSTER = 1024
PLAIN_SHARE = 0.1  # of a final mixture
# Failures often lie at the edge of the runs, where a fit errs by more than its draws differ. So a
# 90% interval takes the middle 95% of the draws; docs/benchmarks.md has the coverage.
INTERVAL_QUANTILES = (0.025, 0.975)


@dataclass(frozen=True)
class Estimate:
    """A number, with the ends of its 90% interval. It unpacks as those three.

    Attributes
    ----------
    value : float
        The posterior mean.
    lower, upper : float
        They allow for the model's uncertainty, and for the Monte Carlo error.

    Examples
    --------
    >>> from credent import Estimate
    >>> value, lower, upper = Estimate(value=0.02, lower=0.01, upper=0.04)
    """

    value: float
    lower: float
    upper: float

    def __iter__(self) -> Iterator[float]:
        return iter((self.value, self.lower, self.upper))


@dataclass(frozen=True, eq=False)
class _Mixture:
    """Normal distributions with `centres` (component, dimension), and one `sd`."""

    centres: Array
    shares: Array
    sd: float = 1.0

    def sample(self, n: int, rng: np.random.Generator) -> Array:
        """Return scores (point, dimension), one replicate after another."""
        size = n // REPLICATES, self.centres.shape[1] + 1
        points = np.vstack([sobol_points(*size, rng) for _ in range(REPLICATES)])
        components = np.searchsorted(np.cumsum(self.shares)[:-1], points[:, 0])
        return self.centres[components] + self.sd * ndtri(points[:, 1:])

    def log_ratio(self, scores: Array) -> Array:
        """Return the log of its density over the standard normal's."""
        terms = np.log(self.shares) - squared_distances(scores, self.centres) / (2 * self.sd**2)
        standard = scores.shape[1] * math.log(self.sd) - np.vecdot(scores, scores) / 2
        return logsumexp(terms, axis=1) - standard


class _Sample:
    """probabilities, errors: (draw,), each draw's estimate and its standard error."""

    def __init__(self, scores: Array, weights: Array, margins: Array) -> None:
        self.scores, self.weights, self.margins = scores, weights, margins
        parts = ((margins < 0) * weights).reshape(len(margins), REPLICATES, -1).sum(axis=2)
        self.probabilities = parts.sum(axis=1)
        self.errors = parts.std(axis=1, ddof=1) * math.sqrt(REPLICATES)
        self.varies = np.ptp(margins, axis=1) > 0

    @classmethod
    def of(
        cls,
        mixture: _Mixture,
        n: int,
        margins_at: Callable[[Array], Array],
        rng: np.random.Generator,
    ) -> Self:
        scores = mixture.sample(n, rng)
        return cls(scores, np.exp(-mixture.log_ratio(scores)) / n, margins_at(scores))

    @property
    def is_precise(self) -> bool:
        return bool(np.mean(self.errors < RELATIVE_ERROR * self.probabilities) >= 0.5)

    @property
    def is_limiting(self) -> bool:
        """Whether the Monte Carlo error is over half of the spread between the draws."""
        return bool(2 * self.errors.mean() > self.probabilities.std())

    def estimate(self) -> Estimate:
        """Spread each draw's probability over the quantiles of its own Monte Carlo error."""
        shares, is_seen = (np.arange(40)[:, None] + 0.5) / 40, self.probabilities > 0
        relative = self.errors / np.where(is_seen, self.probabilities, 1)
        seen = self.probabilities * np.exp(stdtrit(REPLICATES - 1, shares) * relative)
        # A draw without a failure could have had one at its nearest miss.
        unseen = -np.log(shares) * self.varies * self.weights[self.margins.argmin(axis=1)]
        lower, upper = np.quantile(np.where(is_seen, seen, unseen), INTERVAL_QUANTILES)
        value = self.probabilities.mean()
        return Estimate(*np.clip([value, min(lower, value), max(upper, value)], 0, 1).tolist())


def failure_probability(
    margins_at: Callable[[Array], Array],
    n_dimensions: int,
    rng: np.random.Generator,
    max_points: int = MAX_POINTS,
) -> tuple[Estimate, Array]:
    """Return the probability of a negative margin, and the weights of the last call's points.

    margins_at: maps scores (point, dimension) to margins (draw, point).
    max_points: of the sample that is taken if the Monte Carlo error rivals the model's own.
    """
    plain = _Mixture(np.zeros((1, n_dimensions)), np.ones(1))
    sample = _Sample.of(plain, PLAIN_POINTS, margins_at, rng)
    if not sample.is_precise and sample.varies.any():
        mixture = _with_plain(_adapt(margins_at, plain, sample.scores, sample.margins, rng))
        sample = _Sample.of(mixture, FINAL_POINTS, margins_at, rng)
        if sample.is_limiting and max_points > FINAL_POINTS:
            mixture = _with_plain(_fitted(sample.scores, sample.margins, sample.weights, rng))
            sample = _Sample.of(mixture, max_points, margins_at, rng)
    return sample.estimate(), sample.weights


def _adapt(
    margins_at: Callable[[Array], Array],
    plain: _Mixture,
    scores: Array,
    margins: Array,
    rng: np.random.Generator,
) -> _Mixture:
    """Every point is weighted against all the stages together (Cornuet et al., arXiv 0907.1254)."""
    stages, mixture = [(PLAIN_POINTS, plain)], replace(plain, sd=1 + 2 / math.sqrt(scores.shape[1]))
    for _ in range(MAX_STAGES):
        stages.append((STAGE_POINTS, mixture))
        new = mixture.sample(STAGE_POINTS, rng)
        scores, margins = np.vstack([scores, new]), np.hstack([margins, margins_at(new)])
        weights = np.exp(-logsumexp([math.log(n) + x.log_ratio(scores) for n, x in stages], axis=0))
        mixture = _fitted(scores, margins, weights, rng)
        if len(stages) > 2 and np.mean(np.sum(margins < 0, axis=1) > NEAREST_MISSES) >= 0.75:
            break
    return mixture


def _fitted(scores: Array, margins: Array, weights: Array, rng: np.random.Generator) -> _Mixture:
    """Fit a mixture to the failures, in which every draw has the same say, however few it has."""
    thresholds = np.partition(margins, NEAREST_MISSES, axis=1)[:, NEAREST_MISSES, None]
    masses = (margins <= np.maximum(thresholds, 0)) * weights
    # Square roots keep a few heavy points from deciding the fit, and losing a way to fail.
    masses = np.sqrt(np.mean(masses / masses.sum(axis=1, keepdims=True), axis=0))
    masses /= masses.sum()
    points, n_effective = rng.choice(scores, POINTS_TO_CLUSTER, p=masses), 1 / np.sum(masses**2)

    def penalised_fit(mixture: _Mixture) -> float:
        """Akaike's criterion. In many dimensions, a needless component's centre is mostly noise."""
        return n_effective * mixture.log_ratio(points).mean() - mixture.centres.size

    return max((_clustered(points, n, rng) for n in COMPONENTS), key=penalised_fit)


def _clustered(points: Array, n_clusters: int, rng: np.random.Generator) -> _Mixture:
    with warnings.catch_warnings(action="ignore"):  # of empty clusters, which are dropped
        centres, clusters = kmeans2(points, n_clusters, minit="++", rng=rng)
    used, counts = np.unique(clusters, return_counts=True)
    return _Mixture(centres[used], counts / counts.sum())


def _with_plain(mixture: _Mixture) -> _Mixture:
    """Add the standard normal distribution as a component, which bounds the weights."""
    centres = np.vstack([0 * mixture.centres[0], mixture.centres])
    return _Mixture(centres, np.r_[PLAIN_SHARE, (1 - PLAIN_SHARE) * mixture.shares])
