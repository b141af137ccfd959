"""Kronecker-factored curvature (Martens and Grosse's K-FAC, with its form for convolutions).

A layer's block of the Gauss-Newton matrix is taken to be the product of two small matrices: the
second moments of what goes into the layer, and of the gradients that come back to it.
"""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from credent._inference.laplace.curvature import gauss_newton
from credent._inference.laplace.roots import Basis
from credent._models import Data, Family
from credent._types import Array
from credent.torch._data import PROBE_ROWS, agree
from credent.torch._function import ModuleFunction, batches, to_array
from credent.torch._layers import Call, recording

FACTORED = (nn.Linear, nn.Conv1d, nn.Conv2d)
# A wider layer's factors are too large to decompose, so it gets a diagonal.
MAX_FACTOR_DIM = 8192


@torch.enable_grad()
def kronecker_curvature(
    function: ModuleFunction, family: Family, data: Data, weights: Array
) -> tuple[Array, list[Basis]]:
    """Eigenvalues (weight,) and their bases. Parameters that do not factor get their diagonal."""
    vector, inputs = function.tensor(weights).requires_grad_(), cast(Tensor, data.inputs)
    mixing = family.information_root(function.outputs(weights, inputs), data)
    layers = _factored_layers(function, vector, inputs[:PROBE_ROWS])
    values, bases = np.full(len(weights), np.nan), []
    for positions, moments in zip(
        layers.values(), _moments(function, vector, inputs, mixing, layers), strict=True
    ):
        (back, back_vectors), (forth, forth_vectors) = map(np.linalg.eigh, moments)
        values[positions] = np.outer(back.clip(0), forth.clip(0))
        bases.append(Basis(positions, back_vectors, forth_vectors))
    if (rest := np.isnan(values)).any():
        names = [name for name, positions in function.positions.items() if rest[positions].any()]
        unfactored = function.restricted(names, weights)
        values[rest] = gauss_newton(unfactored, family, data, weights[rest], diagonal=True)
    return values, bases


def _factored_layers(
    function: ModuleFunction, vector: Tensor, probe: Tensor
) -> dict[nn.Module, Array]:
    """Return the weight positions (output, input), biases last, of each layer that factors.

    A layer factors if one call accounts for its whole gradient, which rules out shared weights.
    """
    candidates: dict[nn.Module, Array] = {
        layer: positions
        for name, layer in function.module.named_modules()
        if isinstance(layer, FACTORED)
        and _is_plain(layer)
        and (positions := function.layer_positions(name)) is not None
    }
    with recording(candidates) as calls:
        outputs = function(vector, probe)
    cotangent = torch.arange(outputs.numel()).cos().view_as(outputs)
    gradient, *returns = _pull_back(outputs, cotangent, [vector, *(call.output for call in calls)])
    layers = {}
    for call, returned in zip(calls, returns, strict=True):
        positions = candidates[call.layer]
        once = sum(other.layer is call.layer for other in calls) == 1
        if once and call.inputs is not None and max(positions.shape) <= MAX_FACTOR_DIM:
            explained = _by_unit(call, returned).T @ _patches(call, positions)
            actual = to_array(gradient)[positions]
            if agree(to_array(explained), actual, actual):
                layers[call.layer] = positions
    return layers


def _moments(
    function: ModuleFunction,
    vector: Tensor,
    inputs: Tensor,
    mixing: Array,
    layers: dict[nn.Module, Array],
) -> list[tuple[Array, Array]]:
    """For each layer, the summed second moments of its gradients, and the mean of its inputs'."""
    if not layers:
        return []
    back = {layer: np.zeros((len(at), len(at))) for layer, at in layers.items()}
    forth = {layer: np.zeros((at.shape[1], at.shape[1])) for layer, at in layers.items()}
    for rows in batches(len(inputs)):
        with recording(layers) as calls:
            outputs = function(vector, inputs[rows])
        for layer, patches in ((c.layer, _patches(c, layers[c.layer]).double()) for c in calls):
            forth[layer] += (
                to_array(patches.T @ patches) * len(outputs) / len(patches) / len(inputs)
            )
        for cotangent in function.tensor(mixing[rows]).unbind(dim=1):
            returns = _pull_back(outputs, cotangent, [call.output for call in calls])
            for call, returned in zip(calls, returns, strict=True):
                by_unit = _by_unit(call, returned)
                back[call.layer] += to_array(by_unit.T @ by_unit)
    return [(back[layer], forth[layer]) for layer in layers]


def _pull_back(outputs: Tensor, cotangent: Tensor, onto: list[Tensor]) -> tuple[Tensor, ...]:
    return torch.autograd.grad(outputs, onto, cotangent, retain_graph=True, materialize_grads=True)


def _is_plain(layer: nn.Linear | nn.Conv1d | nn.Conv2d) -> bool:
    if isinstance(layer, nn.Linear):
        return type(layer).forward is nn.Linear.forward
    centred = layer.padding != "same" or all(size % 2 for size in layer.kernel_size)
    return type(layer) in FACTORED and layer.groups == 1 and centred


def _by_unit(call: Call, gradient: Tensor) -> Tensor:
    """(use, unit), where a convolution is used once for each row and place."""
    units_last = gradient if isinstance(call.layer, nn.Linear) else gradient.movedim(1, -1)
    return units_last.reshape(-1, units_last.shape[-1])


def _patches(call: Call, positions: Array) -> Tensor:
    """What the weights multiply at each use, (use, input), with a 1 for an uncertain bias."""
    layer, values = call.layer, call.inputs.detach()
    if isinstance(layer, nn.Conv1d | nn.Conv2d):
        values = _unfold(layer, values).mT
    values = values.reshape(-1, values.shape[-1])
    return nn.functional.pad(values, (0, positions.shape[1] - values.shape[1]), value=1.0)


def _unfold(layer: nn.Conv1d | nn.Conv2d, values: Tensor) -> Tensor:
    kernel, dilation, stride = layer.kernel_size, layer.dilation, layer.stride
    padding = layer.padding
    if isinstance(padding, str):
        reach = zip(kernel, dilation, strict=True)
        padding = tuple(gap * (size // 2) * (padding == "same") for size, gap in reach)
    if isinstance(layer, nn.Conv1d):
        values, padding = values[:, :, None], (0, *padding)
        kernel, dilation, stride = (1, *kernel), (1, *dilation), (1, *stride)
    return nn.functional.unfold(values, kernel, dilation, padding, stride)
