"""The network member, with a Gaussian process on its residuals where the evidence supports one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from credent._data.problem import Problem
from credent._ensemble.cross_fitting import (
    CrossFit,
    cross_fit_of_chains,
    fold_weightings,
    measured_targets,
    without_fold,
)
from credent._ensemble.member import (
    MAX_PROCESS_TARGETS,
    Kernels,
    Member,
    ParametricMember,
    kernels_from_record,
    kernels_to_record,
)
from credent._ensemble.shared_noise import with_shared_noise_counted_once
from credent._inference.job import Job
from credent._models import Continuous, Data
from credent._models.gaussian_process import Observations, ProcessPosterior, ResidualSearch
from credent._models.posterior.base import Posterior
from credent._types import Array

MIN_EFFORT = 0.1  # below this, the search for kernels would take longer than the sampling
# A step shrinks as the rows' total weight grows, so a larger table would end further from the mode.
# Its rows are all read, but together they weigh as much as this many.
MAX_EFFECTIVE_ROWS = 1_000_000


@dataclass(frozen=True, eq=False)
class ResidualProcessMember(Member):
    """A network, plus a Gaussian process on each draw's residuals in the targets with a kernel."""

    kind = "residual_process"

    network: ParametricMember
    kernels: Kernels

    @property
    def shape(self) -> tuple[int, int]:
        return self.network.shape

    def posterior(self, problem: Problem, draws: Array | None = None) -> Posterior:
        assert problem.clusters is not None
        network, clusters = self.network.posterior(problem, draws), problem.clusters
        residuals = {
            target: Observations.of_residuals(network, problem.data, clusters, target)
            for target in self.kernels
        }
        return ProcessPosterior(network, self.kernels, residuals, clusters)

    def to_record(self) -> dict[str, Any]:
        kernels = kernels_to_record(self.kernels)
        return {"kind": self.kind, "network": self.network.to_record(), "kernels": kernels}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        network = ParametricMember.from_record(record["network"])
        return cls(network, kernels_from_record(record["kernels"]))


def cross_fit(
    problem: Problem, job: Job, fitted: Mapping[str, CrossFit[Member]]
) -> CrossFit[Member]:
    """Sample the network, and add a residual process to the targets that need one."""
    data, settings = fold_weightings(problem), job.settings
    if not settings.is_network_alone:
        data = _tempered(with_shared_noise_counted_once(data))
    fit = cross_fit_of_chains(problem.model, job.sample(problem, data), problem)
    if (
        settings.is_network_alone
        or settings.effort < MIN_EFFORT
        or not isinstance(problem.model.family, Continuous)
        or not (kernels := _find_kernels(fit.whole, problem))
    ):
        return fit
    without = [
        _refit(network, without_fold(problem, fold), kernels)
        for fold, network in enumerate(fit.without)
    ]
    return CrossFit(ResidualProcessMember(fit.whole, kernels), without)


def _tempered(data: Data) -> Data:
    if len(data) <= MAX_EFFECTIVE_ROWS:
        return data
    weights = data.fields.get("weights", np.ones((len(data), 1), np.float32))
    return replace(data, weights=weights * (MAX_EFFECTIVE_ROWS / len(data)))


def _find_kernels(network: ParametricMember, problem: Problem) -> Kernels:
    """Search the targets with the largest residuals, and return the kernels that are accepted."""
    sizes = problem.inputs.ard_group_sizes
    kernels = {
        target: ResidualSearch(_residuals(network, problem, target), sizes).fit()
        for target in _worst_targets(network, problem)
    }
    return {target: kernel for target, kernel in kernels.items() if kernel is not None}


def _worst_targets(network: ParametricMember, problem: Problem) -> list[int]:
    n_targets = problem.model.family.n_functions
    if n_targets <= MAX_PROCESS_TARGETS:
        return list(range(n_targets))
    worst_first = np.argsort(-network.training_errors(problem), kind="stable")
    return sorted(worst_first[:MAX_PROCESS_TARGETS].tolist())


def _refit(network: ParametricMember, problem: Problem, kernels: Kernels) -> ResidualProcessMember:
    """Adapt the kernels of the whole table to a network that was fitted without a fold."""
    refitted = {
        i: ResidualSearch(_residuals(network, problem, i), problem.inputs.ard_group_sizes).refit(
            kernel
        )
        for i, kernel in kernels.items()
        if i in measured_targets(problem)
    }
    return ResidualProcessMember(network, refitted)


def _residuals(network: ParametricMember, problem: Problem, target: int) -> Observations:
    assert problem.clusters is not None
    posterior = network.thinned_posterior(problem)
    residuals = Observations.of_residuals(posterior, problem.data, problem.clusters, target)
    if not problem.inputs.directions:
        return residuals
    # The search drops constant inputs, so the process cannot violate a monotonic constraint.
    return replace(residuals, inputs=residuals.inputs * (problem.inputs.signs == 0))
