"""A member's predictions of the rows that it was fitted without."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from credent._analysis.scores import Predictions, predictions_at
from credent._data.folds import MAX_ROWS_PER_FOLD
from credent._data.imputation import ImputingPosterior
from credent._data.problem import Problem
from credent._data.unknowns import PartlyKnown
from credent._ensemble.cross_fitting import CrossFit, without_fold
from credent._ensemble.member import Member
from credent._models.posterior.base import Components
from credent._models.posterior.chunks import some_rows
from credent._models.posterior.mixture import Tabulated, common_components, common_family
from credent._types import Array

DRAWS = 32  # per held-out row, so a member's share of a prediction is resolved to about 3%
BASELINE_DRAWS = 8  # a linear model's draws are so alike that a few are enough


def rows_to_score(problem: Problem) -> Array:
    """Return the held-out rows, subsampling any fold that large groups have made too large."""
    assert problem.folds is not None
    each = (np.flatnonzero(problem.folds == fold) for fold in range(problem.folds.max() + 1))
    return np.sort(np.concatenate([x[some_rows(len(x), MAX_ROWS_PER_FOLD)] for x in each]))


def held_out_draws(
    problem: Problem, fit: CrossFit[Member], rows: Array, as_functions: bool = False
) -> Components:
    """Return DRAWS held-out components at each of these rows, which must all be in a fold.

    as_functions: whether each is a whole function, which shows how a fold's rows vary together.
    """
    assert problem.folds is not None
    folds, parts = problem.folds[rows], []
    for fold in np.unique(folds):
        member, training, held = fit.without[fold], without_fold(problem, fold), rows[folds == fold]
        inputs = problem.inputs.unseen_among(problem.data.inputs[held], training.data.inputs)
        # Interleave the chains, so that the first few draws represent them all.
        order = np.arange(math.prod(member.shape)).reshape(member.shape).T.ravel()
        has_unknowns = isinstance(inputs, PartlyKnown)  # an unseen level needs many imputations
        posterior = member.posterior(training, np.resize(order, DRAWS) if has_unknowns else order)
        posterior = ImputingPosterior(posterior, problem.inputs, training.data.inputs)
        found = (
            Components(posterior.raw(inputs), np.zeros(()))
            if as_functions
            else posterior.components(inputs)
        )
        found = common_components(posterior.family, found)
        parts.append([x[np.arange(DRAWS) % len(x)] for x in found])
    order = np.argsort(np.argsort(folds, kind="stable"))
    return Components(*(np.hstack(x)[:, order] for x in zip(*parts, strict=True)))


def log_densities(problem: Problem, rows: Array, draws: Components) -> Array:
    """Return the log predictive density (row,) of each row's targets, on the model's scale."""
    data = problem.data[rows]
    if draws.variance.any():
        data = replace(data, errors=np.sqrt(data.fields.get("errors", 0) ** 2 + draws.variance))
    terms = common_family(problem.model.family).log_density(draws.raw, data).sum(axis=-1)
    return logsumexp(terms, axis=0) - math.log(DRAWS)


def baseline_predictions(problem: Problem, rows: Array, draws: Components) -> Predictions:
    """Summarise the linear model's held-out predictions from its first few draws."""
    return held_out_predictions(problem, rows, Components(*(x[:BASELINE_DRAWS] for x in draws)))


def held_out_predictions(problem: Problem, rows: Array, draws: Components) -> Predictions:
    posterior = Tabulated(common_family(problem.model.family), draws)
    return predictions_at(posterior, np.arange(len(rows)), problem.targets, problem.data[rows])
