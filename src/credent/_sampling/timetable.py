"""The phases of MCLMC's warm-up on a network: what each does, and for how many steps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from credent._sampling.plan import Workload

DESCENT_SHARE = 0.4  # of the steps, at most


@dataclass(frozen=True)
class Phase:
    """Equally long iterations, of `steps` each, in as many `blocks` as the tuner needs.

    kind: a "descent" optimises, and a "round" samples, both under each chain's own weighting of
        the rows. The "closing" samples on all the rows, and the "draws" are no longer tuned.
    cooling: the share of a round over which its step shrinks to the final size.
    holds_scales: whether the prior's scales stay as they started.
    fit: once it has ended, the mean log likelihood of a row over its `late_iterations`.
    """

    kind: str
    iterations: int
    steps: float
    blocks: int = 4
    cooling: float = 0.0
    holds_scales: bool = False
    fit: float = math.nan

    @property
    def is_weighted(self) -> bool:
        return self.kind in ("descent", "round")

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

    warmup: int
    draws: int
    steps: int
    may_descend: bool
    is_cold: bool

    def after(self, done: Sequence[Phase]) -> Phase:
        opening = DESCENT_SHARE if self.may_descend else 0.25 * self.is_cold
        ends = (int(share * self.warmup) for share in (0, opening, 0.85, 1))
        first, main, closing = (stop - start for start, stop in pairwise(ends))
        phases = [
            Phase("descent", first, self.steps)
            if self.may_descend
            else Phase("round", first, self.steps, cooling=2.0, holds_scales=True),
            Phase("round", main, self.steps, cooling=0.6),
            Phase("closing", closing, self.steps),
            Phase("draws", self.draws, self.steps),
        ]
        return [phase for phase in phases if phase.iterations][len(done)]


@dataclass(frozen=True)
class Doubling:
    """Descents and then rounds, each twice as long as the last until the fit no longer improves.

    It reads only the chains' own likelihood. So a run ends at the same place wherever it runs, and
    the rows that are weighted out, which will grade it, have no say.
    """

    workload: Workload
    draws: int
    may_descend: bool
    is_cold: bool = True

    LEAST_GAIN = 0.05  # in a row's log likelihood: 5% less noise
    FIRST_DESCENT, FIRST_ROUND = 16, 100  # steps, at least
    ITERATIONS, CLOSING_ITERATIONS = 10, 3
    CLOSING, DRAWING = 0.3, 0.4  # as shares of the last round's steps

    @property
    def longest_warmup(self) -> int:
        descents = self.may_descend * len(self._descents)
        return descents + self.ITERATIONS * len(self._rounds) + self.CLOSING_ITERATIONS

    def after(self, done: Sequence[Phase]) -> Phase:
        descents, rounds = ([x for x in done if x.kind == kind] for kind in ("descent", "round"))
        if self.may_descend and not rounds and (steps := self._next(descents, self._descents)):
            return Phase("descent", 1, steps)
        if done and done[-1].kind == "closing":
            last = rounds[-1].iterations * rounds[-1].steps
            return Phase("draws", self.draws, math.ceil(self.DRAWING * last / self.draws))
        if steps := self._next(rounds, self._rounds):
            blocks = 2 if rounds else 3  # the first must find the step's size
            return Phase(
                "round",
                self.ITERATIONS,
                steps / self.ITERATIONS,
                blocks,
                0.3,
                self.is_cold and not rounds,
            )
        steps = self.CLOSING * rounds[-1].iterations * rounds[-1].steps / self.CLOSING_ITERATIONS
        return Phase("closing", self.CLOSING_ITERATIONS, steps, blocks=2)

    def _next(self, done: list[Phase], lengths: list[float]) -> float | None:
        has_settled = len(done) > 1 and done[-1].fit - done[-2].fit < self.LEAST_GAIN
        return None if has_settled or len(done) >= len(lengths) else lengths[len(done)]

    @property
    def _descents(self) -> list[float]:
        return self._lengths(DESCENT_SHARE * self.workload.steps / 2, self.FIRST_DESCENT)

    @property
    def _rounds(self) -> list[float]:
        steps = self.workload.steps * (1 - self.may_descend * DESCENT_SHARE)
        return self._lengths(steps / (2 + self.CLOSING + self.DRAWING), self.FIRST_ROUND)

    def _lengths(self, longest: float, shortest: float) -> list[float]:
        """More effort lengthens every one, or it would not reach a fit that settles early."""
        room = longest / max(self.workload.effort, 1) / shortest
        # Steps on mini-batches are so short that brief phases would show no gain.
        doublings = 1 if self.workload.mini_batch else max(1, int(math.log2(max(room, 1))))
        return [longest / 2**left for left in range(doublings, -1, -1)]
