"""Targets from which exact, independent draws can be had, to judge samplers by."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import log_expit

from credent import Density
from credent._models import Bernoulli, Continuous, Data, Model, Network, Noise, Prior
from credent._models.compiled.density import NetworkDensity

N_EXACT = 200_000


@dataclass(frozen=True, eq=False)
class Target:
    """`exact` is (draw, dim). A network's density also has `.model` and `.data`, for any engine."""

    density: Density
    exact: np.ndarray


def conjugate_posterior(inputs, targets, noise):
    """The mean and covariance of (weights, bias) under a N(0, 1) prior."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    covariance = np.linalg.inv(np.eye(design.shape[1]) + design.T @ design / noise**2)
    return covariance @ design.T @ targets / noise**2, covariance


@cache
def correlated_regression():
    """A linear network whose inputs are correlated, off centre and of unlike scales."""
    rng, noise = np.random.default_rng(0), 0.5
    inputs = (rng.normal(size=(12, 1)) + 0.4 * rng.normal(size=(12, 3)) + 0.5) * [1, 3, 10]
    targets = inputs @ [1, -0.5, 0.1] + noise * rng.normal(size=12)
    family = Continuous(Noise("known", (noise,)))
    model = Model(Network((3, 1), "tanh"), family, Prior.fixed(np.ones(4)))
    exact = rng.multivariate_normal(*conjugate_posterior(inputs, targets, noise), N_EXACT)
    return Target(NetworkDensity(model, Data(inputs, targets[:, None])), exact)


@cache
def hierarchical_classifier():
    """One tanh unit with nested prior scales: skewed, and with two mirrored modes.

    A Bernoulli likelihood is at most 1, so rejection from the prior gives exact draws.
    """
    rng = np.random.default_rng(0)
    x, y = np.array([-2.0, -1.0, 1.5]), np.array([0.0, 0.0, 1.0])
    prior = Prior(np.array([1.0, 1.0, 2.0, 1.0]), np.array([0, -1, 1, -1]), np.array([-1, 0]))
    positions = prior.sample(rng, 8 * N_EXACT)
    slope, offset, height, bias = prior.parameters(positions).T[..., None]
    logits = height * np.tanh(slope * x + offset) + bias
    log_likelihood = log_expit((2 * y - 1) * logits).sum(axis=1)
    exact = positions[np.log(rng.random(len(positions))) < log_likelihood]
    model = Model(Network((1, 1, 1), "tanh"), Bernoulli(), prior)
    return Target(NetworkDensity(model, Data(x[:, None], y[:, None])), exact)


@cache
def skewed_function():
    """A NumPy density: a linear mixture of the logs of gamma variables, skewed and correlated."""
    shapes = np.array([1.0, 2.0, 5.0])
    mixing = np.array([[1.0, 0.0, 0.0], [2.0, 3.0, 0.0], [-0.1, 0.1, 0.3]])
    unmixing = np.linalg.inv(mixing)

    def logp_and_grad(q):
        logs = unmixing @ q
        gammas = np.exp(np.minimum(logs, 300))
        return shapes @ logs - gammas.sum(), (shapes - gammas) @ unmixing

    exact = np.log(np.random.default_rng(0).gamma(shapes, size=(N_EXACT, 3))) @ mixing.T
    return Target(Density(logp_and_grad), exact)


NETWORK_TARGETS = (correlated_regression, hierarchical_classifier)
