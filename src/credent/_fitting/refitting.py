"""Fitting a finished fit's model again, to some of its own encoded rows or to one target."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from credent._analysis.scores import Predictions, concatenate, predictions_at
from credent._data.architecture import choose_model
from credent._data.measurements import Measurements
from credent._data.problem import Problem
from credent._ensemble.ensemble import Ensemble
from credent._ensemble.groups import with_group_effect
from credent._ensemble.linear import fit_linear
from credent._fitting.fit import Fit
from credent._fitting.steps import fit_ensemble, fit_posterior, with_folds
from credent._inference.job import Job
from credent._inference.settings import Settings
from credent._models.families import ValueFamily
from credent._types import Array

Split = tuple[Array, Array]
"""The positions of the training rows, and of the held-out ones."""


def cross_validate(fit: Fit, problem: Problem, splits: Sequence[Split]) -> dict[str, Predictions]:
    """Predict each split's held-out rows, by the fit's model ("credent") and a "linear" one.

    `problem` is the fit's, with its clusters. Its encoding, learned from all the rows, is kept.
    """
    by_model: dict[str, list[Predictions]] = {"credent": [], "linear": []}
    for training, held in splits:
        refitted = _refit(fit, problem, training)
        rows = problem.data[held]
        inputs = problem.inputs.unseen_among(rows.inputs, refitted.problem.data.inputs)
        for name, each in (("credent", refitted), ("linear", linear_baseline(refitted))):
            by_model[name].append(predictions_at(each.posterior, inputs, problem.targets, rows))
    return {name: concatenate(parts) for name, parts in by_model.items()}


def linear_baseline(fit: Fit) -> Fit:
    """Return a linear model of the same rows, with the same encoding and likelihood."""
    linear = fit_linear(fit.problem)
    member = (with_group_effect(fit.problem, linear) if fit.ensemble else linear).whole
    return replace(fit, ensemble=Ensemble.of(member), narrowing=None)


def fit_one_target(fit: Fit, target: int) -> Fit:
    """Fit one numeric target as if the table had no others. It keeps its scale."""
    problem, family = fit.problem, cast(ValueFamily, fit.problem.model.family)
    problem = _of_rows(problem, np.flatnonzero(~np.isnan(problem.data.targets[:, target])))
    family, job = replace(family, noise=family.noise.of_target(target)), _job(fit)
    problem = replace(
        problem,
        targets=cast(Measurements, problem.targets).of_target(target),
        model=choose_model(problem.inputs, problem.data.inputs, family, job.settings),
        data=problem.data.of_target(target),
    )
    if fit.ensemble is None:
        return fit_posterior(problem, fit.parameters, job)
    return fit_ensemble(with_folds(problem, job), fit.parameters, job)


def _refit(fit: Fit, problem: Problem, rows: Array) -> Fit:
    fit_by = fit_ensemble if fit.ensemble else fit_posterior
    return fit_by(_of_rows(problem, rows), fit.parameters, _job(fit))


def _of_rows(problem: Problem, rows: Array) -> Problem:
    clusters = problem.clusters
    if clusters is not None:
        clusters = np.unique(clusters[rows], return_inverse=True)[1]
    return replace(problem, data=problem.data[rows], sources=None, clusters=clusters, folds=None)


def _job(fit: Fit) -> Job:
    return Job(Settings.of(fit.parameters), fit.seed, None, None, {})
