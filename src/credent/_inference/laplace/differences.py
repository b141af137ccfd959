"""Derivatives of a user's density by finite differences, with steps that follow its scale."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from credent._models.density import Density
from credent._types import Array

# In conditional standard deviations: wide enough for a float32 density, and the stencil's own
# error is of the fourth power.
STEP = 0.02
# The search for each axis's scale.
SEARCH_FACTOR = 4.0  # between one trial step and the next
SEARCH_ROUNDS = 25  # which covers scales from 1e-15 to 1e15
MIN_CURVATURE = 1e-4  # with less, a step was limited by the edge of the support


def axis_scales(density: Density, position: Array) -> Array:
    """For each axis, about the distance over which the log density bends by 1/2.

    Near a mode that is the conditional sd. It is less where the support ends sooner, and 1 where
    the density is flat or the position is on the very edge.
    """
    centre = density.logp_and_grad(position)[0]

    def curvature(step: Array) -> float:
        sides = (density.logp_and_grad(position + sign * step)[0] for sign in (1, -1))
        return abs(2 * centre - sum(sides))

    return np.array([_scale_along(curvature, axis) for axis in _axes(len(position))])


def differences(function: Callable[[Array], Any], position: Array, scales: Array) -> Array:
    """The derivative (dim, ...) along each axis, by the five-point stencil."""
    slopes = []
    for axis, size in zip(_axes(len(position)), STEP * scales, strict=True):
        near = function(position + size * axis) - function(position - size * axis)
        far = function(position + 2 * size * axis) - function(position - 2 * size * axis)
        slopes.append((8 * near - far) / (12 * size))
    return np.array(slopes)


def with_gradient(density: Density, near: Array) -> Density:
    """Return the density, with a finite-difference gradient if it has none."""
    if density.has_gradient:
        return density
    scales = axis_scales(density, near)

    def log_density(position: Array) -> float:
        return density.logp_and_grad(position)[0]

    def gradient(position: Array) -> Array:
        # Steps that suit the mode may cross the support's edge on the way there.
        for shrink in (1, 1e-3, 1e-6):
            if np.isfinite(slope := differences(log_density, position, shrink * scales)).all():
                break
        return slope

    return Density(lambda position: (log_density(position), gradient(position)), len(near))


def _scale_along(curvature: Callable[[Array], float], axis: Array) -> float:
    """The largest power of SEARCH_FACTOR at which the curvature is at most 1."""
    growing = curvature(axis) <= 1
    size, factor = 1.0, SEARCH_FACTOR if growing else 1 / SEARCH_FACTOR
    for _ in range(SEARCH_ROUNDS):
        size *= factor
        found = curvature(size * axis)
        if growing and not found <= 1:
            return size / factor
        if not growing and found <= 1:
            return size if found > MIN_CURVATURE else 1.0
    return 1.0


def _axes(dim: int) -> Iterator[Array]:
    return (np.eye(1, dim, index)[0] for index in range(dim))
