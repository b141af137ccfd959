"""What a kind of column must supply."""

from abc import ABC, abstractmethod
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._data.scaling import Scaling
from credent._types import Array


class Column(ABC):
    """One of the user's columns, as a dataclass. It becomes a block of `width` scaled inputs."""

    name: str
    kind: str

    @classmethod
    @abstractmethod
    def learn(cls, name: str, column: pd.Series, scaling: Scaling) -> Self | None:
        """None if the column is not of this kind."""

    @property
    @abstractmethod
    def width(self) -> int: ...

    @property
    def pools(self) -> list[int]:
        """How many consecutive inputs share each of the prior's scales."""
        return [self.width]

    @property
    def ranked_inputs(self) -> list[int]:
        """For each quantity in it that has an order, the one that best spreads out its values."""
        return []

    @property
    def rising_inputs(self) -> list[int]:
        """Those that rise with the value. No others depend on it."""
        return []

    @abstractmethod
    def encode(self, column: pd.Series, out: Array) -> None:
        """Fill `out` (row, width)."""

    @abstractmethod
    def restore(self, block: Array) -> Any:
        """The values that `encode` would turn into `block` (row, width)."""

    def slopes(self, column: pd.Series) -> Array:
        """Of `encode`'s inputs in the value: (row, width), with NaN where there is none."""
        return np.full((len(column), self.width), np.nan)

    @abstractmethod
    def outside_range(self, column: pd.Series) -> Array:
        """Whether each value is unlike any in training."""

    def suspects(self, column: pd.Series) -> Array:
        """Whether each value lies so far from the rest that it may be a mistake."""
        return np.zeros(len(column), dtype=bool)

    @abstractmethod
    def unknowns(self, column: pd.Series) -> Array:
        """For each row, 0 if training speaks of its value, and otherwise a key for `fill`."""

    def unseen_among(self, block: Array, seen: Array) -> Array:
        """`unknowns` of encoded rows, had training held only those `seen`."""
        return np.zeros(len(block), dtype=np.int64)

    def fill(self, key: int, rng: np.random.Generator, donors: Array, blocks: Array) -> Array:
        """Draws that broadcast to (draw, row, width), for rows whose `blocks` hold this unknown.

        donors: (draw, width), the blocks of some training rows.
        """
        return donors[:, None]

    @abstractmethod
    def scaled_like(self, earlier: Any) -> "Column | None":
        """This column's range with an earlier one's scaling, if that still serves."""

    def to_record(self) -> dict[str, Any]:
        return asdict(self)  # type: ignore[call-overload]

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**record)
