"""Rows that hold different results of one experiment, as when a slow one is added later."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from credent._data.problem import Problem
from credent._types import Array


def split_rows(keys: pd.DataFrame, has: Array) -> Iterator[tuple[int, int, Array]]:
    """Pair each row with earlier ones that have equal `keys` and none of the same results.

    Yield the positions of the row and of the earlier one, and the results that the latter brings.
    A row that repeats a result is a replicate, and stays apart. Replicates pair up in order.

    has: (row, target), whether the row holds that result.
    """
    partial = np.flatnonzero(has.any(axis=1) & ~has.all(axis=1))
    points = pd.util.hash_pandas_object(keys.iloc[partial], index=False).set_axis(partial)
    waiting: dict[int, dict[bytes, deque[int]]] = defaultdict(lambda: defaultdict(deque))
    for row, point in points[points.duplicated(keep=False)].items():
        own = has[row]
        for pattern, earlier in waiting[point].items():
            if earlier and not (own & (other := np.frombuffer(pattern, dtype=bool))).any():
                yield row, earlier.popleft(), other
                own = own | other
        waiting[point][own.tobytes()].append(row)


def with_split_rows_joined(problem: Problem) -> Problem:
    """Move each experiment's results into its last row. Every row keeps its position."""
    data = problem.data
    has = ~np.isnan(data.targets)
    if has.all():
        return problem
    keys = pd.DataFrame(data.inputs, copy=False)
    if problem.has_groups:
        keys = keys.assign(group=problem.clusters)
    sources = np.broadcast_to(np.arange(len(data))[:, None], has.shape).copy()
    for row, earlier, moved in split_rows(keys, has):
        sources[row, moved], sources[earlier, moved] = sources[earlier, moved], sources[row, moved]
    by_target = data.fields.keys() - {"inputs", "weights"}
    joined = {x: np.take_along_axis(data.fields[x], sources, axis=0) for x in by_target}
    return replace(problem, data=replace(data, **joined))
