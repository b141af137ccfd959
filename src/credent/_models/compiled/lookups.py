"""Which of a network's inputs the kernel looks up: those of categories with many levels."""

from typing import NamedTuple, Self

import numpy as np

from credent._models import Model
from credent._types import Array

FEWEST_LEVELS = 8  # with fewer, multiplying by them all is as quick


class Lookups(NamedTuple):
    """cpp/lookups.hpp and cpp/network_density.hpp say what the first three are.

    chosen: (input,), whether it is looked up.
    """

    codes: Array
    centres: Array
    arrangement: list[int]
    chosen: Array

    @classmethod
    def find(cls, model: Model, inputs: Array, wanted: bool) -> Self:
        """A category's inputs share a scale of the prior."""
        scales = model.network.layers(model.prior.group)[0][:-1, 0]
        chosen, codes, centres = np.zeros(len(scales), dtype=bool), [], list[float]()
        for pool in np.split(np.arange(len(scales)), np.flatnonzero(np.diff(scales)) + 1):
            if (
                wanted
                and len(pool) >= FEWEST_LEVELS
                and _is_category(block := inputs[:, pool[0] : pool[-1] + 1])
            ):
                codes.append(len(centres) + block.argmax(axis=1))
                centres.extend(-block.min(axis=0))
                chosen[pool] = True
        return cls(
            np.array(codes, np.int32).reshape(len(codes), len(inputs)).T.copy(),
            np.array(centres, np.float32),
            _arrangement(model, chosen) if codes else [],
            chosen,
        )

    def dense(self, inputs: Array) -> Array:
        return inputs[:, ~self.chosen] if self.chosen.any() else inputs


def _is_category(block: Array) -> bool:
    """Whether each row is the columns' least values, but for 1 more at its largest."""
    lowest, levels = block.min(axis=0), np.arange(block.shape[1])
    parts = np.array_split(block, 1 + block.size // 2**20)
    return all(
        np.abs(part - lowest - (part.argmax(axis=1)[:, None] == levels)).max() < 1e-6
        for part in parts
        if len(part)
    )


def _arrangement(model: Model, chosen: Array) -> list[int]:
    network, places = model.network, np.arange(len(model.prior.sd))
    layers = network.layers(places)
    readers = [layers[0][:-1], *[layers[-1][network.widths[-2] : -1]] * network.trend]
    table = np.hstack(readers)[chosen].ravel()
    return [*np.setdiff1d(places, table).tolist(), *table.tolist()]
