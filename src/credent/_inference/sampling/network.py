"""Sampling a network's posterior."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from credent._inference.engines.chain import Engine, Tuning
from credent._inference.engines.compiled import CompiledEngine
from credent._inference.sampling.driver import Options, chain_generator, check_size, run_chains
from credent._inference.sampling.methods import MCLMC
from credent._inference.sampling.phases import Phases
from credent._inference.sampling.plan import Plan, Workload
from credent._inference.sampling.schedule import AdaptiveSchedule, FixedSchedule, Schedule
from credent._inference.sampling.trace import Trace
from credent._inference.sampling.tuning.ensemble import MEMORY_STEPS, EnsembleTuner
from credent._inference.sampling.tuning.metric import scale_of
from credent._inference.sampling.tuning.windowed import windowed_tuner
from credent._models import Data, Model
from credent._models.blocks import start_sds
from credent._models.compiled.density import NetworkDensity
from credent._models.prior import NO_SCALE
from credent._models.table_sizes import MEDIUM_TABLE, fits_lanes
from credent._types import Array

# A short run of MCLMC that finds a start for any other sampler.
_INITIAL_RUN = Plan(MCLMC(n_steps=100), chains=1, warmup=20, draws=1)
MIN_CHAINS_IN_LANES = 8  # with fewer, too many SIMD lanes would be idle
INITIAL_LOG_NOISE_SCALE = -2.5  # small, so that the noise starts nearly constant over the inputs


def runs_in_phases(sampler: Any) -> bool:
    """Whether its warm-up works from a random start, and can change the rows' weights midway."""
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
    """Run chains from scattered starts, or from the end of a `previous` trace of this model.

    until_settled: whether warm-up ends once the fit stops improving, within the workload's budget.
    identity: what must match for a checkpoint to resume.

    If the data have weightings, the trace's `warmup_draws` are the last ones made under them.
    """
    sampler, dim, tunings = plan.sampler, model.prior.dim, None
    engine = _choose_engine(model, model.embed(data), plan, device)
    if previous is not None:
        sources = [chain % len(previous.draws) for chain in range(plan.chains)]
        starts = previous.draws[sources, -1].astype(np.float64)
        # An interrupted run may have stopped early in warm-up, with a tuning unfit for sampling.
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
            # From a random start, such a sampler can stall where it explains the data as noise.
            check_size(engine, windowed, plan, dim, stored=plan.draws)
            initial = replace(_INITIAL_RUN, chains=plan.chains)
            unsaved = replace(options, checkpoint=None)
            starts = sample_network(model, data, initial, unsaved, device=device).draws[:, -1]
        return run_chains(
            engine, windowed, starts, plan, options, identity=identity, previous=tunings
        )

    sampler = cast(MCLMC, sampler)
    workload = workload or Workload(len(data), dim, warm=bool(previous))
    may_start_on_batches = previous is None and not engine.batched and sampler.step_size is None
    on_batches = workload.mini_batch or (may_start_on_batches and len(data) >= MEDIUM_TABLE)
    steps = sampler.n_steps or MEMORY_STEPS
    schedule: Schedule = FixedSchedule(workload, plan.warmup, plan.draws, steps, on_batches)
    if until_settled:
        schedule = AdaptiveSchedule(workload, plan.draws, on_batches)
        plan = replace(plan, warmup=schedule.longest_warmup)
    tuner = EnsembleTuner(sampler, model, workload, schedule.after([]))
    phases = Phases(tuner, schedule, cast(NetworkDensity, engine.density))
    return run_chains(engine, tuner, starts, plan, options, identity=identity, stages=phases)


def _choose_engine(model: Model, data: Data, plan: Plan, device: str) -> Engine:
    if device == "cpu":
        is_diagonal = (
            runs_in_phases(plan.sampler) and np.asarray(plan.sampler.inverse_mass).ndim < 2
        )
        in_lanes = (
            is_diagonal and fits_lanes(*data.inputs.shape) and plan.chains >= MIN_CHAINS_IN_LANES
        )
        return CompiledEngine(NetworkDensity(model, data), model.prior.dim, in_lanes)
    from credent._inference.engines.pytorch import open_engine

    return open_engine(model, data, plan.sampler.name, device)


def _scattered_start(model: Model, seed: int, index: int) -> Array:
    """A random position whose activations are of order one, however wide the prior is."""
    prior, rng = model.prior, chain_generator(seed, index, purpose=1)
    position = np.zeros(prior.dim)
    z = position[: len(prior.sd)]
    of_noise = model.network.layers(prior.group)[-1][:, model.family.n_functions :]
    position[len(z) + of_noise[of_noise != NO_SCALE]] = INITIAL_LOG_NOISE_SCALE
    z[:] = prior.sd
    prior_sd = replace(prior, bends=None).parameters(position)
    sd = start_sds(model.blocks)
    model.network.layers(sd)[-1][:, model.family.n_functions :] *= 0.1
    is_signed = False if prior.bends is None else prior.bends[0] == 0
    z *= np.minimum(1, sd / prior_sd) ** np.where(is_signed, 0.5, 1) * rng.standard_normal(len(z))
    return position


def _tuning_of(trace: Trace, chain: int) -> Tuning:
    settings = {name: values[chain] for name, values in trace.settings.items()}
    scale = scale_of(settings["inverse_mass"], trace.draws.shape[-1])
    return Tuning(scale, float(settings["step_size"]), float(settings.get("n_steps", 1)))
