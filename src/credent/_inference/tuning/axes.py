"""A Kronecker-factored metric for a network, estimated from recent gradients.

A layer's inputs are correlated and so are its units' errors, which leaves a few very stiff
directions that no diagonal metric can see. Along the eigenvectors of those two covariances, the
curvature is nearly diagonal (George et al., arXiv 1806.03884).
"""

import numpy as np

from credent._model import Network
from credent._types import Array

Axes = list[tuple[Array, Array]]

WIDEST_ROTATED = 128  # the kernel's tile


def can_rotate(network: Network) -> bool:
    return max(network.widths) <= WIDEST_ROTATED


def principal_axes(network: Network, gradients: Array) -> Axes:
    """Each layer's (left, right) eigenvectors, from gradients (sample, dim)."""
    return [
        (_eigenvectors(layer.swapaxes(1, 2)), _eigenvectors(layer))
        for layer in network.layers(gradients)
    ]


def onto_axes(network: Network, axes: Axes, vectors: Array) -> Array:
    """The coordinates of `vectors` (..., dim) along the axes."""
    return _multiply(network, [(left.T, right) for left, right in axes], vectors)


def from_axes(network: Network, axes: Axes, coordinates: Array) -> Array:
    return _multiply(network, [(left, right.T) for left, right in axes], coordinates)


def _multiply(network: Network, factors: Axes, vectors: Array) -> Array:
    result = vectors.copy()
    for layer, (left, right) in zip(network.layers(result), factors, strict=False):
        layer[...] = left @ layer @ right
    return result


def _eigenvectors(samples: Array) -> Array:
    """Of the second moment of the last axis."""
    rows = samples.reshape(-1, samples.shape[-1])
    return np.ascontiguousarray(np.linalg.eigh(rows.T @ rows).eigenvectors)
