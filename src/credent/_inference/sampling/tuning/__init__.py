"""Warm-up. The compiled core tunes a chain as it goes, by the rules that are chosen here."""

from typing import Any, Protocol

from credent._inference.engines.chain import Block, Chain, Tuning


class Tuner(Protocol):
    """Adapts a chain during warm-up. It is stateless: its running statistics live in the chain."""

    def initial(self, previous: Tuning | None) -> Tuning:
        """Return a chain's initial tuning, which may reuse that of an earlier run."""

    def core_tuner(self, iteration: int) -> tuple[Any, int]:
        """Return the tuner of cpp/tuners.hpp for this iteration, and the iteration that ends it."""

    def update(self, chain: Chain, block: Block) -> None:
        """Adapt to the chain's latest iterations, which all ran under one core tuner."""
