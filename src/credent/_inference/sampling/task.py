"""A task: advance some chains for a moment, wherever it is run."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from credent._inference.engines.chain import Chain, Engine
from credent._inference.sampling.tuning import Tuner
from credent._types import Array

_MAX_BLOCK_NUMBERS = 1_000_000


class Segment(NamedTuple):
    """A chain's new state, the statistics of its new iterations, and the draws worth storing."""

    chain: Chain
    stats: Array
    draws: Array


@dataclass(frozen=True)
class Schedule:
    """Chains run until they have done `iterations`."""

    sampler: str
    tuner: Tuner
    warmup: int
    iterations: int
    first_stored: int

    def advance(
        self,
        engine: Engine,
        chains: list[Chain],
        seconds: float,
        threads: int,
        poll: Callable[[], None],
    ) -> list[Segment]:
        """Work on copies of `chains`, which stand at one iteration, for about `seconds`."""
        deadline = time.monotonic() + seconds
        chains = [chain.copy() for chain in chains]
        advance = engine.start(self.sampler, threads, poll)
        dim = len(chains[0].position)
        stats: list[list[Array]] = [[] for _ in chains]
        draws = [[np.empty((0, dim))] for _ in chains]
        while True:
            first, tuner, stop = chains[0].iteration, None, self.iterations
            if first < self.warmup:
                tuner, stop = self.tuner.span_from(first)
            count = min(stop - first, 1 + _MAX_BLOCK_NUMBERS // dim)
            blocks = advance(chains, count, tuner, deadline - time.monotonic())
            for index, (chain, block) in enumerate(zip(chains, blocks, strict=True)):
                chain.iteration += len(block.stats)
                stats[index].append(block.stats)
                draws[index].append(block.draws[max(self.first_stored - first, 0) :])
                if tuner is None:
                    chain.forget()  # a checkpoint has no more use for them
                else:
                    self.tuner.review(chain, block)
            poll()
            if chains[0].iteration == self.iterations or time.monotonic() > deadline:
                joined = (map(np.concatenate, stats), map(np.concatenate, draws))
                return list(map(Segment, chains, *joined))
