"""Schedules for MCLMC's warm-up on a network: which phases it has, and how long each is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Protocol

from credent._inference.sampling.plan import Workload


@dataclass(frozen=True)
class Phase:
    """A stretch of a run, whose iterations take `steps` steps each.

    kind: a "round" samples under each chain's own weighting of the rows. The "closing"
        phase ends the warm-up on all the rows. In the "draws" phase nothing is tuned.
    cooling: the share of a round over which its step shrinks to the final size.
    holds_scales: whether the prior's scales stay at their initial values.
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
        """The number of final iterations that give the phase's fit and its held-out predictions."""
        return min(self.iterations - self.iterations // 5, 8)


class Schedule(Protocol):
    def after(self, done: Sequence[Phase]) -> Phase:
        """Return the phase that follows those that are done."""


@dataclass(frozen=True)
class FixedSchedule:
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
class DoublingSchedule:
    """Rounds, each twice as long as the last, until the fit no longer improves.

    The rule reads only each chain's likelihood of its own training rows, so a run stops at the
    same point on any machine, and no held-out score enters it.
    """

    workload: Workload
    draws: int
    opens_on_batches: bool

    MIN_GAIN = 0.07  # in a row's log likelihood, for a round to count as better: 7% less noise
    MIN_ROUND_STEPS = 100  # in the first round
    MIN_ROUND_PASSES = 24  # over the data, in the first round on mini-batches
    ITERATIONS = 10  # in each round
    CLOSING_ITERATIONS = 3
    # The later phases' costs, as shares of the last doubled round's.
    FULL_BATCH_SHARE = 0.3  # the round on all the rows that follows rounds on mini-batches
    MIN_FULL_BATCH_STEPS = 50  # in that round, to find the step size again
    CLOSING_SHARE = 0.25
    DRAWS_SHARE = 0.3

    @property
    def longest_warmup(self) -> int:
        return (
            self.ITERATIONS * (len(self._lengths) + self._switches_to_full_batch)
            + self.CLOSING_ITERATIONS
        )

    def after(self, done: Sequence[Phase]) -> Phase:
        if self._switches_to_full_batch and done and not done[0].mini_batch:
            # A checkpoint that began on full gradients continues on them.
            return replace(self, opens_on_batches=False).after(done)
        workload, on_batches, lengths = self.workload, self.opens_on_batches, self._lengths
        rounds = [x for x in done if x.kind == "round" and x.mini_batch == on_batches]
        has_settled = len(rounds) > 1 and rounds[-1].fit - rounds[-2].fit < self.MIN_GAIN
        if len(rounds) == len(done) < len(lengths) and not has_settled:
            steps = lengths[len(done)] * (
                workload.batch_steps if self._switches_to_full_batch else 1
            )
            cooling, is_first = 1.0 if on_batches else 0.3, not (done or workload.warm)
            return Phase(
                "round", self.ITERATIONS, steps / self.ITERATIONS, cooling, is_first, on_batches
            )
        last = lengths[min(len(rounds), len(lengths)) - 1]
        if done[-1].kind == "closing":
            steps = math.ceil(self.DRAWS_SHARE * last / self.draws)
            return Phase("draws", self.draws, steps, mini_batch=workload.mini_batch)
        if done[-1].mini_batch and not workload.mini_batch:
            steps = max(
                self.FULL_BATCH_SHARE * last, self.MIN_FULL_BATCH_STEPS * min(workload.effort, 1)
            )
            return Phase("round", self.ITERATIONS, steps / self.ITERATIONS, cooling=0.3)
        steps = self.CLOSING_SHARE * last / self.CLOSING_ITERATIONS
        return Phase("closing", self.CLOSING_ITERATIONS, steps, mini_batch=workload.mini_batch)

    @property
    def _switches_to_full_batch(self) -> bool:
        """Whether the run switches from mini-batches to full gradients, in an extra round."""
        return self.opens_on_batches and not self.workload.mini_batch

    @property
    def _lengths(self) -> list[float]:
        """The steps of each possible round. More effort lengthens them all, the first included."""
        workload, shortest = self.workload, float(self.MIN_ROUND_STEPS)
        if self.opens_on_batches:
            shortest = max(self.MIN_ROUND_PASSES, 2 * self.MIN_ROUND_STEPS / workload.batch_steps)
            shortest *= workload.batch_steps if workload.mini_batch else 1
        longest = workload.steps / (
            2
            + self.FULL_BATCH_SHARE * self._switches_to_full_batch
            + self.CLOSING_SHARE
            + self.DRAWS_SHARE
        )
        room = longest / max(workload.effort, 1) / shortest
        return [longest / 2**left for left in range(max(1, int(math.log2(max(room, 1)))), -1, -1)]
