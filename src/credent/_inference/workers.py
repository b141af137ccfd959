"""Where tasks run: threads, unless the caller has chosen another joblib backend."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from credent._engines.chain import Chain, Engine
from credent._inference.task import Schedule, Stretch

# What an interrupt can lose, against the cost of handing out a task.
_LOCAL_SECONDS, _REMOTE_SECONDS = 0.2, 1.0

Groups = dict[int, list[Chain]]
"""Chains that advance together, by the index of the first."""

RunRound = Callable[[Groups], Iterator[tuple[int, list[Stretch]]]]


@contextmanager
def workers(
    engine: Engine, schedule: Schedule, n_groups: int, n_jobs: int | None
) -> Iterator[RunRound]:
    """Gives a function that runs one task per group, and yields the results as they come."""
    backend, configured_jobs = get_active_backend(prefer="threads")
    n_jobs = n_jobs or configured_jobs or backend.default_n_jobs
    cores = backend.effective_n_jobs(n_jobs)
    stop = _StopSignal()
    with ExitStack() as stack:
        find_engine: Callable[[], Engine] = _Holder(engine)
        if backend.uses_threads and not hasattr(backend, "client"):
            seconds, threads, n_jobs = (
                _LOCAL_SECONDS,
                max(1, cores // n_groups),
                min(cores, n_groups),
            )
        else:
            seconds, threads = _REMOTE_SECONDS, 1
        if hasattr(backend, "client"):
            from credent._inference.cluster import installed_on_workers

            find_engine = stack.enter_context(installed_on_workers(backend.client, engine))
        return_as = "generator_unordered" if backend.supports_return_generator else "list"
        parallel = stack.enter_context(
            Parallel(
                n_jobs, prefer="threads", batch_size=1, pre_dispatch="all", return_as=return_as
            )
        )
        stack.callback(stop.set)  # first on the way out, since leaving the pool may wait for it
        yield lambda groups: parallel(
            delayed(_run_task)(first, schedule, find_engine, chains, seconds, threads, stop)
            for first, chains in groups.items()
        )


@dataclass(frozen=True)
class _Holder:
    engine: Engine

    def __call__(self) -> Engine:
        return self.engine


class _StopSignal(threading.Event):
    """Ends this process's tasks. A copy in another process is never set: its task runs out."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _StopSignal, ()

    def poll(self) -> None:
        if self.is_set():
            raise InterruptedError


def _run_task(
    first: int,
    schedule: Schedule,
    find_engine: Callable[[], Engine],
    chains: list[Chain],
    seconds: float,
    threads: int,
    stop: _StopSignal,
) -> tuple[int, list[Stretch]]:
    return first, schedule.advance(find_engine(), chains, seconds, threads, stop.poll)
