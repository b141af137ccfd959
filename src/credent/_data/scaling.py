"""Means, spreads and outliers at any magnitude, so that the float32 kernel sees values near 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from scipy.special import ndtri

from credent._types import Array

# No scaled value exceeds this, which leaves float32 room to square it.
MAX_SCALED = 1e12
# Differences between values up to this size still fit in float64.
MAX_VALUE = 1e300

# A relative spread below this is floating-point error.
ROUNDING = 8 * np.finfo(float).eps
# The network handles scaled values up to this many sds well. Larger inputs are compressed, and
# a warm start is refused if the new data would lie further out under the old scaling.
LINEAR_RANGE = 5.0

# An outlier lies this many times as far from the median as the bulk of the values does.
OUTLIER_RATIO = 10.0
# Outliers are two of the distinct values, or this share of them at most. More are a second mode.
MAX_OUTLIER_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Scaling:
    """How inputs are to be scaled.

    transforms: whether skewed and outlying values are transformed, as for the automatic network.
    weights: (row,), how much each row counts.
    recognises: whether columns of unambiguous SMILES or formulas are detected.
    """

    standardize: bool = True
    transforms: bool = False
    weights: Array | None = None
    recognises: bool = False

    def weights_of(self, rows: Array) -> Array | None:
        return None if self.weights is None else self.weights[rows]


def moments(values: Array, weights: Array | None = None) -> tuple[float, float]:
    """Return the mean and sd of values (row,). The sd is 0 if they differ only by rounding."""
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    pivot = values[np.argmax(shares)]
    mean = float(pivot + np.sum(shares * (values - pivot)))
    # Unlike a sum of squares, this norm neither overflows nor underflows.
    sd = float(scipy.linalg.norm(np.sqrt(shares) * (values - mean)))
    return mean, sd if sd > ROUNDING * abs(mean) else 0.0


def unit_of(mean: float, sd: float) -> float:
    """Return the divisor for standardising: the sd, or for a constant its own magnitude."""
    return sd or abs(mean) or 1.0


def error_weights(values: Array, errors: Array) -> Array:
    """Return weights under which a value with a huge known error cannot move the moments."""
    typical = max(_median_deviation(values), np.median(errors))
    return (typical / np.hypot(typical, errors)) ** 2 if typical else (errors == 0).astype(float)


def without_outliers(values: Array) -> Array:
    """Clip the values to OUTLIER_RATIO robust sds around their median."""
    limit = OUTLIER_RATIO * _median_deviation(values) / ndtri(0.75)
    middle = np.median(values)
    return np.clip(values, middle - limit, middle + limit) if limit else values


def _median_deviation(values: Array) -> float:
    return np.median(np.abs(values - np.median(values)))


def outlying_values(values: Array) -> Array:
    """Mark the few distinct values that lie OUTLIER_RATIO times as far out as all the others.

    A code such as −999 counts once, however often it occurs. A long tail has no such gap, so it
    is not marked.
    """
    distinct = np.unique(values[~np.isnan(values)])
    max_outliers = min(max(2, int(MAX_OUTLIER_SHARE * len(distinct))), (len(distinct) - 1) // 2)
    if max_outliers < 1:
        return np.zeros(len(values), dtype=bool)
    middle = np.median(distinct)
    outermost = np.sort(np.abs(distinct - middle))[-max_outliers - 1 :]
    beyond_gap = outermost[1:][outermost[1:] / OUTLIER_RATIO > outermost[:-1]]
    return np.abs(values - middle) >= beyond_gap.min(initial=np.inf)


def scaling_still_fits(old_offset: Any, old_scale: Any, offset: Any, scale: Any) -> bool:
    """Whether data with this offset and scale would stay near 1 under the old ones."""
    return bool(np.all(np.hypot(scale, offset - old_offset) <= LINEAR_RANGE * old_scale))


def bounded(scaled: Array) -> Array:
    return np.clip(scaled, -MAX_SCALED, MAX_SCALED)


def check_unscaled(label: str, values: Array) -> None:
    """Refuse values that are too large for the kernel with `standardize=False`."""
    if (largest := np.max(np.abs(values), initial=0)) > MAX_SCALED:
        raise ValueError(
            f"{label} reaches {largest:.3g}, too large to model unscaled. Use standardize=True."
        )
