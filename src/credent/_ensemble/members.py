"""The list of the ensemble's members. A new member is a module with a `Learner`, listed here."""

from collections.abc import Callable
from typing import NamedTuple

from credent._data.problem import Problem
from credent._ensemble import gaussian_process, linear, network
from credent._ensemble.cross_fitting import CrossFit, Learner
from credent._ensemble.groups import with_group_effect
from credent._ensemble.member import Member
from credent._inference.job import Job
from credent._inference.sampling.blas import one_blas_thread


class Candidate(NamedTuple):
    """How a member is fitted, and its prior weight given the number of design points."""

    cross_fit: Learner
    prior_weight: Callable[[int], float]


# In the order of fitting. With few design points, the prior favours the linear model.
MEMBERS = {
    "network": Candidate(network.cross_fit, lambda n_points: 0.8),
    "gaussian_process": Candidate(gaussian_process.cross_fit, lambda n_points: 0.16),
    "linear": Candidate(linear.cross_fit, lambda n_points: 0.04 + (4 / n_points) ** 3),
}


def cross_fit_members(problem: Problem, job: Job) -> dict[str, CrossFit[Member]]:
    """Cross-fit every member that applies to the problem and the settings."""
    fits: dict[str, CrossFit[Member]] = {}
    names = ["network"] if job.settings.is_network_alone else list(MEMBERS)
    with one_blas_thread():
        for name in names:
            if fit := MEMBERS[name].cross_fit(problem, job, fits):
                fits[name] = fit
        return {name: with_group_effect(problem, fit) for name, fit in fits.items()}
