"""The phases of MCLMC's warm-up on a network: what each does, and for how many steps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from credent._inference.sampling.plan import Workload


@dataclass(frozen=True)
class Phase:
    """Equally long iterations, of `steps` each.

    kind: a "round" samples under each chain's own weighting of the rows. The "closing" samples on
        all the rows, and the "draws" are no longer tuned.
    cooling: the share of a round over which its step shrinks to the final size.
    holds_scales: whether the prior's scales stay as they started.
    mini_batch: whether a step reads one batch of rows.
    fit: once it has ended, the mean log likelihood of a row over its `late_iterations`.
    """

    kind: str
    iterations: int
    steps: float
    cooling: float = 0.0
    holds_scales: bool = False
    mini_batch: bool = False
    fit: float = math.nan

    @property
    def is_weighted(self) -> bool:
        return self.kind == "round"

    @property
    def late_iterations(self) -> int:
        """How many of its last ones stand for it."""
        return min(self.iterations - self.iterations // 5, 8)


class Timetable(Protocol):
    def after(self, done: Sequence[Phase]) -> Phase:
        """The phase that follows these."""


@dataclass(frozen=True)
class Even:
    """A warm-up of a given length, whose iterations are as long as the draws'."""

    workload: Workload
    warmup: int
    draws: int
    steps: int
    opens_on_batches: bool

    def after(self, done: Sequence[Phase]) -> Phase:
        is_cold, is_huge = not self.workload.warm, self.workload.mini_batch
        ends = (int(share * self.warmup) for share in (0, 0.25 * is_cold, 0.85, 1))
        first, main, closing = (stop - start for start, stop in pairwise(ends))
        batches = self.workload.batch_steps if self.opens_on_batches and not is_huge else 1
        phases = [
            Phase("round", first, self.steps * batches, 2.0, True, self.opens_on_batches),
            Phase("round", main, self.steps, cooling=0.6, mini_batch=is_huge),
            Phase("closing", closing, self.steps, mini_batch=is_huge),
            Phase("draws", self.draws, self.steps, mini_batch=is_huge),
        ]
        return [phase for phase in phases if phase.iterations][len(done)]


@dataclass(frozen=True)
class Doubling:
    """Rounds, each twice as long as the last, until the fit no longer improves.

    It reads only the chains' own likelihood. So a run ends at the same place wherever it runs, and
    the rows that are weighted out, which will grade it, have no say.
    """

    workload: Workload
    draws: int
    opens_on_batches: bool

    LEAST_GAIN = 0.07  # in a row's log likelihood: 7% less noise
    FIRST_ROUND, FIRST_PASSES, FEWEST_WHOLE = 100, 24, 50  # steps, at least
    ITERATIONS, CLOSING_ITERATIONS = 10, 3
    WHOLE, CLOSING, DRAWING = 0.3, 0.25, 0.3  # as shares of the last doubled round's cost

    @property
    def longest_warmup(self) -> int:
        return self.ITERATIONS * (len(self._lengths) + self._changes_over) + self.CLOSING_ITERATIONS

    def after(self, done: Sequence[Phase]) -> Phase:
        workload, on_batches, lengths = self.workload, self.opens_on_batches, self._lengths
        rounds = [x for x in done if x.kind == "round" and x.mini_batch == on_batches]
        has_settled = len(rounds) > 1 and rounds[-1].fit - rounds[-2].fit < self.LEAST_GAIN
        if len(rounds) == len(done) < len(lengths) and not has_settled:
            steps = lengths[len(done)] * (workload.batch_steps if self._changes_over else 1)
            cooling, is_first = 1.0 if on_batches else 0.3, not (done or workload.warm)
            return Phase(
                "round", self.ITERATIONS, steps / self.ITERATIONS, cooling, is_first, on_batches
            )
        last = lengths[min(len(rounds), len(lengths)) - 1]
        if done[-1].kind == "closing":
            steps = math.ceil(self.DRAWING * last / self.draws)
            return Phase("draws", self.draws, steps, mini_batch=workload.mini_batch)
        if done[-1].mini_batch and not workload.mini_batch:
            steps = max(self.WHOLE * last, self.FEWEST_WHOLE * min(workload.effort, 1))
            return Phase("round", self.ITERATIONS, steps / self.ITERATIONS, cooling=0.3)
        steps = self.CLOSING * last / self.CLOSING_ITERATIONS
        return Phase("closing", self.CLOSING_ITERATIONS, steps, mini_batch=workload.mini_batch)

    @property
    def _changes_over(self) -> bool:
        """From batches to whole gradients, in a round of its own."""
        return self.opens_on_batches and not self.workload.mini_batch

    @property
    def _lengths(self) -> list[float]:
        """In the workload's steps. More effort lengthens every round, and so an early stop too."""
        workload, shortest = self.workload, float(self.FIRST_ROUND)
        if self.opens_on_batches:
            shortest = max(self.FIRST_PASSES, 2 * self.FIRST_ROUND / workload.batch_steps)
            shortest *= workload.batch_steps if workload.mini_batch else 1
        longest = workload.steps / (
            2 + self.WHOLE * self._changes_over + self.CLOSING + self.DRAWING
        )
        room = longest / max(workload.effort, 1) / shortest
        return [longest / 2**left for left in range(max(1, int(math.log2(max(room, 1)))), -1, -1)]
