"""Schedules for MCLMC's warm-up on a network: which phases it has, and how long each is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

from credent._inference.sampling.plan import WARM_START_SHARE, Workload
from credent._models.table_sizes import TINY_TABLE


@dataclass(frozen=True)
class Phase:
    """A stretch of a run, whose iterations take `steps` steps each.

    kind: a "round" samples under each chain's own weighting of the rows. The "closing"
        phase ends the warm-up on all the rows. In the "draws" phase nothing is tuned.
    cooling: the share of a round over which its step shrinks to the final size.
    holds_scales: whether the prior's scales stay at their initial values.
    mini_batch: whether a step reads one batch of rows.
    losses: once it has ended, the chains' mean negative log likelihood of a training value, at
        each of its `late_iterations`. A fall of 0.1 is about a tenth less error.
    """

    kind: str
    iterations: int
    steps: float
    cooling: float = 0.0
    holds_scales: bool = False
    mini_batch: bool = False
    losses: Sequence[float] = ()

    @property
    def is_weighted(self) -> bool:
        return self.kind == "round"

    @property
    def length(self) -> float:
        return self.iterations * self.steps

    @property
    def late_iterations(self) -> int:
        """The number of final iterations that give the phase's losses and held-out predictions."""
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
class AdaptiveSchedule:
    """A warm-up that goes on while the chains' loss falls fast enough to be worth the time.

    The rule reads only each chain's likelihood of its own training rows, so a run stops at the
    same point on any machine, and no held-out score enters it.
    """

    workload: Workload
    draws: int
    on_batches: bool

    # The rule is first checked after this many steps or, on mini-batches, passes over the data.
    MIN_STEPS = 256
    MIN_PASSES = 56
    WIDE = 32  # beyond this many numeric inputs, the passes grow in proportion to them
    HELD_SHARE = 0.45  # of that first stretch, in which the prior's scales are held
    HELD_GAIN = 0.4  # they are held twice as long while a doubling lowers the loss by this much,
    MAX_HELD = 0.1  # up to this share of the budget
    GROWTH = 0.5  # it is checked again each time that the run has grown by this share
    # By how much a doubling of the steps must lower the loss, as the budget runs out.
    MIN_GAIN = 0.27
    NOISY_LOSS = 0.7  # above this loss, the threshold on the gain stops rising
    # The lengths of the last two phases, as shares of the rounds'.
    CLOSING_SHARE = 0.12
    DRAWS_SHARE = 0.25
    MAX_EXCESS = 0.1  # closing goes on while the rows that returned raise the loss by this much

    ITERATIONS = 10  # in a round
    CLOSING_ITERATIONS = 3

    @property
    def longest_warmup(self) -> int:
        rounds = 2 + math.ceil(math.log(self._budget / self._shortest, 1 + self.GROWTH))
        return self.ITERATIONS * rounds + self.CLOSING_ITERATIONS

    def after(self, done: Sequence[Phase]) -> Phase:
        if not done:
            return self._round(self.HELD_SHARE * self._shortest, not self.workload.warm)
        if done[-1].mini_batch != self.on_batches:  # a checkpoint keeps to its kind of gradient
            return AdaptiveSchedule(self.workload, self.draws, done[-1].mini_batch).after(done)
        rounds = [x for x in done if x.kind == "round" and x.mini_batch == self.on_batches]
        spent = sum(x.length for x in rounds)
        if closing := [x for x in done if x.kind == "closing"]:
            closed = sum(x.length for x in closing)
            if closed < min(2 * spent, self._budget / 4) and self._is_recovering(rounds, closing):
                return self._closing(closed)
            steps = math.ceil(self.DRAWS_SHARE * spent / self.draws)
            return Phase("draws", self.draws, steps, mini_batch=self.on_batches)
        if done[-1].holds_scales or len(rounds) == 1:
            # If the scales are released early, those of weak effects collapse to zero.
            is_early = done[-1].holds_scales and 2 * spent < self.MAX_HELD * self._budget
            if is_early and _gain_per_doubling(rounds) > self.HELD_GAIN:
                return self._round(spent, holds_scales=True)
            return self._round(max(self._shortest - spent, spent))
        used = (1 + self.GROWTH) * spent / self._budget
        if used <= 1 and _gain_per_doubling(rounds) > self._needed_gain(used, rounds[-1]):
            return self._round(self.GROWTH * spent)
        return self._closing(self.CLOSING_SHARE * spent)

    def _needed_gain(self, used: float, latest: Phase) -> float:
        # The threshold rises with the budget used, since a long run costs more to double. It falls
        # with the error, since a small error is more often misfit than noise.
        relative_error = math.exp(min(latest.losses[-1], self.NOISY_LOSS))
        return self.MIN_GAIN * math.sqrt(used * relative_error)

    def _is_recovering(self, rounds: Sequence[Phase], closing: Sequence[Phase]) -> bool:
        """Whether the held-out rows that returned have raised the loss, and it is falling again."""
        if not (rounds and len(before := rounds[-1].losses)):  # as in an old checkpoint
            return False
        *earlier, latest = (x.losses[-1] for x in closing)
        is_falling = not earlier or earlier[-1] - latest > self.MAX_EXCESS / 2
        return bool(is_falling and latest - np.mean(before) > self.MAX_EXCESS)

    def _closing(self, length: float) -> Phase:
        steps = length / self.CLOSING_ITERATIONS
        return Phase("closing", self.CLOSING_ITERATIONS, steps, mini_batch=self.on_batches)

    def _round(self, length: float, holds_scales: bool = False) -> Phase:
        steps = length / self.ITERATIONS
        return Phase("round", self.ITERATIONS, steps, 0.3, holds_scales, self.on_batches)

    @property
    def _budget(self) -> float:
        """The most steps that the rounds may take."""
        workload = self.workload
        steps = workload.steps / (1 + self.CLOSING_SHARE + self.DRAWS_SHARE)
        return (
            steps * workload.batch_steps if self.on_batches and not workload.mini_batch else steps
        )

    @property
    def _shortest(self) -> float:
        """The fewest steps that the rounds take. With few rows, a trend takes longer to show."""
        workload = self.workload
        steps = self.MIN_STEPS * math.sqrt(max(1, TINY_TABLE / workload.n_rows))
        if self.on_batches:
            steps = self.MIN_PASSES * max(1, workload.n_numeric / self.WIDE) * workload.batch_steps
        # Even a low effort must leave time to tune the step size.
        effort = workload.effort * (WARM_START_SHARE if workload.warm else 1)
        return min(max(effort, math.sqrt(effort)) * steps, self._budget)


def _gain_per_doubling(rounds: Sequence[Phase]) -> float:
    """Return the fall in loss per doubling of the steps, over the second half of the run."""
    steps: list[float] = []
    end = 0.0
    for phase in rounds:
        end += phase.length
        steps.extend(end - phase.steps * np.arange(len(phase.losses))[::-1])
    losses = np.concatenate([phase.losses for phase in rounds])
    is_late = np.array(steps) >= end / 2
    return -np.polyfit(np.log2(steps)[is_late], losses[is_late], deg=1)[0]
