"""Predictions of rows whose targets are known, and their scores."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeVar

import numpy as np

from credent._analysis.predictive import PredictiveDistribution, class_probabilities
from credent._data.classes import Classes
from credent._data.observations import Observations
from credent._data.problem import Targets
from credent._models import Data
from credent._models.posterior.base import Posterior
from credent._types import Array

# The level of every interval that the user does not choose.
LEVEL = 0.9
# A class that a fold never saw has probability 0, which would make every log loss infinite.
MIN_PROBABILITY = 1e-6
# A narrower range of cumulative probabilities is treated as a point.
MIN_RANGE = 1e-12
# A target on a log scale has its errors given as factors if this share of its values is positive.
MIN_POSITIVE = 0.9
# The median and the ends of the central interval.
QUANTILES = (0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2)


def central_interval(draws: Array) -> Array:
    """Return the median, lower end and upper end over the first axis."""
    return np.quantile(draws, QUANTILES, axis=0)


def coverage(below: Array, up_to: Array, level: float) -> Array:
    """Say whether each value y is inside its central interval, from P(Y < y) and P(Y ≤ y).

    Those differ at a point mass or a censored value. The result is then the probability that its
    randomised probability integral transform is inside. It is NaN for a missing value.
    """
    tail, width = (1 - level) / 2, up_to - below
    overlap = np.clip(up_to, tail, 1 - tail) - np.clip(below, tail, 1 - tail)
    part = overlap / np.maximum(width, MIN_RANGE)
    return np.where(width < MIN_RANGE, np.abs(up_to - 0.5) <= level / 2, part)


@dataclass(frozen=True, eq=False)
class ValuePredictions:
    """Every field is (row, target), and `observed` has NaN for a missing value.

    censored: −1 or +1 where `observed` is only a limit. The scores then use no more than that.
    below, up_to: the predicted P(Y < observed) and P(Y ≤ observed).
    """

    observed: Array
    censored: Array
    weights: Array
    mean: Array
    median: Array
    lower: Array
    upper: Array
    below: Array
    up_to: Array
    logpdf: Array
    crps: Array

    @classmethod
    def of(
        cls,
        dist: PredictiveDistribution,
        observed: Array,
        censored: Array | int = 0,
        weights: Array | float = 1.0,
        widths: Array | None = None,
    ) -> Self:
        """Score a distribution. A censored value or an interval is scored only on what is known."""
        sides = np.resize(censored, observed.shape)
        rows = Observations([], False, observed, sides, widths=widths)

        def at(end: Array, method: str) -> Array:
            return dist._at(np.where(np.isinf(end), observed, end), method).reshape(
                2, *observed.shape
            )

        ends = [rows.ends[0]] if widths is None else rows.ends
        probabilities, tails = (
            [at(end, method) for end in ends] for method in ("cdf_range", "squared_tails")
        )
        below, up_to = (
            probabilities[0][0] * (sides >= 0),
            np.where(sides > 0, 1, probabilities[-1][1]),
        )
        with np.errstate(divide="ignore"):
            logpdf = np.where(
                rows.is_exact, dist.logpdf(observed).reshape(observed.shape), np.log(up_to - below)
            )
        crps = tails[0][0] * (sides >= 0) + tails[-1][1] * (sides <= 0)
        weights = np.broadcast_to(weights, observed.shape[::-1]).T
        quantiles = dist.quantile(QUANTILES)
        columns = (sides, weights, dist.mean, *quantiles, below, up_to, logpdf, crps)
        return cls(observed, *(column.reshape(observed.shape) for column in columns))

    def of_target(self, target: int) -> Self:
        return type(self)(*(field[:, [target]] for field in vars(self).values()))

    def mean_of(self, values: Array, target: int) -> float:
        if not (rows := ~np.isnan(self.observed[:, target])).any():
            return np.nan
        return float(np.average(values[rows, target], weights=self.weights[rows, target]))

    def coverage(self, target: int, level: float = LEVEL) -> float:
        return self.mean_of(coverage(self.below, self.up_to, level), target)

    def error_factor(self, target: int) -> float:
        """Return the factor by which the median typically misses: exp(RMSE) of the logarithms."""
        return float(np.exp(np.sqrt(self.mean_of(self.log_errors(self.median) ** 2, target))))

    @property
    def log_quantile_losses(self) -> Array:
        """The mean quantile loss of the logarithms, which stands in for their CRPS."""
        errors = map(self.log_errors, (self.median, self.lower, self.upper))
        return np.mean([x * (q - (x < 0)) for q, x in zip(QUANTILES, errors, strict=True)], axis=0)

    def known_errors(self, errors: Array) -> Array:
        """A prediction on the correct side of a censoring limit is not known to have an error."""
        return np.where(self.censored * errors < 0, 0, errors)

    def log_errors(self, predicted: Array) -> Array:
        """What is not positive counts as the least positive value that was observed."""
        least = np.min(self.observed, axis=0, where=self.observed > 0, initial=np.finfo(float).max)
        observed, predicted = (np.where(x <= 0, least, x) for x in (self.observed, predicted))
        return self.known_errors(np.log(observed) - np.log(predicted))

    def scores(self, target: int) -> dict[str, float]:
        squared_errors = self.known_errors(self.observed - self.mean) ** 2
        return {
            "rmse": float(np.sqrt(self.mean_of(squared_errors, target))),
            "log_likelihood": self.mean_of(self.logpdf, target),
            "crps": self.mean_of(self.crps, target),
            "coverage": self.coverage(target),
        }


@dataclass(frozen=True, eq=False)
class ClassPredictions:
    """observed: (row,) indices into the columns of `probabilities`, (row, class)."""

    observed: Array
    probabilities: Array
    weights: Array | None = None

    @property
    def losses(self) -> Array:
        of_observed = self.probabilities[np.arange(len(self.observed)), self.observed]
        return -np.log(np.maximum(of_observed, MIN_PROBABILITY))

    def scores(self, target: int = 0) -> dict[str, float]:
        hits = self.probabilities.argmax(axis=1) == self.observed
        return {
            "accuracy": float(np.average(hits, weights=self.weights)),
            "log_loss": float(np.average(self.losses, weights=self.weights)),
        }


Predictions = ValuePredictions | ClassPredictions
AnyPredictions = TypeVar("AnyPredictions", bound=Predictions)


def is_scored_in_logs(predictions: Predictions, targets: Targets, target: int) -> bool:
    """Whether a target's errors are factors, since its few largest values would decide an RMSE."""
    if isinstance(targets, Classes) or targets.are_counts or not targets.scales[target].log:
        return False
    observed = predictions.observed[:, target]
    return bool((observed > 0).sum() >= MIN_POSITIVE * max(1, np.isfinite(observed).sum()))


def scores_by_model(
    by_model: Mapping[str, Predictions], targets: Targets, target: int
) -> dict[str, dict[str, float]]:
    """Score one target's predictions of the same rows, by "credent" and by its baselines.

    The verdict, the report and `evaluate` all take their figures from here.
    """
    scores = {}
    for model, each in by_model.items():
        if isinstance(each, ClassPredictions):
            scores[model] = each.scores()
            continue
        one = each.of_target(target)
        if model != "credent" and targets.scales and targets.scales[target].log:
            one = _within_observed_range(one)
        in_logs = is_scored_in_logs(each, targets, target)
        scores[model] = ({"error_factor": one.error_factor(0)} if in_logs else {}) | one.scores(0)
    return scores


def shown(scores: Mapping[str, float]) -> dict[str, float]:
    """Return the scores to show a reader. An error factor replaces the RMSE."""
    return {x: scores[x] for x in scores if x != "rmse" or "error_factor" not in scores}


def _within_observed_range(baseline: ValuePredictions) -> ValuePredictions:
    """A crude model's exponential can be absurdly large, which would flatter the fit."""
    low, high = np.fmin.reduce(baseline.observed), np.fmax.reduce(baseline.observed)
    return replace(
        baseline, mean=baseline.mean.clip(low, high), median=baseline.median.clip(low, high)
    )


def predictions_at(posterior: Posterior, inputs: Any, targets: Targets, data: Data) -> Predictions:
    """Predict encoded rows whose targets are in `data`, in the user's units."""
    weights = np.ones(len(data)) if data.weights is None else data.weights[:, 0]
    if isinstance(targets, Classes):
        return ClassPredictions(
            data.targets[:, 0].astype(np.intp), class_probabilities(posterior, inputs), weights
        )
    observed = targets.decode(data)
    dist = PredictiveDistribution(
        posterior, inputs, scales=targets.scales, errors=observed.errors, exposure=observed.exposure
    )
    return ValuePredictions.of(dist, observed.values, observed.censored, weights, observed.widths)


def predictions_from_record(record: dict[str, Any]) -> Predictions:
    return (ClassPredictions if "probabilities" in record else ValuePredictions)(**record)


def concatenate(parts: list[Predictions]) -> Predictions:
    names = [field.name for field in fields(parts[0])]
    return type(parts[0])(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))


def take(predictions: AnyPredictions, rows: Array) -> AnyPredictions:
    return type(predictions)(*(field[rows] for field in vars(predictions).values()))
