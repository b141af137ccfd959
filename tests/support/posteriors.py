"""Posteriors whose draws are written down, so that the right answer is known."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from credent._inference.sampling.trace import Trace
from credent._models import Bernoulli, Categorical, Continuous, Data, Noise
from credent._models.posterior.base import Posterior


class DrawnNoise(Noise):
    """Its raw values are the sds themselves."""

    def variance(self, raw, ops=None):
        return raw**2


@dataclass
class LinearDraws(Posterior):
    """f = inputs · weights, for weights (chain, draw, input, function).

    noise: an sd that broadcasts to (chain, draw, function); None for classes.
    """

    weights: np.ndarray
    noise: Any = None
    shape_name: str = "gaussian"

    @property
    def family(self):
        n = self.weights.shape[-1]
        if self.noise is None:
            return Bernoulli() if n == 1 else Categorical(n)
        return Continuous(DrawnNoise("known", (1.0,) * n), self.shape_name)

    @property
    def shape(self):
        return self.weights.shape[:2]

    def raw(self, inputs, draws=slice(None)):
        values = sum(self.weights[:, :, None, i] * x[:, None] for i, x in enumerate(inputs.T))
        if self.noise is not None:
            sd = np.broadcast_to(self.noise, (*self.shape, self.weights.shape[-1]))[:, :, None]
            values = np.concatenate(np.broadcast_arrays(values, sd), axis=-1)
        return values.reshape(-1, *values.shape[2:])[draws]

    def gradients(self, inputs, draws=slice(None)):
        slopes = self.weights.reshape(-1, 1, *self.weights.shape[2:])[draws].mT
        return slopes.repeat(len(inputs), axis=1)

    def trace(self, method="nuts", partial=False, **stats):
        return Trace(self.weights.reshape(*self.shape, -1), stats, method, partial=partial)


def linear_posterior(X, y, noise):
    """The mean and covariance of the weights under a standard normal prior."""
    covariance = np.linalg.inv(X.T @ X / noise**2 + np.eye(X.shape[1]))
    return covariance @ X.T @ y / noise**2, covariance


def conjugate(n=200, noise=0.3, *, assumed=None, chains=4, draws=100, seed=0):
    """Exact draws for a linear regression that assumes the noise `assumed`, and its data."""
    rng, assumed = np.random.default_rng(seed), assumed or noise
    X = rng.standard_normal((n, 3))
    y = X @ [1.0, -0.5, 0.0] + rng.normal(0, noise, n)
    weights = rng.multivariate_normal(*linear_posterior(X, y, assumed), (chains, draws))
    return LinearDraws(weights[..., None], assumed), Data(X, y[:, None])
