"""Predictions of rows whose targets are known, and their scores."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from credent._posterior.predictive import PredictiveDistribution
from credent._types import Array

LEVEL = 0.9
# A class that a fold never saw has probability 0, which would make every log loss infinite.
SMALLEST_PROBABILITY = 1e-6
NARROWEST_RANGE = 1e-12


def central_interval(draws: Array) -> Array:
    """The median, lower end and upper end over the first axis."""
    return np.quantile(draws, [0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)


def coverage(below: Array, up_to: Array, level: float) -> Array:
    """Whether each value is inside its central interval, from the chances below it and up to it.

    Those differ at an atom or a censored value, which is then inside in part: as often as its
    randomised probability integral transform would be. NaN is a gap.
    """
    tail, width = (1 - level) / 2, up_to - below
    overlap = np.clip(up_to, tail, 1 - tail) - np.clip(below, tail, 1 - tail)
    part = overlap / np.maximum(width, NARROWEST_RANGE)
    return np.where(width < NARROWEST_RANGE, np.abs(up_to - 0.5) <= level / 2, part)


@dataclass(frozen=True, eq=False)
class ValuePredictions:
    """Every field is (row, target), and `observed` has NaN for a gap.

    censored: −1 or +1 where `observed` is only a limit. The scores then use no more than that.
    below, up_to: the chances of a value below the observed one, and of one up to it.
    """

    observed: Array
    censored: Array
    weights: Array
    mean: Array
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
    ) -> Self:
        below, up_to = dist._at(observed, "cdf_range")
        left, right = dist._at(observed, "squared_tails")
        sides = np.resize(censored, up_to.shape)
        below, up_to = np.choose(
            sides + 1, [[0 * below, up_to], [below, up_to], [below, 1 + 0 * up_to]]
        )
        with np.errstate(divide="ignore"):
            logpdf = np.where(sides, np.log(up_to - below), dist.logpdf(observed))
        crps = left * (sides >= 0) + right * (sides <= 0)
        weights = np.broadcast_to(weights, observed.shape[::-1]).T
        columns = (sides, weights, dist.mean, *dist.interval(LEVEL), below, up_to, logpdf, crps)
        return cls(observed, *(column.reshape(observed.shape) for column in columns))

    def mean_of(self, values: Array, target: int) -> float:
        if not (rows := ~np.isnan(self.observed[:, target])).any():
            return np.nan
        return float(np.average(values[rows, target], weights=self.weights[rows, target]))

    def coverage(self, target: int, level: float = LEVEL) -> float:
        return self.mean_of(coverage(self.below, self.up_to, level), target)

    def scores(self, target: int) -> dict[str, float]:
        errors = self.observed - self.mean
        errors[self.censored * errors < 0] = 0  # on the right side of a limit
        return {
            "rmse": float(np.sqrt(self.mean_of(errors**2, target))),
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
        return -np.log(np.maximum(of_observed, SMALLEST_PROBABILITY))

    def scores(self, target: int = 0) -> dict[str, float]:
        hits = self.probabilities.argmax(axis=1) == self.observed
        return {
            "accuracy": float(np.average(hits, weights=self.weights)),
            "log_loss": float(np.average(self.losses, weights=self.weights)),
        }


Predictions = ValuePredictions | ClassPredictions


def concatenate(parts: list[Predictions]) -> Predictions:
    names = [field.name for field in fields(parts[0])]
    return type(parts[0])(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))


def take(predictions: Predictions, rows: Array) -> Predictions:
    return type(predictions)(*(field[rows] for field in vars(predictions).values()))
