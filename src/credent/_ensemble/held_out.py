"""A member's predictions of the rows that it was fitted without."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from credent._analysis.scores import Predictions, predictions_at
from credent._data.imputation import ImputingPosterior
from credent._data.problem import Problem
from credent._data.unknowns import PartlyKnown
from credent._ensemble.member import CrossFit, without_fold
from credent._models.posterior.base import Components
from credent._models.posterior.chunks import some_rows
from credent._models.posterior.pool import Tabulated, common_components, common_family
from credent._types import Array

DRAWS, BASELINE_DRAWS = 48, 8
MOST_SCORED_PER_FOLD = 1000


def rows_to_score(problem: Problem) -> Array:
    assert problem.folds is not None
    each = (np.flatnonzero(problem.folds == fold) for fold in range(problem.folds.max() + 1))
    return np.sort(np.concatenate([x[some_rows(len(x), MOST_SCORED_PER_FOLD)] for x in each]))


def held_out_draws(problem: Problem, fit: CrossFit, rows: Array) -> Components:
    """DRAWS components at each of these rows, which must all be in a fold."""
    assert problem.folds is not None
    folds, parts = problem.folds[rows], []
    for fold in np.unique(folds):
        member, seen, held = fit.without[fold], without_fold(problem, fold), rows[folds == fold]
        inputs = problem.inputs.unseen_among(problem.data.inputs[held], seen.data.inputs)
        # In turn from each chain, so that the first few stand for all.
        order = (
            np.arange(member.positions[..., 0].size).reshape(member.positions.shape[:2]).T.ravel()
        )
        is_drawn = isinstance(inputs, PartlyKnown)  # a new level needs many fillings
        posterior = member.posterior(seen, np.resize(order, DRAWS) if is_drawn else order)
        posterior = ImputingPosterior(posterior, problem.inputs, seen.data.inputs)
        found = common_components(posterior.family, posterior.components(inputs))
        parts.append([x[np.arange(DRAWS) % len(x)] for x in found])
    order = np.argsort(np.argsort(folds, kind="stable"))
    return Components(*(np.hstack(x)[:, order] for x in zip(*parts, strict=True)))


def log_densities(problem: Problem, rows: Array, draws: Components) -> Array:
    """(row,), on the model's scale."""
    data = problem.data[rows]
    if draws.variance.any():
        data = replace(data, errors=np.sqrt(data.fields.get("errors", 0) ** 2 + draws.variance))
    terms = common_family(problem.model.family).log_density(draws.raw, data).sum(axis=-1)
    return logsumexp(terms, axis=0) - math.log(DRAWS)


def baseline_predictions(problem: Problem, rows: Array, draws: Components) -> Predictions:
    """A line's draws are so alike that a few serve."""
    return held_out_predictions(problem, rows, Components(*(x[:BASELINE_DRAWS] for x in draws)))


def held_out_predictions(problem: Problem, rows: Array, draws: Components) -> Predictions:
    posterior = Tabulated(common_family(problem.model.family), draws)
    return predictions_at(posterior, np.arange(len(rows)), problem.targets, problem.data[rows])
