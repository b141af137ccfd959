"""What each block of MCLMC's warm-up on a network does, and for how many steps."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from credent._models import Recipe
from credent._sampling.plan import Workload

BLOCKS = 4  # to an iteration
COOLED = 0.6  # the progress by which the step has shrunk to its final size

# Iterations. The first few of a round are not scored, since it begins with a longer step.
DESCENT, ROUND, UNSCORED, CLOSING = 8, 10, 3, 3
# Steps, as multiples of the last round's: of all the rounds, of the closing and of the draws.
ROUNDS_COST, CLOSING_COST, DRAWS_COST = 2.0, 0.3, 0.4


class Leg(NamedTuple):
    """One block. `progress` runs from 0 to 1 through the descent, and then through the cooling."""

    steps: float
    progress: float
    holds_scales: bool = False


@dataclass(frozen=True)
class Even:
    """Equally long iterations, of which the first `descent_share` descend."""

    warmup: int
    draw_steps: int
    descent_share: float
    held_share: float
    recipe: Recipe

    @property
    def descent_blocks(self) -> int:
        return int(self.descent_share * self.warmup * BLOCKS)

    @property
    def scored(self) -> range:
        return scored_iterations(self.warmup, self.recipe)

    def after(self, done: int) -> Leg:
        total, descent = self.warmup * BLOCKS, self.descent_blocks
        progress = done / descent if done < descent else (done - descent) / max(total - descent, 1)
        return Leg(self.draw_steps / BLOCKS, progress, done < self.held_share * total)


@dataclass(frozen=True)
class Doubling:
    """A descent, then rounds that each take twice the steps of the last. Any but the first can be
    the last, and the closing and the draws keep in proportion to it.
    """

    descent_steps: float
    first_steps: float
    rounds: int
    draws: int

    @classmethod
    def within(cls, workload: Workload, draws: int, may_descend: bool) -> Self | None:
        """None if the budget is too small for two rounds."""
        recipe, steps = workload.recipe, workload.steps
        descent = may_descend * recipe.descent_share * steps
        last = (steps - descent) / (ROUNDS_COST + CLOSING_COST + DRAWS_COST)
        # More effort lengthens every round, or it would not reach a fit that stops early.
        fewest = recipe.fewest_steps_after_descent if may_descend else recipe.fewest_round_steps
        room = last / max(workload.effort, 1) / fewest
        most = recipe.most_batch_rounds if workload.mini_batch else recipe.most_rounds
        rounds = min(most, 1 + math.floor(math.log2(max(room, 1))))
        return cls(descent, last / 2 ** (rounds - 1), rounds, draws) if rounds > 1 else None

    @property
    def warmup(self) -> int:
        return self.scored.stop + CLOSING

    @property
    def descent_blocks(self) -> int:
        return bool(self.descent_steps) * DESCENT * BLOCKS

    @property
    def scored(self) -> range:
        stop = self.descent_blocks // BLOCKS + self.rounds * ROUND
        return range(stop - ROUND + UNSCORED, stop)

    @property
    def draw_steps(self) -> int:
        return math.ceil(DRAWS_COST * self._steps_of(self.rounds - 1) / self.draws)

    def ending_after(self, rounds: int) -> Self:
        return replace(self, rounds=rounds)

    def after(self, done: int) -> Leg:
        descent = self.descent_blocks
        if done < descent:  # short blocks first, since a noisy table is soon overfitted
            return Leg(self.descent_steps * (2 * done + 1) / descent**2, (done / descent) ** 2)
        number, within = divmod(done - descent, ROUND * BLOCKS)
        steps = self._steps_of(min(number, self.rounds - 1)) / (ROUND * BLOCKS)
        if number < self.rounds:
            progress = COOLED * min(within / (UNSCORED * BLOCKS), 1)
            return Leg(steps, progress, holds_scales=number == 0)
        return Leg(steps, COOLED + (1 - COOLED) * within / (CLOSING * BLOCKS))

    def _steps_of(self, number: int) -> float:
        return self.first_steps * 2**number


def scored_iterations(warmup: int, recipe: Recipe) -> range:
    """Those of an even warm-up whose draws predict the chain's fold. Its rows then return."""
    return range(int(recipe.scored_from * warmup), int(recipe.rows_return_at * warmup))
