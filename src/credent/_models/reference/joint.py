"""A prior and any likelihood of its parameters, as one density over positions."""

import math
from collections.abc import Callable

import numpy as np

from credent._models import Prior
from credent._models.density import Density
from credent._types import Array


class JointDensity(Density):
    """`log_likelihood` maps parameters to a value and its gradient."""

    def __init__(
        self, prior: Prior, log_likelihood: Callable[[Array], tuple[float, Array]]
    ) -> None:
        super().__init__(self._evaluate, prior.dim)
        self._prior, self._likelihood_at = prior, log_likelihood
        self._constant = (
            len(prior.parent) * math.log(2)
            - prior.dim * math.log(2 * math.pi) / 2
            - np.log(prior.sd).sum()
        )

    def _evaluate(self, position: Array) -> tuple[float, Array]:
        sd = self._prior.sd
        z, log_scales = np.split(position, [len(sd)])
        factors, squared_scales = np.exp(self._spread(log_scales)), np.exp(2 * log_scales)
        bent, slopes = self._prior.bent(z)
        log_likelihood, cotangent = self._likelihood_at(bent * factors)
        log_prior = self._constant + log_scales.sum() - (squared_scales.sum() + z @ (z / sd**2)) / 2
        on_scales = self._gather(cotangent * bent * factors) + 1 - squared_scales
        on_z = cotangent * slopes * factors - z / sd**2
        return log_likelihood + log_prior, np.concatenate([on_z, on_scales])

    def _spread(self, log_scales: Array) -> Array:
        """Return each parameter's log factor (..., parameter), for log scales (..., scale)."""
        return (log_scales @ self._prior.lineage.T)[..., self._prior.group]

    def _gather(self, values: Array) -> Array:
        """Apply the transpose of `_spread`."""
        return values @ self._prior.lineage[self._prior.group]
