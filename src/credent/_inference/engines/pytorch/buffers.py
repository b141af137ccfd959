"""A batch of chains in tensors at fixed addresses, which a CUDA graph requires."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from credent._inference.engines.chain import STATISTICS, Chain
from credent._inference.engines.pytorch.dynamics import Point
from credent._inference.engines.pytorch.metric import Metric
from credent._inference.engines.pytorch.random import uniform

# The elements of a chain's `random_state` that seed its two random streams.
_ON_DEVICE, _ON_HOST = slice(0, 1), slice(1, 2)


class BufferShapes(NamedTuple):
    """The sizes that determine the buffers' shapes. All chains of a batch share them."""

    n_chains: int
    scale_shape: tuple[int, ...]
    axes_sizes: tuple[tuple[int, int], ...]
    gradient_samples: int

    @classmethod
    def of(cls, chains: Sequence[Chain]) -> Self:
        tuning = chains[0].tuning
        sizes = tuple((len(left), len(right)) for left, right in tuning.axes)
        return cls(len(chains), tuning.scale.shape, sizes, tuning.gradient_samples)


class Buffers:
    """Vectors are (chain, dim) and numbers (chain, 1); `Chain` and `Tuning` say what they mean.

    steps: how many each chain takes in this iteration.
    stats, gradients: `Block`'s, for the latest iteration.
    """

    def __init__(self, layout: BufferShapes, device: torch.device) -> None:
        self._zeros = partial(torch.zeros, layout.n_chains, dtype=torch.float64, device=device)
        self.dim = layout.scale_shape[0]
        axes = [(self._zeros(m, m), self._zeros(n, n)) for m, n in layout.axes_sizes]
        self.metric = Metric(self._zeros(*layout.scale_shape), axes)
        self.point, self.velocity = self.new_point(), self.zeros(self.dim)
        self.gradients = self._zeros(layout.gradient_samples, self.dim)
        self.stream = self.zeros().long()
        self.step_size, self.steps = self.zeros(), self.zeros()
        self.memory_steps, self.energy_limit = self.zeros(), self.zeros()
        self.stats = self.zeros(len(STATISTICS))

    def zeros(self, width: int = 1) -> Tensor:
        return self._zeros(width)

    def new_point(self) -> Point:
        return Point(self.zeros(self.dim), self.zeros(), self.zeros(self.dim))

    def load(self, chains: Sequence[Chain]) -> None:
        def fill(buffer: Tensor, values: list) -> None:
            buffer.copy_(torch.from_numpy(np.array(values)).reshape(buffer.shape))

        for name, buffer in self._state_tensors().items():
            fill(buffer, [getattr(chain, name) for chain in chains])
        for name in ("step_size", "memory_steps", "energy_limit"):
            fill(getattr(self, name), [getattr(chain.tuning, name) for chain in chains])
        fill(self.metric.scale, [chain.tuning.scale for chain in chains])
        for layer, pair in enumerate(self.metric.axes):
            for side, buffer in enumerate(pair):
                fill(buffer, [chain.tuning.axes[layer][side] for chain in chains])
        self.stream.copy_(_read_streams(chains, _ON_DEVICE))

    def store(self, chains: Sequence[Chain]) -> None:
        for name, buffer in self._state_tensors().items():
            for chain, values in zip(chains, buffer.numpy(force=True), strict=True):
                setattr(chain, name, values.item() if name == "logp" else values.copy())
        _write_streams(chains, _ON_DEVICE, self.stream)

    def report(self, **stats: Tensor) -> None:
        stats["potential_energy"] = -self.point.logp
        self.stats.copy_(torch.cat([stats[name].double() for name in STATISTICS], dim=1))

    def _state_tensors(self) -> dict[str, Tensor]:
        return {**self.point._asdict(), "velocity": self.velocity}


def draw_steps(chains: Sequence[Chain], iterations: int) -> Tensor:
    """Draw each iteration's number of steps (iteration, chain, 1). The host needs it to launch."""
    streams = _read_streams(chains, _ON_HOST)
    jitters = 2 * uniform(streams, iterations)
    _write_streams(chains, _ON_HOST, streams)
    steps = [
        chain.tuning.n_steps * (jitter if chain.tuning.jitter else torch.ones_like(jitter))
        for chain, jitter in zip(chains, jitters, strict=True)
    ]
    return torch.stack(steps, dim=1).ceil()[..., None]


def _read_streams(chains: Sequence[Chain], word: slice) -> Tensor:
    return torch.from_numpy(np.array([chain.random_state[word] for chain in chains]).view(np.int64))


def _write_streams(chains: Sequence[Chain], word: slice, streams: Tensor) -> None:
    for chain, stream in zip(chains, streams.numpy(force=True).view(np.uint64), strict=True):
        chain.random_state = chain.random_state.copy()
        chain.random_state[word] = stream
