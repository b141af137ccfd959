"""A fully connected network and the layout of its weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

from credent._model.blocks import Block, size_of, split
from credent._types import Array

ACTIVATIONS = ("relu", "tanh", "sigmoid", "rbf", "silu", "gelu")


@dataclass(frozen=True)
class Network:
    """`widths` runs from the inputs to the outputs, which have no activation."""

    widths: tuple[int, ...]
    activation: str

    @cached_property
    def blocks(self) -> list[Block]:
        """A matrix (fan_in + 1, fan_out) per layer, with the biases in its last row."""
        return [
            Block(f"layer {number}", (fan_in + 1, fan_out), start_sd=(fan_in + 1) ** -0.5)
            for number, (fan_in, fan_out) in enumerate(pairwise(self.widths), start=1)
        ]

    @property
    def n_weights(self) -> int:
        """Biases included."""
        return size_of(self.blocks)

    @property
    def is_linear(self) -> bool:
        return len(self.widths) == 2

    def layers(self, parameters: Array) -> list[Array]:
        """A view of each layer in `parameters` (..., n)."""
        return list(split(self.blocks, parameters).values())

    def with_outputs(self, n_outputs: int) -> Self:
        return replace(self, widths=(*self.widths[:-1], n_outputs))
