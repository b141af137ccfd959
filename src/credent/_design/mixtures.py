"""Columns whose sum is the same in every row, and settings that keep it so."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

MOST_ROWS = 2000
ROUNDING = 0.05  # of its steadiest part's sd, by which a sum may vary


class ConstantSum(NamedTuple):
    parts: tuple[str, ...]
    total: float

    @property
    def rule(self) -> str:
        return f"{' + '.join(map(quoted, self.parts))} == {self.total:.12g}"

    def balanced(self, rows: pd.DataFrame, held: Collection[str]) -> pd.DataFrame:
        """The parts that are not `held` make up the total, in their proportions.

        A row in which they cannot has NaN for them.
        """
        free = [name for name in self.parts if name not in held]
        rest = self.total - rows[[name for name in self.parts if name in held]].sum(axis="columns")
        shares = rows[free].div(rows[free].sum(axis="columns"), axis="index")
        made = shares.fillna(1 / max(len(free), 1)).mul(rest.clip(0), axis="index")
        is_off = (rest if free else -rest.abs()) < -1e-9 * self.total
        rows = rows.assign(**made)
        rows.loc[is_off, free or list(self.parts)] = np.nan
        return rows

    def feasible_range(
        self, setting: Mapping[str, Any], name: str, held: Collection[str]
    ) -> tuple[float, float]:
        """The least and the most that a part can be, while the `held` others stay."""
        others = [x for x in self.parts if x != name]
        most = self.total - sum(setting[x] for x in others if x in held)
        return most * all(x in held for x in others), most


def find_mixtures(rows: pd.DataFrame) -> list[ConstantSum]:
    """A part's regression on all other columns has a slope of −1 in its fellows, and else 0."""
    numbers = rows.select_dtypes("number").iloc[:: 1 + len(rows) // MOST_ROWS].astype(float)
    numbers = numbers.loc[:, (numbers.std() > 0) & (numbers >= 0).all()]
    if not 2 <= numbers.shape[1] < len(numbers) - 1:
        return []
    sds, found = numbers.std().to_numpy(), list[ConstantSum]()
    precision = np.linalg.inv(np.corrcoef(numbers.T) + 1e-9 * np.eye(len(sds))) / np.outer(sds, sds)
    for is_part in np.unique(precision / np.diag(precision)[:, None] > 0.5, axis=0):
        parts, sums = tuple(numbers.columns[is_part]), numbers.loc[:, is_part].sum(axis="columns")
        is_new = not any(set(parts) & set(each.parts) for each in found)
        if is_new and sums.std() < ROUNDING * sds[is_part].min():
            found.append(ConstantSum(parts, float(f"{sums.median():.6g}")))
    return found


def quoted(name: str) -> str:
    """As a rule may name it."""
    return name if name[:1].isalpha() or "`" in name else f"`{name}`"
