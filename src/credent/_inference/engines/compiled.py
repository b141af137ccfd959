"""The compiled engine: the network's kernel and every sampler's inner loop, on the CPU."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from types import ModuleType
from typing import Any

import numpy as np

from credent._inference.engines.chain import STATISTICS, Advance, Block, Chain
from credent._models.compiled.core import load_core
from credent._models.compiled.density import NetworkDensity
from credent._models.data import UNWEIGHTED
from credent._models.density import Density
from credent._types import Array


@dataclass(frozen=True)
class CompiledEngine:
    """Advances chains in the C++ core.

    in_lanes: whether several chains run at once, one in each SIMD lane. This needs MCLMC with a
        diagonal metric, and a network on a table that `fits_lanes`.
    """

    density: Density
    dim: int
    in_lanes: bool = False
    batched = False

    @property
    def group_size(self) -> int:
        return load_core().LANES if self.in_lanes else 1

    @property
    def dtype(self) -> Any:
        return np.float32 if isinstance(self.density, NetworkDensity) else np.float64

    def start(self, sampler: str, threads: int, poll: Callable[[], None]) -> Advance:
        compiled = cache(partial(self._compile, threads))

        def advance_group(
            chains: list[Chain], iterations: int, tuner: Any, seconds: float
        ) -> list[Block]:
            (core, *_), densities = zip(
                *(compiled(x.tuning.weighting) for x in chains), strict=True
            )
            samples, shape = chains[0].tuning.gradient_samples, (len(chains), iterations)
            draws, stats = np.empty((*shape, self.dim)), np.empty((*shape, len(STATISTICS)))
            gradients = np.empty(
                (len(chains), samples or iterations * (tuner is not None), self.dim)
            )
            done = core.advance(
                densities,
                sampler,
                self._share_lanes(chains),
                tuner,
                chains,
                draws,
                stats,
                gradients,
                seconds,
                poll,
            )
            return list(
                map(Block, draws[:, :done], stats[:, :done], gradients[:, : samples or done])
            )

        def advance(
            chains: Sequence[Chain], iterations: int, tuner: Any = None, seconds: float = math.inf
        ) -> list[Block]:
            blocks: list[Block] = []
            size = self.group_size if self._share_lanes(chains) else 1
            for first in range(0, len(chains), size):
                blocks += advance_group(
                    list(chains[first : first + size]), iterations, tuner, seconds
                )
                iterations, seconds = (
                    len(blocks[0].draws),
                    math.inf,
                )  # later groups go as far
            return blocks

        return advance

    def integrate(
        self, dynamics: str, position: Array, velocity: Array, step_size: float, n_steps: int
    ) -> float:
        """Follow "hamiltonian" or "microcanonical" dynamics in place; return the energy error."""
        core, density = self._compile(threads=1)
        integrate = getattr(core, f"integrate_{dynamics}")
        return integrate(density, position, velocity, step_size, n_steps, lambda: None)

    def _share_lanes(self, chains: Sequence[Chain]) -> bool:
        """Chains leave the lanes once their metric is rotated."""
        return self.in_lanes and not chains[0].tuning.axes

    def _compile(self, threads: int, weighting: int = UNWEIGHTED) -> tuple[ModuleType, Any]:
        if isinstance(self.density, NetworkDensity):
            return self.density._core, self.density.evaluator(threads, weighting)
        core = load_core()
        return core, core.PythonDensity(self.density.logp_and_grad, self.dim)
