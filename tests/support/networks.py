"""A tiny model for each likelihood, on which to compare the engines."""

import numpy as np

from credent._model import Data, Likelihood, Model, Network, Prior

LIKELIHOODS = [
    *(
        Likelihood(family, 2, noise, (0.7, 1.3))
        for family in ("gaussian", "student")
        for noise in ("known", "constant", "varying")
    ),
    Likelihood("bernoulli", 1),
    Likelihood("categorical", 3),
]


def problem(likelihood, activation, hidden=(4, 3)):
    """A hierarchical model, on rows with a gap and known errors."""
    rng = np.random.default_rng(0)
    network = Network((2, *hidden, likelihood.n_outputs), activation)
    size = network.n_weights + likelihood.n_parameters
    prior = Prior(rng.uniform(0.5, 2, size), rng.integers(-1, 3, size), np.array([-1, 0, 1]))
    inputs = rng.normal(size=(7, 2))
    if likelihood.is_regression:
        data = Data(inputs, rng.normal(size=(7, 2)), rng.uniform(0, 1, (7, 2)))
        data.targets[2, 1] = np.nan
    else:
        data = Data(inputs, rng.integers(max(2, likelihood.n_functions), size=(7, 1)))
    return Model(network, likelihood, prior), data, rng.normal(0, 0.5, prior.dim)
