"""Inputs of which training says nothing: a new level of a category, or a first gap."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from credent._types import Array

GAP = 1


def key_of_level(label: str) -> int:
    """A number above GAP that seeds the level's draws, the same in every call and process."""
    digest = hashlib.blake2b(label.encode(errors="backslashreplace"), digest_size=7).digest()
    return GAP + 1 + int.from_bytes(digest)


@dataclass(frozen=True, eq=False)
class PartlyKnown:
    """Encoded rows, with placeholders in `matrix` (row, input) for what is unknown.

    keys: by the position of a column, (row,): 0 where it is known, GAP, or a new level's key.
    """

    matrix: Array
    keys: dict[int, Array]

    def __len__(self) -> int:
        return len(self.matrix)

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.matrix[rows], {i: keys[rows] for i, keys in self.keys.items()})


def split_unknown(inputs: Array | PartlyKnown) -> tuple[Array, Array]:
    """The matrix, and the positions of the rows that hold something unknown."""
    if not isinstance(inputs, PartlyKnown):
        return inputs, np.empty(0, dtype=np.intp)
    return inputs.matrix, np.flatnonzero(np.any(list(inputs.keys.values()), axis=0))
