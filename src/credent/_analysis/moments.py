"""Predictions reduced to a centre and a variance on the model's scale, and the errors in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from credent._analysis.copula import UNKNOWN, truncated_moments
from credent._analysis.scores import LEVEL, ValuePredictions
from credent._data.measurements import Measurements
from credent._models import Count, Data, Family
from credent._models.distributions.counts import poisson_share
from credent._models.posterior.base import Components
from credent._models.posterior.mixture import common_components, common_family
from credent._types import Array

MAX_SCORE = 6.0  # of a known result, so that a mistyped one moves the others only so far
WIDTH = 2 * ndtri((1 + LEVEL) / 2)  # of a central interval, in sds
MIN_SHARE = 0.05  # of a rate's variance that remains, where the counts' own scatter leaves none
MAX_LOG_VARIANCE = 20.0  # of a rate, far from the data, so that its exponential stays finite


@dataclass(frozen=True, eq=False)
class Moments:
    """Each prediction as a single component of the `family`. The arrays are (row, target).

    centre: the mean, or for counts its logarithm.
    variance: the model's and the noise's together. For counts it is relative, and of the rate.
    """

    family: Family
    centre: Array
    variance: Array

    @classmethod
    def of(cls, family: Family, components: Components) -> Self:
        raw, within = common_components(family, components)
        functions, noise = np.split(raw, 2, axis=-1)
        centre, of_model = functions.mean(axis=0), functions.var(axis=0) + within.mean(axis=0)
        if not isinstance(family, Count):
            return cls(common_family(family), centre, of_model + noise.mean(axis=0))
        of_model = np.minimum(of_model, MAX_LOG_VARIANCE)
        variance = np.expm1(of_model + np.log1p(noise).mean(axis=0))
        return cls(common_family(family), centre + of_model / 2, variance)

    def __getitem__(self, rows: Array) -> Self:
        return replace(self, centre=self.centre[rows], variance=self.variance[rows])

    @property
    def raw(self) -> Array:
        return np.hstack([self.centre, self.variance])

    def copy(self) -> Self:
        return replace(self, centre=self.centre.copy(), variance=self.variance.copy())

    def replaced(self, where: Array, other: Self) -> Self:
        """Take the `other`'s moments where a mask, which broadcasts to (row, target), is true."""
        centre = np.where(where, other.centre, self.centre)
        return replace(self, centre=centre, variance=np.where(where, other.variance, self.variance))

    def as_predicted(self, predicted: ValuePredictions, targets: Measurements, data: Data) -> Self:
        """Take the moments from other predictions of the same rows, as far as those show them."""
        if data.exposure is not None:
            mean, ratio = predicted.mean.clip(1e-9), (predicted.upper + 1) / (predicted.lower + 1)
            of_counts = np.expm1(np.minimum((np.log(ratio) / WIDTH) ** 2, MAX_LOG_VARIANCE))
            variance = np.maximum(of_counts - 1 / mean, self.variance)
            return replace(self, centre=np.log(mean / data.exposure), variance=variance)
        quantiles = np.array([predicted.lower, predicted.median, predicted.upper])
        edges = np.transpose([scale.recording.edges for scale in targets.scales])
        is_inside = (edges[0] < quantiles) & (quantiles < edges[1])
        lower, median, upper = targets.scales.encode(quantiles)
        known = data.fields.get("errors", 0) ** 2
        with np.errstate(invalid="ignore"):
            variance = ((upper - lower) / WIDTH) ** 2 - known
            variance = np.where(is_inside.all(axis=0) & (variance > 0), variance, self.variance)
            # A median in a point mass is located by the probability of the observed value.
            low, high = _ends(data)
            score = ndtri(np.where(np.isinf(low), predicted.up_to, predicted.below))
            located = np.where(np.isinf(low), high, low) - np.sqrt(variance + known) * score
        centre = np.where(is_inside[1], median, located)
        return replace(
            self, centre=np.where(np.isfinite(centre), centre, self.centre), variance=variance
        )

    def as_normal(self, means: Array, variances: Array, data: Data) -> Self:
        """Take the moments from normal predictions of `on_functions_scale`, where there are any."""
        if data.exposure is None:
            variance = variances - data.fields.get("errors", 0) ** 2
        else:
            variance = np.expm1(variances - self._inverse_counts(means, data))
        variance = np.maximum(variance, MIN_SHARE * variances)
        centre = means if data.exposure is None else means + np.log1p(variance) / 2
        return replace(self, centre=centre, variance=variance).replaced(np.isnan(means), self)

    def scores(self, data: Data) -> Array:
        """Return the ends (2, row, target) of each value's normal score, as a copula takes them."""
        if isinstance(self.family, Count):
            ends = ndtri(self.family.cdf_range(self.raw, data).clip(0, 1))
            is_open = np.array([data.targets == 0, np.zeros(data.targets.shape, dtype=bool)])
        else:
            ends = (_ends(data) - self.centre) / self.sds(data)
            is_open = np.isinf(ends)
        ends = np.where(is_open, ends, ends.clip(-MAX_SCORE, MAX_SCORE))
        return np.where(np.isnan(data.targets), UNKNOWN, ends)

    def sds(self, data: Data) -> Array:
        """Return the sd of a measurement, or for a count that of a lognormal like it."""
        if not isinstance(self.family, Count):
            return np.sqrt(self.variance + data.fields.get("errors", 0) ** 2)
        return np.sqrt(np.log1p(self.variance + self._inverse_counts(self.centre, data)))

    def uncensored(self, data: Data) -> Array:
        """Return the targets, with each censored one at its expected value, and not its limit."""
        is_censored = np.isinf(_ends(data)).sum(axis=0) == 1
        if not is_censored.any():
            return data.targets
        expected = self.centre + self.sds(data) * truncated_moments(self.scores(data))[0]
        return np.where(is_censored, expected, data.targets)

    def with_uncensored(self, given: Sequence[int], data: Data) -> Data:
        """Make these targets `uncensored`. As regressors, values at a limit would bias a slope."""
        is_given = np.isin(np.arange(data.targets.shape[1]), given)
        return replace(data, targets=np.where(is_given, self.uncensored(data), data.targets))

    def poisson_shares(self, data: Data) -> Array:
        """Return each count's `poisson_share`. That of any other value is 0."""
        if not isinstance(self.family, Count):
            return np.zeros(self.centre.shape)
        means = 1 / self._inverse_counts(self.centre, data)
        return poisson_share(means, means + self.variance * means**2)

    def given_scores(self, means: Array, variances: Array, data: Data) -> Self:
        """Return the moments of measurements whose scores have these means and variances."""
        sds = self.sds(data)
        centre, variance = self.centre + sds * means, self.variance * variances
        if isinstance(self.family, Count):
            centre -= sds**2 * (1 - variances) / 2
            of_rate = np.expm1(sds**2 * variances) - self._inverse_counts(centre, data)
            variance = np.where(variances < 1, of_rate.clip(MIN_SHARE * variance), variance)
        return replace(self, centre=centre, variance=variance)

    def moved_to(self, other: Self, components: Components) -> Components:
        """Shift and scale components that have these moments, so that they have the other's."""
        ratio = other.variance / self.variance
        functions, noise = np.split(components.raw, 2, axis=-1)
        functions = other.centre + np.sqrt(ratio) * (functions - self.centre)
        return Components(np.dstack([functions, noise * ratio]), components.variance * ratio)

    def log_densities(self, data: Data) -> Array:
        return self.family.log_density(self.raw, data)

    @staticmethod
    def _inverse_counts(centre: Array, data: Data) -> Array:
        return np.exp(-centre.clip(-MAX_LOG_VARIANCE)) / data.fields["exposure"]


def on_functions_scale(data: Data) -> Array:
    """Return the targets (row, target), or for counts the logarithms of their rates."""
    return data.targets if data.exposure is None else np.log((data.targets + 0.5) / data.exposure)


def _ends(data: Data) -> Array:
    return np.array([data.fields.get(end, data.targets) for end in ("lower", "upper")])
