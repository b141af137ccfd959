"""The standalone Gaussian process member, which is best on smooth functions with little noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credent._data.problem import Problem
from credent._ensemble.cross_fitting import CrossFit, measured_targets, without_fold
from credent._ensemble.member import (
    MAX_PROCESS_TARGETS,
    Kernels,
    Member,
    kernels_from_record,
    kernels_to_record,
    member_from_record,
)
from credent._ensemble.network import ResidualProcessMember
from credent._inference.job import Job
from credent._models import Continuous
from credent._models.gaussian_process import (
    Kernel,
    Observations,
    ProcessPosterior,
    StandaloneSearch,
    ZeroMean,
)
from credent._models.posterior.base import Posterior
from credent._models.posterior.mixture import MixturePosterior
from credent._models.table_sizes import MEDIUM_TABLE, TINY_TABLE
from credent._types import Array

MAX_LENGTH_SCALES = 40  # the cost of a Newton step grows with their number
NOISY_VARIANCE_SHARE = 0.15  # a target is noisy if the network leaves more of its variance
FEW_CLUSTERS = 32  # up to this many design points or groups, one kernel understates the uncertainty
KERNEL_SAMPLES = 8  # so this many are drawn from the posterior
# The network treats whatever it cannot fit as noise, so its profile of the noise is flattened.
NOISE_EXPONENT = 0.5


@dataclass(frozen=True, eq=False)
class GaussianProcessMember(Member):
    """A zero-mean Gaussian process on each target that has a kernel.

    kernels: at the posterior mode.
    kernel_samples: if there are any, the posterior is a mixture over these instead.
    noise_model: gives the noise variance at any input, which the kernels rescale, and imputes the
        targets that are intervals.
    noise_exponent: see `Observations.of_targets`.
    """

    kind = "gaussian_process"

    kernels: Kernels
    kernel_samples: Sequence[Kernels]
    noise_model: Member
    noise_exponent: float = NOISE_EXPONENT

    @property
    def shape(self) -> tuple[int, int]:
        return self.noise_model.shape

    def posterior(self, problem: Problem, draws: Array | None = None) -> Posterior:
        if not self.kernel_samples:
            return self._conditioned(problem, self.kernels, draws)
        noise = self.noise_model.posterior(problem, draws)
        draws = np.arange(self.shape[0] * self.shape[1]) if draws is None else draws
        # Draws are antithetic in pairs, so each pair shares a kernel.
        assignments = np.arange(len(draws)) // 2 % len(self.kernel_samples)
        parts = [
            self._conditioned(problem, self.kernel_samples[i], draws[assignments == i], part=i)
            for i in range(assignments.max() + 1)
        ]
        return MixturePosterior(parts, assignments.reshape(noise.shape), sampled=noise)

    def _conditioned(
        self, problem: Problem, kernels: Kernels, draws: Array | None, part: int | None = None
    ) -> Posterior:
        assert problem.clusters is not None
        noise, clusters = self.noise_model.posterior(problem, draws), problem.clusters
        targets = {
            i: Observations.of_targets(noise, problem.data, clusters, i, self.noise_exponent)
            for i in kernels
        }
        return ProcessPosterior(ZeroMean(noise, kernels), kernels, targets, clusters, part)

    def to_record(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "kernels": kernels_to_record(self.kernels),
            "kernel_samples": list(map(kernels_to_record, self.kernel_samples)),
            "noise_model": self.noise_model.to_record(),
            "noise_exponent": self.noise_exponent,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(
            kernels_from_record(record["kernels"]),
            list(map(kernels_from_record, record["kernel_samples"])),
            member_from_record(record["noise_model"]),
            record["noise_exponent"],
        )


def cross_fit(
    problem: Problem, job: Job, fitted: Mapping[str, CrossFit[Member]]
) -> CrossFit[Member] | None:
    """Fit a process to each target, with the network as the model of the noise.

    It is skipped for large or noisy tables, for counts and classes, and under monotonic
    constraints.
    """
    n_rows, n_targets = problem.data.targets.shape
    if (
        n_rows > MEDIUM_TABLE
        or n_targets > MAX_PROCESS_TARGETS
        or len(problem.inputs.ard_group_sizes) > MAX_LENGTH_SCALES
        or problem.inputs.directions
        or not isinstance(problem.model.family, Continuous)
        or _is_noisy(problem, fitted["network"].whole)
    ):
        return None
    whole = _fit(problem, fitted["network"].whole)
    without = [
        _refit(without_fold(problem, fold), network, whole.kernels)
        for fold, network in enumerate(fitted["network"].without)
    ]
    return CrossFit(whole, without)


def _is_noisy(problem: Problem, network: Member) -> bool:
    """Whether the table has many rows, and the network's residuals are large and unstructured."""
    if len(problem.data) < TINY_TABLE or network.kernels:
        return False
    variances = np.nanvar(problem.data.targets, axis=0)
    return bool(np.all(network.training_errors(problem) > NOISY_VARIANCE_SHARE * variances))


def _fit(problem: Problem, network: Member) -> GaussianProcessMember:
    assert problem.clusters is not None
    n_samples = KERNEL_SAMPLES if problem.clusters.max() < FEW_CLUSTERS else 0
    network, kernels = _without_residual_process(network), {}
    samples: list[dict[int, Kernel]] = [{} for _ in range(n_samples)]
    for i, targets in _observations(problem, network).items():
        search = StandaloneSearch(targets, problem.inputs.ard_group_sizes, has_trend=True)
        kernels[i] = search.add_main_effects(search.fit())
        if n_samples:
            search = search.with_main_effects(kernels[i].inputs_with_main_effects)
            for sample, kernel in zip(samples, search.sample(kernels[i], n_samples), strict=True):
                sample[i] = kernel
    return GaussianProcessMember(kernels, samples, network)


def _refit(problem: Problem, network: Member, start: Kernels) -> GaussianProcessMember:
    """Adapt the whole table's kernels to a fold. Drawing several would not improve the weights."""
    network, kernels = _without_residual_process(network), {}
    for i, targets in _observations(problem, network).items():
        sizes, main_effects = problem.inputs.ard_group_sizes, start[i].inputs_with_main_effects
        search = StandaloneSearch(targets, sizes, has_trend=True, main_effects=main_effects)
        kernels[i] = search.refit(start[i])
    return GaussianProcessMember(kernels, [], network)


def _without_residual_process(network: Member) -> Member:
    return network.network if isinstance(network, ResidualProcessMember) else network


def _observations(problem: Problem, network: Member) -> dict[int, Observations]:
    assert problem.clusters is not None
    noise = network.thinned_posterior(problem)
    return {
        i: Observations.of_targets(noise, problem.data, problem.clusters, i, NOISE_EXPONENT)
        for i in measured_targets(problem)
    }
