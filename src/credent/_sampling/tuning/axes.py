"""A Kronecker-factored metric for a network, estimated from recent gradients.

A layer's inputs are correlated and so are its units' errors, which leaves a few very stiff
directions that no diagonal metric can see. Along the eigenvectors of those two covariances, the
curvature is nearly diagonal (George et al., arXiv 1806.03884).
"""

import numpy as np

from credent._models import Network
from credent._types import Array

Axes = list[tuple[Array, Array]]
"""(left, right) for each layer from the first. Later coordinates are not rotated."""

WIDEST_ROTATED = 128  # the kernel's tile


def principal_axes(network: Network, gradients: Array) -> Axes:
    """Each layer's eigenvectors, from gradients (sample, dim)."""
    return [
        (_eigenvectors(layer.swapaxes(1, 2)), _eigenvectors(layer))
        for layer in network.layers(gradients)
    ]


def onto_axes(axes: Axes, vectors: Array) -> Array:
    """The coordinates of `vectors` (..., dim) along the axes."""
    return _multiply([(left.T, right) for left, right in axes], vectors)


def from_axes(axes: Axes, coordinates: Array) -> Array:
    return _multiply([(left, right.T) for left, right in axes], coordinates)


def variances_from_axes(axes: Axes, variances: Array) -> Array:
    """Each parameter's variance, given independent variances along the axes."""
    return from_axes([(left**2, right**2) for left, right in axes], variances)


def _multiply(factors: Axes, vectors: Array) -> Array:
    result, start = vectors.copy(), 0
    for left, right in factors:
        layer = result[..., start : start + len(left) * len(right)]
        matrices = layer.reshape(-1, len(left), len(right))
        layer[...] = (left @ matrices @ right).reshape(layer.shape)
        start += layer.shape[-1]
    return result


def _eigenvectors(samples: Array) -> Array:
    """Of the second moment of the last axis."""
    rows = samples.reshape(-1, samples.shape[-1])
    return np.ascontiguousarray(np.linalg.eigh(rows.T @ rows).eigenvectors)
