"""The tests of one target's held-out predictions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from credent._analysis.scores import (
    LEVEL,
    ClassPredictions,
    Predictions,
    ValuePredictions,
    coverage,
)
from credent._types import Array

LEAST_COVERAGE, WIDE_COVERAGE = 0.8, 0.98
LARGEST_OVERCONFIDENCE = 0.1
LARGEST_BIAS = 0.2  # of the typical error
LARGEST_LOSS = 0.1  # of a baseline's score
NEGLIGIBLE = 0.01  # of the plain mean's
BEYOND_CHANCE = 3.0  # standard errors, for one target


@dataclass(frozen=True, eq=False)
class Trial:
    """On the rows that have the target. A fault must pass `threshold` standard errors.

    clusters: (row,). Only whole ones are independent.
    """

    target: int
    own: Predictions
    baselines: Mapping[str, Predictions]
    clusters: Array
    threshold: float = BEYOND_CHANCE
    on_log_scale: bool = False

    @property
    def intervals(self) -> str:
        """Whether they are "narrow", "wide" or "right"."""
        assert isinstance(self.own, ValuePredictions)
        covered = coverage(self.own.below, self.own.up_to, LEVEL)[:, self.target]
        held, error = self._mean(covered)
        # Its error is that of a true 90%, unless the clusters show that it is larger.
        error = max(error, math.sqrt(LEVEL * (1 - LEVEL) / len(covered)))
        if held < min(LEAST_COVERAGE, LEVEL - self.threshold * error):
            return "narrow"
        return "wide" if held > max(WIDE_COVERAGE, LEVEL + self.threshold * error / 2) else "right"

    @property
    def overconfidence(self) -> tuple[float, float] | None:
        """The stated and the true chance of naming the right class, if the first is too high."""
        assert isinstance(self.own, ClassPredictions)
        stated, hits = (
            self.own.probabilities.max(axis=1),
            self.own.probabilities.argmax(axis=1) == self.own.observed,
        )
        return (
            (stated.mean(), hits.mean())
            if self._excess(stated - hits, LARGEST_OVERCONFIDENCE)
            else None
        )

    @property
    def normal_scores(self) -> Array:
        """Each value's place in its prediction, in sds. A limit has no error, but it has that."""
        assert isinstance(self.own, ValuePredictions)
        return ndtri(np.clip((self.own.below + self.own.up_to)[:, self.target] / 2, 1e-3, 1 - 1e-3))

    @property
    def bias(self) -> str | None:
        """Whether the predictions are too "low" or too "high"."""
        assert isinstance(self.own, ValuePredictions)
        errors, negligible = (
            (self.own.observed - self.own.mean)[:, self.target],
            NEGLIGIBLE * self._plain,
        )
        if self.on_log_scale or self.own.censored[:, self.target].any():
            errors, negligible = self.normal_scores, 0.0
        least = max(LARGEST_BIAS * math.sqrt(self._mean(errors**2)[0]), negligible)
        return next(
            (x for x, sign in (("low", 1), ("high", -1)) if self._excess(sign * errors, least)),
            None,
        )

    def loss_to(self, baseline: str) -> float:
        """By what share of that one's score it is worse, or 0 if not clearly."""
        other = self._losses(self.baselines[baseline])
        score = self._mean(other)[0]
        excess = self._excess(
            self._losses(self.own) - other, max(LARGEST_LOSS * score, NEGLIGIBLE * self._plain)
        )
        return excess and excess / max(score, np.finfo(float).tiny)

    @property
    def has_learned(self) -> bool:
        """Whether it does better than the plain mean."""
        gain, error = self._mean(self._losses(self.baselines["mean"]) - self._losses(self.own))
        return bool(gain > np.clip(error, NEGLIGIBLE * self._plain, LARGEST_LOSS * self._plain))

    @property
    def _plain(self) -> float:
        return self._mean(self._losses(self.baselines["mean"]))[0]

    def _excess(self, values: Array, least: float) -> float:
        """Their mean if it is above `least` and above 0 beyond chance; otherwise 0."""
        mean, error = self._mean(values)
        return mean if mean > max(least, self.threshold * error) else 0.0

    def _mean(self, values: Array) -> tuple[float, float]:
        """With its standard error."""
        weights = np.ones(len(values)) if self.own.weights is None else self.own.weights
        shares = weights.reshape(len(values), -1)[:, 0]
        shares = shares / shares.sum()
        mean, n_clusters = float(shares @ values), len(np.unique(self.clusters))
        if n_clusters == 1:
            return mean, math.inf
        totals = np.bincount(self.clusters, shares * (values - mean))
        return mean, math.sqrt(totals @ totals * n_clusters / (n_clusters - 1))

    def _losses(self, predictions: Predictions) -> Array:
        """For each row, the log loss or the CRPS."""
        if isinstance(predictions, ClassPredictions):
            return predictions.losses
        return predictions.crps[:, self.target]
