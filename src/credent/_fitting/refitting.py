"""Cross-validation of a finished fit, by fitting it again to parts of its own encoded rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from credent._analysis.scores import Predictions, concatenate, predictions_at
from credent._data.problem import Problem
from credent._ensemble.ensemble import Ensemble
from credent._ensemble.groups import with_group_effect
from credent._ensemble.linear import fit_linear
from credent._fitting.fit import Fit
from credent._fitting.steps import fit_ensemble, fit_posterior
from credent._inference.job import Job
from credent._inference.settings import Settings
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


def _refit(fit: Fit, problem: Problem, rows: Array) -> Fit:
    assert problem.clusters is not None
    clusters = np.unique(problem.clusters[rows], return_inverse=True)[1]
    part = replace(problem, data=problem.data[rows], sources=None, clusters=clusters, folds=None)
    job = Job(Settings.of(fit.parameters), fit.seed, None, None, {})
    return (fit_ensemble if fit.ensemble else fit_posterior)(part, fit.parameters, job)
