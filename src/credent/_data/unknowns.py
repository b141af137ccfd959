"""Markers for inputs that must be imputed: new levels, and unexpected missing values."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from credent._types import Array

# The key of a missing value in a column that had none in training.
MISSING = 1


def key_of_level(label: str) -> int:
    """Return a key above MISSING that seeds a new level's draws, the same in every process."""
    digest = hashlib.blake2b(label.encode(errors="backslashreplace"), digest_size=7).digest()
    return MISSING + 1 + int.from_bytes(digest)


@dataclass(frozen=True, eq=False)
class PartlyKnown:
    """Encoded rows, with placeholders in `matrix` (row, input) for what is unknown.

    keys: for each column position, an array (row,) of 0 (known), MISSING, or a new level's key.
    """

    matrix: Array
    keys: dict[int, Array]

    def __len__(self) -> int:
        return len(self.matrix)

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.matrix[rows], {i: keys[rows] for i, keys in self.keys.items()})


def split_unknown(inputs: Array | PartlyKnown) -> tuple[Array, Array]:
    """Return the matrix, and the positions of the rows that hold something unknown."""
    if not isinstance(inputs, PartlyKnown):
        return inputs, np.empty(0, dtype=np.intp)
    return inputs.matrix, np.flatnonzero(np.any(list(inputs.keys.values()), axis=0))
