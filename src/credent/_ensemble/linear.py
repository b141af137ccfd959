"""The linear member, which has the network's likelihood. It is also every score's baseline."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from credent._data.architecture import build_model
from credent._data.problem import Problem
from credent._ensemble.cross_fitting import CrossFit, cross_fit_of_chains, fold_weightings
from credent._ensemble.member import Member, ParametricMember
from credent._inference.job import Job
from credent._inference.sampling.driver import Options
from credent._inference.sampling.methods import MCLMC
from credent._inference.sampling.network import sample_network
from credent._inference.sampling.plan import Plan, Workload
from credent._models import Family
from credent._models.families import ValueFamily
from credent._models.monotonic import constrained
from credent._models.posterior.chunks import some_rows
from credent._models.table_sizes import LARGE_TABLE

DRAWS = 12  # per chain
MIN_CHAINS = 4  # with folds, there is at least one chain for each


def cross_fit(
    problem: Problem, job: Job, fitted: Mapping[str, CrossFit[Member]]
) -> CrossFit[Member]:
    return fit_linear(problem)


def fit_linear(problem: Problem) -> CrossFit[ParametricMember]:
    """Cross-fit the linear model by sampling, since with many inputs its mode would overfit.

    The posterior has one mode, so one chain for each fold is enough.
    """
    family = with_constant_noise(problem.model.family)
    model = build_model(problem.inputs.ard_group_sizes, (), "silu", family, "hierarchical")
    model = constrained(model, problem.inputs.signs)
    data = fold_weightings(problem)[some_rows(len(problem.data), LARGE_TABLE)]
    chains = max(MIN_CHAINS, 0 if data.weightings is None else np.shape(data.weightings)[1])
    plan, options = Plan(MCLMC(), chains, 0, DRAWS), Options(0, 1, False)
    workload = Workload(len(data), model.prior.dim, is_automatic=True)
    trace = sample_network(model, data, plan, options, workload=workload, until_settled=True)
    return cross_fit_of_chains(model, trace, problem)


def with_constant_noise(family: Family) -> Family:
    if isinstance(family, ValueFamily) and family.noise.n_outputs:
        return replace(family, noise=replace(family.noise, kind="constant"))
    return family
