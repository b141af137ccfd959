"""Sampling a network's posterior."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from credent._engines.chain import Engine, Tuning
from credent._engines.compiled import CompiledEngine, NetworkDensity
from credent._models import Data, Model
from credent._models.blocks import start_sds
from credent._models.prior import NO_SCALE
from credent._sampling.driver import Options, chain_generator, check_size, run_chains
from credent._sampling.methods import MCLMC
from credent._sampling.phases import Phases
from credent._sampling.plan import Plan, Workload
from credent._sampling.timetable import Doubling, Even, Timetable
from credent._sampling.trace import Trace
from credent._sampling.tuning.ensemble import EnsembleTuner
from credent._sampling.tuning.metric import scale_of
from credent._sampling.tuning.mini_batch import MiniBatchTuner
from credent._sampling.tuning.windowed import windowed_tuner
from credent._types import Array

_OPENING = Plan(MCLMC(n_steps=100), chains=1, warmup=20, draws=1)
USUAL_STEPS = 128
FIRST_LOG_NOISE_SCALE = -2.5  # the noise starts even
ROWS_TO_DESCEND, ROWS_PER_WEIGHT = 250, 10


def runs_in_phases(sampler: Any) -> bool:
    """Whether it finds its own way from a random start, and can reweigh the rows on the way."""
    return isinstance(sampler, MCLMC) and sampler.metric != "dense"


def sample_network(
    model: Model,
    data: Data,
    plan: Plan,
    options: Options,
    *,
    device: str = "cpu",
    previous: Trace | None = None,
    workload: Workload | None = None,
    until_settled: bool = False,
    identity: dict[str, Any] | None = None,
) -> Trace:
    """Run chains from scattered starts, or on from the end of a `previous` trace of this model.

    until_settled: whether the chains' fit ends the warm-up, within the `workload`'s budget.
    identity: what a checkpoint knows the run by.

    If the data have weightings, the trace's `warmup_draws` are the last ones made under them.
    """
    sampler, dim, tunings = plan.sampler, model.prior.dim, None
    engine = _choose_engine(model, model.embed(data), sampler.name, device)
    if previous is not None:
        sources = [chain % len(previous.draws) for chain in range(plan.chains)]
        starts = previous.draws[sources, -1].astype(np.float64)
        # An interrupted run may have stopped in mid-descent, where its settings are no sampler's.
        if previous.method == sampler.name and not previous.partial:
            tunings = [_tuning_of(previous, source) for source in sources]
    else:
        starts = np.array([_scattered_start(model, options.seed, i) for i in range(plan.chains)])

    if not runs_in_phases(sampler):
        windowed = windowed_tuner(sampler, dim, plan.warmup)
        if (
            previous is None
            and plan.warmup
            and not (options.checkpoint and options.checkpoint.saved)
        ):
            # From a random start, such a run can stall where the data still pass for noise.
            check_size(engine, windowed, plan, dim, stored=plan.draws)
            opening, unsaved = (
                replace(_OPENING, chains=plan.chains),
                replace(options, checkpoint=None),
            )
            starts = sample_network(model, data, opening, unsaved, device=device).draws[:, -1]
        return run_chains(
            engine, windowed, starts, plan, options, identity=identity, previous=tunings
        )

    sampler, workload = cast(MCLMC, sampler), workload or Workload(len(data), dim)
    may_descend = previous is None and not engine.batched and _can_restrain(data, model)
    steps = sampler.n_steps or USUAL_STEPS
    timetable: Timetable = Even(plan.warmup, plan.draws, steps, may_descend, previous is None)
    if until_settled:
        timetable = Doubling(workload, plan.draws, may_descend, previous is None)
        plan = replace(plan, warmup=timetable.longest_warmup)
    kind = MiniBatchTuner if workload.mini_batch else EnsembleTuner
    tuner = kind(sampler, model, workload, timetable.after([]))
    phases = Phases(tuner, timetable, cast(NetworkDensity, engine.density))
    return run_chains(engine, tuner, starts, plan, options, identity=identity, stages=phases)


def _can_restrain(data: Data, model: Model) -> bool:
    """Whether there are rows enough to keep an optimiser from fitting the noise.

    A limit does not count, since any function far enough beyond it fits it perfectly.
    """
    n_rows = len(data)
    if data.lower is not None and data.upper is not None:
        n_rows -= int(np.isinf(data.upper - data.lower).all(axis=1).sum())
    return n_rows >= max(ROWS_TO_DESCEND, ROWS_PER_WEIGHT * model.network.n_weights)


def _choose_engine(model: Model, data: Data, sampler: str, device: str) -> Engine:
    if device == "cpu":
        return CompiledEngine(NetworkDensity(model, data), model.prior.dim)
    from credent._engines.pytorch import open_engine

    return open_engine(model, data, sampler, device)


def _scattered_start(model: Model, seed: int, index: int) -> Array:
    """A random position whose activations are of order one, however wide the prior is."""
    prior, rng = model.prior, chain_generator(seed, index, purpose=1)
    position = np.zeros(prior.dim)
    z = position[: len(prior.sd)]
    of_noise = model.network.layers(prior.group)[-1][:, model.family.n_functions :]
    position[len(z) + of_noise[of_noise != NO_SCALE]] = FIRST_LOG_NOISE_SCALE
    z[:] = prior.sd
    prior_sd = prior.parameters(position)
    sd = start_sds(model.blocks)
    model.network.layers(sd)[-1][:, model.family.n_functions :] *= 0.1
    z *= np.minimum(1, sd / prior_sd) * rng.standard_normal(len(z))
    return position


def _tuning_of(trace: Trace, chain: int) -> Tuning:
    settings = {name: values[chain] for name, values in trace.settings.items()}
    scale = scale_of(settings["inverse_mass"], trace.draws.shape[-1])
    return Tuning(scale, float(settings["step_size"]), float(settings.get("n_steps", 1)))
