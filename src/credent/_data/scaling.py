"""Centres and spreads that hold at any magnitude, so that the float32 kernel sees values near 1."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from credent._types import Array

# No scaled value exceeds this, which leaves float32 room to square it.
LARGEST_SCALED = 1e12
# Differences between values up to this size still fit in float64.
LARGEST_VALUE = 1e300

ROUNDING = 8 * np.finfo(float).eps
OUTLIER_SDS = 10
LARGEST_DRIFT = 5
WILD_GAP = 10.0
MOST_WILD = (2, 0.1)  # of the distinct values: this many, or this share


@dataclass(frozen=True, eq=False)
class Scaling:
    """How inputs are to be scaled.

    tames: whether skewed and wild values are treated, as they are for the automatic network.
    weights: (row,), how much each row counts.
    recognises: whether labels that are plainly molecules or formulas are taken for such.
    """

    standardize: bool = True
    tames: bool = False
    weights: Array | None = None
    recognises: bool = False

    def weights_of(self, rows: Array) -> Array | None:
        return None if self.weights is None else self.weights[rows]


def moments(values: Array, weights: Array | None = None) -> tuple[float, float]:
    """The mean and sd of values (row,). The sd is 0 if they differ only by rounding."""
    shares = np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
    pivot = values[np.argmax(shares)]
    mean = float(pivot + np.sum(shares * (values - pivot)))
    # Unlike a sum of squares, this norm neither overflows nor underflows.
    sd = float(scipy.linalg.norm(np.sqrt(shares) * (values - mean)))
    return mean, sd if sd > ROUNDING * abs(mean) else 0.0


def unit_of(mean: float, sd: float) -> float:
    """What to divide by. A constant has only its own size to say what a large change would be."""
    return sd or abs(mean) or 1.0


def error_weights(values: Array, errors: Array) -> Array:
    """Weights under which a value with a huge known error cannot move the moments."""
    typical = max(scipy.stats.median_abs_deviation(values), np.median(errors))
    return (typical / np.hypot(typical, errors)) ** 2 if typical else (errors == 0).astype(float)


def without_outliers(values: Array) -> Array:
    """Pull wild values in towards the median."""
    reach = OUTLIER_SDS * scipy.stats.median_abs_deviation(values, scale="normal")
    middle = np.median(values)
    return np.clip(values, middle - reach, middle + reach) if reach else values


def wild_values(values: Array) -> Array:
    """Whether each is among a few distinct values that lie WILD_GAP times as far out as the rest.

    A code such as −999 counts once however often it occurs, and a long tail has no such gap.
    """
    distinct = np.unique(values[~np.isnan(values)])
    most = min(max(MOST_WILD[0], int(MOST_WILD[1] * len(distinct))), (len(distinct) - 1) // 2)
    if most < 1:
        return np.zeros(len(values), dtype=bool)
    middle = np.median(distinct)
    outermost = np.sort(np.abs(distinct - middle))[-most - 1 :]
    beyond_gap = outermost[1:][outermost[1:] / WILD_GAP > outermost[:-1]]
    return np.abs(values - middle) >= beyond_gap.min(initial=np.inf)


def still_serves(old_offset: Any, old_scale: Any, offset: Any, scale: Any) -> bool:
    """Whether data with this offset and scale would stay near 1 under the old ones."""
    return bool(np.all(np.hypot(scale, offset - old_offset) <= LARGEST_DRIFT * old_scale))


def bounded(scaled: Array) -> Array:
    return np.clip(scaled, -LARGEST_SCALED, LARGEST_SCALED)


def check_unscaled(label: str, values: Array) -> None:
    """Refuse what the kernel could not hold with `standardize=False`."""
    if (largest := np.max(np.abs(values), initial=0)) > LARGEST_SCALED:
        raise ValueError(
            f"{label} reaches {largest:.3g}, too large to model unscaled. Use standardize=True."
        )
