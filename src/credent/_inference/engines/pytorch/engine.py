"""Advancing a batch of chains: one upload, asynchronous launches, then one download."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from credent._inference.engines.chain import Advance, Block, Chain
from credent._inference.engines.pytorch import cuda
from credent._inference.engines.pytorch.buffers import Buffers, BufferShapes, draw_steps
from credent._inference.engines.pytorch.density import BatchNetworkDensity
from credent._inference.engines.pytorch.dynamics import BatchDensity
from credent._inference.engines.pytorch.transitions import TRANSITIONS
from credent._models import Data, Model
from credent._models.compiled.density import NetworkDensity
from credent._models.density import Density


class CapturedKernels:
    """A transition's kernels, captured over buffers of one layout."""

    def __init__(
        self, density: BatchDensity, sampler: str, layout: BufferShapes, device: torch.device
    ) -> None:
        self._device, self._buffers = device, Buffers(layout, device)
        # A graph does not keep alive the tensors that it uses.
        self._transition = transition = TRANSITIONS[sampler](density, self._buffers)
        self._begin, self._step, self._finish = (
            cuda.capture(kernel, device)
            for kernel in (transition.begin, transition.step, transition.finish)
        )

    def advance(
        self, chains: Sequence[Chain], iterations: int, poll: Callable[[], None]
    ) -> list[Block]:
        steps = draw_steps(chains, iterations)
        longest = steps.amax(dim=(1, 2)).long().tolist()
        self._buffers.load(chains)
        results = self.launch(steps.to(self._device), longest, poll)
        cuda.wait(self._device, poll)
        self._buffers.store(chains)
        return list(map(Block, *(result.numpy(force=True) for result in results)))

    def launch(self, steps: Tensor, longest: list[int], poll: Callable[[], None]) -> list[Tensor]:
        """Queue iterations of (iteration, chain, 1) steps, and return the fields of `Block`."""
        buffers, draws, stats = self._buffers, [], []
        for own_steps, most_steps in zip(steps, longest, strict=True):
            buffers.steps.copy_(own_steps)
            self._begin()
            for _ in range(most_steps):
                self._step()
                poll()
            self._finish()
            draws.append(buffers.point.position.clone())
            stats.append(buffers.stats.clone())
        return [torch.stack(draws, 1), torch.stack(stats, 1), buffers.gradients.clone()]


@dataclass(frozen=True)
class TorchEngine:
    """`density` evaluates one position on the host, and `batch_density` a batch on `device`."""

    density: Density
    batch_density: BatchDensity
    device: torch.device
    _batches: dict[tuple[str, BufferShapes], CapturedKernels] = field(
        default_factory=dict, init=False
    )
    dtype = np.float32
    batched = True
    group_size = 1

    @classmethod
    def of_network(cls, model: Model, data: Data, device: torch.device) -> Self:
        with torch.inference_mode(False):
            batch_density = BatchNetworkDensity(model, data, device)
        return cls(NetworkDensity(model, data), batch_density, device)

    def start(self, sampler: str, threads: int, poll: Callable[[], None]) -> Advance:
        # The caller may be inside no_grad, inference_mode or autocast.
        @torch.inference_mode(False)
        @torch.autocast(self.device.type, enabled=False)
        def move(chains: Sequence[Chain], iterations: int) -> list[Block]:
            if isinstance(self.batch_density, BatchNetworkDensity):
                self.batch_density.use_weightings([chain.tuning.weighting for chain in chains])
            key = sampler, BufferShapes.of(chains)
            if key not in self._batches:
                self._batches.clear()  # warm-up never returns to a layout, so free its memory
                self._batches[key] = CapturedKernels(self.batch_density, *key, self.device)
            return self._batches[key].advance(chains, iterations, poll)

        def advance(
            chains: Sequence[Chain], iterations: int, tuner: Any = None, seconds: float = math.inf
        ) -> list[Block]:
            deadline, done = time.monotonic() + seconds, 0
            parts: list[list[Block]] = []
            while done < iterations and (not done or time.monotonic() < deadline):
                if tuner is None:
                    parts.append(move(chains, min(max(done, 1), iterations - done)))
                else:
                    parts.append(_tuned_iteration(move, chains, tuner, chains[0].iteration + done))
                done += len(parts[-1][0].draws)
            blocks = [
                Block(*map(np.concatenate, zip(*x, strict=True))) for x in zip(*parts, strict=True)
            ]
            samples = chains[0].tuning.gradient_samples
            return [block._replace(gradients=block.gradients[-samples:]) for block in blocks]

        return advance


def _tuned_iteration(
    move: Callable[[Sequence[Chain], int], list[Block]],
    chains: Sequence[Chain],
    tuner: Any,
    iteration: int,
) -> list[Block]:
    """Run one warm-up iteration, in the same way as cpp/run.hpp."""
    stats = []
    for done in range(iteration * tuner.blocks + 1, (iteration + 1) * tuner.blocks + 1):
        blocks = move(chains, 1)
        stats.append([block.stats[0] for block in blocks])
        for chain, block in zip(chains, blocks, strict=True):
            tuner.update(chain, block.stats[0], block.gradients, done)
    energy, acceptance, divergences, steps, error = np.transpose(stats)
    rms_error = error[:, 0] if len(stats) == 1 else np.sqrt(np.mean(error**2, axis=1))
    merged = np.c_[energy[:, -1], acceptance.mean(1), divergences.sum(1), steps.sum(1), rms_error]
    return [
        Block(
            block.draws,
            row[None],
            block.gradients if len(block.gradients) else chain.gradient[None],
        )
        for chain, block, row in zip(chains, blocks, merged, strict=True)
    ]
