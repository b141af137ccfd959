"""How many chains a sampler runs, and for how long."""

from dataclasses import dataclass, replace
from typing import Any, Self

from credent._checks import check_count
from credent._inference.sampling.methods import MAX_STEPS, MCLMC, Sampler
from credent._models.table_sizes import LARGE_TABLE, SMALL_TABLE

# The number of chains.
DEFAULT_CHAINS = 4  # enough for R-hat, as in Stan
SMALL_TABLE_CHAINS = 16  # in an automatic fit, where they fill the SIMD lanes at little cost
MAX_CHAINS = 100_000  # for any density; the estimators have a lower limit

# The budget of steps for each chain. The work of a step is rows × weights.
REFERENCE_WORK = 750_000
REFERENCE_STEPS = 16_000  # the budget at the reference work
WORK_EXPONENT = 0.4  # steps fall more slowly than the work rises, so more data get more time
MIN_STEPS = 2000  # however costly a step is
STEP_OVERHEAD = 100  # the fixed cost of a step, in rows
WARM_START_SHARE = 0.28  # of the budget, since the chains have already converged

# The budget when every step reads one mini-batch.
BATCH_ROWS = 140  # about one tile of cpp/tiles.hpp
BATCH_STEPS = 120_000  # on a million rows
BATCH_EXPONENT = 0.1  # the budget grows as this power of the rows

# An automatic fit, whose chains hold out cross-validation folds during warm-up.
AUTOMATIC_SHARE = 0.45  # of the budget, since it has more chains and more input features
AUTOMATIC_DRAWS = 256  # at most, over all chains, which bounds the time to predict
AUTOMATIC_EXTRA_WARMUP = 0.3  # of the run's length, to adapt once the held-out rows return


@dataclass(frozen=True)
class Plan:
    """A sampler, with its number of chains and each chain's number of iterations."""

    sampler: Sampler
    chains: int
    warmup: int
    draws: int

    def __post_init__(self) -> None:
        check_count("chains", self.chains, maximum=MAX_CHAINS)
        check_count("warmup", self.warmup, minimum=0)
        check_count("draws", self.draws)

    def overridden(self, **given: Any) -> Self:
        """Return a copy with the given `chains`, `warmup` and `draws`, except those set to None."""
        return replace(self, **{name: count for name, count in given.items() if count is not None})


@dataclass(frozen=True)
class Workload:
    """The quantities that the budget of steps depends on.

    warm: whether the chains continue an earlier run.
    mini_batch: whether the steps are counted in mini-batches.
    n_numeric: the number of inputs that are quantities or descriptors.
    """

    n_rows: int
    dim: int
    effort: float = 1.0
    warm: bool = False
    mini_batch: bool = False
    is_automatic: bool = False
    n_numeric: int = 0

    @property
    def batch_steps(self) -> float:
        """The number of mini-batch steps that cost as much as one step on all the rows."""
        return (self.n_rows + STEP_OVERHEAD) / (BATCH_ROWS + STEP_OVERHEAD)

    @property
    def steps(self) -> float:
        """The budget of steps for each MCLMC chain."""
        if self.mini_batch:
            steps = BATCH_STEPS * (self.n_rows / 1e6) ** BATCH_EXPONENT
        else:
            work = (self.n_rows + STEP_OVERHEAD) * (self.dim + 50)  # a row has a fixed cost too
            steps = REFERENCE_STEPS * (REFERENCE_WORK / work) ** WORK_EXPONENT
            steps = max(steps, MIN_STEPS) * (AUTOMATIC_SHARE if self.is_automatic else 1)
        return self.effort * steps * (WARM_START_SHARE if self.warm else 1)


def network_plan(sampler: Sampler, workload: Workload) -> Plan:
    """Plan a run on a network whose gradient the compiled kernel computes."""
    if not isinstance(sampler, MCLMC):
        length = workload.effort * sampler._default_iterations
        warmup = length / 4 if workload.warm else length
        return Plan(sampler, DEFAULT_CHAINS, max(20, round(warmup)), max(4, round(length)))
    # Chains converge early on a small table, so the time is better spent on draws.
    warmup, draws = (40, 100) if workload.n_rows < SMALL_TABLE else (60, 40)
    if workload.warm:
        warmup, draws = 24, draws // 2
    # A short run has fewer iterations, so that each still moves the chains.
    shortening = min(max(workload.steps / (warmup + draws) / 32, 0.5), 1.0)
    warmup, draws = round(shortening * warmup), round(shortening * draws)
    per_block = min(max(round(workload.steps / (warmup + draws) / 4), 1), MAX_STEPS // 4)
    sampler = replace(sampler, n_steps=sampler.n_steps or 4 * per_block)
    chains = 2 * DEFAULT_CHAINS if workload.n_rows < LARGE_TABLE else DEFAULT_CHAINS
    return Plan(sampler, chains, warmup, draws)


def automatic_plan(sampler: Sampler, workload: Workload) -> Plan:
    """Plan a run on a network whose chains also cross-validate it during warm-up."""
    plan = network_plan(sampler, workload)
    chains = SMALL_TABLE_CHAINS if workload.n_rows < SMALL_TABLE else plan.chains
    warmup = plan.warmup + round(AUTOMATIC_EXTRA_WARMUP * (plan.warmup + plan.draws))
    return Plan(plan.sampler, chains, warmup, min(plan.draws, AUTOMATIC_DRAWS // chains))


def autograd_plan(sampler: Sampler) -> Plan:
    """Plan a short run on a PyTorch module, whose gradient costs about 100 times the kernel's."""
    if isinstance(sampler, MCLMC):
        return Plan(replace(sampler, n_steps=sampler.n_steps or 32), DEFAULT_CHAINS, 50, 50)
    return Plan(sampler, DEFAULT_CHAINS, 200, 200)
