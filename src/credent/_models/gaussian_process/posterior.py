"""A network's draws, each with the Gaussian process that its own residuals call for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from credent._models import Continuous, Data, Noise
from credent._models.gaussian_process.kernel import Kernel
from credent._models.gaussian_process.kriging import kriging
from credent._models.gaussian_process.residuals import Residuals
from credent._models.operations import NUMPY, Operations
from credent._models.posterior.base import EVERY_DRAW, Components, DrawnPosterior, Posterior
from credent._models.posterior.pool import Pool
from credent._models.reference import row_chunks
from credent._types import Array

FREQUENCIES = 256


class ProcessPosterior(Posterior):
    """`kernels` are by target. Their variance passes from the noise to the model.

    part: its number in a mixture, if it is in one.
    """

    def __init__(
        self,
        network: Posterior,
        data: Data,
        clusters: Array,
        kernels: Mapping[int, Kernel],
        part: int | None = None,
    ) -> None:
        family = cast(Continuous, network.family)
        kept = [kernels.get(target) for target in range(family.n_functions)]
        gain, extra = zip(
            *(
                (1.0, 0.0) if x is None else (x.gain, x.extra + x.shared * _doubt(clusters))
                for x in kept
            ),
            strict=True,
        )
        self.family = replace(
            family, noise=_RemainingNoise(**vars(family.noise), gain=gain, extra=extra)
        )
        self._network = network
        self._replaced = [target for target, kernel in kernels.items() if kernel.replaces_network]
        self._processes = {
            target: _Process(
                kernel,
                Residuals.of(
                    network, data, clusters, target, kernel.replaces_network, kernel.contrast
                ),
                seed=target if part is None else target + family.n_functions * (part + 1),
                n_waves=FREQUENCIES if part is None else FREQUENCIES // 4,
            )
            for target, kernel in kernels.items()
        }

    @property
    def shape(self) -> tuple[int, int]:
        return self._network.shape

    @property
    def sampled(self) -> Posterior:
        return self._network

    def raw(self, inputs: Array, draws: slice | Array = EVERY_DRAW) -> Array:
        raw = self._kept_raw(inputs, draws)
        for target, process in self._processes.items():
            raw[..., target] += process.values(inputs, draws).T
        return raw

    def components(self, inputs: Array) -> Components:
        """Here the process is Gaussian around each draw's mean, which is exact."""
        moments = {i: process.moments(inputs) for i, process in self._processes.items()}
        return self._with(inputs, moments)

    def left_out(self, data: Data, rows: Array) -> Components:
        inputs = data.inputs[rows]
        moments = {i: process.left_out(inputs, rows) for i, process in self._processes.items()}
        return self._with(inputs, moments)

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        gradients = self._network.gradients(inputs, draws)
        gradients[:, :, self._replaced] = 0
        for target, process in self._processes.items():
            gradients[:, :, target] += process.gradients(inputs, draws)
        return gradients

    def _kept_raw(self, inputs: Array, draws: slice | Array) -> Array:
        raw = self._network.raw(inputs, draws)
        raw[..., self._replaced] = 0
        return raw

    def _with(self, inputs: Array, moments: Mapping[int, Any]) -> Components:
        raw, variance = (
            self._kept_raw(inputs, EVERY_DRAW),
            np.zeros((1, len(inputs), self.family.n_functions)),
        )
        for target, (mean, own_variance) in moments.items():
            raw[..., target] += mean.T
            variance[0, :, target] = own_variance
        return Components(raw, variance)


class ProcessMixture(Pool):
    """Pairs of the network's draws take each of several sets of kernels in turn."""

    def __init__(
        self,
        network: DrawnPosterior,
        data: Data,
        clusters: Array,
        kernels: Sequence[Mapping[int, Kernel]],
    ) -> None:
        draws = network.parameters.reshape(-1, network.parameters.shape[-1])
        owners = np.arange(len(draws)) // 2 % len(kernels)
        parts = [
            ProcessPosterior(
                replace(network, parameters=draws[None, owners == i]), data, clusters, kernels[i], i
            )
            for i in range(owners.max() + 1)
        ]
        super().__init__(parts, owners.reshape(network.shape))
        self._network = network

    @property
    def sampled(self) -> Posterior:
        return self._network


def _doubt(clusters: Array) -> float:
    """The factor on a variance that was estimated from these clusters, for a new one.

    It is that of Student's t prediction, with at least 4 degrees of freedom.
    """
    count = len(np.unique(clusters))
    freedom = max(count - 1, 4)
    return (1 + 1 / count) * freedom / (freedom - 2)


@dataclass(frozen=True)
class _RemainingNoise(Noise):
    gain: tuple[float, ...] = (1.0,)
    extra: tuple[float, ...] = (0.0,)

    def variance(self, raw: Array, ops: Operations = NUMPY) -> Array:
        floor = np.square(self.floor)
        return np.maximum(super().variance(raw) - floor, 0) * self.gain + self.extra + floor


class _Process:
    """A draw is a function from the prior, corrected at the data (Wilson et al., arXiv 2002.09309).

    The prior's functions are sums of random waves, and come in pairs of opposite sign.
    """

    def __init__(self, kernel: Kernel, residuals: Residuals, seed: int, n_waves: int) -> None:
        self._kernel, self._residuals, self._seed, self._n_waves = kernel, residuals, seed, n_waves
        self._nugget = kernel.nugget(residuals.learned, residuals.fixed) / residuals.weights
        points = kernel.scaled(residuals.inputs)
        self._kriging = kriging(kernel, points, self._nugget, residuals.clusters)
        self._prepared = self._kriging.prepare(residuals.values)

    def moments(self, inputs: Array) -> tuple[Array, Array]:
        """Each draw's mean (row, draw), and the variance (row,) around it."""
        return self._kriging.mean_and_variance(self._kernel.scaled(inputs), self._prepared)

    def left_out(self, inputs: Array, rows: Array) -> tuple[Array, Array]:
        """The same at these rows of the data, each without its own residual."""
        mean, variance = self.moments(inputs)
        places = np.searchsorted(self._residuals.rows, rows).clip(max=len(self._residuals) - 1)
        if (own := self._residuals.rows[places] == rows).any():
            values = self._residuals.values
            mean[own], variance[own] = self._kriging.left_out(places[own], values, self._prepared)
        return mean, variance

    def values(self, inputs: Array, draws: slice | Array) -> Array:
        """(row, draw)."""
        points, (_, heights, corrections) = self._kernel.scaled(inputs), self._draws
        prior = self._waves(points) @ heights[:, draws]
        return prior + self._kriging.mean(points, corrections[:, draws])

    def gradients(self, inputs: Array, draws: slice | Array) -> Array:
        """(draw, row, input)."""
        points, (frequencies, heights, corrections) = self._kernel.scaled(inputs), self._draws
        heights, corrections = heights[:, draws], corrections[:, draws]
        cosines, sines = np.split(self._waves(points), 2, axis=1)
        of_prior = [np.hstack([-sines * own, cosines * own]) @ heights for own in frequencies]
        slopes = np.stack(of_prior, axis=1) + self._kriging.gradients(points, corrections)
        gradients, used = np.zeros((heights.shape[1], *inputs.shape)), self._kernel.rates > 0
        gradients[..., used] = slopes.transpose(2, 0, 1) * self._kernel.rates[used]
        return gradients

    @cached_property
    def _frequencies(self) -> Array:
        return self._kernel.frequencies(np.random.default_rng([self._seed, 0]), self._n_waves)

    @cached_property
    def _draws(self) -> tuple[Array, Array, Array]:
        """The frequencies, the waves' heights (wave, draw), and the prepared corrections."""
        rng, residuals = np.random.default_rng([self._seed, 1]), self._residuals

        def in_pairs(n: int) -> Array:
            values = np.zeros((n, residuals.values.shape[1]))
            values[:, 1::2] = rng.standard_normal(values[:, 1::2].shape)
            values[:, :-1:2] = -values[:, 1::2]
            return values

        heights = math.sqrt(self._kernel.variance / self._n_waves) * in_pairs(2 * self._n_waves)
        misses = residuals.values - np.sqrt(self._nugget)[:, None] * in_pairs(len(residuals))
        clusters = np.unique(residuals.clusters, return_inverse=True)[1]
        misses -= math.sqrt(self._kernel.shared) * in_pairs(clusters.max() + 1)[clusters]
        for rows in row_chunks(len(residuals), 2 * FREQUENCIES):
            misses[rows] -= self._waves(self._kernel.scaled(residuals.inputs[rows])) @ heights
        return self._frequencies, heights, self._kriging.prepare(misses)

    def _waves(self, points: Array) -> Array:
        phases = points @ self._frequencies
        return np.hstack([np.cos(phases), np.sin(phases)])
