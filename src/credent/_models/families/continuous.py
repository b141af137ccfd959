"""Measurements that are a function plus noise, known exactly or only to lie in an interval."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from credent._models.data import Data
from credent._models.distributions import Distribution
from credent._models.distributions.mixture import LogMixture, Mixture
from credent._models.distributions.shapes import SHAPES, Shape
from credent._models.families.base import ValueFamily, by_row, diagonals
from credent._models.operations import NUMPY, Operations
from credent._models.scale import Scale
from credent._types import Array

# On a log scale a mean grows as exp(sd²/2), so each draw's sd is capped at this times the median.
MAX_RELATIVE_LOG_SD = 1.5
# A heavy-tailed likelihood is meant to absorb outliers, so none counts for more sds than this.
# The cap lowers the mean absolute residual under Student's t by 1%.
MAX_HEAVY_TAILED_RESIDUAL = 4.0


class _Intervals(NamedTuple):
    """Intervals in sds from the function, `reflected` so that their midpoints are not negative."""

    inexact: Array
    reflected: Array
    is_open: Array
    start: Array
    width: Array
    log_probability: Array


@dataclass(frozen=True)
class Continuous(ValueFamily):
    """A function plus noise, whose size is always stated as a standard deviation.

    shape_name, predictive_shape_name: keys of SHAPES. Predictions take the second, if it is given.
    """

    kind = "continuous"
    shape_name: str = "gaussian"
    predictive_shape_name: str | None = None

    @property
    def name(self) -> str:
        return self.shape_name

    @property
    def shape(self) -> Shape:
        return SHAPES[self.shape_name]

    def scatter(self, raw: Array, data: Data, ops: Operations = NUMPY) -> Array:
        variance = self.noise.variance(self._split(raw)[1], ops)
        return variance if data.errors is None else variance + data.errors**2

    def log_density(self, raw: Array, data: Data, ops: Operations = NUMPY) -> Array:
        functions, sd = self._split(raw)[0], self.scatter(raw, data, ops) ** 0.5
        missing = ops.isnan(data.targets)
        # Zeroing a missing target's residual keeps NaN out of autograd.
        z = ops.where(missing, 0, data.targets - functions) / sd
        terms = self.shape.logpdf(z, ops) - ops.log(sd)
        if intervals := self._intervals(functions, sd, data, ops):
            terms = ops.where(intervals.inexact, intervals.log_probability, terms)
        return ops.where(missing, 0, terms)

    def cdf_range(self, raw: Array, data: Data) -> Array:
        functions, sd = self._split(raw)[0], np.sqrt(self.scatter(raw, data))
        if data.lower is None or data.upper is None:
            return np.stack([self.shape.cdf((data.targets - functions) / sd)] * 2)
        return np.stack(
            [self.shape.cdf((end - functions) / sd) for end in (data.lower, data.upper)]
        )

    def residuals(self, raw: Array, data: Data) -> Array:
        exact = (data.targets - self._split(raw)[0]) / np.sqrt(self.scatter(raw, data))
        if data.lower is None:
            return exact
        resized = super().residuals(raw, data) * self.shape.mean_absolute * math.sqrt(math.pi / 2)
        return np.where(data.inexact, resized, exact)

    def residual_sizes(self, residuals: Array) -> Array:
        largest = math.inf if self.shape_name == "gaussian" else MAX_HEAVY_TAILED_RESIDUAL
        return np.minimum(np.abs(residuals), largest) / self.shape.mean_absolute

    def distribution(
        self, raw: Array, variance: Array, target: int, scale: Scale, new: Data
    ) -> Distribution:
        location = scale.unscale(by_row(raw, raw, target))
        noise = by_row(self.noise.variance(self._split(raw)[1]), raw, target) * scale.unit**2
        if math.isfinite(scale.ceiling):
            noise = np.minimum(noise, MAX_RELATIVE_LOG_SD**2 * np.median(noise, axis=1)[:, None])
        total = noise + by_row(variance, raw, target) * scale.unit**2
        if self.noise.is_misfit:
            noise = by_row(np.square(self.noise.floor), raw, target) * scale.unit**2
        if new.errors is not None:
            added = new.errors[:, target, None] ** 2
            if scale.log:  # add this much to the variance of y, without changing its mean
                added = np.log1p(added * np.exp(-2 * (location + total)))
                location = location - added / 2
            noise, total = noise + added, total + added

        if scale.link:
            truth = LogMixture(
                location, np.sqrt(total), self.shape, noise / total, scale.link, scale.mean_cap
            )
            return scale.recording.applied_to(truth)
        shape = SHAPES[self.predictive_shape_name or self.shape_name]
        return scale.recording.applied_to(Mixture(location, np.sqrt(total), shape, noise / total))

    def _gradient(self, raw: Array, data: Data) -> Array:
        (functions, noise), variance = self._split(raw), self.scatter(raw, data)
        sd = np.sqrt(variance)
        z = (data.targets - functions) / sd
        on_shift = -self.shape.score(z)
        slopes = np.stack([on_shift, z * on_shift - 1])  # in the function in sds, and in log sd
        if intervals := self._intervals(functions, sd, data, NUMPY):
            slopes = np.where(intervals.inexact, self._interval_slopes(intervals), slopes)
        on_shift, on_log_sd = np.where(np.isnan(data.targets), 0, slopes)
        return np.hstack([on_shift / sd, self.noise.chain_rule(noise, on_log_sd / (2 * variance))])

    def _information_root(self, raw: Array, data: Data) -> Array:
        seen = ~np.isnan(data.targets)
        return diagonals(np.sqrt(seen * self.shape.information / self.scatter(raw, data)))

    def _intervals(
        self, functions: Array, sd: Array, data: Data, ops: Operations
    ) -> _Intervals | None:
        if data.lower is None or data.upper is None:
            return None
        lower, upper = data.lower, data.upper
        inexact, is_open = lower < upper, upper - lower == math.inf
        reflected = lower + upper < 2 * functions
        start = (
            ops.where(inexact, ops.where(reflected, functions - upper, lower - functions), 0) / sd
        )
        width = ops.where(inexact & ~is_open, upper - lower, 1) / sd
        closed = self.shape.log_probability(ops.where(is_open, 0, start), width, ops)
        log_probability = ops.where(is_open, self.shape.log_tail(start, ops), closed)
        return _Intervals(inexact, reflected, is_open, start, width, log_probability)

    def _interval_slopes(self, intervals: _Intervals) -> Array:
        start, stop = intervals.start, intervals.start + intervals.width
        at_start = np.exp(self.shape.logpdf(start) - intervals.log_probability)
        at_stop = np.exp(self.shape.logpdf(stop) - intervals.log_probability) * ~intervals.is_open
        sign = np.where(intervals.reflected, -1, 1)
        return np.stack([sign * (at_start - at_stop), start * at_start - stop * at_stop])
