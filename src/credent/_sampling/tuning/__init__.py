"""Warm-up. A tuner changes a chain's `tuning` between blocks, and never after warm-up."""

from typing import Protocol

from credent._engines.chain import Block, Chain, Tuning


class Tuner(Protocol):
    """It holds no state: what it must remember goes in the chain's `notes`."""

    @property
    def blocks_per_iteration(self) -> int:
        """Into how many blocks it cuts a warm-up iteration, to react sooner."""

    def initial(self, previous: Tuning | None) -> Tuning:
        """What a chain begins with, perhaps from the tuning of an earlier run."""

    def update(self, chain: Chain, block: Block, done: int) -> None:
        """Learn from a block, the last of the `done` so far."""
