"""The compiled engine: the network's kernel and every sampler's inner loop, on the CPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from credent._engines.chain import STATISTICS, Advance, Block, Chain
from credent._engines.core import load_core
from credent._engines.density import Density
from credent._models import Data, Family, Model, Network
from credent._models.families import ValueFamily
from credent._types import Array

# Squared, it still fits float32; a row with an error this large counts for nothing anyway.
LARGEST_ERROR = 1e18
MOST_COPIED_ROWS = 1_000_000  # the kernel reads the inputs of a larger table where they lie


class NetworkDensity(Density):
    """A network's posterior on the float32 kernel, with all its normalising constants."""

    def __init__(self, model: Model, data: Data) -> None:
        super().__init__(lambda position: self._shared.logp_and_grad(position), model.prior.dim)
        self.model, self.data = model, data
        self._core = core = load_core()
        # Shuffled, any run of rows is a fair mini-batch.
        order = np.random.default_rng(0).permutation(len(data))
        fields = {name: _float32(x) for name, x in _kernel_fields(model.family, data).items()}
        self._dataset = core.Dataset(fields, order, len(data) > MOST_COPIED_ROWS)
        self._dataset.borrowed = fields["inputs"], order  # kept alive for as long as it is

    def __reduce__(self) -> tuple[Any, ...]:
        return NetworkDensity, (self.model, self.data)

    def evaluator(self, threads: int) -> Any:
        """A compiled density with working memory of its own, over the shared data."""
        core, network, prior = self._core, self.model.network, self.model.prior
        return core.NetworkDensity(
            core.Network(network.widths, network.activation, network.trend),
            _kernel_family(core, self.model.family),
            core.Prior(prior.sd, prior.group, prior.parent),
            self._dataset,
            threads,
        )

    def weighted_logp_and_grad(self, position: Array, weighting: int) -> tuple[float, Array]:
        self._reweighted.use_weighting(weighting)
        return self._reweighted.logp_and_grad(np.array(position, dtype=np.float64))

    @cached_property
    def _shared(self) -> Any:
        return self.evaluator(threads=1)  # it holds the GIL, so threads may share it

    @cached_property
    def _reweighted(self) -> Any:
        return self.evaluator(threads=1)


def forward(network: Network, parameters: Array, inputs: Array) -> Array:
    """Outputs (draw, row, output) in float32, from (draw, parameter) and (row, input)."""
    outputs = np.empty((len(parameters), len(inputs), network.widths[-1]), dtype=np.float32)
    compiled = load_core().Network(network.widths, network.activation, network.trend)
    compiled.predict(_float32(parameters), _float32(inputs), outputs)
    return outputs


@dataclass(frozen=True)
class CompiledEngine:
    density: Density
    dim: int
    batched = False

    @property
    def dtype(self) -> Any:
        return np.float32 if isinstance(self.density, NetworkDensity) else np.float64

    def start(self, sampler: str, threads: int, poll: Callable[[], None]) -> Advance:
        core, density = self._compile(threads)

        def advance_one(chain: Chain, iterations: int) -> Block:
            tuning = chain.tuning
            block = Block(
                np.empty((iterations, self.dim)),
                np.empty((iterations, len(STATISTICS))),
                np.zeros((tuning.gradient_samples, self.dim)),
            )
            settings = core.Tuning(
                tuning.step_size,
                tuning.n_steps,
                tuning.jitter,
                tuning.max_depth,
                tuning.memory_steps,
                tuning.energy_limit,
                tuning.mini_batch,
            )
            state = (chain.logp, chain.position, chain.gradient, chain.velocity, chain.random_state)
            if isinstance(self.density, NetworkDensity):
                density.use_weighting(tuning.weighting)
            transition = "descent" if tuning.descending else sampler
            chain.logp = core.advance(
                density, transition, settings, tuning.scale, tuning.axes, *state, *block, poll
            )
            return block

        def advance(chains: Sequence[Chain], iterations: int) -> list[Block]:
            return [advance_one(chain, iterations) for chain in chains]

        return advance

    def integrate(
        self, dynamics: str, position: Array, velocity: Array, step_size: float, n_steps: int
    ) -> float:
        """Follow "hamiltonian" or "microcanonical" dynamics in place; return the energy error."""
        core, density = self._compile(threads=1)
        integrate = getattr(core, f"integrate_{dynamics}")
        return integrate(density, position, velocity, step_size, n_steps, lambda: None)

    def _compile(self, threads: int) -> tuple[ModuleType, Any]:
        if isinstance(self.density, NetworkDensity):
            return self.density._core, self.density.evaluator(threads)
        core = load_core()
        return core, core.PythonDensity(self.density.logp_and_grad, self.dim)


def _kernel_family(core: ModuleType, family: Any) -> Any:
    if not isinstance(family, ValueFamily):
        return core.class_family(family.name, family.n_classes)
    noise = family.noise
    return core.value_family(family.name, core.Noise(noise.kind, noise.unit, noise.swing))


def _kernel_fields(family: Family, data: Data) -> dict[str, Array]:
    fields, variances = data.fields, np.zeros(data.targets.shape, np.float32)
    if isinstance(family, ValueFamily):
        variances += np.square(family.noise.floor)
        variances += np.minimum(fields.pop("errors", 0), LARGEST_ERROR) ** 2
    if "exposure" in fields:
        fields["log_exposure"] = np.log(fields.pop("exposure"))
    return {**fields, "known_variances": variances}


def _float32(array: Array) -> Array:
    return np.ascontiguousarray(array, dtype=np.float32)
