"""A fully connected network and the layout of its weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from credent._models.blocks import ParameterBlock, size_of, split
from credent._types import Array

ACTIVATIONS = ("relu", "tanh", "sigmoid", "rbf", "silu", "gelu", "mixed", "monotone")


@dataclass(frozen=True)
class Network:
    """A fully connected network, with no activation on its outputs.

    widths: of the inputs, each hidden layer and the outputs.
    trend: whether the last layer also reads the inputs, after the hidden units, as a linear term.
    """

    widths: tuple[int, ...]
    activation: str
    trend: bool = False

    @cached_property
    def blocks(self) -> list[ParameterBlock]:
        """A matrix (fan_in + 1, fan_out) per layer, with the biases in its last row."""
        rows = [width + 1 for width in self.widths[:-1]]
        rows[-1] += self.widths[0] * self.trend
        return [
            ParameterBlock(f"layer {number}", shape, start_sd=shape[0] ** -0.5)
            for number, shape in enumerate(zip(rows, self.widths[1:], strict=True), start=1)
        ]

    @property
    def n_weights(self) -> int:
        """The number of weights, including the biases."""
        return size_of(self.blocks)

    @property
    def is_linear(self) -> bool:
        return len(self.widths) == 2

    def layers(self, parameters: Array) -> list[Array]:
        """Return a view of each layer in `parameters` (..., n)."""
        return list(split(self.blocks, parameters).values())

    def with_outputs(self, n_outputs: int) -> Self:
        return replace(self, widths=(*self.widths[:-1], n_outputs))
