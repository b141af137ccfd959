"""The posterior of a mean function plus a Gaussian process in some of the targets."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, cast

import numpy as np

from credent._models import Continuous, Data, Noise
from credent._models.gaussian_process.conditioned import FREQUENCIES, ConditionedProcess
from credent._models.gaussian_process.kernel import Kernel
from credent._models.gaussian_process.observations import Observations
from credent._models.operations import NUMPY, Operations
from credent._models.posterior.base import EVERY_DRAW, Components, Posterior
from credent._types import Array


class ProcessPosterior(Posterior):
    """Each draw of `mean`, plus processes that are conditioned on that draw's observations.

    kernels, observations: by target. A kernel also rescales the mean's noise in its target.
    clusters: the cluster of each training row.
    part: this posterior's number, if it is one of a mixture over kernels. The parts use different
        Fourier features, so each needs fewer.
    """

    def __init__(
        self,
        mean: Posterior,
        kernels: Mapping[int, Kernel],
        observations: Mapping[int, Observations],
        clusters: Array,
        part: int | None = None,
    ) -> None:
        family = cast(Continuous, mean.family)
        self.family, self._mean = replace(family, noise=_rescale(family, kernels, clusters)), mean
        first_seed, n_frequencies = 0, FREQUENCIES
        if part is not None:
            first_seed, n_frequencies = family.n_functions * (part + 1), FREQUENCIES // 4
        self._processes = {
            i: ConditionedProcess(kernel, observations[i], first_seed + i, n_frequencies)
            for i, kernel in kernels.items()
        }

    @property
    def shape(self) -> tuple[int, int]:
        return self._mean.shape

    @property
    def sampled(self) -> Posterior:
        return self._mean.sampled

    def raw(self, inputs: Array, draws: slice | Array = EVERY_DRAW) -> Array:
        raw = self._mean.raw(inputs, draws)
        for target, process in self._processes.items():
            raw[..., target] += process.values(inputs, draws).T
        return raw

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        gradients = self._mean.gradients(inputs, draws)
        for target, process in self._processes.items():
            gradients[:, :, target] += process.gradients(inputs, draws)
        return gradients

    def components(self, inputs: Array) -> Components:
        """Return one Gaussian for each draw of the mean. These need no Fourier approximation."""
        moments = {i: process.moments(inputs) for i, process in self._processes.items()}
        return self._add(self._mean.components(inputs), moments)

    def left_out(self, data: Data, rows: Array) -> Components:
        inputs = data.inputs[rows]
        moments = {i: process.left_out(inputs, rows) for i, process in self._processes.items()}
        return self._add(self._mean.left_out(data, rows), moments)

    def _add(self, base: Components, moments: Mapping[int, tuple[Array, Array]]) -> Components:
        raw = base.raw
        variance = base.variance + np.zeros((1, raw.shape[1], self.family.n_functions))
        for target, (process_mean, process_variance) in moments.items():
            raw[..., target] += process_mean.T
            variance[..., target] += process_variance
        return Components(raw, variance)


@dataclass(frozen=True, kw_only=True)
class _RescaledNoise(Noise):
    """The `original` noise, with each target's learned variance scaled and then raised."""

    original: Noise
    factors: tuple[float, ...]
    extras: tuple[float, ...]

    def variance(self, raw: Array, ops: Operations = NUMPY) -> Array:
        floor = np.square(self.floor)
        learned = np.maximum(self.original.variance(raw) - floor, 0)
        return learned * self.factors + self.extras + floor


def _rescale(family: Continuous, kernels: Mapping[int, Kernel], clusters: Array) -> Noise:
    """Return the noise of a new measurement, which belongs to a new cluster."""
    factors, extras = [1.0] * family.n_functions, [0.0] * family.n_functions
    inflation = _predictive_inflation(len(np.unique(clusters)))
    for target, kernel in kernels.items():
        factors[target] = kernel.noise_factor
        extras[target] = kernel.extra_noise + kernel.cluster_variance * inflation
    unchanged = {field.name: getattr(family.noise, field.name) for field in fields(Noise)}
    return _RescaledNoise(
        **unchanged, original=family.noise, factors=tuple(factors), extras=tuple(extras)
    )


def _predictive_inflation(n_clusters: int) -> float:
    """Return the factor by which a new cluster's variance exceeds the estimate from so many.

    It is that of a Student's t prediction, with at least 4 degrees of freedom.
    """
    degrees = max(n_clusters - 1, 4)
    return (1 + 1 / n_clusters) * degrees / (degrees - 2)
