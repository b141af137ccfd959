"""The members. A new one is a file with a `Learner`, and its line here."""

from credent._ensemble import gaussian_process, linear, network
from credent._ensemble.member import CrossFit, Learner
from credent._inference.job import Job
from credent._problem.problem import Problem
from credent._sampling.blas import one_blas_thread

# In the order of their fitting, each with its weight before any row is scored.
MEMBERS: dict[str, tuple[Learner, float]] = {
    "network": (network.cross_fit, 0.56),
    "gaussian_process": (gaussian_process.cross_fit, 0.4),
    "linear": (linear.cross_fit, 0.04),
}


def cross_fit_members(problem: Problem, job: Job) -> dict[str, CrossFit]:
    """Those that suit the problem and the settings."""
    fits: dict[str, CrossFit] = {}
    with one_blas_thread():
        for name in ["network"] if job.settings.is_network_alone else MEMBERS:
            if fit := MEMBERS[name][0](problem, job, fits):
                fits[name] = fit
    return fits
