"""Running chains on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from credent._extras import import_extra

CONNECT_SECONDS = 10


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send joblib's tasks to the scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    distributed = import_extra("dask", "distributed")
    if not address.strip():
        raise ValueError("--scheduler is empty. Give the address that `dask scheduler` prints.")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Give the address that `dask scheduler` prints."
        ) from error
    with client:
        if not client.nthreads():
            raise ValueError(f"The cluster has no workers. Start one: dask worker {address}")
        with parallel_config(backend="dask"):
            yield
