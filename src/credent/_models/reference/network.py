"""The network's outputs, and their first and second derivatives in its weights."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from credent._models import Network
from credent._models.reference.activations import DERIVATIVES
from credent._types import Array

CHUNK_VALUES = 2**22  # 32 MiB of float64 in each working array


def row_chunks(n_rows: int, values_per_row: int, at_most: int = CHUNK_VALUES) -> Iterator[slice]:
    """Yield slices of rows whose working arrays hold about CHUNK_VALUES numbers."""
    size = min(max(1, CHUNK_VALUES // values_per_row), at_most)
    return (slice(start, start + size) for start in range(0, n_rows, size))


def forward(network: Network, parameters: Array, inputs: Array) -> Array:
    """Return outputs (..., row, output) for parameters (..., n) and inputs (row, input)."""
    *hidden, last = network.layers(parameters)
    units = inputs
    for layer in hidden:
        units = next(DERIVATIVES[network.activation](_affine(units, layer)))
    return _affine(_with_trend(network, units, inputs), last)


def input_gradients(network: Network, parameters: Array, inputs: Array, n_outputs: int) -> Array:
    """Return the first outputs' gradients (draw, row, output, input), for parameters (draw, n)."""
    *hidden, last = network.layers(parameters)
    units, slopes = inputs, []
    for layer in hidden:
        units, slope = islice(DERIVATIVES[network.activation](_affine(units, layer)), 2)
        slopes.append(slope)
    from_last = last[:, None, :-1, :n_outputs].mT
    gradients, of_trend = np.split(from_last, [network.widths[-2]], axis=-1)
    for layer, slope in zip(hidden[::-1], slopes[::-1], strict=True):
        through = (gradients * slope[:, :, None]).reshape(len(parameters), -1, slope.shape[-1])
        gradients = (through @ layer[:, :-1].mT).reshape(*slope.shape[:2], n_outputs, -1)
    shape = (len(parameters), len(inputs), n_outputs, inputs.shape[1])
    return np.broadcast_to(gradients + of_trend if network.trend else gradients, shape).copy()


class Pass:
    """A forward pass of one parameter vector, which keeps what its derivatives need."""

    def __init__(self, network: Network, parameters: Array, inputs: Array) -> None:
        self._network = network
        self._layers = network.layers(np.asarray(parameters, dtype=float))
        self._inputs = [np.asarray(inputs, dtype=float)]
        self._activations = []
        for layer in self._layers[:-1]:
            activation = DERIVATIVES[network.activation](_affine(self._inputs[-1], layer))
            self._inputs.append(next(activation))
            self._activations.append(activation)
        self._inputs[-1] = _with_trend(network, self._inputs[-1], self._inputs[0])
        # Each layer's weights from the layer below, without the trend or the biases.
        self._onward = [
            layer[:width] for layer, width in zip(self._layers, network.widths, strict=False)
        ]
        self.outputs = _affine(self._inputs[-1], self._layers[-1])

    def gradient(self, cotangent: Array) -> Array:
        """Return the gradient (weight,) of sum(cotangent · outputs), both being (row, output)."""
        blocks = map(_layer_gradient, self._inputs, self._backward(cotangent))
        return np.concatenate(list(blocks))

    def jacobian(self, mixing: Array, first_layer: int = 0) -> Array:
        """Return each row's Jacobian (row, mixture, weight), over the layers from `first_layer` on.

        mixing: (row, mixture, output), the combinations of outputs to differentiate.
        """
        cotangents = self._backward(mixing.swapaxes(0, 1))
        blocks = []
        for inputs, cotangent in zip(
            self._inputs[first_layer:], cotangents[first_layer:], strict=True
        ):
            with_bias = np.column_stack([inputs, np.ones(len(inputs))])
            block = np.einsum("ri,mro->rmio", with_bias, cotangent, order="C")
            blocks.append(block.reshape(*mixing.shape[:2], -1))
        return np.concatenate(blocks, axis=-1)

    def tangents(self, directions: Array) -> list[Array]:
        """Return each layer's derivative (direction, row, unit) along `directions`."""
        tangents: list[Array] = []
        for index, change in enumerate(self._network.layers(directions)):
            tangent = _affine(self._inputs[index], change)
            if index:
                tangent += (self._slopes[index - 1] * tangents[-1]) @ self._onward[index]
            tangents.append(tangent)
        return tangents

    def gradient_tangent(
        self, directions: Array, tangents: list[Array], cotangent: Array, cotangent_moves: Array
    ) -> Array:
        """Return Hessian-vector products: the derivative of `gradient` along each direction.

        Pearlmutter, "Fast exact multiplication by the Hessian" (1994). On a ReLU's kink this takes
        the curvature of one side, where finite differences would diverge.
        """
        changes, blocks = self._network.layers(directions), []
        for index in range(len(self._layers) - 1, 0, -1):
            slope, curvature = self._slopes[index - 1], self._curvatures[index - 1]
            below = tangents[index - 1]
            block = _layer_gradient(self._inputs[index], cotangent_moves)
            moved = ((slope * below).mT @ cotangent).reshape(len(directions), -1)
            block[:, : moved.shape[1]] += moved
            blocks.append(block)
            weights = self._onward[index]
            back = cotangent @ weights.T
            back_tangent = (
                cotangent_moves @ weights.T + cotangent @ changes[index][:, : len(weights)].mT
            )
            cotangent, cotangent_moves = (
                back * slope,
                back_tangent * slope + back * curvature * below,
            )
        blocks.append(_layer_gradient(self._inputs[0], cotangent_moves))
        return np.concatenate(blocks[::-1], axis=-1)

    def _backward(self, cotangent: Array) -> list[Array]:
        """Return the cotangent (..., row, unit) on each layer's result, first layer first."""
        cotangents = [cotangent]
        for weights, slope in zip(self._onward[:0:-1], self._slopes[::-1], strict=True):
            cotangents.append(cotangents[-1] @ weights.T * slope)
        return cotangents[::-1]

    @cached_property
    def _slopes(self) -> list[Array]:
        return [next(activation) for activation in self._activations]

    @cached_property
    def _curvatures(self) -> list[Array]:
        # Zipping with the slopes makes sure that they were taken first.
        return [next(each) for each, _ in zip(self._activations, self._slopes, strict=True)]


def _with_trend(network: Network, units: Array, inputs: Array) -> Array:
    """Return the last layer's inputs."""
    if not network.trend:
        return units
    return np.concatenate(
        [units, np.broadcast_to(inputs, (*units.shape[:-1], inputs.shape[-1]))], -1
    )


def _affine(inputs: Array, layer: Array) -> Array:
    return inputs @ layer[..., :-1, :] + layer[..., -1:, :]


def _layer_gradient(inputs: Array, cotangent: Array) -> Array:
    """Return one layer's flattened gradient (..., weight), for a cotangent (..., row, unit)."""
    block = np.concatenate([inputs.T @ cotangent, cotangent.sum(axis=-2, keepdims=True)], axis=-2)
    return block.reshape(*cotangent.shape[:-2], -1)
