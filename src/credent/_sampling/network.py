"""Sampling a network's posterior."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from credent._engines.chain import Engine, Tuning
from credent._engines.compiled import CompiledEngine, NetworkDensity
from credent._models import Data, Model, Recipe
from credent._models.blocks import start_sds
from credent._models.prior import NO_SCALE
from credent._sampling.driver import Options, chain_generator, check_size, run_chains
from credent._sampling.methods import MCLMC
from credent._sampling.plan import Plan, Workload
from credent._sampling.stopping import Stopping
from credent._sampling.trace import Trace
from credent._sampling.tuning.ensemble import EnsembleTuner
from credent._sampling.tuning.holding_out import HoldingOut
from credent._sampling.tuning.metric import scale_of
from credent._sampling.tuning.timetable import Doubling, scored_iterations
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
    recipe: Recipe | None = None,
    identity: dict[str, Any] | None = None,
    budget: Workload | None = None,
) -> Trace:
    """Run chains from scattered starts, or on from the end of a `previous` trace of this model.

    identity: what a checkpoint knows the problem by, if not the model and the data as they are.
    budget: the most that the default sampler may spend, if held-out rows are to end its run.

    If the data have folds, the trace's `warmup_draws` are those that predict them.
    """
    engine = _choose_engine(model, data, plan.sampler.name, device)
    recipe, dim, tunings = recipe or Recipe(rows_for_mini_batches=math.inf), model.prior.dim, None
    if previous is not None:
        sources = [chain % len(previous.draws) for chain in range(plan.chains)]
        starts = previous.draws[sources, -1].astype(np.float64)
        # An interrupted run may have stopped in mid-descent, where its settings are no sampler's.
        if previous.method == plan.sampler.name and not previous.partial:
            tunings = [_tuning_of(previous, source) for source in sources]
    else:
        starts = np.array(
            [_scattered_start(model, recipe, options.seed, i) for i in range(plan.chains)]
        )

    workload = Workload(len(data), dim, recipe, warm=previous is not None)
    may_descend = previous is None and not engine.batched and _can_restrain(data, model, recipe)
    if (tuner := plan.sampler._network_tuner(model, workload, plan.warmup, may_descend)) is None:
        tuner = plan.sampler._tuner(dim, plan.warmup)
        if previous is None and plan.warmup and not _resumes(options):
            # From a random start, such a run can stall where the data still pass for noise.
            check_size(engine, tuner, plan, dim, stored=plan.draws)
            opening, unsaved = (
                replace(_OPENING, chains=plan.chains),
                replace(options, checkpoint=None),
            )
            trace = sample_network(model, data, opening, unsaved, device=device, recipe=recipe)
            starts = trace.draws[:, -1]
    scored, stopping = range(0), None
    if data.folds is not None:
        scored = scored_iterations(plan.warmup, recipe)
        holding_out = HoldingOut.around(tuner, model, data, scored.stop)
        if budget and (longest := Doubling.within(budget, plan.draws, may_descend)):
            stopping = Stopping(cast(EnsembleTuner, tuner), holding_out, longest)
            plan, scored = replace(plan, warmup=longest.warmup), longest.ending_after(1).scored
            tuner = stopping.tuner(plan.warmup)
        elif scored:
            tuner = holding_out
    identity = identity or {"data": data.fields, "model settings": model.to_record()}
    trace = run_chains(
        engine,
        tuner,
        starts,
        plan,
        options,
        identity={**identity, "earlier chains": previous and starts},
        kept_warmup=plan.warmup - scored.start if scored else 0,
        previous=tunings,
        recipe=recipe,
        stopping=stopping,
    )
    if not scored or trace.warmup_draws is None:
        return trace
    first = scored.start
    if stopping:
        scored = stopping.timetables[trace.warmup_stats["potential_energy"].shape[1]].scored
    return replace(trace, warmup_draws=trace.warmup_draws[:, np.array(scored) - first])


def _can_restrain(data: Data, model: Model, recipe: Recipe) -> bool:
    """Whether there are rows enough to keep an optimiser from fitting the noise.

    A limit does not count, since any function far enough beyond it fits it perfectly.
    """
    n_rows, input_weights = len(data), math.prod(model.network.widths[:2])
    if data.lower is not None and data.upper is not None:
        n_rows -= int(np.isinf(data.upper - data.lower).all(axis=1).sum())
    needed = recipe.rows_per_input_weight_to_descend * input_weights
    return n_rows >= max(recipe.rows_to_descend, needed)


def _resumes(options: Options) -> bool:
    return options.checkpoint is not None and Path(options.checkpoint).exists()


def _choose_engine(model: Model, data: Data, sampler: str, device: str) -> Engine:
    if device == "cpu":
        return CompiledEngine(NetworkDensity(model, data), model.prior.dim)
    from credent._engines.pytorch import open_engine

    return open_engine(model, data, sampler, device)


def _scattered_start(model: Model, recipe: Recipe, seed: int, index: int) -> Array:
    """A random position whose activations are of order one, however wide the prior is."""
    prior, rng = model.prior, chain_generator(seed, index, purpose=1)
    position = np.zeros(prior.dim)
    z = position[: len(prior.sd)]
    log_scales = position[len(z) :]
    of_noise = model.network.layers(prior.group)[-1][:, model.family.n_functions :]
    log_scales[:] = recipe.first_log_scale
    log_scales[of_noise[of_noise != NO_SCALE]] = recipe.first_log_noise_scale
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
