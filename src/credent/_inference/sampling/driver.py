"""The one loop behind every sampler and engine: rounds of tasks, progress, checkpoints, Ctrl-C."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from credent._checks import Name, check_count, invalid_value, word_or
from credent._inference.engines.chain import STATISTICS, Chain, Engine, Tuning
from credent._inference.sampling.checkpoint import Checkpoint
from credent._inference.sampling.history import History
from credent._inference.sampling.plan import Plan
from credent._inference.sampling.progress import progress_bar
from credent._inference.sampling.task import Task
from credent._inference.sampling.trace import Interrupted, Trace
from credent._inference.sampling.tuning import Tuner
from credent._inference.sampling.workers import Groups, workers
from credent._messages import Fix, InputError, Option
from credent._types import Array

MAX_HISTORY_BYTES = 4 * 2**30  # for the draws, statistics and metrics of all chains


@dataclass(frozen=True)
class Options:
    """How a run is seeded, parallelised, shown and saved."""

    seed: int
    n_jobs: int | None = -1
    progress: bool | str = "auto"
    checkpoint: Checkpoint | None = None

    def __post_init__(self) -> None:
        check_count("seed", self.seed, minimum=0)
        check_n_jobs("n_jobs", self.n_jobs)
        if self.progress not in (True, False, "auto"):
            raise invalid_value("progress", self.progress, "True, False or 'auto'")


def check_n_jobs(name: Name, value: Any) -> int | None:
    if value is not None and (not isinstance(value, Integral) or value == 0):
        raise invalid_value(name, value, "a number of cores, or -1 for all")
    return None if value is None else int(value)


def check_progress(name: Name, value: Any) -> bool | str:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    return word_or(name, value, ("auto",), "True or False")


class Stage(NamedTuple):
    """A part of a run, in which every chain advances to iteration `until` under one tuner."""

    history: History
    tuner: Tuner
    until: int


def chain_generator(seed: int, index: int, purpose: int) -> np.random.Generator:
    """Return a generator that depends only on the seed, the chain's index and the purpose."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index, purpose)))


def check_size(engine: Engine, tuner: Tuner, plan: Plan, dim: int, stored: int) -> None:
    """Refuse a run that would not fit in memory, if each chain stores `stored` draws."""
    draws = stored * dim * np.dtype(engine.dtype).itemsize
    stats = 8 * (plan.warmup + plan.draws) * len(STATISTICS)
    metric = tuner.initial(None).scale.nbytes
    total = plan.chains * (draws + stats + metric)
    if total > MAX_HISTORY_BYTES:
        if metric > draws + stats:
            fix = Fix("Use fewer {}, or a diagonal metric.", Option("chains"))
        else:
            fix = Fix("Reduce {}, {} or {}.", Option("chains"), Option("draws"), Option("warmup"))
        raise InputError(
            f"These chains would take {total / 2**30:,.1f} GiB, over the limit of "
            f"{MAX_HISTORY_BYTES // 2**30} GiB.",
            fix,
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
    """Sample from `starts` (chain, dim). A checkpoint resumes only if `identity` matches.

    kept_warmup: how many of the last draws of warm-up are stored too.
    previous: each chain's tuning from an earlier run.
    stages: yields the stages of a warm-up whose length is decided during the run.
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
    """Yield a function that advances every chain of a history to a given iteration."""
    sampler, size = plan.sampler, plan.chains if engine.batched else engine.group_size

    def run(history: History, tuner: Tuner, until: int) -> None:
        task = Task(sampler.name, tuner, history.warmup, until, history.first_stored)
        done = sum(chain.iteration for chain in history.chains)
        while groups := _groups(history.chains, size, until):
            for first, segments in run_round(task, groups):
                history.add(first, segments)
                chain, stats, _ = segments[0]
                done += len(segments) * len(stats)
                stage, longest = "sampling", history.iterations
                if chain.iteration <= history.warmup:  # more phases of warm-up may follow
                    stage, longest = "warming up", max(longest, plan.warmup + plan.draws)
                note = sampler._progress_note(stats[:, STATISTICS.index("acceptance")])
                report(done / (plan.chains * longest), f"{sampler.name}: {stage}{note}")
                if checkpoint:
                    checkpoint.save_if_due(history)

    with (
        progress_bar(options.progress) as report,
        workers(engine, math.ceil(plan.chains / size), options.n_jobs) as run_round,
    ):
        yield run


def _groups(chains: list[Chain], size: int, until: int) -> Groups:
    """Group the unfinished chains: up to `size` consecutive ones that are at the same iteration."""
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
    if dim < (needed := plan.sampler._min_dimensions):
        raise InputError(
            f"{plan.sampler.name} needs at least {needed} dimensions.",
            Fix("Use {}.", Option("method", "nuts")),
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
