"""Predictions of rows whose targets are known, and their scores."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from credent._analysis.predictive import PredictiveDistribution
from credent._types import Array

LEVEL = 0.9
# A class that a fold never saw has probability 0, which would make every log loss infinite.
SMALLEST_PROBABILITY = 1e-6


def central_interval(draws: Array) -> Array:
    """The median, lower end and upper end over the first axis."""
    return np.quantile(draws, [0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)


def covered(cdf: Array, level: float) -> float:
    """The share of values inside their central interval, from the cdf at each; NaN is a gap."""
    return float(np.mean(np.abs(cdf[~np.isnan(cdf)] - 0.5) <= level / 2))


@dataclass(frozen=True, eq=False)
class ValuePredictions:
    """Every field is (row, target), and `observed` has NaN for a gap."""

    observed: Array
    mean: Array
    lower: Array
    upper: Array
    cdf: Array
    logpdf: Array
    crps: Array

    @classmethod
    def of(cls, dist: PredictiveDistribution, observed: Array) -> Self:
        at_observed = (dist.cdf(observed), dist.logpdf(observed), dist.crps(observed))
        columns = (observed, dist.mean, *dist.interval(LEVEL), *at_observed)
        return cls(*(column.reshape(observed.shape) for column in columns))

    def scores(self, target: int) -> dict[str, float]:
        rows = ~np.isnan(self.observed[:, target])
        return {
            "rmse": float(np.sqrt(np.mean((self.observed - self.mean)[rows, target] ** 2))),
            "log_likelihood": float(self.logpdf[rows, target].mean()),
            "crps": float(self.crps[rows, target].mean()),
            "coverage": covered(self.cdf[rows, target], LEVEL),
        }


@dataclass(frozen=True, eq=False)
class ClassPredictions:
    """observed: (row,) indices into the columns of `probabilities`, (row, class)."""

    observed: Array
    probabilities: Array

    def scores(self, target: int = 0) -> dict[str, float]:
        of_observed = self.probabilities[np.arange(len(self.observed)), self.observed]
        return {
            "accuracy": float(np.mean(self.probabilities.argmax(axis=1) == self.observed)),
            "log_loss": float(-np.log(np.maximum(of_observed, SMALLEST_PROBABILITY)).mean()),
        }


Predictions = ValuePredictions | ClassPredictions


def concatenate(parts: list[Predictions]) -> Predictions:
    names = [field.name for field in fields(parts[0])]
    return type(parts[0])(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))
