"""Where a model's uncertainty matters, and the acquisition function that reduces it there."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from credent._design.goals import Goals
from credent._design.scores import normal_scores
from credent._design.sizes import N_CANDIDATES
from credent._design.state import Surrogate, Survey
from credent._types import Array

N_POINTS = 2**15  # at which a space is surveyed. A well-known boundary is a thin band among them.
SURVEY_DRAWS = 100
# Inputs are sampled with their scores stretched by each of these, to reach a rare failure.
STRETCHES = np.array([1, 1.5, 2, 3])
# A point counts as near the boundary as if the model were this many times less sure of it.
WIDENING = 2
# No run is taken to be more exact than this share of the typical sd near the boundary. Otherwise a
# run beside an earlier one would seem to reveal a slope exactly.
NUGGET = 0.3
TINY = 1e-150  # keeps quotients finite, even squared
FAR = 1e6  # in sds from a limit; a quantity without uncertainty is this far from it


def stretched_scores(n: int, n_inputs: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return an importance sample (point, input) of standard normal scores, and its log weights.

    The weights are those of the whole mixture (Veach and Guibas, 1995), so they are bounded.
    """
    scores = normal_scores(n, n_inputs, rng) * np.repeat(STRETCHES, n // len(STRETCHES))[:, None]
    squares = np.sum(scores**2, axis=1, keepdims=True)
    log_ratios = squares / 2 * (1 - STRETCHES**-2.0) - n_inputs * np.log(STRETCHES)
    return scores, -logsumexp(log_ratios, axis=1)


def survey(model: Surrogate, goals: Goals, rows: pd.DataFrame, log_weights: Array) -> Survey:
    """Look at the `rows` that the inputs may take, and keep a sample of those that matter."""
    weights, quick = softmax(log_weights), model.thinned(SURVEY_DRAWS)
    outside, chances, relevance = 0, np.empty(len(rows)), []
    for start in range(0, len(rows), N_CANDIDATES):
        values = quick.values(rows.iloc[(chunk := slice(start, start + N_CANDIDATES))])
        is_outside = ~goals.are_met(values)
        outside += is_outside @ weights[chunk]
        chances[chunk] = is_outside.mean(axis=0)
        relevance.append(_log_relevance(goals, values))
    error = float(np.linalg.norm(weights * (chances - weights @ chances)))
    unsure = float(weights @ np.minimum(chances, 1 - chances))
    # Systematic resampling
    edges = np.cumsum(softmax(np.concatenate(relevance) + log_weights))
    drawn = np.searchsorted(edges, (np.arange(N_CANDIDATES) + 0.5) / N_CANDIDATES)
    kept, counts = np.unique(drawn, return_counts=True)
    return Survey(rows.iloc[kept], counts / N_CANDIDATES, np.asarray(outside), error, unsure)


class UncertaintyReduction:
    """The share of the surveyed rows' variance that a run would remove, after the earlier picks.

    For a boundary, that is the variance of whether each row meets the limits, to first order: a
    stepwise uncertainty reduction (Bect et al., arXiv 1009.5177). The draws are treated as
    Gaussian, so a pick conditions them as in a Kalman filter, and its neighbours have less to add.
    A run far from a limit counts for less, since it informs the boundary only as far as the model's
    form is right.

    noise: (aim,), the sd of a measurement.
    """

    def __init__(self, model: Surrogate, goals: Goals, found: Survey, noise: Array) -> None:
        values, self._goals = model.values(found.rows), goals
        wanted = _margins(goals, values) if goals.seeks_boundary else values[..., 0]
        wanted = wanted - wanted.mean(axis=0)
        wanted *= np.sqrt(found.weights) / np.linalg.norm(wanted, axis=0).clip(TINY)
        typical = np.exp(found.weights @ np.log(values[..., : len(goals.aims)].var(axis=0) + TINY))
        self._noise = len(values) * (noise**2 + NUGGET**2 * typical) + TINY
        # Both are (draw, draw): what is wanted, and the covariance that the picks leave.
        self._wanted, self._left = wanted @ wanted.T, np.eye(len(values))

    def gains(self, values: Array) -> Array:
        return np.sum([gain for gain, _ in self._by_aim(values)], axis=0, keepdims=True)

    def slopes(self, values: Array) -> Array:
        return np.stack([slopes() for _, slopes in self._by_aim(values)], axis=-1)

    def add(self, values: Array) -> None:
        for row in (values - values.mean(axis=0)).swapaxes(0, 1):
            for draws, noise in zip(row.T, self._noise, strict=False):
                left = self._left @ draws
                self._left -= np.outer(left, left / (max(draws @ left, 0) + noise))

    def _by_aim(self, values: Array) -> Iterator[tuple[Array, Callable[[], Array]]]:
        return (self._gain(aim, values[..., aim]) for aim in range(len(self._noise)))

    def _gain(self, aim: int, values: Array) -> tuple[Array, Callable[[], Array]]:
        """Return the gain (row,) of measuring one aim, and a function for its gradient."""
        draws = values - (means := values.mean(axis=0))
        pulled = self._wanted @ (left := self._left @ draws)
        variance = np.sum(draws * left, axis=0).clip(0) + self._noise[aim]
        gap = np.zeros(len(means))
        if self._goals.seeks_boundary:
            low, high = self._goals.limits[aim]
            gap = np.where(means - low < high - means, means - low, means - high) / WIDENING
        total = variance + len(draws) * gap**2
        gain = np.sum(left * pulled, axis=0).clip(0) / total
        return gain, lambda: 2 * (self._left @ pulled - gain * (left + gap / WIDENING)) / total


def _margins(goals: Goals, values: Array) -> Array:
    """Return (draw, row): how far the values lie inside their nearest limit, in posterior sds."""
    margins = np.full(values.shape[:2], FAR)
    for output, (low, high) in goals.limits.items():
        own = values[..., output]
        inside = np.minimum(own - low, high - own) / own.std(axis=0).clip(TINY)
        margins = np.minimum(margins, inside.clip(-FAR))
    return margins


def _log_relevance(goals: Goals, values: Array) -> Array:
    """Return (row,): the log of the variance that could be removed there, up to a constant."""
    if not goals.seeks_boundary:
        return np.log(values[..., 0].var(axis=0) + TINY)
    margins = _margins(goals, values)
    return -((margins.mean(axis=0) / (WIDENING * margins.std(axis=0).clip(1 / FAR))) ** 2)
