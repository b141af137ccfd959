"""One-hot inputs with many levels, whose weights the kernel looks up instead of multiplying."""

from typing import NamedTuple, Self

import numpy as np

from credent._models import Model
from credent._types import Array

MIN_LEVELS = 8  # with fewer, a dense product is as fast


class Lookups(NamedTuple):
    """The inputs that are looked up.

    codes, centres, arrangement: see cpp/lookups.hpp and cpp/network_density.hpp.
    chosen: (input,), whether each input is looked up.
    """

    codes: Array
    centres: Array
    arrangement: list[int]
    chosen: Array

    @classmethod
    def find(cls, model: Model, inputs: Array, wanted: bool) -> Self:
        """Find the categories, as the ARD groups whose inputs are one-hot."""
        scales = model.network.layers(model.prior.group)[0][:-1, 0]
        chosen, codes, centres = np.zeros(len(scales), dtype=bool), [], list[float]()
        for group in np.split(np.arange(len(scales)), np.flatnonzero(np.diff(scales)) + 1):
            if (
                wanted
                and len(group) >= MIN_LEVELS
                and _is_category(block := inputs[:, group[0] : group[-1] + 1])
            ):
                codes.append(len(centres) + block.argmax(axis=1))
                centres.extend(-block.min(axis=0))
                chosen[group] = True
        return cls(
            np.array(codes, np.int32).reshape(len(codes), len(inputs)).T.copy(),
            np.array(centres, np.float32),
            _arrangement(model, chosen) if codes else [],
            chosen,
        )

    def dense(self, inputs: Array) -> Array:
        return inputs[:, ~self.chosen] if self.chosen.any() else inputs


def _is_category(block: Array) -> bool:
    """Return whether the rows are one-hot, apart from an offset in each column."""
    lowest, levels = block.min(axis=0), np.arange(block.shape[1])
    parts = np.array_split(block, 1 + block.size // 2**20)
    return all(
        np.abs(part - lowest - (part.argmax(axis=1)[:, None] == levels)).max() < 1e-6
        for part in parts
        if len(part)
    )


def _arrangement(model: Model, chosen: Array) -> list[int]:
    """Order the parameters so that the looked-up weights come last, level by level."""
    network, places = model.network, np.arange(len(model.prior.sd))
    layers = network.layers(places)
    readers = [layers[0][:-1]]
    if network.trend:
        readers.append(layers[-1][network.widths[-2] : -1])
    table = np.hstack(readers)[chosen].ravel()
    return [*np.setdiff1d(places, table).tolist(), *table.tolist()]
