"""The network, with a Gaussian process on its residuals where the evidence calls for one."""

from collections.abc import Mapping

import numpy as np

from credent._data.problem import Problem
from credent._ensemble.member import CrossFit, fold_weightings
from credent._inference.job import Job
from credent._models import Continuous
from credent._models.gaussian_process import fit_to_residuals

MOST_PROCESSES = 8  # for the targets that are fitted worst
LEAST_EFFORT = 0.1  # below it, their search would outlast the sampling


def cross_fit(problem: Problem, job: Job, before: Mapping[str, CrossFit]) -> CrossFit:
    trace = job.sample(problem, fold_weightings(problem))
    fit = CrossFit.of_chains(problem.model, trace, problem)
    may_add = not job.settings.is_network_alone and job.settings.effort >= LEAST_EFFORT
    if not may_add or not isinstance(family := problem.model.family, Continuous):
        return fit
    residuals = [fit.whole.residuals(problem, i, False) for i in range(family.n_functions)]
    worst = np.argsort([-np.mean(each.values**2) for each in residuals], kind="stable")
    targets, pools = sorted(worst[:MOST_PROCESSES].tolist()), problem.inputs.pools
    found = {target: fit_to_residuals(residuals[target], pools) for target in targets}
    return fit.with_kernels({target: x for target, x in found.items() if x is not None}, problem)
