"""What a fit's targets say about each other, learned from its errors in the training rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from credent._analysis.copula import MIN_ROWS, UNKNOWN, Copula, truncated_moments
from credent._analysis.moments import MAX_SCORE, Moments, on_functions_scale
from credent._analysis.pilot_predictions import pilot_predictions
from credent._analysis.scores import ValuePredictions, take
from credent._analysis.verdict.known_results import Gain
from credent._data.folds import MIN_PARTS, folds_in_turn, rows_per_independent_row
from credent._data.measurements import Measurements
from credent._data.problem import Problem
from credent._data.split_rows import with_split_rows_joined
from credent._ensemble.member import MAX_PROCESS_TARGETS
from credent._ensemble.weighing import Scored
from credent._ensemble.weights import MAX_ROW_LOSS, weights_from
from credent._fitting.regression import MAX_ROWS, ResultRegression
from credent._inference.sampling.blas import one_blas_thread
from credent._models import Data
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import map_chunks
from credent._models.posterior.mixture import common_family
from credent._types import Array

MAX_COPULA_ROWS = 2000  # give a correlation to within 0.02
MAX_GIVEN = 3  # targets in a regression, which bounds how many regressions the patterns call for
MIN_SHARED_ROWS = 0.5  # a further given target must leave a regression this share of its rows
ENOUGH_HELD_OUT = 20  # for a correlation from them alone,
MIN_ERROR_SHARE = 0.7  # which is taken if the other rows' errors are below this share of theirs
MAX_PILOT_ROWS = 600  # with more, the held-out ones are enough
MIN_GAIN = 2.0  # in standard errors, by which a regression must beat the inputs alone,
EVIDENT_SLOPE = 10.0  # unless a given target's slope is this many from 0: any gain is then enough


class Informed(NamedTuple):
    """A regression on the `given` targets, and its share of a prediction."""

    given: tuple[int, ...]
    regression: ResultRegression
    weight: float


@dataclass(frozen=True, eq=False)
class Relations:
    """Everything is computed on first use, so a fit that never needs it does not pay for it.

    screened: by target, the results that chose its rows. The `posterior` corrects for that, and the
        held-out predictions do not.
    """

    problem: Problem
    posterior: Posterior
    scored: Scored | None
    screened: Mapping[int, Sequence[int]]
    _regressions: dict[tuple[int, tuple[int, ...]], ResultRegression] = field(default_factory=dict)
    _informed: dict[tuple[int, bytes], Informed | None] = field(default_factory=dict)

    @cached_property
    def copula(self) -> Copula:
        rows = np.flatnonzero((self._folds >= 0) | (not self._overfits) | bool(self._by_pilot))
        shares = self._moments.poisson_shares(self._data)[rows] if len(rows) else 0.0
        return Copula.fit(self._scores[:, rows], self._independence(rows), shares)

    def informed(self, target: int, is_known: Array) -> Informed | None:
        """Return the regression of a target on the known ones, if held-out rows favour it."""
        if (key := (target, is_known.tobytes())) not in self._informed:
            given = self._choose_given(target, is_known)
            with one_blas_thread():
                self._informed[key] = self._weighed(target, given, is_known) if given else None
        return self._informed[key]

    def weight(self, target: int, given: Sequence[int]) -> float:
        """Return how far held-out rows favour a regression on these targets, from 0 to 1."""
        informed = self.informed(target, np.isin(np.arange(self._n_targets), given))
        return informed.weight if informed else 0.0

    def gains(self) -> list[Gain]:
        """Measure on held-out rows how much known results help.

        A few targets are each predicted from all the others. Of many, which are usually points on
        a curve, the second half are predicted from the first.
        """
        targets, is_seen = np.arange(self._n_targets), ~np.isnan(self._data.targets)
        is_few, gains = len(targets) <= MAX_PROCESS_TARGETS, []
        # One mistyped value would dominate the errors.
        is_usual = np.all(np.abs(truncated_moments(self._scores)[0]) < MAX_SCORE, axis=1)
        for is_known in targets != targets[:, None] if is_few else [targets < len(targets) // 2]:
            rows = np.flatnonzero((self._folds >= 0) & is_usual & is_seen[:, is_known].any(axis=1))
            scored = np.flatnonzero(~is_known & (is_seen[rows].sum(axis=0) >= MIN_ROWS)).tolist()
            if scored:
                before = self._errors(rows, self._moments.centre[rows])
                after = self._errors(rows, self._held_out_centres(rows, scored, is_known))
                gains += [Gain(i, is_known, 1 - after[i] / before[i]) for i in scored if before[i]]
        return gains

    @property
    def _n_targets(self) -> int:
        return self.posterior.family.n_functions

    @cached_property
    def _problem(self) -> Problem:
        return with_split_rows_joined(self.problem)

    @cached_property
    def _rows(self) -> Array:
        """The training rows that have two targets or more, with the held-out ones first."""
        rows = np.flatnonzero(np.sum(~np.isnan(self._problem.data.targets), axis=1) > 1)
        rows = np.random.default_rng(0).permutation(rows)
        return rows[np.argsort(self._places[rows] < 0, kind="stable")[:MAX_COPULA_ROWS]]

    @cached_property
    def _places(self) -> Array:
        """Each training row's place among the held-out predictions, or −1."""
        places = np.full(len(self._problem.data), -1)
        if self.scored is not None:
            places[self.scored.rows] = np.arange(len(self.scored.rows))
        return places

    @cached_property
    def _data(self) -> Data:
        return self._problem.data[self._rows]

    @cached_property
    def _clusters(self) -> Array:
        return self._rows if self._problem.clusters is None else self._problem.clusters[self._rows]

    @cached_property
    def _folds(self) -> Array:
        """A fold for each of `_rows` that the fit held out, and −1 for the others."""
        return np.where(self._places[self._rows] < 0, -1, folds_in_turn(self._clusters))

    @cached_property
    def _moments(self) -> Moments:
        moments = self._by_pilot or self._by_fit
        is_screened = np.isin(np.arange(self._n_targets), list(self.screened))
        return moments.replaced(is_screened, self._by_posterior)

    @cached_property
    def _by_pilot(self) -> Moments | None:
        """`_by_fit`, with a pilot's predictions in the rows that it overfits, if those are as good.

        That doubles the rows that a correlation rests on.
        """
        if len(self._rows) > MAX_PILOT_ROWS or not self._overfits:
            return None
        fit, held = self._by_fit, np.flatnonzero(self._folds >= 0)
        with one_blas_thread():
            pilot = fit.as_normal(*pilot_predictions(self._data), self._data)
        own, of_pilot = (self._errors(held, x.centre[held]).sum() for x in (fit, pilot))
        pilot.centre[held], pilot.variance[held] = fit.centre[held], fit.variance[held]
        return pilot if of_pilot <= own else None

    @cached_property
    def _by_posterior(self) -> Moments:
        family, rows = self.posterior.family, self._rows

        def of_chunk(chunk: slice) -> Array:
            return Moments.of(family, self.posterior.left_out(self._problem.data, rows[chunk])).raw

        raw = map_chunks(of_chunk, self.posterior, len(rows))
        return Moments(common_family(family), *np.split(raw, 2, axis=1))

    @cached_property
    def _by_fit(self) -> Moments:
        """The predictions of `_rows` from their inputs: held out, where the fit did that."""
        moments, is_held = self._by_posterior.copy(), self._folds >= 0
        if self.scored is not None and is_held.any():
            places = self._places[self._rows[is_held]]
            predicted = cast(ValuePredictions, take(self.scored.ensemble, places))
            targets = cast(Measurements, self._problem.targets)
            held = moments[is_held].as_predicted(predicted, targets, self._data[is_held])
            moments.centre[is_held], moments.variance[is_held] = held.centre, held.variance
        return moments

    @cached_property
    def _scores(self) -> Array:
        if not len(self._rows):
            return np.empty((2, *self._data.targets.shape))
        return self._moments.scores(self._data)

    @cached_property
    def _overfits(self) -> bool:
        """Whether the rows that were not held out have errors too small to stand for new ones."""
        held, others = np.flatnonzero(self._folds >= 0), np.flatnonzero(self._folds < 0)
        if min(len(held), len(others)) < ENOUGH_HELD_OUT:
            return False
        of_held, of_others = (self._errors(x, self._by_fit.centre[x]) for x in (held, others))
        return bool(np.any(of_others < MIN_ERROR_SHARE * of_held))

    def _independence(self, rows: Array) -> Array:
        return 1 / rows_per_independent_row(self._clusters[rows])

    def _by_copula(self, rows: Array, is_known: Array) -> Moments:
        """Predict held-out rows from their known targets, by the copula of the other folds."""
        ends = np.where(is_known, self._scores[:, rows], UNKNOWN)
        means, variances = np.empty(ends.shape)
        for fold in np.unique(folds := self._folds[rows]):
            copula = self.copula.without(self._folds[: self.copula.n_rows] == fold)
            means[folds == fold], variances[folds == fold] = copula.conditioned(
                ends[:, folds == fold]
            )
        return self._moments[rows].given_scores(means, variances, self._data[rows])

    def _held_out_centres(self, rows: Array, targets: list[int], is_known: Array) -> Array:
        """Predict held-out rows (row, target) from their known targets, as new ones would be."""
        centres = self._by_copula(rows, is_known).centre
        for target in targets:
            if informed := self.informed(target, is_known):
                given, regression, weight = informed
                own = np.full(len(self._rows), np.nan)
                own[self._rows_with(target, given)] = regression.held_out.centre[:, 0]
                centres[:, target] += weight * np.nan_to_num(own[rows] - centres[:, target])
        return centres

    def _choose_given(self, target: int, is_known: Array) -> tuple[int, ...]:
        """Choose the known targets that say most, as long as they leave enough complete rows.

        After the first, only the target's best few qualify, so that patterns share regressions.
        """
        if len(is_known) > MAX_PROCESS_TARGETS or not (self._folds >= 0).any():
            return ()
        given: list[int] = []
        is_seen = ~np.isnan(self._data.targets)
        rows, needed = is_seen[:, target], MIN_ROWS
        ranked = [i for i in np.argsort(-self._evidence[target]).tolist() if i != target]
        for rank, other in enumerate(ranked):
            shared = rows & is_seen[:, other]
            if is_known[other] and shared.sum() >= needed and (rank < MAX_GIVEN or not given):
                needed = needed if given else max(needed, MIN_SHARED_ROWS * shared.sum())
                rows, given = shared, [*given, other]
        return tuple(sorted(given))

    @cached_property
    def _evidence(self) -> Array:
        """(target, other): the log likelihood that a cubic in the other adds to the prediction."""
        values, centres = on_functions_scale(self._data), self._moments.centre
        evidence = np.zeros((values.shape[1],) * 2)
        for i, j in np.ndindex(evidence.shape):
            rows = ~np.isnan(values[:, i] + values[:, j])
            if i != j and rows.sum() >= MIN_PARTS:
                own = np.vander(centres[rows, i], 2)
                both = np.column_stack([own, centres[rows, j], np.vander(values[rows, j], 4)])
                before, after = (_squared_error(x, values[rows, i]) for x in (own, both))
                evidence[i, j] = rows.sum() / 2 * math.log(before / after)
        return evidence

    def _rows_with(self, target: int, given: tuple[int, ...]) -> Array:
        is_complete = ~np.isnan(self._data.targets[:, [target, *given]]).any(axis=1)
        return np.flatnonzero(is_complete)[:MAX_ROWS]

    def _weighed(self, target: int, given: tuple[int, ...], is_known: Array) -> Informed | None:
        """Weigh the regression against the copula, if it clearly beats the inputs alone."""
        rows = self._rows_with(target, given)
        is_biased = not {*given}.issuperset(self.screened.get(target, ()))
        if is_biased or len(np.unique(self._clusters[rows])) < MIN_ROWS:
            return None
        is_held = self._folds[rows] >= 0
        is_held |= is_held.sum() < MIN_ROWS  # the fit has seen the others, which only favours it
        if (target, given) not in self._regressions:
            self._regressions[target, given] = self._regression(rows, target, given)
        regression, rows = self._regressions[target, given], rows[is_held]
        if target in self.screened:  # the copula has no held-out predictions to be weighed by
            return Informed(given, regression, 1.0)
        own = regression.held_out.log_densities(regression.data)[is_held, 0]
        alone, by_copula = (
            x.log_densities(self._data[rows])[:, target]
            for x in (self._moments[rows], self._by_copula(rows, is_known))
        )
        counts, is_evident = self._independence(rows), regression.slope_score > EVIDENT_SLOPE
        if not _is_better(own, alone, counts, 0 if is_evident else MIN_GAIN):
            return None
        if not is_evident:  # it may only be a luckier model of the inputs
            shuffled = regression.with_given_shuffled().held_out.log_densities(regression.data)
            if not _is_better(own, shuffled[is_held, 0], counts, MIN_GAIN):
                return None
        by_copula += self._loss_to_holes(rows, is_known)[:, target]
        weights = weights_from(np.column_stack([own, by_copula]), counts, np.array([0.5, 0.5]))
        return Informed(given, regression, float(weights[0]))

    def _regression(self, rows: Array, target: int, given: tuple[int, ...]) -> ResultRegression:
        data = self._moments.with_uncensored(given, self._data)
        problem = replace(self._problem, data=data, clusters=self._clusters)
        return ResultRegression.fit(problem, rows, target, given, target in self.screened)

    def _loss_to_holes(self, rows: Array, is_known: Array) -> Array:
        """Return the log density (row, target) that the copula is expected to lose in these rows.

        They may lack some of the targets that a new row has, which the regression does not use.
        """
        variances = self.copula.conditioned(np.where(is_known, self._scores[:, rows], UNKNOWN))[1]
        return np.log(variances / self.copula.given(is_known).variance) / 2

    def _errors(self, rows: Array, centres: Array) -> Array:
        """Return each target's root mean squared distance from its values or intervals."""
        data = self._data[rows]
        ends = (data.fields.get(end, on_functions_scale(data)) for end in ("lower", "upper"))
        squares = (centres - centres.clip(*ends)) ** 2
        return np.sqrt(np.nansum(squares, axis=0) / np.sum(~np.isnan(squares), axis=0).clip(1))


def _is_better(own: Array, other: Array, counts: Array, margin: float) -> bool:
    """Whether log densities (row,) exceed the others by a `margin` of standard errors."""
    gains = np.clip(own - other, -MAX_ROW_LOSS, MAX_ROW_LOSS)
    return bool(gains.mean() * math.sqrt(counts.sum()) > margin * gains.std())


def _squared_error(terms: Array, values: Array) -> float:
    return float(np.sum((values - terms @ np.linalg.lstsq(terms, values)[0]) ** 2)) + 1e-12
