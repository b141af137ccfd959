"""The statistical tests of one target's held-out predictions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import ndtri

from credent._analysis.scores import (
    LEVEL,
    ClassPredictions,
    Predictions,
    ValuePredictions,
    coverage,
)
from credent._analysis.verdict import thresholds
from credent._types import Array


@dataclass(frozen=True, eq=False)
class TargetChecks:
    """Tests on the rows where `target` was measured, by the fit (`own`) and by its baselines.

    clusters: (row,). Standard errors treat each cluster as one independent observation.
    standard_errors: how many of them a finding must exceed.
    """

    target: int
    own: Predictions
    baselines: Mapping[str, Predictions]
    clusters: Array
    standard_errors: float = thresholds.STANDARD_ERRORS
    on_log_scale: bool = False
    is_scored_in_logs: bool = False

    @cached_property
    def n_clusters(self) -> int:
        return len(np.unique(self.clusters))

    @property
    def intervals(self) -> Literal["narrow", "wide", "right"]:
        """Judge the width of the 90% intervals by their coverage."""
        assert isinstance(self.own, ValuePredictions)
        covered = coverage(self.own.below, self.own.up_to, LEVEL)[:, self.target]
        share, error = self._mean_and_error(covered)
        # The binomial error of a true 90%, unless the clusters show that the error is larger.
        margin = self.standard_errors * max(error, math.sqrt(LEVEL * (1 - LEVEL) / len(covered)))
        if share < min(thresholds.MIN_COVERAGE, LEVEL - margin):
            return "narrow"
        return "wide" if share > max(thresholds.MAX_COVERAGE, LEVEL + margin / 2) else "right"

    @property
    def overconfidence(self) -> tuple[float, float] | None:
        """The predicted class's mean probability and the accuracy, if the first is too high."""
        assert isinstance(self.own, ClassPredictions)
        stated = self.own.probabilities.max(axis=1)
        is_right = self.own.probabilities.argmax(axis=1) == self.own.observed
        if self._significant_mean(stated - is_right, thresholds.MAX_OVERCONFIDENCE):
            return stated.mean(), is_right.mean()
        return None

    @property
    def normal_scores(self) -> Array:
        """Each value's quantile in its prediction, as a z-score. Censored values have one too."""
        assert isinstance(self.own, ValuePredictions)
        quantiles = (self.own.below + self.own.up_to)[:, self.target] / 2
        return ndtri(np.clip(quantiles, 1e-3, 1 - 1e-3))

    @property
    def bias(self) -> Literal["low", "high"] | None:
        """Whether the predictions are too low or too high on average."""
        assert isinstance(self.own, ValuePredictions)
        if self.on_log_scale or self.own.censored[:, self.target].any():
            errors, negligible = self.normal_scores, 0.0
        else:
            errors = (self.own.observed - self.own.mean)[:, self.target]
            negligible = thresholds.NEGLIGIBLE * self._constant_loss
        rmse = math.sqrt(self._mean_and_error(errors**2)[0])
        minimum = max(thresholds.MAX_BIAS * rmse, negligible)
        if self._significant_mean(errors, minimum):
            return "low"
        return "high" if self._significant_mean(-errors, minimum) else None

    def loss_to(self, baseline: str) -> float:
        """Return by what share of the baseline's score the fit is worse, or 0 if not clearly."""
        other = self._losses(self.baselines[baseline])
        score = self._mean_and_error(other)[0]
        minimum = max(thresholds.MAX_LOSS * score, thresholds.NEGLIGIBLE * self._constant_loss)
        excess = self._significant_mean(self._losses(self.own) - other, minimum)
        return excess / max(score, np.finfo(float).tiny)

    @cached_property
    def inputs_help(self) -> bool | None:
        """Whether the fit beats a model that ignores the inputs; None if the rows cannot tell.

        To answer no, a gain that matters must be ruled out. A loss does not count towards that,
        since it is what holding out runs does to a small design with strong effects.
        """
        gains = self._losses(self.baselines["mean"]) - self._losses(self.own)
        gain, error = self._mean_and_error(gains)
        low, high = np.array([thresholds.NEGLIGIBLE, thresholds.SMALL_GAIN]) * self._constant_loss
        if gain > np.clip(error, low, high):
            return True
        return False if max(gain, 0) + 2 * error <= high else None

    @cached_property
    def _constant_loss(self) -> float:
        """The score of the model that ignores the inputs, which sets the scale of the others."""
        return self._mean_and_error(self._losses(self.baselines["mean"]))[0]

    def _significant_mean(self, values: Array, minimum: float) -> float:
        """Return the mean if it is above `minimum` and significantly above 0, and otherwise 0."""
        mean, error = self._mean_and_error(values)
        return mean if mean > max(minimum, self.standard_errors * error) else 0.0

    def _mean_and_error(self, values: Array) -> tuple[float, float]:
        """Return the weighted mean, and its cluster-robust standard error."""
        weights = np.ones(len(values)) if self.own.weights is None else self.own.weights
        shares = weights.reshape(len(values), -1)[:, 0]
        shares = shares / shares.sum()
        mean, n_clusters = float(shares @ values), self.n_clusters
        if n_clusters == 1:
            return mean, math.inf
        totals = np.bincount(self.clusters, shares * (values - mean))
        return mean, math.sqrt(totals @ totals * n_clusters / (n_clusters - 1))

    def _losses(self, predictions: Predictions) -> Array:
        """Return each row's log loss, or its CRPS on the scale of the summary's error."""
        if isinstance(predictions, ClassPredictions):
            return predictions.losses
        if self.is_scored_in_logs:
            return predictions.of_target(self.target).log_quantile_losses[:, 0]
        return predictions.crps[:, self.target]
