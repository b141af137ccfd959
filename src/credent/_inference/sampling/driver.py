"""The one loop behind every sampler and engine: rounds of tasks, progress, checkpoints, Ctrl-C."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from credent._checks import check_count
from credent._inference.engines.chain import STATISTICS, Chain, Engine, Tuning
from credent._inference.sampling.checkpoint import Checkpoint
from credent._inference.sampling.history import History
from credent._inference.sampling.plan import Plan
from credent._inference.sampling.progress import progress_bar
from credent._inference.sampling.task import Schedule
from credent._inference.sampling.trace import Interrupted, Trace
from credent._inference.sampling.tuning import Tuner
from credent._inference.sampling.workers import Groups, workers
from credent._types import Array

MAX_HISTORY_BYTES = 4 * 2**30


@dataclass(frozen=True)
class Options:
    seed: int
    n_jobs: int | None = -1
    progress: bool | str = "auto"
    checkpoint: Checkpoint | None = None

    def __post_init__(self) -> None:
        check_count("seed", self.seed, minimum=0)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise ValueError(f"n_jobs must be a count, or -1 for every core; got {self.n_jobs!r}.")
        if self.progress not in (True, False, "auto"):
            raise ValueError(f'progress must be True, False or "auto"; got {self.progress!r}.')


class Stage(NamedTuple):
    """A part of a run: every chain of the history goes on `until` an iteration, under one tuner."""

    history: History
    tuner: Tuner
    until: int


def chain_generator(seed: int, index: int, purpose: int) -> np.random.Generator:
    """A stream that depends on the seed and the chain's index alone."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index, purpose)))


def check_size(engine: Engine, tuner: Tuner, plan: Plan, dim: int, stored: int) -> None:
    """Refuse a run that would not fit in memory, with `stored` draws a chain."""
    draws = stored * dim * np.dtype(engine.dtype).itemsize
    stats = 8 * (plan.warmup + plan.draws) * len(STATISTICS)
    metric = tuner.initial(None).scale.nbytes
    total = plan.chains * (draws + stats + metric)
    if total > MAX_HISTORY_BYTES:
        lighter = "a diagonal metric" if metric > draws + stats else "fewer draws or less warm-up"
        raise ValueError(
            f"These chains would take {total / 2**30:,.1f} GiB, over the limit of "
            f"{MAX_HISTORY_BYTES // 2**30} GiB. Ask for fewer chains, or {lighter}."
        )


def run_chains(
    engine: Engine,
    tuner: Tuner,
    starts: Array,
    plan: Plan,
    options: Options,
    *,
    identity: dict[str, Any] | None = None,
    kept_warmup: int = 0,
    previous: list[Tuning] | None = None,
    stages: Callable[[History], Iterator[Stage]] | None = None,
) -> Trace:
    """Sample from `starts` (chain, dim). A checkpoint resumes only under one `identity`.

    kept_warmup: how many of the last draws of warm-up are stored too.
    stages: what lays out the warm-up as the run goes, if it is not simply the plan's.
    """
    check_size(engine, tuner, plan, starts.shape[1], kept_warmup + plan.draws)
    first_plan = replace(plan, warmup=0) if stages else plan
    history = _new_history(engine, tuner, starts, first_plan, options.seed, kept_warmup, previous)
    if checkpoint := options.checkpoint:
        checkpoint = checkpoint.of_run(options.seed, identity or {})
        history = checkpoint.load() or history
    try:
        if checkpoint:
            checkpoint.save(history)  # a bad path should fail before the work, not after it
        with _runner(engine, plan, options, checkpoint) as run:
            for stage in stages(history) if stages else [Stage(history, tuner, history.iterations)]:
                history = stage.history
                run(*stage)
    except KeyboardInterrupt:
        if checkpoint:
            checkpoint.save(history)
        raise Interrupted(history.to_trace(plan.sampler)) from None
    if checkpoint:
        checkpoint.save(history)
    return history.to_trace(plan.sampler)


@contextmanager
def _runner(
    engine: Engine, plan: Plan, options: Options, checkpoint: Checkpoint | None
) -> Iterator[Callable[[History, Tuner, int], None]]:
    """Gives a function that brings every chain of a history up to an iteration."""
    sampler, size = plan.sampler, plan.chains if engine.batched else engine.group_size

    def run(history: History, tuner: Tuner, until: int) -> None:
        schedule = Schedule(sampler.name, tuner, history.warmup, until, history.first_stored)
        done = sum(chain.iteration for chain in history.chains)
        while groups := _groups(history.chains, size, until):
            for first, segments in run_round(schedule, groups):
                history.add(first, segments)
                chain, stats, _ = segments[0]
                done += len(segments) * len(stats)
                stage = "warming up" if chain.iteration <= history.warmup else "sampling"
                note = sampler._progress_note(stats[:, STATISTICS.index("acceptance")])
                longest = max(
                    history.iterations, (stage != "sampling") * (plan.warmup + plan.draws)
                )
                report(done / (plan.chains * longest), f"{sampler.name}: {stage}{note}")
                if checkpoint:
                    checkpoint.save_if_due(history)

    with (
        progress_bar(options.progress) as report,
        workers(engine, -(-plan.chains // size), options.n_jobs) as run_round,
    ):
        yield run


def _groups(chains: list[Chain], size: int, until: int) -> Groups:
    """Of the unfinished chains: up to `size` neighbours that stand at one iteration."""
    runs = groupby(range(len(chains)), lambda i: (i // size, chains[i].iteration))
    groups = (list(run) for (_, iteration), run in runs if iteration < until)
    return {group[0]: chains[group[0] : group[-1] + 1] for group in groups}


def _new_history(
    engine: Engine,
    tuner: Tuner,
    starts: Array,
    plan: Plan,
    seed: int,
    kept_warmup: int,
    previous: list[Tuning] | None,
) -> History:
    dim, iterations = starts.shape[1], plan.warmup + plan.draws
    if dim < (fewest := plan.sampler._fewest_dimensions):
        raise ValueError(
            f'{plan.sampler.name} needs at least {fewest} dimensions; use method="nuts".'
        )
    stored = kept_warmup + plan.draws
    chains = []
    for index, start in enumerate(starts):
        tuning = tuner.initial(previous[index] if previous else None)
        chains.append(_new_chain(engine, start, tuning, index, seed))
    stats = np.zeros((plan.chains, iterations, len(STATISTICS)))
    return History(chains, plan.warmup, stats, np.zeros((plan.chains, stored, dim), engine.dtype))


def _new_chain(engine: Engine, start: Array, tuning: Tuning, index: int, seed: int) -> Chain:
    logp, gradient = engine.density.logp_and_grad(start)
    for name, value in (("log density", logp), ("gradient", gradient)):
        if not np.isfinite(value).all():
            raise ValueError(
                f"The {name} is not finite where chain {index} starts. Start inside the support "
                "and away from any cusp; for a network, scale the data or raise the noise."
            )
    rng = chain_generator(seed, index, purpose=0)
    velocity = rng.standard_normal(len(start))
    velocity /= np.sqrt(np.sum(velocity**2))
    random_state = rng.integers(2**64, size=4, dtype=np.uint64)
    return Chain(np.array(start, dtype=np.float64), logp, gradient, velocity, random_state, tuning)
