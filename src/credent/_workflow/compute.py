"""Where a command runs: on how many cores, and on which Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits

from credent._extras import import_extra
from credent._messages import Fix, InputError, Option

CONNECT_SECONDS = 10
GIVE_ADDRESS = Fix("Set {} to the address that `dask scheduler` prints.", Option("scheduler"))


@contextmanager
def computing(jobs: int, scheduler: str | None = None) -> Iterator[None]:
    """Keep linear algebra within `jobs` cores too, and send chains to the scheduler, if any."""
    with threadpool_limits(None if jobs == -1 else effective_n_jobs(jobs)), _cluster(scheduler):
        yield


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    distributed = import_extra("dask", "distributed")
    if not address.strip():
        raise InputError("The scheduler's address is empty.", GIVE_ADDRESS)
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        text = f"Cannot reach a Dask scheduler at {address} ({error})."
        raise InputError(text, GIVE_ADDRESS) from error
    with client:
        if not client.nthreads():
            raise ValueError(f"The cluster has no workers. Start one: dask worker {address}")
        with parallel_config(backend="dask"):
            yield
