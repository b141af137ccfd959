"""The state of a chain as plain data, and the interface that an engine implements."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from credent._models.data import UNWEIGHTED
from credent._models.density import Density
from credent._types import Array

STATISTICS = ("potential_energy", "acceptance", "divergences", "gradients", "energy_error")
MAX_BUFFERED_VALUES = 2_000_000  # draws × dimensions that a chain holds in one block or window


@dataclass
class Tuning:
    """The sampler's parameters, which warm-up adapts.

    scale: a square root S of the inverse mass S·Sᵀ, (dim,) or (dim, dim).
    n_steps: per iteration, rounded up; with `jitter`, uniform between 0 and twice this.
    memory_steps: the steps over which MCLMC's velocity forgets its direction.
    energy_limit: an energy error beyond it is a divergence.
    axes: for MCLMC, orthogonal (left, right) for each of a network's first layers. A diagonal
        `scale` then acts on leftᵀ·W·right instead of on the layer's matrix W.
    gradient_samples: how many of an iteration's gradients MCLMC returns.
    weighting: which of the `weightings` of a network's data currently applies.
    mini_batch: each step of MCLMC reads one batch of rows. The log density is then an estimate, and
        the size of a velocity update replaces the energy error. Only for the compiled engine.
    """

    scale: Array
    step_size: float
    n_steps: float = 1.0
    jitter: bool = False
    max_depth: int = 10
    memory_steps: float = 1.0
    energy_limit: float = 1000.0
    axes: list[tuple[Array, Array]] = field(default_factory=list)
    gradient_samples: int = 0
    weighting: int = UNWEIGHTED
    mini_batch: bool = False


@dataclass
class Chain:
    """The state of one chain. Its arrays are never modified in place, so copies may share them.

    random_state: four uint64.
    batch: how many mini-batches it has read.
    notes, moments, window: the tuner's running statistics of the steps, gradients and draws.
    """

    position: Array
    logp: float
    gradient: Array
    velocity: Array
    random_state: Array
    tuning: Tuning
    iteration: int = 0
    batch: int = 0
    notes: dict[str, float] = field(default_factory=dict)
    moments: Array = field(default_factory=lambda: np.empty(0))
    window: dict[str, Any] = field(default_factory=dict)

    def copy(self) -> Self:
        chain = type(self)(**vars(self))
        chain.tuning = Tuning(**vars(self.tuning))
        return chain

    def clear_tuner_state(self) -> None:
        self.notes, self.moments, self.window = {}, np.empty(0), {}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "tuning": Tuning(**record["tuning"])})


class Block(NamedTuple):
    """Consecutive iterations of one chain.

    draws: (iteration, dim).
    stats: (iteration, statistic), in the order of STATISTICS.
    gradients: (gradient_samples, dim), at even intervals through MCLMC's last iteration.
        If `gradient_samples` is 0, these are the gradients at the draws, during warm-up only.
    """

    draws: Array
    stats: Array
    gradients: Array

    def last(self, statistic: str) -> float:
        return float(self.stats[-1, STATISTICS.index(statistic)])


class Advance(Protocol):
    def __call__(
        self, chains: Sequence[Chain], iterations: int, tuner: Any = None, seconds: float = math.inf
    ) -> list[Block]:
        """Move chains in place by some iterations, or by fewer once `seconds` have passed.

        `tuner` comes from the compiled core. Splitting a run into calls never changes its draws.
        """


class Engine(Protocol):
    """Advances chains. Unless it is batched it must be picklable, to be sent to workers."""

    @property
    def density(self) -> Density: ...

    @property
    def dtype(self) -> Any:
        """The precision of the density, in which draws are kept too."""

    @property
    def batched(self) -> bool:
        """Whether all chains advance as one batch."""

    @property
    def group_size(self) -> int:
        """The number of chains in one task, if the engine is not batched."""

    def start(self, sampler: str, threads: int, poll: Callable[[], None]) -> Advance:
        """Prepare for one task. A long block calls `poll` now and then, which raises to stop it."""
