"""A tiny model for each family, on which to compare the engines."""

from dataclasses import replace

import numpy as np

from credent._data.architecture import build_model
from credent._models import (
    Bernoulli,
    Categorical,
    Continuous,
    Count,
    Data,
    Model,
    Network,
    Noise,
    Ordered,
    Prior,
)
from credent._models.distributions.shapes import SHAPES
from credent._models.families import ClassFamily
from credent._models.monotonic import constrained
from credent._models.posterior.base import DrawnPosterior
from credent._models.posterior.function import NetworkFunction

UNITS = (0.7, 1.3)
FAMILIES = [
    *(
        Continuous(Noise(kind, UNITS, floor=(0.0, 0.1)), shape)
        for shape in SHAPES
        for kind in ("known", "constant", "varying")
    ),
    Continuous(Noise("varying", UNITS, swing=5.0)),
    Count(Noise("constant", UNITS)),
    Count(Noise("varying", UNITS, swing=np.log(3))),
    Ordered(3),
    Ordered(6),
    Bernoulli(),
    Categorical(3),
]


def name_of(family):
    detail = family.n_classes if isinstance(family, ClassFamily) else family.noise.kind
    return f"{family.name}-{detail}"


def known_noise(sd):
    return Continuous(Noise("known", (sd,)))


def model_of(n_inputs, family, hidden, activation="tanh", prior="hierarchical", trend=False):
    """Under the activation "monotone" its inputs take each direction in turn, and none."""
    model = build_model([1] * n_inputs, hidden, activation, family, prior, trend and bool(hidden))
    has_directions = activation == "monotone" and not isinstance(family, Categorical)
    return constrained(model, np.resize([1, 0, -1], n_inputs) * has_directions)


def drawn(model, positions):
    """The posterior that positions (chain, draw, dim) stand for."""
    parameters = model.prior.parameters(positions)
    return DrawnPosterior(
        model.family, NetworkFunction(model.network, embedding=model.embedding), parameters
    )


def random_data(rng, n_rows, n_inputs, family, plain=False):
    """Unless `plain`, with every field that the family takes, and every kind of interval."""
    inputs, shape = rng.normal(size=(n_rows, n_inputs)), (n_rows, family.n_functions)
    if isinstance(family, ClassFamily):
        data = Data(inputs, rng.integers(family.n_classes, size=(n_rows, 1)).astype(float))
    elif isinstance(family, Count):
        exposure = np.exp(rng.uniform(-2, 5, shape))
        data = Data(inputs, rng.poisson(exposure).astype(float), exposure=exposure)
    else:
        data = Data(inputs, rng.normal(size=shape), rng.uniform(0, 1, shape))
    if not isinstance(family, ClassFamily):
        data.targets[2::5, -1] = np.nan
    if plain:
        return data
    if isinstance(family, Continuous):
        reaches = np.array([[0, 0], [np.inf, 0], [0, np.inf], [0.3, 0.4]])
        below, above = reaches[np.arange(data.targets.size).reshape(shape) // 3 % 4].transpose(
            2, 0, 1
        )
        data = replace(data, lower=data.targets - below, upper=data.targets + above)
    return replace(data, weights=rng.uniform(0, 2, (n_rows, 1)))


def problem(family, activation, hidden=(4, 3), plain=False, trend=False):
    """A hierarchical model, its data and a position."""
    rng = np.random.default_rng(0)
    network = Network((2, *hidden, family.n_outputs), activation, trend)
    size = network.n_weights + family.n_parameters
    prior = Prior(rng.uniform(0.5, 2, size), rng.integers(-1, 3, size), np.array([-1, 0, 1]))
    data = random_data(rng, 7, 2, family, plain)
    return Model(network, family, prior), data, rng.normal(0, 0.5, prior.dim)
