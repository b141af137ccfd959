"""Detection of how a target was recorded: its rounding, its ties and its point masses."""

import math

import numpy as np
from scipy.special import pdtrc

from credent._models.distributions import Grid, PointMasses, Recording
from credent._types import Array

# A target counts as rounded to a grid only if its values recur this often on average...
MIN_ROWS_PER_GRADE = 3
# ...and the step is this many sds. Finer rounding is negligible beside the noise.
MIN_GRID_STEP = 0.25
# How far from a grid point, in steps, floating-point error may leave a value.
GRID_TOLERANCE = 1e-3
# Float32 keeps about seven digits, so a finer relative step cannot be told from no rounding.
MIN_RELATIVE_STEP = 1e-6

# A tie must hold this share of the rows, or it would be significant but unimportant.
MIN_TIE_SHARE = 0.01
MIN_TIE_COUNT = 4  # no smaller count can be significant
# Its count is compared with those of this many distinct values on either side.
N_NEIGHBOURS = 5
# The level of the tests for ties and repeated rows. It is strict because many values are tested.
SIGNIFICANCE = 1e-3
# A point mass is spread over this many sds, so that predictions still have a density.
POINT_MASS_WIDTH = 0.005
# A bound lies at least this many of those widths beyond it, and so cuts off a negligible share.
WIDTHS_TO_BOUND = 10


def resolution(values: Array) -> float:
    """Return the last decimal place that the values use, such as 0.01, or 0 if unrounded."""
    if not len(values) or not np.ptp(values):
        return 0.0
    largest = np.abs(values).max()
    for power in range(0, math.floor(math.log10(MIN_RELATIVE_STEP * largest)), -1):
        if _on_grid(values, 10.0**power):
            return 10.0**power
    return 0.0


def find_grid(values: Array) -> Grid | None:
    """Find a grid that the values were rounded to, if it is coarse and its values recur."""
    grades, counts = np.unique(values, return_counts=True)
    if not 2 <= len(grades) <= len(values) / MIN_ROWS_PER_GRADE:
        return None
    step = float(np.median(np.diff(grades)))
    if step < MIN_GRID_STEP * values.std() or not _on_grid(grades - grades[0], step):
        return None

    def is_closed(end: int, neighbour: int) -> bool:
        """Whether the end value is common. If the counts thin out, the grid may continue."""
        return counts[end] >= max(MIN_ROWS_PER_GRADE, counts[neighbour] / 2)

    low = grades[0] if is_closed(0, 1) or grades[0] == 0 else -math.inf
    high = grades[-1] if is_closed(-1, -2) else math.inf
    return Grid(float(low), float(high), step, anchor=float(grades[0]))


def find_ties(values: Array) -> dict[float, float]:
    """Return the share of each value that recurs significantly more often than its neighbours."""
    distinct, counts = np.unique(values, return_counts=True)
    ties = {}
    for i in np.flatnonzero(counts >= max(MIN_TIE_COUNT, MIN_TIE_SHARE * len(values))):
        near = np.delete(counts, i)[max(i - N_NEIGHBOURS, 0) : i + N_NEIGHBOURS]
        usual_repeats = max(np.median(near) - 1, near.mean() / 2 - 0.5, 0.1) if len(near) else 1e9
        if pdtrc(counts[i] - 2, usual_repeats) < SIGNIFICANCE:
            ties[float(distinct[i])] = counts[i] / len(values)
    return ties


def with_point_masses(declared: Recording, values: Array, ties: dict[float, float]) -> Recording:
    """Add a point mass at each end of the values that is tied and is not a declared bound."""
    low, high, width = values.min(), values.max(), POINT_MASS_WIDTH * values.std()
    inner = values[(low < values) & (values < high)]
    # The width of a point mass must not reach any other value.
    gaps = (inner.min() - low, high - inner.max()) if len(inner) else (high - low,) * 2
    found: dict[str, float] = {}
    for side, end, gap in zip(("low", "high"), (low, high), gaps, strict=True):
        if end in ties and end != (bound := getattr(declared, side)):
            end_width = min(
                max(width, resolution(values) / 2), gap / 2, abs(bound - end) / WIDTHS_TO_BOUND
            )
            found |= {side: float(end), f"{side}_width": float(end_width), f"{side}_bound": bound}
    return PointMasses(**{**vars(declared), **found}) if found else declared


def _on_grid(values: Array, step: float) -> bool:
    steps = values / step
    return bool(np.abs(steps - np.round(steps)).max() < GRID_TOLERANCE and np.ptp(np.round(steps)))
