"""Where tasks run: threads, unless the caller has chosen another joblib backend."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from credent._inference.engines.chain import Chain, Engine
from credent._inference.sampling.blas import one_blas_thread
from credent._inference.sampling.cores import available_jobs
from credent._inference.sampling.task import Segment, Task
from credent._models.compiled.density import NetworkDensity

# How long a task runs. An interrupt loses up to this much work, but each task has an overhead.
_LOCAL_SECONDS = 0.2
_REMOTE_SECONDS = 1.0

Groups = dict[int, list[Chain]]
"""Chains that advance together, by the index of the first."""

Results = Iterator[tuple[int, list[Segment]]]
RunRound = Callable[[Task, Groups], Results]


def workers(engine: Engine, n_groups: int, n_jobs: int | None) -> AbstractContextManager[RunRound]:
    """Provide a function that runs at least one task per group, and yields results as they end."""
    if engine.batched:  # its device is on this machine, and is parallel already
        return _in_this_thread(engine, threads=1)
    backend, configured_jobs = get_active_backend(prefer="threads")
    if hasattr(backend, "client"):
        return _on_dask(engine, backend)
    cores = backend.effective_n_jobs(
        available_jobs(n_jobs or configured_jobs or backend.default_n_jobs)
    )
    if cores > 1 and not getattr(backend, "uses_threads", False):
        return _on_joblib(engine, cores)
    if min(cores, n_groups) == 1:
        return _in_this_thread(engine, threads=cores)
    return _on_threads(engine, min(cores, n_groups), threads=max(1, cores // n_groups))


def _in_this_thread(engine: Engine, threads: int) -> AbstractContextManager[RunRound]:
    def run_round(task: Task, groups: Groups) -> Results:
        for first, chains in groups.items():
            yield first, _run(task, engine, chains, _LOCAL_SECONDS, threads, _allow_interrupt)

    return nullcontext(run_round)


@contextmanager
def _on_threads(engine: Engine, tasks: int, threads: int) -> Iterator[RunRound]:
    """Run `tasks` tasks at once. Each may split its rows over `threads` threads."""
    pool, stopped = ThreadPoolExecutor(tasks, "credent"), threading.Event()

    def poll() -> None:
        if stopped.is_set():
            raise InterruptedError

    def submit(task: Task, chains: list[Chain]) -> Future:
        return pool.submit(_run, task, engine, chains, _LOCAL_SECONDS, threads, poll)

    try:
        yield partial(_keep_submitting, submit)
    finally:
        # A thread still inside compiled code when the interpreter exits would abort it.
        stopped.set()
        pool.shutdown(wait=True, cancel_futures=True)


@contextmanager
def _on_dask(engine: Engine, backend: object) -> Iterator[RunRound]:
    from credent._inference.sampling.cluster import engine_on_cluster

    with engine_on_cluster(engine, backend) as submit:
        yield partial(
            _keep_submitting, lambda task, chains: submit(partial(_run_remotely, task, chains))
        )


@contextmanager
def _on_joblib(engine: Engine, n_jobs: int) -> Iterator[RunRound]:
    """Any other backend. Loky writes large arrays once, to files that its processes map."""
    with Parallel(n_jobs, batch_size=1) as parallel:

        def run_round(task: Task, groups: Groups) -> Results:
            calls = (delayed(_run_remotely)(task, each, engine) for each in groups.values())
            return zip(groups, parallel(calls), strict=True)

        yield run_round


def _keep_submitting(submit: Callable[..., Future], task: Task, groups: Groups) -> Results:
    """Queue a group's next task as its last one ends, so that no worker waits for a slower one."""
    pending = {submit(task, chains): first for first, chains in groups.items()}
    while pending:
        # On Windows, Ctrl-C does not end a wait, and is only noticed after it.
        for future in wait(pending, _LOCAL_SECONDS, FIRST_COMPLETED).done:
            if future.cancelled():
                raise ConnectionError(
                    "The cluster dropped a task; its scheduler may have stopped. "
                    "A run with a checkpoint resumes where it was."
                )
            first, segments = pending.pop(future), future.result()
            chains = [segment.chain for segment in segments]
            if chains[0].iteration < task.iterations:
                pending[submit(task, chains)] = first
            yield first, segments


def _run_remotely(task: Task, chains: list[Chain], engine: Engine) -> list[Segment]:
    return _run(task, engine, chains, _REMOTE_SECONDS, 1, _allow_interrupt)


def _run(task: Task, engine: Engine, *arguments: Any) -> list[Segment]:
    # A user's own density may have good use for BLAS's threads.
    with one_blas_thread() if isinstance(engine.density, NetworkDensity) else nullcontext():
        return task.advance(engine, *arguments)


def _allow_interrupt() -> None:
    """Do nothing. A call from compiled code still lets Python raise a pending Ctrl-C."""
