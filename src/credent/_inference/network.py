"""Sampling a network's posterior, and the functions that the draws stand for."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from credent._engines.chain import Engine, Tuning
from credent._engines.compiled import CompiledEngine, NetworkDensity, forward
from credent._inference.driver import Options, Plan, chain_generator, check_size, run_chains
from credent._inference.methods import MCLMC
from credent._inference.posterior import Components
from credent._inference.trace import Trace
from credent._inference.tuning import Tuner
from credent._inference.tuning.ensemble import EnsembleTuner
from credent._inference.tuning.metric import scale_of
from credent._inference.tuning.windowed import WindowedTuner
from credent._model import Data, Likelihood, Model
from credent._types import Array

_OPENING = Plan(MCLMC(n_steps=100), chains=1, warmup=20, draws=1)


def sample_network(
    model: Model,
    data: Data,
    plan: Plan,
    options: Options,
    *,
    device: str = "cpu",
    previous: Trace | None = None,
) -> Trace:
    """Run chains from scattered starts, or on from the end of a `previous` trace of this model."""
    engine = _choose_engine(model, data, plan.sampler.name, device)
    tunings = None
    if previous is not None:
        sources = [chain % len(previous.draws) for chain in range(plan.chains)]
        starts = previous.draws[sources, -1].astype(np.float64)
        # An interrupted run may have stopped in mid-descent, where its settings are no sampler's.
        if previous.method == plan.sampler.name and not previous.partial:
            tunings = [_tuning_of(previous, source) for source in sources]
    else:
        generators = (chain_generator(options.seed, i, purpose=1) for i in range(plan.chains))
        starts = np.array([_scattered_start(model, rng) for rng in generators])

    tuner: Tuner = WindowedTuner(plan.sampler, model.prior.dim, plan.warmup)
    if isinstance(plan.sampler, MCLMC) and plan.sampler.metric != "dense":
        descends = previous is None and not engine.batched
        tuner = EnsembleTuner(plan.sampler, model, len(data.inputs), plan.warmup, descends)
    elif previous is None and plan.warmup and not _resumes(options):
        # From a random start, the other samplers can stall where the data still pass for noise.
        check_size(engine, tuner, plan, model.prior.dim, stored=plan.draws)
        opening = replace(_OPENING, chains=plan.chains)
        unsaved = replace(options, checkpoint=None)
        starts = sample_network(model, data, opening, unsaved, device=device).draws[:, -1]
    identity = {
        "data": vars(data),
        "model settings": model.to_record(),
        "earlier chains": previous and starts,
    }
    return run_chains(engine, tuner, starts, plan, options, identity=identity, previous=tunings)


def _resumes(options: Options) -> bool:
    return options.checkpoint is not None and Path(options.checkpoint).exists()


def _choose_engine(model: Model, data: Data, sampler: str, device: str) -> Engine:
    if device == "cpu":
        return CompiledEngine(NetworkDensity(model, data), model.prior.dim)
    from credent._engines.pytorch import open_engine

    return open_engine(model, data, sampler, device)


def _scattered_start(model: Model, rng: np.random.Generator) -> Array:
    """A random position whose activations are of order one, however wide the prior is."""
    prior = model.prior
    position = np.zeros(prior.dim)
    z = position[: len(prior.sd)]
    position[len(z) :] = -0.5
    z[:] = prior.sd
    prior_sd = prior.parameters(position)
    sd = np.full(len(z), 0.1)
    layers = model.network.layers(sd)
    for layer in layers:
        layer[:] = len(layer) ** -0.5
    layers[-1][:, model.likelihood.n_functions :] *= 0.1  # begin with even noise
    z *= np.minimum(1, sd / prior_sd) * rng.standard_normal(len(z))
    return position


def _tuning_of(trace: Trace, chain: int) -> Tuning:
    settings = {name: values[chain] for name, values in trace.settings.items()}
    scale = scale_of(settings["inverse_mass"], trace.draws.shape[-1])
    return Tuning(scale, float(settings["step_size"]), float(settings.get("n_steps", 1)))


class SampledPosterior:
    """The posterior that positions (chain, draw, dim) stand for."""

    def __init__(self, model: Model, positions: Array) -> None:
        self._model, self._positions = model, positions

    @property
    def likelihood(self) -> Likelihood:
        return self._model.likelihood

    @property
    def shape(self) -> tuple[int, int]:
        return self._positions.shape[0], self._positions.shape[1]

    def functions(self, inputs: Array) -> Array:
        count = self.likelihood.n_functions
        outputs = forward(self._model.network, self._parameters, inputs)
        return outputs[..., :count].astype(np.float64).reshape(*self.shape, len(inputs), count)

    def components(self, inputs: Array) -> Components:
        likelihood, network = self.likelihood, self._model.network
        outputs = forward(network, self._parameters, inputs).astype(np.float64)
        if likelihood.noise == "varying":
            sd = likelihood.learned_sd(outputs[..., likelihood.n_functions :])
        elif likelihood.noise == "constant":
            raw = self._parameters[:, None, network.n_weights :]
            sd = likelihood.learned_sd(raw.astype(np.float64))
        else:
            sd = np.array(likelihood.noise_unit)[None, None]
        return Components(outputs[..., : likelihood.n_functions], np.zeros((1, 1, 1)), sd**2)

    @cached_property
    def _parameters(self) -> Array:
        """(draw, parameter), chain by chain."""
        prior = self._model.prior
        return np.concatenate([prior.parameters(c).astype(np.float32) for c in self._positions])
