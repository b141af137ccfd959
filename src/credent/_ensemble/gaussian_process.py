"""A Gaussian process in the network's place. It leads on smooth functions with little noise."""

from collections.abc import Mapping

from credent._ensemble.member import CrossFit
from credent._gaussian_process import fit_alone
from credent._inference.job import Job
from credent._models import Continuous
from credent._problem.problem import Problem

MOST_ROWS, MOST_TARGETS, MOST_POOLS = 800, 8, 40


def cross_fit(problem: Problem, job: Job, before: Mapping[str, CrossFit]) -> CrossFit | None:
    """The network lends it the noise's profile, and a value from within each interval."""
    (n_rows, n_targets), pools = problem.data.targets.shape, problem.inputs.pools
    is_affordable = n_rows <= MOST_ROWS and n_targets <= MOST_TARGETS and len(pools) <= MOST_POOLS
    if not is_affordable or not isinstance(problem.model.family, Continuous):
        return None
    network = before["network"]
    kernels = {
        i: fit_alone(network.whole.residuals(problem, i, True), pools) for i in range(n_targets)
    }
    return network.with_kernels(kernels, problem)
