"""A fully connected network and the layout of its weights."""

from dataclasses import dataclass
from itertools import pairwise

from credent._types import Array

ACTIVATIONS = ("relu", "tanh", "sigmoid", "rbf", "silu", "gelu")


@dataclass(frozen=True)
class Network:
    """`widths` runs from the inputs to the outputs, which have no activation."""

    widths: tuple[int, ...]
    activation: str

    @property
    def n_weights(self) -> int:
        """Biases included."""
        return sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(self.widths))

    def layers(self, parameters: Array) -> list[Array]:
        """Split (..., n) into a view (..., fan_in + 1, fan_out) per layer, biases in the last row.

        Anything after the network's own weights is ignored. Works on tensors too.
        """
        layers, start = [], 0
        for fan_in, fan_out in pairwise(self.widths):
            stop = start + (fan_in + 1) * fan_out
            shape = (*parameters.shape[:-1], fan_in + 1, fan_out)
            layers.append(parameters[..., start:stop].reshape(shape))
            start = stop
        return layers
