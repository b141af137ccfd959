"""The targets of a regression, on the model's scale."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from credent._checks import check_choice
from credent._data.censoring import censored_moments
from credent._data.observations import Observations
from credent._data.scaling import (
    bounded,
    check_unscaled,
    error_weights,
    scaling_still_fits,
    unit_of,
)
from credent._models import Data
from credent._models.distributions.link import LogLink
from credent._models.scale import Scale, Scales
from credent._types import Array

# Predictive variances are held in the targets' own units, so their squares must fit in float64.
SCALE_RANGE = (1e-130, 1e130)


@dataclass(frozen=True, eq=False)
class Measurements:
    """The encoding of a regression's targets.

    flat: whether y was a vector, so that results drop their target axis.
    spread: (target,), each target's sd on the model's scale, or 1 if it is constant.
    are_counts: whether the values reach the model unscaled, and `scales` apply to their rates.
    """

    kind: ClassVar[str] = "measurements"
    names: list[str]
    flat: bool
    scales: Scales
    spread: Array
    are_counts: bool = False

    def scaled_like(self, earlier: Self) -> Self | None:
        """Adopt an earlier encoding's offsets and units, or return None if they no longer fit."""
        if earlier.names != self.names:
            return None
        kept = []
        for new, old, *spreads in zip(
            self.scales, earlier.scales, self.spread, earlier.spread, strict=True
        ):
            sizes = (old.offset, old.unit * spreads[1], new.offset, new.unit * spreads[0])
            if new.link != old.link or not scaling_still_fits(*sizes):
                return None
            kept.append(replace(new, offset=old.offset, unit=old.unit))
        return replace(self, scales=Scales(tuple(kept)), spread=earlier.spread)

    def of_target(self, target: int) -> Self:
        names, scales = [self.names[target]], Scales((self.scales[target],))
        return replace(self, names=names, scales=scales, spread=self.spread[[target]])

    def encode(self, inputs: Array, observed: Observations) -> Data:
        values, scales = observed.values, self.scales
        weights = None if observed.weights is None else observed.weights[:, None]
        if self.are_counts:
            amounts = np.ones(values.shape) if observed.exposure is None else observed.exposure
            exposure = amounts * np.exp([scale.offset for scale in scales])
            return Data(inputs, values, weights=weights, exposure=exposure)

        with np.errstate(all="ignore"):  # a known result may be 0 on a log scale
            data = Data(inputs, bounded(scales.encode(values)), weights=weights)
            if observed.errors is not None:  # to first order, on a log scale
                errors = bounded(observed.errors / scales.map(Scale.slope, values))
                data = replace(data, errors=np.nan_to_num(errors))
            ends = np.stack([_interval(s, observed, i) for i, s in enumerate(scales)], axis=-1)
        return replace(data, lower=ends[0], upper=ends[1]) if (ends[0] < ends[1]).any() else data

    def decode(self, data: Data) -> Observations:
        """Invert `encode`. A value at a point mass is restored exactly."""
        scales, no_sides = self.scales, np.zeros(data.targets.shape, dtype=np.int8)
        if self.are_counts:
            exposure = data.fields["exposure"] / np.exp([scale.offset for scale in scales])
            return Observations(self.names, self.flat, data.targets, no_sides, exposure=exposure)
        values, sides, widths = scales.decode(data.targets), no_sides, None
        if data.lower is not None and data.upper is not None:
            sides = np.isposinf(data.upper) * 1 - np.isneginf(data.lower)
            ends = np.where(
                sides < 0, *np.transpose([(s.recording.low, s.recording.high) for s in scales])
            )
            at_point_mass = np.isclose(scales.encode(ends), data.targets, rtol=0, atol=1e-9) & (
                sides != 0
            )
            values, sides = np.where(at_point_mass, ends, values), np.where(at_point_mass, 0, sides)
            # A censored value lies at one end of its interval, and a stated range's in the middle.
            stated = (data.lower < data.targets) & (data.targets < data.upper) & ~at_point_mass
            stated &= [scale.recording.name != "grid" for scale in scales]
            sides, widths = (
                sides * ~stated,
                np.where(stated, 2 * (scales.decode(data.upper) - values), 0),
            )
        errors = data.errors
        if errors is not None:
            errors = np.nan_to_num(errors * scales.map(Scale.slope, values))
        return Observations(self.names, self.flat, values, sides, errors, widths=widths)

    def log_jacobian(self, data: Data) -> Array:
        """Return what converts each row's log likelihood from the model's scale to that of y."""
        if self.are_counts:
            return np.zeros(len(data))
        y = self.scales.decode(data.targets)
        of_intervals = self.scales.map(
            lambda scale, y: scale.recording.log_density_per_probability(y), y
        )
        of_points = -self.scales.map(Scale.log_slope, data.targets)
        return np.where(np.isnan(y), 0, np.where(data.inexact, of_intervals, of_points)).sum(axis=1)

    def position(self, target: Any) -> int:
        """Return the index of a named target. The name may be None if there is only one."""
        if target is None and len(self.names) == 1:
            return 0
        return self.names.index(check_choice("target", target, self.names))

    def to_record(self) -> dict[str, Any]:
        return {**vars(self), "scales": self.scales.to_record()}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "scales": Scales.from_record(record["scales"])})


def sides_of(scale: Scale, target: Observations) -> Array:
    """Return −1 or +1 for each value that is unbounded below or above, and otherwise 0."""
    lower, upper = scale.recording.intervals(target.values)
    return np.where(target.censored, target.censored, np.isposinf(upper) * 1 - np.isneginf(lower))


def fit_scale(
    scale: Scale, target: Observations, typical: Array, standardize: bool
) -> tuple[Scale, float]:
    """Return the scale with its offset and unit fitted, and the target's sd on that scale.

    typical: the values (row,), with outliers clipped so that they do not set the scale. Values
        with huge measurement errors are down-weighted for the same reason.
    """
    values, weights = scale.encode(typical), np.ones(len(typical))
    if target.errors is not None:
        weights = error_weights(values, target.errors / scale.slope(target.values))
    if target.weights is not None:
        weights = weights * target.weights
    mean, sd = censored_moments(values, sides_of(scale, target), weights)
    if not standardize:
        check_unscaled("y", scale.encode(target.values))
        return scale, sd or 1.0
    unit = (sd or 1.0) if scale.log else unit_of(mean, sd)
    smallest, largest = SCALE_RANGE
    if not smallest <= unit <= largest:
        raise ValueError(
            f"Target {target.names[0]!r} varies on a scale of {unit:.3g}, outside {smallest:g} to "
            f"{largest:g}. Change its units, or correct its extreme values."
        )
    return replace(scale, offset=mean, unit=unit), 1.0


def scale_of_rates(target: Observations, standardize: bool) -> Scale:
    """Return the scale for counts: the log of the rate, centred on the overall rate."""
    amounts = np.ones(len(target.values)) if target.exposure is None else target.exposure
    weights = np.ones(len(amounts)) if target.weights is None else target.weights
    rate = (weights @ target.values + weights.mean() / 2) / (weights @ amounts)
    return Scale(offset=math.log(rate) if standardize else 0.0, link=LogLink())


def _interval(scale: Scale, observed: Observations, target: int) -> Array:
    """Return the ends (2, row) of the interval that holds each value, on the model's scale."""
    stated = np.stack([end[:, target] for end in observed.ends])
    recorded = np.stack(scale.recording.intervals(observed.values[:, target]))
    ends = scale.encode(np.where(stated[0] < stated[1], stated, recorded))
    return np.where(np.isinf(ends), ends, bounded(ends))
