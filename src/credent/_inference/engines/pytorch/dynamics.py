"""The integrators of cpp/dynamics.hpp, for a batch.

Vectors are (chain, dim) and numbers (chain, 1), in float64. Velocities are whitened.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from credent._inference.engines.pytorch.metric import Metric

BatchDensity = Callable[[Tensor], tuple[Tensor, Tensor]]
"""Positions to log densities and gradients."""

Kick = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]
"""A velocity, a force and a time to the new velocity and the change in kinetic energy."""


class Point(NamedTuple):
    position: Tensor
    logp: Tensor
    gradient: Tensor

    def move_to(self, other: "Point", chains: Tensor) -> None:
        """Copy `other` in place, for the chains that the mask `chains` selects."""
        for mine, theirs in zip(self, other, strict=True):
            assign(mine, theirs, chains)


def assign(target: Tensor, values: Tensor, chains: Tensor) -> None:
    """`target[chains] = values[chains]`, without asking the device how many there are."""
    target.copy_(values.where(chains, target))


def hamiltonian_kick(momentum: Tensor, force: Tensor, time: Tensor) -> tuple[Tensor, Tensor]:
    impulse = time * force
    return momentum + impulse, _dot(impulse, momentum + impulse / 2)


def microcanonical_kick(velocity: Tensor, force: Tensor, time: Tensor) -> tuple[Tensor, Tensor]:
    """Update a unit velocity, which the force only turns (Robnik et al., arXiv 2212.08549)."""
    freedom = velocity.shape[1] - 1
    strength = _length(force)
    direction = force / strength.clamp(min=torch.finfo(force.dtype).tiny)
    cosine = _dot(velocity, direction).clamp(-1 + 1e-12, 1)
    delta = time * strength / freedom
    shortfall = -torch.expm1(-delta)
    z = 1 - shortfall
    # Half the length of the turned velocity is 1 + excess.
    excess = (cosine - 1) * shortfall * (1 + z) / 2
    turn = shortfall * (1 + z + cosine * shortfall) / 2
    return (z * velocity + turn * direction) / (1 + excess), freedom * (delta + excess.log1p())


def leapfrog(
    density: BatchDensity,
    kick: Kick,
    start: Point,
    velocity: Tensor,
    metric: Metric,
    step_size: Tensor,
) -> tuple[Point, Tensor, Tensor]:
    """Return the new point, velocity and energy error. The error is infinite on overflow or NaN."""
    half = step_size / 2
    velocity, first_change = kick(velocity, metric.whiten(start.gradient), half)
    position = start.position + step_size * metric.unwhiten(velocity)
    end = Point(position, *density(position))
    velocity, second_change = kick(velocity, metric.whiten(end.gradient), half)
    error = (start.logp - end.logp) + first_change + second_change
    return end, velocity, error.nan_to_num(nan=math.inf, posinf=math.inf, neginf=math.inf)


def normalise(vectors: Tensor) -> Tensor:
    return vectors / _length(vectors)


def _dot(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(dim=1, keepdim=True)


def _length(vectors: Tensor) -> Tensor:
    return torch.linalg.vector_norm(vectors, dim=1, keepdim=True)
