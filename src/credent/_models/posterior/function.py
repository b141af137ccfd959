"""The interface of a network, Credent's or a user's, for posteriors and Laplace's method."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from credent._models import Network, reference
from credent._models.blocks import size_of
from credent._models.compiled import density as compiled
from credent._models.embedding import Embedding
from credent._types import Array


class Function(Protocol):
    @property
    def rows_at_once(self) -> int:
        """The most rows that `jacobian` should be given."""

    def outputs(self, weights: Array, inputs: Any) -> Array:
        """Return outputs (row, output), for parameters (n,) that start with the weights."""

    def outputs_of_draws(self, draws: Array, inputs: Any) -> Array:
        """Return outputs (draw, row, output), for parameters (draw, n)."""

    def jacobian(self, weights: Array, inputs: Any, mixing: Array | None = None) -> Array:
        """Return the Jacobian (row, output, uncertain weight), of `mixing` @ outputs if given."""


@dataclass(frozen=True)
class NetworkFunction:
    """The layers before `first_layer` are held fixed, and the rest are uncertain."""

    network: Network
    first_layer: int = 0
    embedding: Embedding = field(default_factory=Embedding)
    rows_at_once = reference.network.CHUNK_VALUES

    @property
    def n_fixed(self) -> int:
        return size_of(self.network.blocks[: self.first_layer])

    @property
    def n_uncertain(self) -> int:
        return size_of(self.network.blocks[self.first_layer :])

    def outputs(self, weights: Array, inputs: Array) -> Array:
        return reference.forward(self.network, weights, self.embedding.apply(inputs))

    def outputs_of_draws(self, draws: Array, inputs: Array) -> Array:
        return compiled.forward(self.network, draws, self.embedding.apply(inputs))

    def jacobian(self, weights: Array, inputs: Array, mixing: Array | None = None) -> Array:
        if mixing is None:
            n_outputs = self.network.widths[-1]
            mixing = np.broadcast_to(np.eye(n_outputs), (len(inputs), n_outputs, n_outputs))
        return reference.Pass(self.network, weights, self.embedding.apply(inputs)).jacobian(
            mixing, self.first_layer
        )

    def input_gradients(self, draws: Array, inputs: Array, n_outputs: int) -> Array:
        """Return the gradients (draw, row, output, input) of the first `n_outputs` outputs."""
        gradients = reference.network.input_gradients(
            self.network, draws.astype(float), self.embedding.apply(inputs), n_outputs
        )
        return self.embedding.chain_rule(gradients, inputs)
