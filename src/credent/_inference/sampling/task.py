"""The unit of work that a thread or a worker runs: advancing a few chains for a short time."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from credent._inference.engines.chain import MAX_BUFFERED_VALUES, Chain, Engine
from credent._inference.sampling.tuning import Tuner
from credent._types import Array


class Segment(NamedTuple):
    """A chain's new state, the statistics of its new iterations, and the draws worth storing."""

    chain: Chain
    stats: Array
    draws: Array


@dataclass(frozen=True)
class Task:
    """Advances chains towards `iterations`, and tunes them during the first `warmup` of those.

    first_stored: the first iteration whose draw is kept.
    """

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
        """Work on copies of `chains`, which are all at the same iteration, for about `seconds`."""
        deadline = time.monotonic() + seconds
        chains = [chain.copy() for chain in chains]
        advance = engine.start(self.sampler, threads, poll)
        dim = len(chains[0].position)
        stats: list[list[Array]] = [[] for _ in chains]
        draws = [[np.empty((0, dim))] for _ in chains]
        while True:
            first, tuner, stop = chains[0].iteration, None, self.iterations
            if first < self.warmup:
                tuner, stop = self.tuner.core_tuner(first)
            count = min(stop - first, 1 + MAX_BUFFERED_VALUES // dim)
            blocks = advance(chains, count, tuner, deadline - time.monotonic())
            for index, (chain, block) in enumerate(zip(chains, blocks, strict=True)):
                chain.iteration += len(block.stats)
                stats[index].append(block.stats)
                draws[index].append(block.draws[max(self.first_stored - first, 0) :])
                if tuner is None:
                    chain.clear_tuner_state()  # warm-up is over, so a checkpoint need not hold it
                else:
                    self.tuner.update(chain, block)
            poll()
            if chains[0].iteration == self.iterations or time.monotonic() > deadline:
                joined = (map(np.concatenate, stats), map(np.concatenate, draws))
                return list(map(Segment, chains, *joined))
