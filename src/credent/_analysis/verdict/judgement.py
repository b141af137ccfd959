"""What the held-out rows say of a fit, in plain words, and what would mend it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from scipy.special import ndtr, ndtri

from credent._analysis.scores import LEVEL, ClassPredictions, Predictions, ValuePredictions, take
from credent._analysis.verdict.drift import drift
from credent._analysis.verdict.held_out import HeldOut
from credent._analysis.verdict.trial import BEYOND_CHANCE, Trial
from credent._data.classes import Classes
from credent._data.measurements import Measurements
from credent._types import Array

# With fewer, a coverage of 70% cannot be told from 90%.
FEWEST_TO_TELL = 30
MOST_NAMED = 4

BASELINES = {"linear": "a straight line", "mean": "the plain mean"}


@dataclass(frozen=True)
class Advice:
    """A likely cause with its cure, for each kind of problem. The estimator knows its settings."""

    missing: str
    biased: str
    losing: str


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Held-out predictions by the fit and by the BASELINES.

    clusters: (row,). Those that share one share their luck, and `unit` is the word for them.
    order: of these rows in the table. inputs: theirs, encoded.
    """

    own: Predictions
    baselines: Mapping[str, Predictions]
    clusters: Array
    targets: Measurements | Classes
    advice: Advice
    unit: str
    order: Array
    inputs: Array

    @cached_property
    def scores(self) -> HeldOut:
        return HeldOut._of(self.own, self.baselines)

    @property
    def is_enough(self) -> bool:
        return self._count >= FEWEST_TO_TELL

    def headline(self) -> str | None:
        """What must be said first of a fit without problems, if anything."""
        if not any(trial.has_learned for trial in self._trials):
            what = self.targets.names[0] if len(self.targets.names) == 1 else "any target"
            return f"Nothing learned: the inputs do not help to predict {what}."
        return None if self.is_enough else f"OK, as far as so few {self._unit} can tell."

    def summary(self) -> list[str]:
        if len(self._trials) <= MOST_NAMED:
            return [self._summary(trial) for trial in self._trials]
        each = (self.scores, self.scores.linear, self.scores.mean)
        own, line, mean = (_figure(np.sqrt(np.nanmean(np.array(x.rmse) ** 2))) for x in each)
        return [
            f"{self._opening(self.clusters)} the typical error over the "
            f"{len(self._trials):,} targets was {own}, against {line} for a straight line and "
            f"{mean} for the plain mean. The {LEVEL:.0%} intervals held "
            f"{np.nanmean(np.array(self.scores.coverage)):.0%} of the values."
        ]

    def problems(self) -> list[str]:
        names = self.targets.names
        subject = "On" if len(names) == 1 else "For {}, on"
        return _first_few(
            [
                f"{subject.format(names[trial.target])} held-out rows {text}"
                for trial in self._trials
                for text in self._problems(trial)
            ]
        )

    def notes(self) -> list[str]:
        if self.is_enough:
            return _first_few([text for trial in self._trials for text in self._notes(trial)])
        return [
            f"Only {self._count} {self._unit} were held out: too few to tell whether the "
            f"intervals hold. About {FEWEST_TO_TELL} are needed."
        ]

    @property
    def _count(self) -> int:
        return len(np.unique(self.clusters))

    @property
    def _unit(self) -> str:
        return self.unit if self._count < len(self.clusters) else "rows"

    def _rows_with(self, target: int) -> Array:
        """In the table's order."""
        observed = np.reshape(self.own.observed, (len(self.clusters), -1))
        return self.order[~np.isnan(observed[self.order, target])]

    @cached_property
    def _trials(self) -> list[Trial]:
        # Many targets give chance many tries.
        threshold, scales = (
            -ndtri(ndtr(-BEYOND_CHANCE) / len(self.targets.names)),
            self.targets.scales,
        )
        return [
            Trial(
                target,
                take(self.own, rows),
                {name: take(each, rows) for name, each in self.baselines.items()},
                self.clusters[rows],
                threshold,
                on_log_scale=scales is not None
                and scales[target].log
                and not getattr(self.targets, "are_counts", False),
            )
            for target in range(len(self.targets.names))
            if len(rows := self._rows_with(target))
        ]

    def _opening(self, clusters: Array) -> str:
        count = len(np.unique(clusters))
        of_clusters = f" of {count:,} {self.unit}" * (count < len(clusters))
        return f"On {len(clusters):,} held-out rows{of_clusters},"

    def _summary(self, trial: Trial) -> str:
        each, opening = (trial.own, *trial.baselines.values()), self._opening(trial.clusters)
        own, line, mean = (x.scores(trial.target) for x in each)
        if isinstance(trial.own, ClassPredictions):
            return (
                f"{opening} it named the right class for {own['accuracy']:.0%}, against "
                f"{line['accuracy']:.0%} for a linear model and {mean['accuracy']:.0%} for the "
                f"commonest class. Its log loss was {own['log_loss']:.3g}, against "
                f"{line['log_loss']:.3g} and {mean['log_loss']:.3g}."
            )
        errors = [_figure(x["rmse"]) for x in (own, line, mean)]
        if trial.on_log_scale:  # there the few largest values would decide an RMSE
            factors = [cast(ValuePredictions, x).error_factor(trial.target) for x in each]
            if all(map(math.isfinite, factors)):
                errors = [f"a factor of {_figure(factors[0])}", *map(_figure, factors[1:])]
        return (
            f"{opening} the typical error in {self.targets.names[trial.target]} was {errors[0]}, "
            f"against {errors[1]} for a straight line and {errors[2]} for the plain mean. The "
            f"{LEVEL:.0%} intervals held {own['coverage']:.0%} of the values."
        )

    def _problems(self, trial: Trial) -> Iterator[str]:
        advice = self.advice
        if isinstance(trial.own, ValuePredictions):
            if trial.intervals == "narrow":
                share = f"{trial.own.coverage(trial.target):.0%}"
                yield f"the {LEVEL:.0%} intervals held only {share} of the values. {advice.missing}"
            if side := trial.bias:
                yield f"the predictions were too {side} on average. {advice.biased}"
            observed, inputs = (
                trial.own.observed[:, trial.target],
                self.inputs[self._rows_with(trial.target)],
            )
            if correlation := drift(
                trial.normal_scores, observed, inputs, trial.clusters, trial.threshold
            ):
                yield (
                    f"the errors drift with the order of the rows: neighbours' errors have a "
                    f"correlation of {correlation:.2f}, so later rows may be missed. Add the "
                    "time or the run's number as an input, or name the batches with `groups` "
                    "(--group)."
                )
        elif chances := trial.overconfidence:
            yield (
                f"it was surer than it should be: {chances[0]:.0%} on average, but right for "
                f"{chances[1]:.0%}. {advice.missing}"
            )
        for name, words in BASELINES.items():
            if loss := trial.loss_to(name):
                margin = f"{loss:.0%}" if loss < 1 else "far"
                yield f"it scored {margin} worse than {words}. {advice.losing}"
                return

    def _notes(self, trial: Trial) -> Iterator[str]:
        name = self.targets.names[trial.target]
        if not trial.has_learned:
            yield (
                f"The inputs predict {name} no better than its plain mean does, so expect "
                "little of the model but the spread of the values."
            )
        if isinstance(trial.own, ValuePredictions) and trial.intervals == "wide":
            yield f"The intervals for {name} may be wider than they need be."


def _first_few(sentences: list[str]) -> list[str]:
    more = len(sentences) - MOST_NAMED
    return sentences[:MOST_NAMED] + [f"Other targets have {more:,} more such findings."] * (
        more > 0
    )


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}"
