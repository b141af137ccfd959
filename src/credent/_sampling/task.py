"""A task: advance some chains for a moment, wherever it is run."""

import math
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from credent._engines.chain import Advance, Block, Chain, Engine
from credent._sampling.tuning import Tuner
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
        chains = deepcopy(chains)
        advance = engine.start(self.sampler, threads, poll)
        dim = len(chains[0].position)
        stats: list[list[Array]] = [[] for _ in chains]
        draws = [[np.empty((0, dim))] for _ in chains]
        count = 1
        while True:
            iteration, started = chains[0].iteration, time.monotonic()
            if iteration < self.warmup:
                blocks = self._warm_up(engine, advance, chains)
            else:
                for chain in chains:
                    chain.notes.clear()  # a checkpoint has no more use for them
                blocks = advance(chains, min(count, self.iterations - iteration))
                if time.monotonic() - started < seconds / 20 and count * dim < _MAX_BLOCK_NUMBERS:
                    count *= 2
            for index, (chain, block) in enumerate(zip(chains, blocks, strict=True)):
                chain.iteration += len(block.stats)
                stats[index].append(block.stats)
                if iteration >= self.first_stored:
                    draws[index].append(block.draws)
            poll()
            if chains[0].iteration == self.iterations or time.monotonic() > deadline:
                joined = (map(np.concatenate, stats), map(np.concatenate, draws))
                return list(map(Segment, chains, *joined))

    def _warm_up(self, engine: Engine, advance: Advance, chains: list[Chain]) -> list[Block]:
        """One iteration, with the tuner's update after each of its blocks."""
        parts = self.tuner.blocks_per_iteration
        before = chains[0].iteration * parts
        rounds = []
        for done in range(before + 1, before + parts + 1):
            rounds.append(advance(chains, 1))
            for chain, block in zip(chains, rounds[-1], strict=True):
                self.tuner.update(chain, block, done)
        return [_merge(blocks) for blocks in zip(*rounds, strict=True)]


def _merge(blocks: tuple[Block, ...]) -> Block:
    """Equally long blocks, as the one iteration that they make up."""
    if len(blocks) == 1:
        return blocks[0]
    energy, acceptance, divergences, gradients, error = zip(
        *(block.stats[0].tolist() for block in blocks), strict=True
    )
    count = len(blocks)
    rms_error = math.hypot(*error) / math.sqrt(count)
    merged = energy[-1], sum(acceptance) / count, sum(divergences), sum(gradients), rms_error
    return blocks[-1]._replace(stats=np.array([merged]))
