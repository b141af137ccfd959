"""What "auto" means: the network, its prior and the sampling budget, from the data's shape alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from credent._inference.driver import Plan
from credent._inference.methods import MCLMC, RandomWalk, Sampler
from credent._inference.tuning.ensemble import K
from credent._model import Likelihood, Model, Network, Prior
from credent._model.prior import NO_SCALE


def choose_model(
    n_rows: int,
    n_inputs: int,
    likelihood: Likelihood,
    *,
    hidden: Sequence[int] | str,
    activation: str,
    prior: float | str,
    method: str,
) -> Model:
    if isinstance(hidden, str):
        hidden = () if method == "exact" else (32, 32)
    network = Network(
        (n_inputs, *map(int, hidden), likelihood.n_outputs),
        "silu" if activation == "auto" else activation,
    )
    if isinstance(prior, str):
        return Model(network, likelihood, _hierarchical_prior(network, likelihood))
    sd = np.full(network.n_weights + likelihood.n_parameters, float(prior))
    sd[network.n_weights :] = 2.0
    return Model(network, likelihood, Prior.fixed(sd))


def _hierarchical_prior(network: Network, likelihood: Likelihood) -> Prior:
    size = network.n_weights + likelihood.n_parameters
    sd, group, parents = np.ones(size), np.full(size, NO_SCALE), []

    def new_scale(parent: int = NO_SCALE) -> int:
        parents.append(parent)
        return len(parents) - 1

    groups, sds = network.layers(group), network.layers(sd)
    n = likelihood.n_functions
    shared = new_scale() if K.get("global", 1) else NO_SCALE
    for row in groups[0][:-1]:
        row[:] = new_scale(shared)
    sds[0][:-1] *= K.get("sd_in", 1.0)
    for layer, s in zip(groups[1:-1], sds[1:-1]):
        layer[:-1] = new_scale()
        s[:-1] *= K.get("sd_mid", 1.0) * (len(s) - 1) ** -K.get("fan", 0.0)
    for s in sds[:-1]:
        s[-1] = K.get("sd_b", 1.0)
    if len(groups) > 1:
        for column in groups[-1][:-1].T:
            column[:] = new_scale()
        sds[-1][:-1] *= (len(sds[-1]) - 1) ** -K.get("fan", 0.0)
        sds[-1][:-1, :n] *= K.get("sd_out", 1.0)
        sds[-1][:-1, n:] *= K.get("sd_noise", 1.0)
    elif likelihood.noise == "varying":
        groups[0][:-1, n:] = new_scale()
    sds[-1][-1, n:] = sd[network.n_weights :] = 2.0
    return Prior(sd, group, np.array(parents, dtype=np.int64))


def choose_plan(
    model: Model,
    n_rows: int,
    sampler: Sampler,
    *,
    chains: int | None,
    warmup: int | None,
    draws: int | None,
    effort: float,
    warm: bool,
) -> Plan:
    if isinstance(sampler, MCLMC):
        steps = 10_000 * effort * max(1, min(10, 1e6 / ((n_rows + 50) * model.prior.dim)))
        default_chains, default_draws = 8, 50
        default_warmup = 12 if warm else 50
        if sampler.n_steps is None:
            sampler = replace(sampler, n_steps=max(4, round(steps / (300 if warm else 100))))
    else:
        length = effort * (10_000 if isinstance(sampler, RandomWalk) else 500)
        default_chains, default_draws = 4, max(4, round(length))
        default_warmup = max(20, round(length / (4 if warm else 1)))
    return Plan(
        sampler,
        default_chains if chains is None else chains,
        default_warmup if warmup is None else warmup,
        default_draws if draws is None else draws,
    )
