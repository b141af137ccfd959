"""Mixtures: columns whose sum is the same in every row."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from credent._design.sizes import MAX_MEASURED_ROWS

# Rounding makes a sum vary. It is constant if its sd is under this share of its steadiest part's.
MAX_VARIATION = 0.05


class ConstantSum(NamedTuple):
    parts: tuple[str, ...]
    total: float


def find_mixtures(rows: pd.DataFrame) -> list[ConstantSum]:
    """Find the groups of columns that have a constant sum.

    The regression of a part on all other columns has a slope of −1 in the other parts of its
    mixture, and of 0 in the rest. The precision matrix gives all those slopes.
    """
    numbers = rows.select_dtypes("number").iloc[:: 1 + len(rows) // MAX_MEASURED_ROWS].astype(float)
    numbers = numbers.loc[:, (numbers.std() > 0) & (numbers >= 0).all()]
    if not 2 <= numbers.shape[1] < len(numbers) - 1:
        return []
    sds, found = numbers.std().to_numpy(), list[ConstantSum]()
    precision = np.linalg.inv(np.corrcoef(numbers.T) + 1e-9 * np.eye(len(sds))) / np.outer(sds, sds)
    for is_part in np.unique(precision / np.diag(precision)[:, None] > 0.5, axis=0):
        parts, sums = tuple(numbers.columns[is_part]), numbers.loc[:, is_part].sum(axis="columns")
        is_new = not any(set(parts) & set(each.parts) for each in found)
        if is_new and sums.std() < MAX_VARIATION * sds[is_part].min():
            found.append(ConstantSum(parts, float(f"{sums.median():.6g}")))
    return found


def quoted(name: str) -> str:
    """Put backticks around a name if a constraint would otherwise misread it."""
    return name if name[:1].isalpha() or "`" in name else f"`{name}`"
