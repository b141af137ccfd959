"""How many chains a sampler runs, and for how long."""

from dataclasses import dataclass, replace
from typing import Any, Self

from credent._checks import check_count
from credent._inference.sampling.methods import MAX_STEPS, MCLMC, Sampler
from credent._models.table_sizes import LARGE_TABLE, SMALL_TABLE

MAX_CHAINS = 100_000
# A chain takes so many steps where one costs so much, in rows × weights. Dearer steps are fewer,
# though not in proportion: more data deserves more time.
REFERENCE_STEPS, REFERENCE_WORK, WORK_EXPONENT, FEWEST_STEPS = 16_000, 750_000, 0.4, 2000
BATCH_STEPS, BATCH_EXPONENT = 120_000, 0.1  # of mini-batches, on a million rows
WARM_SHARE = 0.28
BATCH_ROWS = 140  # about a tile of cpp/tiles.hpp
STEP_OVERHEAD = 100  # in rows


@dataclass(frozen=True)
class Plan:
    sampler: Sampler
    chains: int
    warmup: int
    draws: int

    def __post_init__(self) -> None:
        if check_count("chains", self.chains) > MAX_CHAINS:
            raise ValueError(f"chains must be at most {MAX_CHAINS:,}; got {self.chains:,}.")
        check_count("warmup", self.warmup, minimum=0)
        check_count("draws", self.draws)

    def overridden(self, **given: Any) -> Self:
        """With whichever of `chains`, `warmup` and `draws` the user did not leave as None."""
        return replace(self, **{name: count for name, count in given.items() if count is not None})


@dataclass(frozen=True)
class Workload:
    """What a budget depends on. `warm` says that the chains continue an earlier run."""

    n_rows: int
    dim: int
    effort: float = 1.0
    warm: bool = False
    mini_batch: bool = False

    @property
    def batch_steps(self) -> float:
        """How many steps on mini-batches cost as much as one on all the rows."""
        return (self.n_rows + STEP_OVERHEAD) / (BATCH_ROWS + STEP_OVERHEAD)

    @property
    def steps(self) -> float:
        """The gradients, whole or of mini-batches, that a chain of an ensemble can afford."""
        work = (self.n_rows + STEP_OVERHEAD) * (self.dim + 50)  # with fixed costs
        steps = REFERENCE_STEPS * (REFERENCE_WORK / work) ** WORK_EXPONENT
        if self.mini_batch:
            steps = BATCH_STEPS * (self.n_rows / 1e6) ** BATCH_EXPONENT
        return self.effort * max(steps, FEWEST_STEPS) * (WARM_SHARE if self.warm else 1)


def network_plan(sampler: Sampler, workload: Workload) -> Plan:
    """For a network on the kernel."""
    if not isinstance(sampler, MCLMC):
        length = workload.effort * sampler._usual_iterations
        warmup = length / 4 if workload.warm else length
        return Plan(sampler, 4, max(20, round(warmup)), max(4, round(length)))
    # Small tables settle early, and the time is better spent on draws.
    warmup, draws = (40, 100) if workload.n_rows < SMALL_TABLE else (60, 40)
    if workload.warm:
        warmup, draws = 24, draws // 2
    # A short run has fewer iterations, so that each still moves the chains.
    shortening = min(max(workload.steps / (warmup + draws) / 32, 0.5), 1.0)
    warmup, draws = round(shortening * warmup), round(shortening * draws)
    per_block = min(max(round(workload.steps / (warmup + draws) / 4), 1), MAX_STEPS // 4)
    sampler = replace(sampler, n_steps=sampler.n_steps or 4 * per_block)
    return Plan(sampler, 8 if workload.n_rows < LARGE_TABLE else 4, warmup, draws)


def autograd_plan(sampler: Sampler) -> Plan:
    """A gradient through autograd costs a hundred of the kernel's."""
    if isinstance(sampler, MCLMC):
        return Plan(replace(sampler, n_steps=sampler.n_steps or 32), 4, 50, 50)
    return Plan(sampler, 4, 200, 200)
