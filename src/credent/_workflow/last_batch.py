"""How a campaign's results compare with what was predicted for them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom

from credent._analysis.scores import LEVEL
from credent._messages import Fix, Note, Option

SIGNIFICANCE = 0.02  # of the test that the last batch's intervals were too narrow


class LastBatch(NamedTuple):
    n_within_intervals: int
    n_results: int

    @property
    def is_calibrated(self) -> bool:
        return bool(binom.cdf(self.n_within_intervals, self.n_results, LEVEL) >= SIGNIFICANCE)

    def __str__(self) -> str:
        text = (
            f"Of the last {self.n_results} results that had a prediction, "
            f"{self.n_within_intervals} fell within their {LEVEL:.0%} intervals."
        )
        caution = " The model was too sure there, so take what follows with caution."
        return text if self.is_calibrated else text + caution


def last_batch(results: pd.DataFrame, predicted: pd.DataFrame, n: int) -> LastBatch:
    """Score the last `n` rows that have both a result and a prediction. Both are by row number."""
    rows = results.index.intersection(predicted.index)[-n:]
    values = results.loc[rows].to_numpy(dtype=float)
    lower, upper = (
        predicted.loc[rows, [name + end for name in results]].to_numpy()
        for end in ("_lower", "_upper")
    )
    # An interval of no width was that of a result that was known already.
    is_scored = np.isfinite(values) & (lower < upper)
    return LastBatch(
        int(np.sum(is_scored & (lower <= values) & (values <= upper))), is_scored.sum()
    )


def suggest_bounds(results: pd.DataFrame, predicted: pd.DataFrame) -> Iterator[Note]:
    """Point out intervals that pass 0 or 100 although no result does."""
    by_fault: dict[tuple[bool, bool], list[str]] = {}
    for name, values in results.items():
        is_percent = 50 < values.max() <= 100
        is_below = predicted[name + "_lower"].min() < 0
        is_above = is_percent and predicted[name + "_upper"].max() > 100
        if values.min() >= 0 and (is_below or is_above):
            by_fault.setdefault((is_below, is_percent), []).append(name)
    for (is_below, is_percent), (name, *others) in by_fault.items():
        names = f"{name} and of {len(others)} more" if others else name
        yield Note(
            f"Some intervals of {names} reach {'below 0' if is_below else 'above 100'}.",
            Fix(
                "If that is impossible, set {}.", Option("bounds", (0, 100 if is_percent else None))
            ),
            column=name,
        )
