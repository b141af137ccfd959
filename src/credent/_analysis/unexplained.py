"""The variation that a fit failed to explain, which intervals on derived numbers must allow for.

A posterior can be sure of a wrong structure: it may switch off an input that matters, and credit
its effect to another input or to noise. Its draws then agree with each other, but its held-out
error exceeds the noise. Nothing says which inputs that excess belongs to.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from credent._analysis.scores import ClassPredictions, Predictions, central_interval
from credent._data.measurements import Measurements
from credent._data.problem import Problem
from credent._models import Family
from credent._models.families import ValueFamily
from credent._types import Array

# Few rows cannot tell noise from an effect that was missed. At this many, half of a learned noise
# counts as unexplained.
ROWS_TO_LEARN_NOISE = 30


@dataclass(frozen=True, eq=False)
class Unexplained:
    """What is known of a fit's errors, on the model's scale. Classes count as one target.

    n_rows: how many rows the noise was learned from.
    stated_noise: the variance (target,) of the noise, if the user stated it.
    squared_errors: (row, target), at held-out rows, less any known errors. NaN where missing.
    weights, clusters: (row,), of those rows.
    """

    n_rows: int
    stated_noise: Array | None
    squared_errors: Array
    weights: Array
    clusters: Array

    @classmethod
    def of(
        cls, problem: Problem, family: Family, held_out: tuple[Array, Predictions] | None
    ) -> Self:
        """`held_out` has the positions of the held-out rows, and their predictions."""
        n_rows, stated = len(problem.data), _stated_noise(family)
        if held_out is None or problem.clusters is None:
            return cls(n_rows, stated, np.empty((0, 1)), np.empty(0), np.empty(0, dtype=int))
        rows, predictions = held_out
        data = problem.data[rows]
        errors = _squared_errors(predictions, problem) - data.fields.get("errors", 0) ** 2
        weights = np.ravel(data.fields.get("weights", np.ones(len(rows))))
        clusters = np.unique(problem.clusters[rows], return_inverse=True)[1]
        return cls(n_rows, stated, errors, weights, clusters)

    def variance(self, scatter: Array, rng: np.random.Generator) -> Array:
        """Draw the variance (draw, target) that is neither explained nor noise.

        scatter: (draw, target), each posterior draw's mean noise variance.
        """
        noise = self.stated_noise
        if noise is None:
            noise = scatter * self.n_rows / (self.n_rows + ROWS_TO_LEARN_NOISE)
        # Without held-out rows, or by luck, the error seems smaller than the fit's own scatter.
        error = np.maximum(self._mean_squared_error(len(scatter), rng), scatter)
        return np.maximum(error - noise, 0)

    @property
    def mean_squared_error(self) -> Array:
        """(target,), of the held-out values, or 0 without any."""
        return self._averaged(self.weights)

    def _mean_squared_error(self, n_draws: int, rng: np.random.Generator) -> Array:
        """Draw it by a Bayesian bootstrap of the clusters."""
        of_clusters = rng.exponential(size=(n_draws, self.clusters.max(initial=0) + 1))
        return self._averaged(of_clusters[:, self.clusters] * self.weights)

    def _averaged(self, weights: Array) -> Array:
        is_known = np.isfinite(self.squared_errors)
        totals = weights @ np.where(is_known, self.squared_errors, 0)
        return totals / (weights @ is_known + np.finfo(float).tiny)


def share_intervals(shares: Array, unexplained: Array, rng: np.random.Generator) -> Array:
    """Return the median, lower end and upper end of shares of variance, such as Sobol indices.

    Any part of what is unexplained may belong to an input, or may have been wrongly credited to
    it. So for the interval, each draw moves up or down by a uniformly distributed part of it.

    shares: (draw, input).
    unexplained: (draw, input or 1), as a share of the same variance.
    """
    moved = shares + unexplained * rng.uniform(-1, 1, shares.shape)
    median, (_, lower, upper) = np.median(shares, axis=0), central_interval(moved.clip(0, 1))
    return np.array([median, np.minimum(lower, median), np.maximum(upper, median)])


def _stated_noise(family: Family) -> Array | None:
    if not isinstance(family, ValueFamily):
        return None
    if family.noise.is_misfit:
        return np.square(family.noise.floor)
    return None if family.noise.is_learned else np.square(family.noise.unit)


def _squared_errors(predictions: Predictions, problem: Problem) -> Array:
    if isinstance(predictions, ClassPredictions):  # the Brier score
        probabilities = predictions.probabilities
        is_observed = predictions.observed[:, None] == np.arange(probabilities.shape[1])
        return np.square(is_observed - probabilities).sum(axis=1, keepdims=True)
    targets = problem.targets
    assert isinstance(targets, Measurements)
    encode = np.log1p if targets.are_counts else targets.scales.encode
    return predictions.known_errors(encode(predictions.observed) - encode(predictions.median)) ** 2
