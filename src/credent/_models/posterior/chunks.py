"""Work through rows a chunk at a time, so that memory never grows with draws × rows."""

import math
from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed

from credent._models.families import ValueFamily
from credent._models.posterior.base import Posterior
from credent._types import Array

CHUNK_VALUES = 2**17  # 1 MiB of float64, so that a chunk stays in the processor's cache
MAX_PARTS = 32  # of that size in one chunk, which bounds its memory
MIN_CHUNK_ROWS = 16  # with fewer, the overhead of each call dominates
MAX_CHUNK_ROWS = 2048  # bounds the memory of a posterior with few draws, such as a point estimate


def values_per_row(posterior: Posterior) -> int:
    family = posterior.family
    return math.prod(posterior.shape) * max(family.n_functions, family.n_parameters)


def map_chunks(
    function: Callable[[slice], Array],
    posterior: Posterior,
    n_rows: int,
    *,
    axis: int = 0,
    n_jobs: int | None = 1,
) -> Array:
    """Call `function` on each chunk of rows, and join the results along `axis`."""
    per_row, family = values_per_row(posterior), posterior.family
    # Numeric targets are worked through one at a time, so only one need fit in the cache.
    n_parts = min(family.n_functions, MAX_PARTS) if isinstance(family, ValueFamily) else 1
    size = min(max(n_parts * CHUNK_VALUES // per_row, MIN_CHUNK_ROWS), MAX_CHUNK_ROWS)
    chunks = [slice(start, start + size) for start in range(0, n_rows, size)]
    if len(chunks) == 1:
        return function(chunks[0])
    threads = Parallel(n_jobs=n_jobs, backend="threading")
    return np.concatenate(threads(delayed(function)(rows) for rows in chunks), axis=axis)


def spread_out(n: int, limit: int) -> Array:
    """Return at most `limit` evenly spaced indices below `n`, for thinning draws."""
    return np.linspace(0, n - 1, min(n, limit)).round().astype(np.intp)


def some_rows(n: int, limit: int) -> Array:
    """Return a fixed random sample of at most `limit` indices below `n`, in ascending order."""
    if n <= limit:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, min(n, limit), replace=False))
