"""The two priors that a network can be given."""

import numpy as np

from credent._model.likelihood import Likelihood
from credent._model.network import Network
from credent._model.prior import NO_SCALE, Prior

NOISE_LEVEL_SD = 2.0  # of the log of the noise
NOISE_WEIGHT_SD = 0.2  # more freedom lets a chain explain a hard region away as noise


def fixed_prior(network: Network, likelihood: Likelihood, sd: float) -> Prior:
    sds = np.full(network.n_weights + likelihood.n_parameters, sd)
    sds[network.n_weights :] = NOISE_LEVEL_SD
    return Prior.fixed(sds)


def hierarchical_prior(network: Network, likelihood: Likelihood) -> Prior:
    """A learned scale for each input, each later hidden layer and each output."""
    size = network.n_weights + likelihood.n_parameters
    sd, group = np.ones(size), np.full(size, NO_SCALE)
    sds, groups = network.layers(sd), network.layers(group)
    parents: list[int] = []

    def new_scale(parent: int = NO_SCALE) -> int:
        parents.append(parent)
        return len(parents) - 1

    # A product of two half-normals piles up near zero, which switches useless inputs off.
    all_inputs = new_scale()
    for from_input in groups[0][:-1]:
        from_input[:] = new_scale(new_scale(all_inputs))
    for layer in groups[1:-1]:
        layer[:-1] = new_scale()
    noise_from = likelihood.n_functions
    for to_output in groups[-1][:-1, 0 if len(groups) > 1 else noise_from :].T:
        to_output[:] = new_scale()

    sds[-1][:-1, noise_from:] = NOISE_WEIGHT_SD
    sds[-1][-1, noise_from:] = sd[network.n_weights :] = NOISE_LEVEL_SD
    return Prior(sd, group, np.array(parents, dtype=np.int64))
