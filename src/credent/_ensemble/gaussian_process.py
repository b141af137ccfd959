"""A Gaussian process in the network's place. It leads on smooth functions with little noise."""

from collections.abc import Mapping

from credent._data.problem import Problem
from credent._ensemble.member import CrossFit
from credent._inference.job import Job
from credent._models import Continuous
from credent._models.gaussian_process import fit_alone

MOST_ROWS, MOST_TARGETS, MOST_POOLS = 1500, 8, 40
# So few settings or groups leave the lengths and the noise in doubt, which one kernel would hide.
FEW_CLUSTERS, DRAWN_KERNELS = 32, 8


def cross_fit(problem: Problem, job: Job, before: Mapping[str, CrossFit]) -> CrossFit | None:
    """The network lends it the noise's profile, and a value from within each interval.

    It cannot keep to a direction.
    """
    (n_rows, n_targets), pools = problem.data.targets.shape, problem.inputs.pools
    is_affordable = n_rows <= MOST_ROWS and n_targets <= MOST_TARGETS and len(pools) <= MOST_POOLS
    if (
        not is_affordable
        or problem.inputs.directions
        or not isinstance(problem.model.family, Continuous)
    ):
        return None
    network = before["network"]
    kernels = {
        i: fit_alone(network.whole.residuals(problem, i, True), pools) for i in range(n_targets)
    }
    assert problem.clusters is not None
    is_in_doubt = problem.clusters.max() < FEW_CLUSTERS
    return network.with_kernels(kernels, problem, DRAWN_KERNELS * is_in_doubt)
