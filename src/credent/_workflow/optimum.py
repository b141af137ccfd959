"""The design point with the best prediction, while some inputs stay as they are."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from credent._design.choosing import propose
from credent._design.goals import Goals
from credent._design.mixtures import ConstantSum
from credent._design.space import Space
from credent._design.state import CampaignState
from credent._estimators.surrogate import FitSurrogate
from credent._types import Array
from credent._workflow.what_if import DesignPoint, InputRange, WhatIf

DRAWS = 96  # averaged for the mean
MAX_STARTS = 200  # measured rows from which the search may start


def best_point(
    what_if: WhatIf, point: DesignPoint, locked: Collection[str], output: int, aim: str | float
) -> DesignPoint:
    """Search the data's ranges, extended to include the current point."""
    free = [name for name in what_if.ranges if name not in locked]
    if not free:
        raise ValueError("Every input is locked. Unlock those that may change.")
    rules = []
    for mixture in what_if.mixtures:
        if parts := tuple(name for name in mixture.parts if name in free):
            rules.append(ConstantSum(parts, sum(point[name] for name in parts)).rule)
    space = Space(
        {name: _values(what_if.ranges[name], point[name]) for name in free},
        rules,
        log=[name for name in free if what_if.ranges[name].is_log and point[name] > 0],
    )
    model = _Mean(FitSurrogate(what_if.fit, [output], DRAWS), what_if, point, free)
    state = CampaignState(model, Goals.of({output: aim}, {}), repeats=True)
    return point | propose(state, space, free, n=1, seed=0)[0].iloc[0].astype(float).to_dict()


def _values(input_range: InputRange, value: float) -> Any:
    if input_range.levels:
        return range(len(input_range.levels))
    return min(input_range.low, value), max(input_range.high, value)


@dataclass(frozen=True, eq=False)
class _Mean:
    """A surrogate of one draw, the mean, whose rows are values of the `free` inputs."""

    whole: FitSurrogate
    what_if: WhatIf
    point: DesignPoint
    free: list[str]
    has_baseline = False

    @property
    def measured(self) -> pd.DataFrame:
        return self.what_if.seen[self.free].iloc[:MAX_STARTS].fillna(self.point)

    def values(self, rows: pd.DataFrame) -> Array:
        return self.whole.values(self._whole_rows(rows)).mean(axis=0, keepdims=True)

    def slopes(self, rows: pd.DataFrame) -> Array:
        slopes = self.whole.slopes(self._whole_rows(rows)).mean(axis=0, keepdims=True)
        return slopes[..., [name in self.free for name in self.what_if.ranges]]

    def fingerprints(self, rows: pd.DataFrame) -> Array:
        return self.whole.fingerprints(self._whole_rows(rows))

    def thinned(self, n_draws: int) -> Self:
        return replace(self, whole=self.whole.thinned(n_draws))

    def _whole_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        columns = {name: rows.get(name, self.point[name]) for name in self.what_if.ranges}
        return self.what_if.rows(pd.DataFrame(columns, dtype=float))
