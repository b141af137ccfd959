"""The change of coordinates of cpp/metric.hpp, for a batch of vectors (chain, dim)."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor


class Metric(NamedTuple):
    """`Tuning`'s fields of the same names, each with a first axis for the chain."""

    scale: Tensor
    axes: list[tuple[Tensor, Tensor]]

    def whiten(self, gradient: Tensor) -> Tensor:
        if self.scale.ndim == 3:
            return (gradient[:, None] @ self.scale)[:, 0]
        return self.scale * _rotate(gradient, ((left.mT, right) for left, right in self.axes))

    def unwhiten(self, velocity: Tensor) -> Tensor:
        if self.scale.ndim == 3:
            return (self.scale @ velocity[..., None])[..., 0]
        return _rotate(self.scale * velocity, ((left, right.mT) for left, right in self.axes))


def _rotate(vectors: Tensor, factors: Iterable[tuple[Tensor, Tensor]]) -> Tensor:
    """Multiply consecutive matrices within each vector from both sides, and keep the rest."""
    parts, rest = [], vectors
    for left, right in factors:
        rows, columns = left.shape[1], right.shape[1]
        matrix, rest = rest.tensor_split([rows * columns], dim=1)
        parts.append((left @ matrix.unflatten(1, (rows, columns)) @ right).flatten(1))
    return torch.cat([*parts, rest], dim=1) if parts else vectors
