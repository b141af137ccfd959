"""A chain's whole state as plain data, and what an engine must be able to do with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

from credent._engines.density import Density
from credent._types import Array

STATISTICS = ("potential_energy", "acceptance", "divergences", "gradients", "energy_error")
UNWEIGHTED = -1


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
    descending: optimise on mini-batches instead of sampling. Batched engines are never asked to.
    weighting: which of the `weightings` of a network's data applies for now.
    mini_batch: each step of MCLMC or of a descent reads one batch of rows, and never all of them.
        The log density is then an estimate, and the angle of a step's turn stands for its energy
        error.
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
    descending: bool = False
    weighting: int = UNWEIGHTED
    mini_batch: bool = False


@dataclass
class Chain:
    """`random_state` is four uint64. `notes` are the tuner's own, between its updates."""

    position: Array
    logp: float
    gradient: Array
    velocity: Array
    random_state: Array
    tuning: Tuning
    iteration: int = 0
    notes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "tuning": Tuning(**record["tuning"])})


class Block(NamedTuple):
    """Consecutive iterations of one chain.

    draws: (iteration, dim).
    stats: (iteration, statistic), in the order of STATISTICS.
    gradients: (gradient_samples, dim), at even intervals through MCLMC's last iteration.
    """

    draws: Array
    stats: Array
    gradients: Array

    def last(self, statistic: str) -> float:
        return float(self.stats[-1, STATISTICS.index(statistic)])


Advance = Callable[[Sequence[Chain], int], list[Block]]
"""Moves chains in place by some iterations. How a run is cut into calls never changes its draws."""


class Engine(Protocol):
    """Unless it is batched, it must pickle, to travel to a cluster's workers."""

    @property
    def density(self) -> Density: ...

    @property
    def dtype(self) -> Any:
        """The precision of the density, in which draws are kept too."""

    @property
    def batched(self) -> bool:
        """Whether all chains advance as one batch rather than as a task each."""

    def start(self, sampler: str, threads: int, poll: Callable[[], None]) -> Advance:
        """Prepare for one task. A long block calls `poll` now and then, which raises to stop it."""
