"""Recognising the modules, and last layers, that the compiled kernel can sample."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from credent._models import Network
from credent._models.reference import forward
from credent._types import Array
from credent.torch._data import PROBE_ROWS, agree
from credent.torch._function import ModuleFunction, batches, to_array
from credent.torch._layers import recording

ACTIVATIONS = {
    nn.ReLU: "relu",
    nn.Tanh: "tanh",
    nn.Sigmoid: "sigmoid",
    nn.SiLU: "silu",
    nn.GELU: "gelu",
}
PASS_THROUGH_LAYERS = (nn.Dropout, nn.AlphaDropout, nn.Identity, nn.Flatten)


class Translation(NamedTuple):
    """A module as a plain network.

    order: for each of the network's weights, its position in the module's vector.

    inputs: (row, input), the output of the module's fixed layers, which the network takes.
    """

    network: Network
    order: Array
    inputs: Array


def translate(function: ModuleFunction, inputs: Tensor) -> Translation | None:
    """The same function as a plain network, if its uncertain parameters form one."""
    blocks = {
        layer: function.layer_positions(name)
        for name, layer in function.module.named_modules()
        if type(layer) is nn.Linear and layer.bias is not None
    }
    layers = {layer: at for layer, at in blocks.items() if at is not None}
    if any(at.shape[1] != layer.in_features + 1 for layer, at in layers.items()):
        return None
    if sum(at.size for at in layers.values()) != len(function.weights):
        return None
    activation = "relu" if len(layers) == 1 else _activation(function.module, list(layers))
    if activation is None:
        return None

    first = next(iter(layers))
    with recording([first]) as calls:
        for rows in batches(len(inputs)):
            function.module(inputs[rows].clone())
    features = [call.inputs for call in calls]
    if any(each is None or each.ndim != 2 for each in features) or (
        sum(map(len, features)) != len(inputs)
    ):
        return None
    translation = Translation(
        Network((first.in_features, *map(len, layers.values())), activation),
        np.concatenate([at.T.ravel() for at in layers.values()]),
        to_array(torch.cat(features)),
    )
    return translation if _matches_module(translation, function, inputs) else None


def _activation(module: nn.Module, linear: list[nn.Module]) -> str | None:
    """The one activation of a Sequential that ends by alternating it with the `linear` layers."""
    steps = [step for step in _unnest(module) if type(step) not in PASS_THROUGH_LAYERS]
    tail = steps[1 - 2 * len(linear) :]
    kinds = {(type(step), getattr(step, "approximate", "none")) for step in tail[1::2]}
    if tail[::2] != linear or len(kinds) != 1:
        return None
    kind, approximation = kinds.pop()
    return ACTIVATIONS.get(kind) if approximation == "none" else None


def _unnest(module: nn.Module) -> list[nn.Module]:
    if type(module) is not nn.Sequential:
        return [module]
    return [step for child in module for step in _unnest(child)]


def _matches_module(translation: Translation, function: ModuleFunction, inputs: Tensor) -> bool:
    """Compare the two at other weights, which exposes hooks and tied weights.

    Large outputs of both signs expose a step after the last layer, such as a clamp.
    """
    network, order, features = translation
    weights = np.random.default_rng(0).standard_normal(len(order))
    for factor in (1.0, 1e6, -1.0):
        weights[network.layers(order)[-1]] *= factor
        ours = forward(network, weights[order], features[:PROBE_ROWS])
        if not agree(function.outputs(weights, inputs[:PROBE_ROWS]), ours, ours):
            return False
    return True
