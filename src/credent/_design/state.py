"""All that a choice of experiments depends on."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import pandas as pd

from credent._design.goals import Goals
from credent._types import Array


class Surrogate(Protocol):
    """A model, as joint draws of some of its noise-free outputs, in the user's units."""

    @property
    def measured(self) -> pd.DataFrame:
        """The rows that it learned from."""

    @property
    def has_baseline(self) -> bool:
        """Whether those set a bar to beat. For a class, that would lead to the least known rows."""

    def values(self, rows: pd.DataFrame) -> Array:
        """(draw, row, output). Each draw is one fixed function."""

    def slopes(self, rows: pd.DataFrame) -> Array:
        """(draw, row, output, column), and 0 for a category."""

    def fingerprints(self, rows: pd.DataFrame) -> Array:
        """(row,), equal where the model sees the same row."""

    def thinned(self, n_draws: int) -> Self: ...


@dataclass(frozen=True, eq=False)
class CampaignState:
    """All rows have the model's columns, in order.

    success: a model of the chance that an experiment works, if any has failed.
    repeats: whether measured rows may be offered again.
    matched: the measured rows as they were set, as 80 for an 80.1 that was reached.
    outside: (measured row, cause), why each lies outside what can be chosen, if it does.
    """

    model: Surrogate
    goals: Goals
    pending: pd.DataFrame | None = None
    failed: pd.DataFrame | None = None
    success: Surrogate | None = None
    repeats: bool = False
    matched: pd.DataFrame | None = None
    outside: pd.DataFrame | None = None

    @property
    def design_points(self) -> pd.DataFrame:
        """The measured rows' inputs as they were set, as far as that is known."""
        return self.model.measured if self.matched is None else self.matched

    @property
    def is_inside(self) -> Array:
        """For each measured row. The others teach the model, and set no record."""
        if self.outside is None:
            return np.ones(len(self.model.measured), dtype=bool)
        return ~self.outside.to_numpy(dtype=bool).any(axis=1)
