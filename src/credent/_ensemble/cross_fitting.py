"""Cross-fitting: a member is fitted to all the rows, and again with each fold held out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from credent._data.problem import Problem
from credent._ensemble.member import Member, ParametricMember
from credent._inference.job import Job
from credent._inference.sampling.trace import Trace
from credent._models import Data, Model
from credent._models.gaussian_process.observations import MAX_PROCESS_ROWS
from credent._models.posterior.chunks import some_rows

M_co = TypeVar("M_co", bound=Member, covariant=True)


class CrossFit(NamedTuple, Generic[M_co]):
    """A member as fitted to the `whole` table, and as fitted `without` each fold."""

    whole: M_co
    without: Sequence[M_co]


Learner = Callable[[Problem, Job, Mapping[str, CrossFit[Member]]], CrossFit[Member] | None]
"""Cross-fits one member, given those fitted before it; returns None if it does not apply."""


def cross_fit_of_chains(model: Model, trace: Trace, problem: Problem) -> CrossFit[ParametricMember]:
    """Collect the draws of chains that ran on `fold_weightings(problem)`."""
    whole, held_out = ParametricMember(model, trace.draws), trace.warmup_draws
    if problem.folds is None or held_out is None:
        return CrossFit(whole, [])
    n_folds = int(problem.folds.max()) + 1
    return CrossFit(whole, [ParametricMember(model, held_out[i::n_folds]) for i in range(n_folds)])


def fold_weightings(problem: Problem) -> Data:
    """Return the data with one weighting of the rows per fold, which excludes that fold."""
    if (folds := problem.folds) is None:
        return problem.data
    return replace(problem.data, weightings=folds[:, None] != np.arange(folds.max() + 1))


def without_fold(problem: Problem, fold: int) -> Problem:
    """Return the problem on the other folds' rows, or as many as a Gaussian process can use."""
    assert problem.folds is not None and problem.clusters is not None
    kept = np.flatnonzero(problem.folds != fold)
    kept = kept[some_rows(len(kept), MAX_PROCESS_ROWS)]
    return replace(problem, data=problem.data[kept], clusters=problem.clusters[kept], folds=None)


def measured_targets(problem: Problem) -> list[int]:
    """Return the targets that have a value. A sparse one may have none outside a fold."""
    return np.flatnonzero(~np.isnan(problem.data.targets).all(axis=0)).tolist()
