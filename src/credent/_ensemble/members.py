"""The members. A new one is a file with a `Learner`, and its line here."""

from collections.abc import Callable

from credent._data.problem import Problem
from credent._ensemble import gaussian_process, linear, network
from credent._ensemble.member import CrossFit, Learner
from credent._inference.job import Job
from credent._inference.sampling.blas import one_blas_thread

# In the order of their fitting, each with its weight before any row is scored, given the number of
# settings. A handful of those says nothing of a curve beyond them.
MEMBERS: dict[str, tuple[Learner, Callable[[int], float]]] = {
    "network": (network.cross_fit, lambda settings: 0.56),
    "gaussian_process": (gaussian_process.cross_fit, lambda settings: 0.4),
    "linear": (linear.cross_fit, lambda settings: 0.04 + (4 / settings) ** 3),
}


def cross_fit_members(problem: Problem, job: Job) -> dict[str, CrossFit]:
    """Those that suit the problem and the settings."""
    fits: dict[str, CrossFit] = {}
    with one_blas_thread():
        for name in ["network"] if job.settings.is_network_alone else MEMBERS:
            if fit := MEMBERS[name][0](problem, job, fits):
                fits[name] = fit
    return fits
