"""A fully connected network in plain JAX, in the two layouts that one would try by hand."""

import jax
from jax import numpy as jnp

LAYOUTS = ("rows first", "rows last")


def arrange(inputs, layout):
    """Put inputs (row, input) on the device."""
    return jnp.asarray(inputs if layout == "rows first" else inputs.T.copy())


def weights_and_biases(network, position):
    return [(layer[..., :-1, :], layer[..., -1, :]) for layer in network.layers(position)]


def forward(layers, inputs, activation, layout):
    """Outputs (output, row) from arranged inputs."""

    def affine(x, weights, biases):
        return x @ weights + biases if layout == "rows first" else weights.T @ x + biases[:, None]

    *hidden, last = layers
    for layer in hidden:
        inputs = getattr(jax.nn, activation)(affine(inputs, *layer))
    outputs = affine(inputs, *last)
    return outputs.T if layout == "rows first" else outputs
