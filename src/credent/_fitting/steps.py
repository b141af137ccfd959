"""The steps of a fit, from the user's rows to a `Fit`."""

from dataclasses import replace

import numpy as np

from credent._data.encoding import Rows
from credent._data.folds import MIN_PARTS, automatic_folds, positions_in, with_clusters
from credent._data.problem import Problem
from credent._ensemble.ensemble import Ensemble
from credent._ensemble.members import cross_fit_members
from credent._ensemble.weighing import Scored, weigh
from credent._fitting.continuing import Start
from credent._fitting.fit import Fit
from credent._fitting.narrowing import narrow
from credent._inference.job import Job
from credent._inference.sampling.methods import Sampler
from credent._models.narrowing import Narrowing

# Each fold is predicted by several chains, as new rows will be.
CHAINS_PER_FOLD = 2


def fit_rows(rows: Rows, start: Start, job: Job) -> Fit:
    """Make the kind of fit that the settings call for."""
    return (fit_automatically if start.settings.is_automatic else fit_plainly)(rows, start, job)


def fit_automatically(rows: Rows, start: Start, job: Job) -> Fit:
    """Encode the rows, split them into folds, and fit the ensemble."""
    problem = _with_folds(with_clusters(start.encode(rows), rows.groups), start, job)
    scores = start.scores_for(problem)
    narrowing = start.earlier.narrowing if start.earlier and scores else None
    return fit_ensemble(problem, start.parameters, job, scores, narrowing)


def fit_plainly(rows: Rows, start: Start, job: Job) -> Fit:
    """Encode the rows, and fit the one model that the user stated."""
    problem = start.encode(rows)
    fit = fit_posterior(problem, start.parameters, job)
    # The groups play no part in this fit, but the report's cross-validation needs them.
    return fit if rows.groups is None else replace(fit, problem=with_clusters(problem, rows.groups))


def fit_ensemble(
    problem: Problem,
    parameters: dict,
    job: Job,
    earlier_scores: Scored | None = None,
    earlier_narrowing: Narrowing | None = None,
) -> Fit:
    """Fit each member with and without each fold, and weight them by their held-out scores."""
    members = cross_fit_members(problem, job)
    weights, scored = weigh(problem, members, earlier_scores)
    narrowing, scored = narrow(problem, members, weights, scored, earlier_narrowing)
    ensemble = Ensemble.from_weights(members, weights)
    return replace(
        Fit.of_draws(parameters, job), ensemble=ensemble, scored=scored, narrowing=narrowing
    )


def fit_posterior(problem: Problem, parameters: dict, job: Job) -> Fit:
    """Sample or approximate the posterior of the problem's model. No rows are held out."""
    if not isinstance(job.settings.method, Sampler):
        return Fit(parameters, job.seed, problem, job.solve(problem))
    job.sample(problem, problem.data)
    return Fit.of_draws(parameters, job)


def _with_folds(problem: Problem, start: Start, job: Job) -> Problem:
    """Split the rows into as many folds as there are chains for."""
    if start.resumed is not None:
        return replace(problem, folds=start.resumed.folds)
    assert problem.clusters is not None
    n_folds = int(np.clip(job.plan(problem).chains // CHAINS_PER_FOLD, 1, MIN_PARTS))
    seen = positions_in(start.earlier.problem.data, problem.data) >= 0 if start.earlier else None
    return replace(problem, folds=automatic_folds(problem.data, problem.clusters, n_folds, seen))
