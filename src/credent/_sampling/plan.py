"""How many chains a sampler runs, and for how long."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from credent._checks import check_count
from credent._models import Recipe

if TYPE_CHECKING:
    from credent._sampling.methods import Sampler

MAX_CHAINS = 100_000


@dataclass(frozen=True)
class Plan:
    sampler: "Sampler"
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
    recipe: Recipe
    effort: float = 1.0
    warm: bool = False

    @property
    def mini_batch(self) -> bool:
        return self.n_rows >= self.recipe.rows_for_mini_batches

    @property
    def steps(self) -> float:
        """The gradients, whole or of mini-batches, that a chain of an ensemble can afford."""
        recipe, work = self.recipe, (self.n_rows + 100) * (self.dim + 50)  # with fixed costs
        steps = recipe.reference_steps * (recipe.reference_work / work) ** recipe.work_exponent
        if self.mini_batch:
            steps = recipe.batch_steps * (self.n_rows / 1e6) ** recipe.batch_exponent
        return (
            self.effort * max(steps, recipe.fewest_steps) * (recipe.warm_share if self.warm else 1)
        )
