"""The fit, from the user's rows to all that it leaves behind."""

from dataclasses import replace

import numpy as np

from credent._data.encoding import Rows
from credent._data.folds import PARTS, clusters_of, deal_folds, positions_in
from credent._data.problem import Problem
from credent._ensemble.ensemble import Ensemble
from credent._ensemble.members import cross_fit_members
from credent._ensemble.weighing import weigh
from credent._fitting.continuing import Start
from credent._fitting.fit import Fit
from credent._inference.job import Job
from credent._inference.sampling.methods import Sampler

CHAINS_PER_FOLD = 2


def fit_automatically(rows: Rows, start: Start, job: Job) -> Fit:
    """Encode, split, cross-fit, weigh and pool."""
    problem = start.encode(rows)
    problem = split(problem, rows, start, job)
    members = cross_fit_members(problem, job)
    weights, scored = weigh(problem, members, start.scores_for(problem))
    ensemble = Ensemble.pool(members, weights)
    return replace(Fit.of_draws(start.parameters, job), ensemble=ensemble, scored=scored)


def fit_plainly(rows: Rows, start: Start, job: Job) -> Fit:
    """The posterior of the stated model."""
    problem = start.encode(rows)
    if not isinstance(job.settings.method, Sampler):
        return Fit(start.parameters, job.seed, problem, job.solve(problem))
    job.sample(problem, problem.data)
    return Fit.of_draws(start.parameters, job)


def split(problem: Problem, rows: Rows, start: Start, job: Job) -> Problem:
    """Into as many folds as can each be left out by a pool of chains."""
    data, groups = problem.data, None if rows.groups is None else rows.groups[problem.positions]
    clusters = clusters_of(data.inputs, groups)
    if start.resumed is not None:
        folds = start.resumed.folds
    else:
        n_folds = int(np.clip(job.plan(problem).chains // CHAINS_PER_FOLD, 1, PARTS))
        seen = positions_in(start.earlier.problem.data, data) >= 0 if start.earlier else None
        folds = deal_folds(data, clusters, n_folds, seen)
    return replace(problem, clusters=clusters, has_groups=groups is not None, folds=folds)
