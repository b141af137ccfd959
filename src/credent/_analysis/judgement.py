"""What the held-out rows say of a fit, in plain words, and what would mend it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from credent._analysis.held_out import HeldOut
from credent._analysis.scores import LEVEL, ClassPredictions, Predictions, coverage, take
from credent._types import Array

# With fewer, a coverage of 70% cannot be told from 90%.
FEWEST_TO_TELL = 30
LEAST_COVERAGE, WIDE_COVERAGE = 0.8, 0.98
LARGEST_OVERCONFIDENCE = 0.1
LARGEST_BIAS = 0.2  # of the typical error
# As ratios of scores. One chain predicts each fold, and its log loss runs well above the pool's.
LARGEST_LOSS, LARGEST_CLASS_LOSS = 1.1, 1.25
NEGLIGIBLE = 0.01  # of the plain mean's score
BEYOND_CHANCE = 3.0  # standard errors, for one target
MOST_NAMED = 4

BASELINES = {"linear": "a straight line", "mean": "the plain mean"}


@dataclass(frozen=True)
class Advice:
    """A likely cause with its cure, for each kind of problem. The estimator knows its settings."""

    missing: str
    biased: str
    losing: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """Held-out predictions by the fit and by the BASELINES. `clusters` (row,) share their luck."""

    own: Predictions
    baselines: Mapping[str, Predictions]
    clusters: Array
    names: Sequence[str]
    advice: Advice

    @cached_property
    def scores(self) -> HeldOut:
        return HeldOut._of(self.own, self.baselines)

    @property
    def is_enough(self) -> bool:
        return len(self.clusters) >= FEWEST_TO_TELL

    def summary(self) -> list[str]:
        if len(self._trials) <= MOST_NAMED:
            return [trial.summary() for trial in self._trials]
        each = (self.scores, self.scores.linear, self.scores.mean)
        own, line, mean = (_figure(np.sqrt(np.nanmean(np.array(x.rmse) ** 2))) for x in each)
        return [
            f"On {len(self.clusters):,} held-out rows, the typical error over the "
            f"{len(self.names):,} targets was {own}, against {line} for a straight line and {mean} "
            f"for the plain mean. The {LEVEL:.0%} intervals held "
            f"{np.nanmean(np.array(self.scores.coverage)):.0%} of the values."
        ]

    def problems(self) -> list[str]:
        subject = "On" if len(self.names) == 1 else "For {}, on"
        return _first_few(
            [
                f"{subject.format(trial.name)} held-out rows {text}"
                for trial in self._trials
                for text in trial.problems(self.advice)
            ]
        )

    def notes(self) -> list[str]:
        if self.is_enough:
            return _first_few([text for trial in self._trials for text in trial.notes()])
        return [
            f"Only {len(self.clusters)} rows were held out: too few to tell whether the "
            f"intervals hold. About {FEWEST_TO_TELL} are needed."
        ]

    @cached_property
    def _trials(self) -> list["_Trial"]:
        observed = np.reshape(self.own.observed, (len(self.clusters), -1))
        # Many targets give chance many tries.
        threshold = -ndtri(ndtr(-BEYOND_CHANCE) / len(self.names))
        return [
            _Trial(
                self.names[target],
                target,
                take(self.own, seen),
                {name: take(each, seen) for name, each in self.baselines.items()},
                self.clusters[seen],
                threshold,
            )
            for target, seen in enumerate(~np.isnan(observed.T))
            if seen.any()
        ]


@dataclass(frozen=True, eq=False)
class _Trial:
    """One target, on the rows that have it. A fault must pass `threshold` standard errors."""

    name: str
    target: int
    own: Predictions
    baselines: Mapping[str, Predictions]
    clusters: Array
    threshold: float

    def summary(self) -> str:
        own, line, mean = (x.scores(self.target) for x in (self.own, *self.baselines.values()))
        if isinstance(self.own, ClassPredictions):
            return (
                f"On {len(self.clusters):,} held-out rows, it named the right class for "
                f"{own['accuracy']:.0%}, against {line['accuracy']:.0%} for a linear model and "
                f"{mean['accuracy']:.0%} for the commonest class. Its log loss was "
                f"{own['log_loss']:.3g}, against {line['log_loss']:.3g} and {mean['log_loss']:.3g}."
            )
        return (
            f"On {len(self.clusters):,} held-out rows, the typical error in {self.name} was "
            f"{_figure(own['rmse'])}, against {_figure(line['rmse'])} for a straight line and "
            f"{_figure(mean['rmse'])} for the plain mean. The {LEVEL:.0%} intervals held "
            f"{own['coverage']:.0%} of the values."
        )

    def problems(self, advice: Advice) -> Iterator[str]:
        yield from self._miscalibration(advice)
        own, plain = self._losses(self.own), self._mean(self._losses(self.baselines["mean"]))[0]
        largest = LARGEST_CLASS_LOSS if isinstance(self.own, ClassPredictions) else LARGEST_LOSS
        for name, baseline in self.baselines.items():
            other = self._mean(self._losses(baseline))[0]
            least = max((largest - 1) * other, NEGLIGIBLE * plain)
            if excess := self._excess(own - self._losses(baseline), least):
                margin = f"{excess / other:.0%}" if excess < other else "far"
                yield f"it scored {margin} worse than {BASELINES[name]}. {advice.losing}"
                return

    def notes(self) -> Iterator[str]:
        gain, error = self._mean(self._losses(self.baselines["mean"]) - self._losses(self.own))
        if gain <= error:
            yield (
                f"The inputs predict {self.name} no better than its plain mean does, so expect "
                "little of the model but the spread of the values."
            )
        if self.own.scores(self.target).get("coverage", 0) > WIDE_COVERAGE:
            yield f"The intervals for {self.name} may be wider than they need be."

    def _miscalibration(self, advice: Advice) -> Iterator[str]:
        own, target = self.own, self.target
        if isinstance(own, ClassPredictions):
            stated = own.probabilities.max(axis=1)
            hits = own.probabilities.argmax(axis=1) == own.observed
            if self._excess(stated - hits, LARGEST_OVERCONFIDENCE):
                yield (
                    f"it was surer than it should be: {stated.mean():.0%} on average, but right "
                    f"for {hits.mean():.0%}. {advice.missing}"
                )
            return
        covered = coverage(own.below, own.up_to, LEVEL)[:, target]
        if shortfall := self._excess(LEVEL - covered, LEVEL - LEAST_COVERAGE):
            share = f"{LEVEL - shortfall:.0%}"
            yield f"the {LEVEL:.0%} intervals held only {share} of the values. {advice.missing}"
        errors = (own.observed - own.mean)[:, target]
        negligible = NEGLIGIBLE * self._mean(self._losses(self.baselines["mean"]))[0]
        if own.censored[:, target].any():  # a limit has no error, but it has a rank
            errors = ndtri(np.clip((own.below + own.up_to)[:, target] / 2, 1e-6, 1 - 1e-6))
            negligible = 0.0
        least = max(LARGEST_BIAS * math.sqrt(self._mean(errors**2)[0]), negligible)
        for side, signed in (("low", errors), ("high", -errors)):
            if self._excess(signed, least):
                yield f"the predictions were too {side} on average. {advice.biased}"

    def _excess(self, values: Array, least: float) -> float:
        """Their mean if it is above `least` and above 0 beyond chance; otherwise 0."""
        mean, error = self._mean(values)
        return mean if mean > max(least, self.threshold * error) else 0.0

    def _mean(self, values: Array) -> tuple[float, float]:
        """With its standard error, where only whole clusters are independent."""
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


def _first_few(sentences: list[str]) -> list[str]:
    more = len(sentences) - MOST_NAMED
    return sentences[:MOST_NAMED] + [f"Other targets have {more:,} more such findings."] * (
        more > 0
    )


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}"
