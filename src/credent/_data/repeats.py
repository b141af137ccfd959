"""Detection of rows that were entered twice. As replicates, they would understate the noise."""

import numpy as np
import pandas as pd

from credent._data.observations import Observations
from credent._data.recordings import SIGNIFICANCE
from credent._types import Array

# A copied stretch has this many different results. Run-outs have one, and most ratings five.
MIN_RESULTS = 6
# This share of its rows must occur a multiple of its number of copies. The rest are chance ties.
MIN_COPIED_SHARE = 0.8
# Rows are hashed this many at a time, so that their columns stay in the cache.
HASHED_ROWS = 20_000


def originals(inputs: Array, observed: Observations) -> Array:
    """Return for each row the position of the row that it duplicates, or else its own position.

    Equal results at equal inputs are true replicates, unless a whole stretch of the table repeats.
    A stretch is a run of consecutive rows that each occur more than once. It was copied if it has
    more results than chance ties would line up, and nearly all are repeated alike.
    """
    positions, points = np.arange(len(inputs)), first_equal(inputs)
    if (points == positions).all():
        return positions
    results = first_equal(np.column_stack([observed.values, observed.censored]))
    firsts = first_equal(np.column_stack([points, results]))
    counts = np.bincount(firsts)[firsts]
    rows = pd.DataFrame({"first": firsts, "result": results, "count": counts})[counts > 1]
    stretch = np.cumsum(counts == 1)[counts > 1]
    stretches = rows.groupby(stretch)
    n_results, n_distinct = (stretches[x].transform("nunique") for x in ("result", "first"))
    n_copies = stretches["count"].transform("min")
    is_whole = rows["count"] % n_copies == 0

    # Each replicate without a tie may start a chance run, at the rate of ties outside the stretch.
    n_untied = np.count_nonzero((counts == 1) & (np.bincount(points)[points] > 1))
    n_elsewhere = len(rows) - n_copies * n_distinct
    tie_rate = (n_elsewhere + 1) / (n_elsewhere + n_untied + 2)
    is_copied = (
        (n_results >= MIN_RESULTS)
        & (n_untied * tie_rate**n_results < SIGNIFICANCE)
        & (is_whole.groupby(stretch).transform("mean") >= MIN_COPIED_SHARE)
    )
    # A row that occurs four times in a doubled stretch is two true replicates.
    copies = rows.index[is_copied & (rows.groupby("first").cumcount() % n_copies > 0)]
    positions[copies] = firsts[copies]
    return positions


def first_equal(rows: Array) -> Array:
    """Return for each row of a matrix the position of the first row that equals it."""
    frames = (pd.DataFrame(rows[i : i + HASHED_ROWS]) for i in range(0, len(rows), HASHED_ROWS))
    hashes = np.concatenate([pd.util.hash_pandas_object(x, index=False) for x in frames])
    if np.diff(np.sort(hashes)).all():  # the usual case, in a fraction of the time and memory
        return np.arange(len(rows))
    _, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[which]
