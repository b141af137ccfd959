"""The interface of a column's encoding."""

from abc import ABC, abstractmethod
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._data.scaling import Scaling
from credent._types import Array


class Column(ABC):
    """A dataclass that encodes one column as a block of `width` scaled inputs."""

    name: str
    kind: str

    @classmethod
    @abstractmethod
    def learn(cls, name: str, column: pd.Series, scaling: Scaling) -> Self | None:
        """Learn the encoding from training values, or return None if they are of another kind."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    def ard_groups(self) -> list[int]:
        """The sizes of the ARD groups: runs of consecutive inputs that share a prior scale."""
        return [self.width]

    @property
    def continuous_inputs(self) -> list[int]:
        """For each continuous quantity in the block, the input that spreads it most evenly."""
        return []

    @property
    def increasing_inputs(self) -> list[int]:
        """The inputs that increase with the value. No other input depends on its size."""
        return []

    @abstractmethod
    def encode(self, column: pd.Series, out: Array) -> None:
        """Write the encoded values to `out` (row, width)."""

    @abstractmethod
    def restore(self, block: Array) -> Any:
        """Invert `encode` for a `block` (row, width) of training rows."""

    def slopes(self, column: pd.Series) -> Array:
        """Return each input's derivative in the value: (row, width), with NaN if it has none."""
        return np.full((len(column), self.width), np.nan)

    @abstractmethod
    def outside_range(self, column: pd.Series) -> Array:
        """Whether each value is unlike any in training."""

    def distances(self, column: pd.Series, value: Any) -> Array:
        """Compare labels: 0 for each row that is the same level as `value`, and at most 1."""
        return (column.astype(object) != value).to_numpy(dtype=float, na_value=1)

    def suspects(self, column: pd.Series) -> Array:
        """Whether each value lies so far from the rest that it may be a mistake."""
        return np.zeros(len(column), dtype=bool)

    @abstractmethod
    def unknowns(self, column: pd.Series) -> Array:
        """Return for each row 0 if it needs no imputation, and otherwise a key for `fill`."""

    def unseen_among(self, block: Array, seen: Array) -> Array:
        """Like `unknowns`, for encoded rows, as if training had held only the rows `seen`."""
        return np.zeros(len(block), dtype=np.int64)

    def fill(self, key: int, rng: np.random.Generator, donors: Array, blocks: Array) -> Array:
        """Impute the rows `blocks` that have this key. The result broadcasts to (draw, row, width).

        donors: (draw, width), the blocks of some training rows.
        """
        return donors[:, None]

    @abstractmethod
    def scaled_like(self, earlier: Any) -> "Column | None":
        """Adopt an earlier column's scaling, or return None if it no longer fits the data."""

    def to_record(self) -> dict[str, Any]:
        return asdict(self)  # type: ignore[call-overload]

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**record)
