"""Tasks on the Dask cluster that joblib's backend names, with the data sent once to each worker.

They go straight to the backend's client. Through `joblib.Parallel` the data would travel again
with each round of tasks, and each round would wait for the slowest worker.
"""

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from distributed import WorkerPlugin, get_worker

from credent._inference.engines.chain import Engine

Task = Callable[[Engine], Any]


class _EnginePlugin(WorkerPlugin):
    """Carries the engine. The scheduler sends it to every worker, even one that joins later."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine


@contextmanager
def engine_on_cluster(engine: Engine, backend: Any) -> Iterator[Callable[[Task], Future]]:
    """Yield a function that submits a task, to be called with a worker's copy of the engine."""
    client, name = backend.client, f"credent-{uuid.uuid4()}"
    backend.effective_n_jobs(-1)  # waits for a first worker, as long as joblib was told to
    executor = client.get_executor(pure=False)
    client.register_plugin(_EnginePlugin(engine), name=name)
    try:
        # If this fit is itself a task, as in cross-validation, it gives up its slot meanwhile.
        with backend.retrieval_context():
            yield lambda task: executor.submit(
                partial(_advance_chains, name, task), **backend.submit_kwargs
            )
    finally:
        if client.status == "running":
            with suppress(OSError):  # a worker that has gone has nothing to release
                executor.shutdown(wait=False)
                client.unregister_worker_plugin(name)


def _advance_chains(plugin: str, task: Task) -> Any:
    return task(get_worker().plugins[plugin].engine)
