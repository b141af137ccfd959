"""What a target's values show of how they were recorded: to how many digits, and within what."""

import math

import numpy as np
import scipy

from credent._models.distributions import Grid, Piles, Recording
from credent._types import Array

FEWEST_ROWS_PER_GRADE, COARSE_STEP = 3, 0.25  # the step is in sds
PILE_SHARE, NEIGHBOURS, SIGNIFICANCE = 0.01, 5, 1e-3
PILE_WIDTH = 0.005  # sds
# Float32 and the like keep about seven digits, so a finer step cannot be told from none.
FINEST_STEP = 1e-6
OFF_GRID = 1e-3  # steps


def resolution(values: Array) -> float:
    """The last decimal place that the values use, such as 0.01; or 0 if they use them all."""
    if not len(values) or not np.ptp(values):
        return 0.0
    largest = np.abs(values).max()
    for power in range(0, math.floor(math.log10(FINEST_STEP * largest)), -1):
        if _on_grid(values, 10.0**power):
            return 10.0**power
    return 0.0


def find_grid(values: Array) -> Grid | None:
    """A grid that is coarse beside the values' spread, and whose values recur."""
    grades, counts = np.unique(values, return_counts=True)
    if not 2 <= len(grades) <= len(values) / FEWEST_ROWS_PER_GRADE:
        return None
    step = float(np.median(np.diff(grades)))
    if step < COARSE_STEP * values.std() or not _on_grid(grades - grades[0], step):
        return None

    def is_closed(end: int, neighbour: int) -> bool:
        """A scale that merely thins out may go on."""
        return counts[end] >= max(FEWEST_ROWS_PER_GRADE, counts[neighbour] / 2)

    low = grades[0] if is_closed(0, 1) or grades[0] == 0 else -math.inf
    high = grades[-1] if is_closed(-1, -2) else math.inf
    return Grid(float(low), float(high), step, anchor=float(grades[0]))


def find_ties(values: Array) -> dict[float, float]:
    """The values that recur beyond chance, beside their neighbours, each with its share."""
    distinct, counts = np.unique(values, return_counts=True)
    ties = {}
    for i in np.flatnonzero(counts >= max(2, PILE_SHARE * len(values))):
        near = np.delete(counts, i)[max(i - NEIGHBOURS, 0) : i + NEIGHBOURS]
        usual_repeats = max(np.median(near) - 1, near.mean() / 2 - 0.5, 0.1) if len(near) else 1e9
        if scipy.stats.poisson.sf(counts[i] - 2, usual_repeats) < SIGNIFICANCE:
            ties[float(distinct[i])] = counts[i] / len(values)
    return ties


def with_piles(declared: Recording, values: Array, ties: dict[float, float]) -> Recording:
    """`declared`, with a pile at each end of the values where they tie and no bound explains it."""
    low, high, width = values.min(), values.max(), PILE_WIDTH * values.std()
    inner = values[(low < values) & (values < high)]
    # The pile's edge must stop short of any other value.
    gaps = (inner.min() - low, high - inner.max()) if len(inner) else (high - low,) * 2
    found: dict[str, float] = {}
    for side, end, gap in zip(("low", "high"), (low, high), gaps, strict=True):
        if end in ties and end != getattr(declared, side):
            own_width = min(max(width, resolution(values) / 2), gap / 2)
            found |= {side: float(end), f"{side}_width": float(own_width)}
    return Piles(**{**vars(declared), **found}) if found else declared


def _on_grid(values: Array, step: float) -> bool:
    steps = values / step
    return bool(np.abs(steps - np.round(steps)).max() < OFF_GRID and np.ptp(np.round(steps)))
