"""The negative binomial likelihood of counts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, expit, log_expit

from credent._models.data import Data
from credent._models.distributions import Distribution
from credent._models.distributions.counts import MAX_LOG_MEAN, Counts, cumulative, log_mass
from credent._models.families.base import ValueFamily, by_row
from credent._models.operations import NUMPY, Operations
from credent._models.scale import Scale
from credent._types import Array


@dataclass(frozen=True)
class Count(ValueFamily):
    """The function is the log of the mean per unit of exposure.

    The noise is the relative sd of the rate, so the variance is mean + (noise · mean)². As it
    vanishes, the distribution becomes Poisson.
    """

    kind = "count"
    has_laplace = False

    def log_density(self, raw: Array, data: Data, ops: Operations = NUMPY) -> Array:
        missing = ops.isnan(data.targets)
        counts = ops.where(missing, 0, data.targets)
        return ops.where(
            missing, 0, log_mass(counts, *self._log_mean_and_size(raw, data, ops), ops)
        )

    def cdf_range(self, raw: Array, data: Data) -> Array:
        log_mean, size = self._log_mean_and_size(raw, data)
        up_to = cumulative(data.targets, log_mean, size)
        return np.stack([up_to - np.exp(log_mass(data.targets, log_mean, size)), up_to])

    def scatter(self, raw: Array, data: Data) -> Array:
        log_mean, size = self._log_mean_and_size(raw, data)
        return 1 / (np.exp(log_mean) + 1) + 1 / size  # as for log(count + 1)

    def distribution(
        self, raw: Array, variance: Array, target: int, scale: Scale, new: Data
    ) -> Distribution:
        log_mean = scale.unscale(by_row(raw, raw, target))
        if new.exposure is not None:
            log_mean = log_mean + np.log(new.exposure[:, target, None])
        size = 1 / by_row(self.noise.variance(self._split(raw)[1]), raw, target)
        return Counts(np.minimum(log_mean, MAX_LOG_MEAN), size)

    def _gradient(self, raw: Array, data: Data) -> Array:
        (log_mean, size), counts = self._log_mean_and_size(raw, data), data.targets
        log_odds = log_mean - np.log(size)
        on_functions = counts - (counts + size) * expit(log_odds)
        on_size = (
            digamma(counts + size) - digamma(size) + log_expit(-log_odds) - on_functions / size
        )
        on_functions, on_variance = np.where(
            np.isnan(counts), 0, [on_functions, -on_size * size**2]
        )
        return np.hstack([on_functions, self.noise.chain_rule(self._split(raw)[1], on_variance)])

    def _log_mean_and_size(
        self, raw: Array, data: Data, ops: Operations = NUMPY
    ) -> tuple[Array, Array]:
        functions, noise = self._split(raw)
        log_mean = functions if data.exposure is None else functions + ops.log(data.exposure)
        return log_mean, 1 / self.noise.variance(noise, ops)
