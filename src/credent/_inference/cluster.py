"""Sends an engine, with its data, once to each Dask worker, those that join later included."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from distributed import Client, WorkerPlugin, get_worker

from credent._engines.chain import Engine


class _EnginePlugin(WorkerPlugin):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine


@contextmanager
def installed_on_workers(client: Client, engine: Engine) -> Iterator[Callable[[], Engine]]:
    """Gives a small function that finds the engine from within a task."""
    name = f"credent-{uuid.uuid4()}"
    client.register_plugin(_EnginePlugin(engine), name=name)
    try:
        yield partial(_find_engine, name)
    finally:
        client.unregister_worker_plugin(name)


def _find_engine(name: str) -> Engine:
    return get_worker().plugins[name].engine
