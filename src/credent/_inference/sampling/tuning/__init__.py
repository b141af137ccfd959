"""Warm-up. The compiled core tunes a chain as it goes, by the rules that are chosen here."""

from typing import Any, Protocol

from credent._inference.engines.chain import Block, Chain, Tuning


class Tuner(Protocol):
    """It holds no state: what it must remember goes in the chain."""

    def initial(self, previous: Tuning | None) -> Tuning:
        """What a chain begins with, perhaps from the tuning of an earlier run."""

    def span_from(self, iteration: int) -> tuple[Any, int]:
        """The tuner of cpp/tuners.hpp that applies from this iteration, and until which."""

    def review(self, chain: Chain, block: Block) -> None:
        """Learn from the chain's latest iterations, which lie within one span."""
