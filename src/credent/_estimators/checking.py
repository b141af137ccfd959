"""What follows the sampling of an automatic fit: local detail, and the held-out rows' scores."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from credent._analysis.pooling import WidenedPosterior, between_chains
from credent._analysis.scores import (
    ClassPredictions,
    Predictions,
    ValuePredictions,
    concatenate,
    take,
)
from credent._data.classes import Classes
from credent._data.unknowns import PartlyKnown
from credent._estimators.folds import positions_in
from credent._estimators.problem import Problem
from credent._gaussian_process import (
    Detail,
    DetailedPosterior,
    Residuals,
    find_detail,
    refit_detail,
)
from credent._models import Continuous, Data, Model
from credent._posterior.base import DrawnPosterior, Posterior
from credent._posterior.chunks import some_rows, spread_out
from credent._posterior.function import NetworkFunction
from credent._posterior.imputation import ImputingPosterior
from credent._posterior.predictive import PredictiveDistribution, class_probabilities
from credent._sampling.blas import one_blas_thread
from credent._sampling.trace import Trace
from credent._types import Array

MOST_SCORED_PER_FOLD = 500
MOST_SEEN = 100_000  # by a fold's local detail
RESIDUAL_DRAWS = 16
MOST_DETAILED = 8  # targets
FILLINGS = 5  # of a new level, for each of a chain's few draws


@dataclass(frozen=True, eq=False)
class Checked:
    """Predictions of these `rows` of the data, each by chains that had never seen it."""

    rows: Array
    predictions: Predictions

    def joined(self, other: Self) -> Self:
        rows = np.concatenate([self.rows, other.rows])
        return type(self)(rows, concatenate([self.predictions, other.predictions]))

    def carried_over(self, earlier: Data, data: Data) -> Self | None:
        """Those of the `earlier` data's rows that are still in `data`."""
        rows = positions_in(data, earlier)[self.rows]
        kept = rows >= 0
        return type(self)(rows[kept], take(self.predictions, kept)) if kept.any() else None

    def to_record(self) -> dict[str, Any]:
        return {"rows": self.rows, "predictions": vars(self.predictions)}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        fields = record["predictions"]
        kind = ClassPredictions if "probabilities" in fields else ValuePredictions
        return cls(record["rows"], kind(**fields))


def check(
    problem: Problem, trace: Trace, effort: float
) -> tuple[dict[int, Detail], Checked | None]:
    """The detail by target, and the held-out predictions.

    Detail is kept only if the evidence calls for it and the held-out rows are the better for it.
    """
    if effort < problem.recipe.effort_for_detail:
        problem = replace(problem, recipe=replace(problem.recipe, detail_gain=np.inf))
    with one_blas_thread():
        network = _drawn(problem.model, trace.draws)
        details = _find_details(problem, network, is_alone=False)
        if not (folds := list(folds_of(problem.model, problem.data, trace.warmup_draws))):
            return details, None
        options = [{}, *filter(None, [details, _find_details(problem, network, is_alone=True)])]
        assert trace.warmup_draws is not None
        pool = _drawn(problem.model, trace.warmup_draws)
        checked = [predict_folds(problem, folds, option, pool) for option in options]
        kept: dict[int, Detail] = {}
        for target in {target for option in options for target in option}:
            best = options[np.argmin([x.predictions.scores(target)["crps"] for x in checked])]
            kept |= {target: best[target]} if target in best else {}
        if kept in options:
            return kept, checked[options.index(kept)]
        return kept, predict_folds(problem, folds, kept, pool)


Fold = tuple[DrawnPosterior, Data, Array]
"""Draws, the data that they had seen, and the positions of the rows that they had not."""


def folds_of(
    model: Model, data: Data, draws: Array | None, rows: Array | None = None
) -> Iterator[Fold]:
    """Of the given `rows`; or else of some in each fold. `draws` are (chain, draw, dim)."""
    if data.folds is None or draws is None:
        return
    n_folds = int(data.folds.max()) + 1
    for fold in range(min(n_folds, len(draws))):
        held = np.flatnonzero(data.folds == fold)
        held = (
            held[some_rows(len(held), MOST_SCORED_PER_FOLD)]
            if rows is None
            else np.intersect1d(held, rows)
        )
        if len(held):
            seen = np.flatnonzero(data.folds != fold)
            yield (
                _drawn(model, draws[fold::n_folds]),
                data[seen[some_rows(len(seen), MOST_SEEN)]],
                held,
            )


def _drawn(model: Model, positions: Array) -> DrawnPosterior:
    parameters = model.prior.parameters(positions).astype(np.float32)
    return DrawnPosterior(model.family, NetworkFunction(model.network), parameters)


def _find_details(problem: Problem, posterior: Posterior, is_alone: bool) -> dict[int, Detail]:
    """Alone, only where there is hardly any noise: there a network's own wrinkles are the error."""
    recipe, data = problem.recipe, problem.data
    if not isinstance(posterior.family, Continuous) or np.isinf(recipe.detail_gain):
        return {}
    if is_alone and (len(data) > recipe.most_rows_alone or data.targets.shape[1] > MOST_DETAILED):
        return {}
    targets = range(posterior.family.n_functions)
    residuals = [_residuals(posterior, data, target, is_alone) for target in targets]
    worst = np.argsort([-np.mean(each.values**2) for each in residuals], kind="stable")
    found = {
        target: find_detail(residuals[target], problem.inputs.pools, recipe.detail_gain)
        for target in sorted(worst[:MOST_DETAILED].tolist())
        if not is_alone or residuals[target].noise_share < recipe.noise_free_below
    }
    return {target: detail for target, detail in found.items() if detail is not None}


def _residuals(posterior: Posterior, data: Data, target: int, is_alone: bool) -> Residuals:
    draws = spread_out(posterior.shape[0] * posterior.shape[1], RESIDUAL_DRAWS)
    return Residuals.of(posterior, data, target, is_alone, draws)


def predict_folds(
    problem: Problem,
    folds: Iterable[Fold],
    details: Mapping[int, Detail],
    pool: Posterior | None = None,
) -> Checked:
    """`pool` is the network of all the chains at that stage, for which one is to stand."""
    rows, parts, between = [], [], None
    if pool is not None and isinstance(pool.family, Continuous):
        pool = DetailedPosterior(pool, problem.data, details) if details else pool
        between = between_chains(pool, problem.data, problem.inputs.pools)
    for posterior, seen, held in folds:
        data = problem.data[held]
        if pool is not None:
            inputs: Any = problem.inputs.unseen_among(data.inputs, seen.inputs)
            data = replace(data, inputs=inputs)
        if has_new_levels := isinstance(data.inputs, PartlyKnown):
            posterior = replace(
                posterior, parameters=np.tile(posterior.parameters, (FILLINGS, 1, 1))
            )
        refitted = {
            target: refit_detail(
                _residuals(posterior, seen, target, detail.is_alone), problem.inputs.pools, detail
            )
            for target, detail in details.items()
        }
        whole: Posterior = DetailedPosterior(posterior, seen, refitted) if refitted else posterior
        if has_new_levels:
            whole = ImputingPosterior(whole, problem.inputs, seen.inputs)
        if between is not None:
            whole = WidenedPosterior(whole.family, whole, between)
        rows.append(held)
        parts.append(_predictions(problem, whole, data))
    return Checked(np.concatenate(rows), concatenate(parts))


def _predictions(problem: Problem, posterior: Posterior, data: Data) -> Predictions:
    weights = np.ones(len(data)) if data.weights is None else data.weights[:, 0]
    if isinstance(problem.targets, Classes):
        probabilities = class_probabilities(posterior, data.inputs)
        return ClassPredictions(data.targets[:, 0].astype(np.intp), probabilities, weights)
    observed = problem.targets.decode(data)
    dist = PredictiveDistribution(
        posterior,
        data.inputs,
        scales=problem.targets.scales,
        errors=observed.errors,
        exposure=observed.exposure,
    )
    return ValuePredictions.of(dist, observed.values, observed.censored, weights)
