"""What the held-out rows say of a fit: its summary, problems and notes, over all the targets."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import cast

import numpy as np
from scipy.special import ndtr, ndtri

from credent._analysis.scores import (
    LEVEL,
    ClassPredictions,
    Predictions,
    ValuePredictions,
    is_scored_in_logs,
    take,
)
from credent._analysis.verdict.cross_validation import CrossValidation
from credent._analysis.verdict.drift import drift
from credent._analysis.verdict.fixes import Fixes
from credent._analysis.verdict.target_checks import TargetChecks
from credent._analysis.verdict.thresholds import MAX_LISTED, MIN_HELD_OUT, STANDARD_ERRORS
from credent._data.measurements import Measurements
from credent._messages import Fix, Note, Option

BASELINES = {"linear": "a linear model", "mean": "the plain mean"}
MODELS = ("credent", *BASELINES)


class PredictionChecks:
    """Run each target's checks on the results of cross-validation, and word what they find."""

    def __init__(self, results: CrossValidation, fixes: Fixes) -> None:
        self._results, self._fixes, self._names = results, fixes, results.targets.names
        self._by_target = list(_checks_by_target(results))

    @property
    def has_enough_rows(self) -> bool:
        """Whether so many independent rows were held out that the checks have power."""
        return self._results.n_clusters >= MIN_HELD_OUT

    @property
    def are_conclusive(self) -> bool:
        """Whether the rows can judge every target's intervals, and tell if the inputs help."""
        return not self._unchecked_targets and self._inputs_help is not None

    def caveat(self) -> str | None:
        """Return what must be said first of a fit without problems, if anything."""
        what = self._names[0] if len(self._names) == 1 else "any target"
        if self._unchecked_targets:
            return f"Not checked: there are too few {self._unit} to test the predictions."
        if self._inputs_help is None:
            return f"Not checked: there are too few {self._unit} to tell whether the inputs help."
        if not self._inputs_help:
            return f"Nothing learned: the inputs do not help to predict {what}."
        return None

    def summary(self) -> list[Note]:
        """Give the scores of each target, or of many targets together."""
        if len(self._by_target) <= MAX_LISTED:
            return [Note(self._summary(checks)) for checks in self._by_target]
        # Targets may differ in their units and scales, so only relative errors can be combined.
        scores = [self._results.shown_scores(checks.target) for checks in self._by_target]
        errors = np.array([[_error_on_its_scale(each[x]) for x in MODELS] for each in scores])
        of_mean = errors[:, 2:]
        ratios = np.divide(errors, of_mean, out=np.ones(errors.shape), where=of_mean > 0)
        own, linear, _ = np.median(ratios, axis=0)
        opening = self._opening(len(self._results.clusters), self._results.n_clusters)
        coverage = sum(each["credent"]["coverage"] for each in scores) / len(scores)
        return [
            Note(
                f"{opening} the typical error was {_figure(100 * own)}% of the plain mean's, "
                f"against {_figure(100 * linear)}% for a linear model (medians over the "
                f"{len(scores):,} targets). {_coverage_sentence(coverage)}"
            )
        ]

    def problems(self) -> list[Note]:
        notes = []
        for checks in self._by_target:
            name = self._names[checks.target]
            opening = "On" if len(self._names) == 1 else f"For {name}, on"
            notes += [
                Note(f"{opening} held-out rows {text}", *fixes)
                for text, fixes in self._problems(checks)
            ]
        return _first_few(notes)

    def notes(self) -> list[Note]:
        if not self.has_enough_rows:
            return [self._too_few(self._results.n_clusters)]
        notes = [self._too_few(n, name) for name, n in self._unchecked_targets.items()]
        for checks in self._by_target:
            notes += self._notes(checks) if checks.n_clusters >= MIN_HELD_OUT else ()
        return _first_few(notes)

    @cached_property
    def _unchecked_targets(self) -> dict[str, int]:
        """The targets with too few held-out clusters, and how many each has."""
        counts = dict.fromkeys(self._names, 0)
        counts |= {self._names[checks.target]: checks.n_clusters for checks in self._by_target}
        return {name: count for name, count in counts.items() if count < MIN_HELD_OUT}

    @cached_property
    def _inputs_help(self) -> bool | None:
        """Whether they help to predict some target, or None if the rows cannot tell."""
        answers = {checks.inputs_help for checks in self._by_target}
        return True if True in answers else None if None in answers else False

    def _too_few(self, count: int, target: str | None = None) -> Note:
        unit = self._unit.removesuffix("s") if count == 1 else self._unit
        measured = f" with a value of {target}" if target else ""
        return Note(
            f"Only {count} {unit}{measured} could be held out: too few to tell whether the "
            f"intervals are right. About {MIN_HELD_OUT} are needed."
        )

    @property
    def _unit(self) -> str:
        """The word for the clusters."""
        if self._results.n_clusters == len(self._results.clusters):
            return "rows"
        return "groups" if self._results.has_groups else "design points"

    def _opening(self, n_rows: int, n_clusters: int) -> str:
        of_clusters = f" of {n_clusters:,} {self._unit}" if n_clusters < n_rows else ""
        return f"On {n_rows:,} held-out rows{of_clusters},"

    def _summary(self, checks: TargetChecks) -> str:
        opening = self._opening(len(checks.clusters), checks.n_clusters)
        own, linear, mean = map(self._results.shown_scores(checks.target).__getitem__, MODELS)
        if isinstance(checks.own, ClassPredictions):
            return (
                f"{opening} it named the right class for {own['accuracy']:.0%}, against "
                f"{linear['accuracy']:.0%} for a linear model and {mean['accuracy']:.0%} for the "
                f"commonest class. Its log loss was {own['log_loss']:.3g}, against "
                f"{linear['log_loss']:.3g} and {mean['log_loss']:.3g}."
            )
        key, kind = ("rmse", "") if "rmse" in own else ("error_factor", "a factor of ")
        return (
            f"{opening} the typical error in {self._names[checks.target]} was {kind}"
            f"{_figure(own[key])}, against {_figure(linear[key])} for a linear model and "
            f"{_figure(mean[key])} for the plain mean. {_coverage_sentence(own['coverage'])}"
        )

    def _problems(self, checks: TargetChecks) -> Iterator[tuple[str, Sequence[Fix]]]:
        """Yield endings for "On held-out rows ...", each with its fixes."""
        if isinstance(checks.own, ValuePredictions):
            yield from self._problems_of_values(checks, checks.own)
        elif overconfidence := checks.overconfidence:
            stated, accuracy = overconfidence
            text = (
                f"it was overconfident: {stated:.0%} sure on average, but right for {accuracy:.0%}."
            )
            yield text, self._fixes.overconfident
        scored = "its values and error bars" if isinstance(checks.own, ValuePredictions) else "it"
        for name, words in BASELINES.items():
            if loss := checks.loss_to(name):
                margin = f"{loss:.0%}" if loss < 1 else "far"
                text = f"{scored} scored {margin} worse than {words}."
                yield text, self._fixes.worse_than_baseline
                break

    def _problems_of_values(
        self, checks: TargetChecks, own: ValuePredictions
    ) -> Iterator[tuple[str, Sequence[Fix]]]:
        if checks.intervals == "narrow":
            share = own.coverage(checks.target)
            text = f"the {LEVEL:.0%} intervals held only {share:.0%} of the values."
            yield text, self._fixes.overconfident
        if side := checks.bias:
            yield f"the predictions were too {side} on average.", self._fixes.biased
        observed = own.observed[:, checks.target]
        inputs = self._results.inputs[self._results.rows_with(checks.target)]
        errors, threshold = checks.normal_scores, checks.standard_errors
        if correlation := drift(errors, observed, inputs, checks.clusters, threshold):
            text = (
                "the errors drift with the order of the rows: neighbours' errors have a "
                f"correlation of {correlation:.2f}, so later rows may be predicted badly. Add the "
                "time or the run's number as an input."
            )
            groups = Option("group", parameter="groups")
            yield text, [Fix("If the rows come in batches, name those with {}.", groups)]

    def _notes(self, checks: TargetChecks) -> Iterator[Note]:
        name = self._names[checks.target]
        if checks.inputs_help is None:
            yield Note(
                f"The model predicted {name} no better than the plain mean did, but with more "
                f"{self._unit} it might."
            )
        elif not checks.inputs_help:
            yield Note(
                f"The inputs predict {name} no better than its plain mean does, so the model "
                "describes little more than the spread of the values."
            )
        if isinstance(checks.own, ValuePredictions) and checks.intervals == "wide":
            yield Note(f"The intervals for {name} may be wider than they need be.")


def _checks_by_target(results: CrossValidation) -> Iterator[TargetChecks]:
    """Yield those of each target that has held-out values."""
    targets = results.targets
    # A Bonferroni correction, so that many targets raise no more false alarms than one.
    standard_errors = -ndtri(ndtr(-STANDARD_ERRORS) / len(targets.names))
    are_measured = isinstance(targets, Measurements) and not targets.are_counts

    @lru_cache(maxsize=1)  # a curve's points mostly have the same rows
    def at(*rows: int) -> tuple[Predictions, dict[str, Predictions]]:
        own, *others = (take(x, np.array(rows)) for x in (results.own, *results.baselines.values()))
        return own, dict(zip(results.baselines, others, strict=True))

    for target in range(len(targets.names)):
        if len(rows := results.rows_with(target)):
            yield TargetChecks(
                target,
                *at(*rows.tolist()),
                results.clusters[rows],
                standard_errors,
                on_log_scale=are_measured and cast(Measurements, targets).scales[target].log,
                is_scored_in_logs=is_scored_in_logs(results.own, targets, target),
            )


def _error_on_its_scale(scores: dict[str, float]) -> float:
    return scores["rmse"] if "rmse" in scores else math.log(scores["error_factor"])


def _coverage_sentence(coverage: float) -> str:
    return f"The {LEVEL:.0%} intervals held {coverage:.0%} of the values."


def _first_few(notes: list[Note]) -> list[Note]:
    if (more := len(notes) - MAX_LISTED) <= 0:
        return notes
    return [*notes[:MAX_LISTED], Note(f"Other targets have {more:,} more such findings.")]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e9 else f"{value:.3g}"
