"""The setting with the best prediction, while some inputs stay as they are."""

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
from credent._workflow.what_if import Dial, Setting, WhatIf

DRAWS, MEASURED = 96, 200


def best_setting(
    what_if: WhatIf, setting: Setting, locked: Collection[str], output: int, aim: str | float
) -> Setting:
    """Within the ranges of the data, or as far beyond as the setting already lies."""
    free = [name for name in what_if.dials if name not in locked]
    if not free:
        raise ValueError("Every input is locked. Unlock those that may change.")
    rules = []
    for mixture in what_if.mixtures:
        if parts := tuple(name for name in mixture.parts if name in free):
            rules.append(ConstantSum(parts, sum(setting[name] for name in parts)).rule)
    space = Space(
        {name: _values(what_if.dials[name], setting[name]) for name in free},
        rules,
        log=[name for name in free if what_if.dials[name].is_log and setting[name] > 0],
    )
    model = _Mean(FitSurrogate(what_if.fit, [output], DRAWS), what_if, setting, free)
    state = CampaignState(model, Goals.of({output: aim}, {}), repeats=True)
    return setting | propose(state, space, free, n=1, seed=0)[0].iloc[0].astype(float).to_dict()


def _values(dial: Dial, value: float) -> Any:
    if dial.levels:
        return range(len(dial.levels))
    return min(dial.low, value), max(dial.high, value)


@dataclass(frozen=True, eq=False)
class _Mean:
    """A surrogate of one draw, the mean, whose rows are settings of the `free` inputs."""

    whole: FitSurrogate
    what_if: WhatIf
    setting: Setting
    free: list[str]
    has_record = False

    @property
    def measured(self) -> pd.DataFrame:
        return self.what_if.seen[self.free].iloc[:MEASURED].fillna(self.setting)

    def values(self, rows: pd.DataFrame) -> Array:
        return self.whole.values(self._whole_rows(rows)).mean(axis=0, keepdims=True)

    def slopes(self, rows: pd.DataFrame) -> Array:
        slopes = self.whole.slopes(self._whole_rows(rows)).mean(axis=0, keepdims=True)
        return slopes[..., [name in self.free for name in self.what_if.dials]]

    def fingerprints(self, rows: pd.DataFrame) -> Array:
        return self.whole.fingerprints(self._whole_rows(rows))

    def thinned(self, n_draws: int) -> Self:
        return replace(self, whole=self.whole.thinned(n_draws))

    def _whole_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        columns = {name: rows.get(name, self.setting[name]) for name in self.what_if.dials}
        return self.what_if.rows(pd.DataFrame(columns, dtype=float))
