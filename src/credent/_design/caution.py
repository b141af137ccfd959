"""Shrink the posterior, so that the acquisition does not chase rows that are merely unknown."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from credent._design.state import Surrogate
from credent._types import Array

VOLUME = 0.5  # the share of the draws' volume that remains; with one aim, of their spread


@dataclass(frozen=True, eq=False)
class Cautious:
    """A model's draws, with those of its first `n_aims` outputs shrunk towards their mean.

    An expected gain is dominated by the few draws that are extreme in far corners of the space,
    which a short campaign cannot afford to visit.
    """

    model: Surrogate
    n_aims: int

    @property
    def spread(self) -> float:
        return VOLUME ** (1 / self.n_aims) if self.n_aims else 1.0

    @property
    def measured(self) -> pd.DataFrame:
        return self.model.measured

    @property
    def has_baseline(self) -> bool:
        return self.model.has_baseline

    def values(self, rows: pd.DataFrame) -> Array:
        return self.shrunk(self.model.values(rows))

    def slopes(self, rows: pd.DataFrame) -> Array:
        return self.shrunk(self.model.slopes(rows))

    def fingerprints(self, rows: pd.DataFrame) -> Array:
        return self.model.fingerprints(rows)

    def thinned(self, n_draws: int) -> Self:
        return replace(self, model=self.model.thinned(n_draws))

    def shrunk(self, draws: Array) -> Array:
        """Shrink draws (draw, row, output, ...) in place."""
        aimed = draws[:, :, : self.n_aims]
        aimed += (1 - self.spread) * (aimed.mean(axis=0) - aimed)
        return draws
