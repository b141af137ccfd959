"""A chain's whole state as plain data, and what an engine must be able to do with it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from credent._models.data import UNWEIGHTED
from credent._models.density import Density
from credent._types import Array

STATISTICS = ("potential_energy", "acceptance", "divergences", "gradients", "energy_error")


@dataclass
class Tuning:
    """The numbers that a transition reads and warm-up sets.

    scale: a square root S of the inverse mass S·Sᵀ, (dim,) or (dim, dim).
    n_steps: per iteration, rounded up; with `jitter`, uniform between 0 and twice this.
    memory_steps: the steps over which MCLMC's velocity forgets its direction.
    energy_limit: an energy error beyond it is a divergence.
    axes: for MCLMC, orthogonal (left, right) for each of a network's first layers. A diagonal
        `scale` then acts on leftᵀ·W·right instead of on the layer's matrix W.
    gradient_samples: how many of an iteration's gradients MCLMC hands back.
    weighting: which of the `weightings` of a network's data applies for now.
    mini_batch: each step of MCLMC reads one batch of rows. The log density is then an estimate, and
        the size of a kick stands for its energy error. Batched engines are never asked to.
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
    """Its arrays are replaced and never changed.

    random_state: four uint64.
    batch: how many mini-batches it has read.
    notes, moments, window: what a tuner remembers of the steps, the gradients and the draws.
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
        return replace(self, tuning=replace(self.tuning))

    def forget(self) -> None:
        self.notes, self.moments, self.window = {}, np.empty(0), {}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "tuning": Tuning(**record["tuning"])})


class Block(NamedTuple):
    """Consecutive iterations of one chain.

    draws: (iteration, dim).
    stats: (iteration, statistic), in the order of STATISTICS.
    gradients: (gradient_samples, dim), at even intervals through MCLMC's last iteration.
        If none are asked for, then while it is tuned, those at the draws.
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

        `tuner` is one of the core's. How a run is cut into calls never changes its draws.
        """


class Engine(Protocol):
    """Unless it is batched, it must pickle, to travel to a cluster's workers."""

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
        """Otherwise, how many chains a task should have."""

    def start(self, sampler: str, threads: int, poll: Callable[[], None]) -> Advance:
        """Prepare for one task. A long block calls `poll` now and then, which raises to stop it."""
