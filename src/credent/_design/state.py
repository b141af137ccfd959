"""Everything that a choice of experiments depends on."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from credent._design.costs import Costs
from credent._design.goals import Goals
from credent._types import Array


class Surrogate(Protocol):
    """A model, as joint draws of some of its noise-free outputs, in the user's units."""

    @property
    def measured(self) -> pd.DataFrame:
        """The inputs of the training rows."""

    @property
    def has_baseline(self) -> bool:
        """Whether a pick must improve on the measured rows.

        It need not for a class probability, where that would only lead to the least known rows.
        """

    def values(self, rows: pd.DataFrame) -> Array:
        """Return draws (draw, row, output). Each draw is one fixed function."""

    def slopes(self, rows: pd.DataFrame) -> Array:
        """Return gradients (draw, row, output, column), with 0 for a categorical column."""

    def fingerprints(self, rows: pd.DataFrame) -> Array:
        """Return hashes (row,) that are equal for rows that the model cannot tell apart."""

    def thinned(self, n_draws: int) -> Self: ...


class Survey(NamedTuple):
    """What the model says of all the rows that the inputs may take.

    rows, weights: a weighted sample of the rows at which its uncertainty matters most.
    outside: (draw,), the probability that the inputs fall where the limits are not met.
    error: the standard error of that, from looking at only a sample of the rows.
    unsure: the probability that they fall where the model's best guess of that is wrong.
    """

    rows: pd.DataFrame
    weights: Array
    outside: Array
    error: float
    unsure: float


@dataclass(frozen=True, eq=False)
class CampaignState:
    """A model, its goals and the unfinished experiments. All rows have the model's columns.

    success: a model of the probability that an experiment works, if any has failed.
    repeats: whether measured rows may be picked again.
    matched: the design points that the measured rows stand for, such as 80 for a recorded 80.1.
    outside: (measured row, cause), true where that cause puts the row outside the space.
    holes: (measured row, target), true where the row lacks that result.
    costs, costed: what each result costs, and the `model` with those results as its outputs.
    noise: (aim,), the sd of a measurement, for the goals that only learn.
    survey: where those goals are to reduce the uncertainty, if not everywhere alike.
    """

    model: Surrogate
    goals: Goals
    pending: pd.DataFrame | None = None
    failed: pd.DataFrame | None = None
    success: Surrogate | None = None
    repeats: bool = False
    matched: pd.DataFrame | None = None
    outside: pd.DataFrame | None = None
    holes: Array | None = None
    costs: Costs | None = None
    costed: Surrogate | None = None
    noise: Array | None = None
    survey: Survey | None = None

    @property
    def design_points(self) -> pd.DataFrame:
        """The measured rows' inputs as they were set, as far as that is known."""
        return self.model.measured if self.matched is None else self.matched

    @property
    def is_inside(self) -> Array:
        """(measured row,). Rows outside are used in the fit, but cannot be the best so far."""
        if self.outside is None:
            return np.ones(len(self.model.measured), dtype=bool)
        return ~self.outside.to_numpy(dtype=bool).any(axis=1)

    @property
    def is_finished(self) -> Array:
        """(measured row,). The others can be picked, and cannot be the best so far.

        With costs, a row is measured a result at a time, so it needs those of all the goals and
        limits. Otherwise it needs only some goal's.
        """
        if self.holes is None:
            return np.ones(len(self.model.measured), dtype=bool)
        holes = self.holes[:, self.goals.outputs]
        lacks = holes.any(axis=1) if self.costs else holes[:, : len(self.goals.aims)].all(axis=1)
        return ~np.asarray(lacks)

    @property
    def counts(self) -> Array:
        """(measured row,), whether it can be the best so far."""
        return self.is_inside & self.is_finished
