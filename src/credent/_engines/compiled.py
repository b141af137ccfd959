"""The compiled engine: the network's kernel and every sampler's inner loop, on the CPU."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from types import ModuleType
from typing import Any, cast

import numpy as np

from credent._engines.chain import STATISTICS, UNWEIGHTED, Advance, Block, Chain
from credent._engines.core import load_core
from credent._engines.density import Density
from credent._engines.lookups import Lookups
from credent._models import Data, Family, Model, Network
from credent._models.families import ValueFamily
from credent._types import Array

# Squared, it still fits float32; a row with an error this large counts for nothing anyway.
LARGEST_ERROR = 1e18
MOST_LANE_ROWS = 99
MOST_COPIED_ROWS = 100_000  # the kernel reads a larger table where it lies


class NetworkDensity(Density):
    """A network's posterior on the float32 kernel, with all its normalising constants."""

    def __init__(self, model: Model, data: Data) -> None:
        super().__init__(
            partial(self.weighted_logp_and_grad, weighting=UNWEIGHTED), model.prior.dim
        )
        self.model, self.data, self._core = model, data, load_core()
        self._lookups = Lookups.find(model, data.inputs, wanted=len(data) > MOST_LANE_ROWS)
        dense = replace(data, inputs=self._lookups.dense(data.inputs), weightings=None)
        self._fields = _kernel_fields(model.family, dense)
        self._datasets: dict[int, Any] = {}
        self._shared: dict[int, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return NetworkDensity, (self.model, self.data)

    def evaluator(self, threads: int, weighting: int = UNWEIGHTED) -> Any:
        """A compiled density with working memory of its own, over the shared data."""
        core, network, prior = self._core, self.model.network, self.model.prior
        widths = self._fields["inputs"].shape[1], *network.widths[1:]
        return core.NetworkDensity(
            core.Network(widths, network.activation, network.trend),
            _kernel_family(core, self.model.family),
            core.Prior(
                prior.sd,
                prior.group,
                prior.parent,
                np.empty(0) if prior.bends is None else prior.bends,
            ),
            self._lookups.arrangement,
            self._dataset(weighting),
            threads,
        )

    def weighted_logp_and_grad(self, position: Array, weighting: int) -> tuple[float, Array]:
        if weighting not in self._shared:  # it holds the GIL, so threads may share it
            self._shared[weighting] = self.evaluator(1, weighting)
        return self._shared[weighting].logp_and_grad(np.array(position, dtype=np.float64))

    def _dataset(self, weighting: int) -> Any:
        if weighting not in self._datasets:
            # Shuffled, any run of rows is a fair mini-batch.
            order = np.random.default_rng(0).permutation(np.arange(len(self.data), dtype=np.int32))
            if weighting != UNWEIGHTED:
                order = order[cast(Array, self.data.weightings)[order, weighting]]
            levels, copies = self._lookups[:2], len(order) <= MOST_COPIED_ROWS
            self._datasets[weighting] = self._core.Dataset(self._fields, *levels, order, copies)
        return self._datasets[weighting]


def forward(network: Network, parameters: Array, inputs: Array) -> Array:
    """Outputs (draw, row, output) in float32, from (draw, parameter) and (row, input)."""
    outputs = np.empty((len(parameters), len(inputs), network.widths[-1]), dtype=np.float32)
    compiled = load_core().Network(network.widths, network.activation, network.trend)
    compiled.predict(_float32(parameters), _float32(inputs), outputs)
    return outputs


@dataclass(frozen=True)
class CompiledEngine:
    """in_lanes: chains lie across the vector lanes. That takes MCLMC with a diagonal metric, on a
    network of at most MOST_LANE_ROWS rows.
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
                self.in_lanes,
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
            for first in range(0, len(chains), size := self.group_size):
                blocks += advance_group(
                    list(chains[first : first + size]), iterations, tuner, seconds
                )
                iterations, seconds = len(blocks[0].draws), math.inf  # the rest keep pace
            return blocks

        return advance

    def integrate(
        self, dynamics: str, position: Array, velocity: Array, step_size: float, n_steps: int
    ) -> float:
        """Follow "hamiltonian" or "microcanonical" dynamics in place; return the energy error."""
        core, density = self._compile(threads=1)
        integrate = getattr(core, f"integrate_{dynamics}")
        return integrate(density, position, velocity, step_size, n_steps, lambda: None)

    def _compile(self, threads: int, weighting: int = UNWEIGHTED) -> tuple[ModuleType, Any]:
        if isinstance(self.density, NetworkDensity):
            return self.density._core, self.density.evaluator(threads, weighting)
        core = load_core()
        return core, core.PythonDensity(self.density.logp_and_grad, self.dim)


def _kernel_family(core: ModuleType, family: Any) -> Any:
    if not isinstance(family, ValueFamily):
        return core.class_family(family.name, family.n_classes)
    noise = family.noise
    return core.value_family(family.name, core.Noise(noise.kind, noise.unit, noise.swing))


def _kernel_fields(family: Family, data: Data) -> dict[str, Array]:
    fields, variances = data.fields, np.zeros(1)
    if isinstance(family, ValueFamily):
        errors = np.minimum(fields.pop("errors", 0), LARGEST_ERROR)
        variances = np.square(family.noise.floor) + errors**2
    if "exposure" in fields:
        fields["log_exposure"] = np.log(fields.pop("exposure"))
    variances = _float32(variances + np.zeros(data.targets.shape[1]))
    fields = {name: _float32(field) for name, field in fields.items()}
    return fields | {"known_variances": np.broadcast_to(variances, data.targets.shape)}


def _float32(array: Array) -> Array:
    return np.ascontiguousarray(array, dtype=np.float32)
