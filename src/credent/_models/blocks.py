"""Parameters as named blocks, which lie one after another in a flat vector."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from credent._types import Array


@dataclass(frozen=True)
class ParameterBlock:
    """A named array of parameters, such as a layer's weights.

    start_sd: the sd of the values from which a chain starts.
    prior_sd: the sd of its normal prior; None for a layer, whose prior the user chooses.
    """

    name: str
    shape: tuple[int, ...]
    start_sd: float
    prior_sd: float | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def size_of(blocks: Iterable[ParameterBlock]) -> int:
    return sum(block.size for block in blocks)


def start_sds(blocks: Iterable[ParameterBlock]) -> Array:
    """Return each parameter's initial sd, which keeps the activations of order one."""
    return np.concatenate([np.full(block.size, block.start_sd) for block in blocks])


def split(blocks: Iterable[ParameterBlock], values: Array) -> dict[str, Array]:
    """Return a view (..., *shape) of each block in `values` (..., n), an array or a tensor."""
    views, start = {}, 0
    for block in blocks:
        flat = values[..., start : start + block.size]
        views[block.name] = flat.reshape((*values.shape[:-1], *block.shape))
        start += block.size
    return views
