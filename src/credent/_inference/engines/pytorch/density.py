"""A network's posterior for a batch of chains: the network in float32, the rest in float64."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, silu

from credent._inference.engines.pytorch.operations import operations_on
from credent._inference.engines.pytorch.prior import BatchPrior
from credent._models import Data, Model
from credent._types import Array

# A weight's gradient is a sum over rows. One matrix product for each chain would occupy few of a
# GPU's cores, so there is one for each tile of rows.
_TILE_ROWS = 1024
_ROW_ALIGNMENT = 8  # tiles are padded to a multiple of this, which matrix kernels prefer
_ACTIVATIONS_AT_ONCE = 2**26  # about a gigabyte, with what autograd keeps


def _monotone(z: Tensor) -> Tensor:
    units = torch.arange(z.shape[-2], device=z.device)[:, None]
    hyperbola = (z + (1 - units % 4) * (torch.sqrt(z.square() + 1) - 1)) / 2
    return torch.where(units % 2 == 1, silu(z), hyperbola)


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "rbf": lambda z: torch.exp(-z.square()),
    "silu": silu,
    "gelu": gelu,
    "monotone": _monotone,
    "mixed": lambda z: torch.where(
        torch.arange(z.shape[-2], device=z.device)[:, None] % 2 == 1, silu(z), z.tanh()
    ),
}


class BatchNetworkDensity:
    """Maps positions (chain, dim) to log densities (chain, 1) and gradients (chain, dim)."""

    def __init__(self, model: Model, data: Data, device: torch.device) -> None:
        self._network, self._family = model.network, model.family
        self._prior, self._operations = BatchPrior(model.prior, device), operations_on(device)
        self._tiles = _as_tiles(data, device)
        self._chosen: Tensor | None = None
        # Copy the family's constants to the device now, since a captured kernel cannot upload.
        self(torch.zeros(1, model.prior.dim, dtype=torch.float64, device=device))

    def __call__(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        return self._prior.posterior(self._log_likelihood, positions)

    def use_weightings(self, weightings: list[int]) -> None:
        """Select each chain's weighting, in place, since a CUDA graph holds the address."""
        if (every := self._tiles.weightings) is not None:
            chosen = torch.tensor(weightings)[:, None] == torch.arange(every.shape[-1])
            if self._chosen is None or len(self._chosen) != len(weightings):
                self._chosen = torch.empty(chosen.shape, dtype=torch.float64, device=every.device)
            self._chosen.copy_(chosen)

    @torch.enable_grad()
    def _log_likelihood(self, parameters: Tensor) -> tuple[Tensor, Tensor]:
        total, gradient = torch.zeros_like(parameters[:, 0]), torch.zeros_like(parameters)
        parameters = parameters.float().requires_grad_()
        n_tiles, _, rows = self._tiles.inputs.shape
        per_tile = len(parameters) * sum(self._network.widths) * rows
        at_once = max(1, _ACTIVATIONS_AT_ONCE // per_tile)
        for first in range(0, n_tiles, at_once):
            tiles = self._tiles[first : first + at_once]
            if self._chosen is not None:
                changes = (cast(Tensor, tiles.weightings).double() - 1) * self._chosen[
                    :, None, None
                ]
                factors: Any = 1 + changes.sum(dim=-1, keepdim=True)
                tiles = replace(tiles, weights=tiles.weights * factors)
            outputs = self._forward(parameters, cast(Tensor, tiles.inputs)).mT
            own = parameters[:, None, None, self._network.n_weights :]
            raw: Any = torch.cat([outputs, own.expand(*outputs.shape[:-1], -1)], dim=-1).double()
            terms: Any = self._family.log_likelihood(raw, tiles, self._operations)
            gradient += torch.autograd.grad(terms.sum(), parameters)[0]
            total += terms.detach().sum(dim=(1, 2))
        return total[:, None], gradient

    def _forward(self, parameters: Tensor, inputs: Tensor) -> Tensor:
        """Outputs (chain, tile, output, row), for inputs (tile, input, row)."""
        *hidden, last = cast(list[Tensor], self._network.layers(cast(Array, parameters[:, None])))
        units = inputs
        for layer in hidden:
            units = ACTIVATIONS[self._network.activation](_affine(layer, units))
        if self._network.trend:
            units = torch.cat([units, inputs.expand(len(units), -1, -1, -1)], dim=-2)
        return _affine(last, units)


def _affine(layer: Tensor, inputs: Tensor) -> Tensor:
    weights, biases = layer.mT.split([layer.shape[-2] - 1, 1], dim=-1)
    return weights @ inputs + biases


def _as_tiles(data: Data, device: torch.device) -> Data:
    """Tensors of equal tiles: inputs as (tile, input, row), and the rest as (tile, row, column)."""
    n_tiles = math.ceil(len(data) / _TILE_ROWS)
    rows = _ROW_ALIGNMENT * math.ceil(len(data) / n_tiles / _ROW_ALIGNMENT)
    places = np.arange(n_tiles * rows).reshape(n_tiles, rows)
    tiles = data[places % len(data)]  # the padding repeats real rows, with zero weight
    weights = (places < len(data))[..., None] * (1.0 if tiles.weights is None else tiles.weights)
    inputs = np.ascontiguousarray(tiles.inputs.mT, dtype=np.float32)
    tiles = replace(tiles, inputs=inputs, targets=tiles.targets.astype(float), weights=weights)
    return tiles.map(lambda field: torch.from_numpy(field).to(device))
