"""A network's posterior for a batch of chains: the network in float32, all sums in float64."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, silu

from credent._engines.pytorch.likelihood import BatchLikelihood, Observations, observed_columns
from credent._engines.pytorch.prior import BatchPrior
from credent._model import Data, Model
from credent._types import Array

# A weight's gradient is a sum over rows. As one matrix product a chain it would occupy few of a
# GPU's cores, so there is a product per tile of rows.
_TILE_ROWS, _ROW_ALIGNMENT = 1024, 8
_ACTIVATIONS_AT_ONCE = 2**26  # about a gigabyte, with what autograd keeps

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "rbf": lambda z: torch.exp(-z.square()),
    "silu": silu,
    "gelu": gelu,
}


class BatchNetworkDensity:
    """Maps positions (chain, dim) to log densities (chain, 1) and gradients (chain, dim)."""

    def __init__(self, model: Model, data: Data, device: torch.device) -> None:
        self._network = model.network
        self._prior = BatchPrior(model.prior, device)
        self._likelihood = BatchLikelihood(model.likelihood, device)
        columns = (data.inputs, *observed_columns(model.likelihood, data))
        self._tiles = [_as_tiles(each, device) for each in columns]

    def __call__(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        return self._prior.posterior(self._log_likelihood, positions)

    @torch.enable_grad()
    def _log_likelihood(self, parameters: Tensor) -> tuple[Tensor, Tensor]:
        total, gradient = torch.zeros_like(parameters[:, 0]), torch.zeros_like(parameters)
        parameters = parameters.float().requires_grad_()
        per_tile = len(parameters) * sum(self._network.widths) * self._tiles[0].shape[-1]
        at_once = max(1, _ACTIVATIONS_AT_ONCE // per_tile)
        for inputs, *seen in zip(*(tiles.split(at_once) for tiles in self._tiles), strict=True):
            outputs, own = (
                self._forward(parameters, inputs),
                parameters[:, self._network.n_weights :],
            )
            part = self._likelihood(outputs, own, Observations(*seen))
            gradient += torch.autograd.grad(part.sum(), parameters)[0]
            total += part.detach()
        return total[:, None], gradient

    def _forward(self, parameters: Tensor, inputs: Tensor) -> Tensor:
        """Outputs (chain, tile, output, row), for inputs (tile, input, row)."""
        *hidden, last = cast(list[Tensor], self._network.layers(cast(Array, parameters[:, None])))
        for layer in hidden:
            inputs = ACTIVATIONS[self._network.activation](_affine(layer, inputs))
        return _affine(last, inputs)


def _affine(layer: Tensor, inputs: Tensor) -> Tensor:
    weights, biases = layer.mT.split([layer.shape[-2] - 1, 1], dim=-1)
    return weights @ inputs + biases


def _as_tiles(columns: Array, device: torch.device) -> Tensor:
    """(row, column) as equal tiles (tile, column, row), padded with zeros."""
    n_tiles = max(1, math.ceil(len(columns) / _TILE_ROWS))
    rows = _ROW_ALIGNMENT * max(1, math.ceil(len(columns) / n_tiles / _ROW_ALIGNMENT))
    padded = np.zeros((n_tiles * rows, columns.shape[1]), dtype=np.float32)
    padded[: len(columns)] = columns
    return torch.from_numpy(padded).unflatten(0, (n_tiles, rows)).mT.contiguous().to(device)
