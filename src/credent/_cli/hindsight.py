"""What the results in a sheet say about the predictions for them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom

LEVEL, TOO_UNLIKELY = 0.9, 0.02


class LastBatch(NamedTuple):
    """How many of its results fell within their intervals, and how many it had."""

    held: int
    n_results: int

    @property
    def is_credible(self) -> bool:
        return bool(binom.cdf(self.held, self.n_results, LEVEL) >= TOO_UNLIKELY)

    def __str__(self) -> str:
        doubt = " The model was too sure there, so take what follows with caution."
        return (
            f"Of the last {self.n_results} results that had a prediction, {self.held} fell within "
            f"their {LEVEL:.0%} intervals.{doubt * (not self.is_credible)}"
        )


def last_batch(results: pd.DataFrame, predicted: pd.DataFrame, n: int) -> LastBatch:
    """Both are by row number. The last `n` rows that are in both stand for the batch."""
    rows = results.index.intersection(predicted.index)[-n:]
    values = results.loc[rows].to_numpy(dtype=float)
    lower, upper = (
        predicted.loc[rows, [name + end for name in results]].to_numpy()
        for end in ("_lower", "_upper")
    )
    return LastBatch(int(np.sum((lower <= values) & (values <= upper))), np.isfinite(values).sum())


def bounds_to_state(results: pd.DataFrame, predicted: pd.DataFrame) -> Iterator[str]:
    """Hints, where the intervals pass 0 or 100 and no result does."""
    for name, values in results.items():
        is_percent = 50 < values.max() <= 100
        below = predicted[name + "_lower"].min() < 0
        if values.min() >= 0 and (below or (is_percent and predicted[name + "_upper"].max() > 100)):
            yield (
                f"Some intervals of {name} reach {'below 0' if below else 'above 100'}. If it "
                f"cannot, give --bounds 0,{'100' * int(is_percent)}"
            )
