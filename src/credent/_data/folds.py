"""Which rows are held out together, and in which fold."""

from typing import Any

import numpy as np
import pandas as pd

from credent._data.frames import refuse_rows
from credent._data.repeats import first_equal
from credent._models import Data
from credent._types import Array

NO_FOLD = -1
PARTS, MOST_ROWS_PER_FOLD = 8, 1000
FEWEST_ROWS = 8


def read_groups(groups: Any, n_rows: int) -> Array | None:
    """A code for each row's label."""
    if groups is None:
        return None
    labels = np.asarray(groups, dtype=object)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"groups has shape {labels.shape}, for {n_rows} rows. Give each a label.")
    codes = pd.factorize(labels.ravel())[0]
    refuse_rows(
        (codes < 0) | np.ravel(np.ma.getmask(groups)),
        "groups is missing",
        "Give every row the label of its group.",
    )
    return codes


def clusters_of(inputs: Array, groups: Array | None) -> Array:
    """A code from 0 for each row's group, or else its setting. Such rows may share an error."""
    if groups is not None:
        return pd.factorize(groups)[0]
    firsts = first_equal(inputs)
    is_first = firsts == np.arange(len(firsts))
    if is_first.sum() <= inputs.shape[1] + 1 and _are_bare_levels(inputs[is_first]):
        return np.arange(len(inputs))
    # As pd.factorize numbers them, but without a hash table the size of a huge table.
    return np.cumsum(is_first, dtype=np.int32)[firsts] - 1


def _are_bare_levels(settings: Array) -> bool:
    """Whether they are only two, or a lone category's. The table is then about those very ones."""
    differences = settings[1:] != settings[0]
    is_one_hot = (differences.sum(axis=1) == 2).all() and differences.any(axis=0).sum() == len(
        settings
    )
    return len(settings) <= 2 or bool(is_one_hot)


def deal_folds(
    data: Data, clusters: Array, n_folds: int, seen: Array | None = None
) -> Array | None:
    """Each row's fold or NO_FOLD; or None if there are none. Each gets a like range of targets.

    A fold is at most an eighth of the table, so that the rest can stand for the whole.
    seen: which rows continued chains remember. Only wholly new clusters can be held out.
    """
    levels = np.bincount(clusters, np.nan_to_num(data.targets[:, 0])) / np.bincount(clusters)
    rng = np.random.default_rng(0)
    ranked = np.lexsort([rng.random(len(levels)), levels])
    n_parts = max(PARTS, n_folds, len(data) // MOST_ROWS_PER_FOLD)
    if seen is not None:
        ranked = ranked[~np.isin(ranked, clusters[seen])]
        n_parts = max(n_folds, round(n_parts * len(ranked) / len(levels)))
    if len(data) < FEWEST_ROWS or len(levels) < 2 or not len(ranked):
        return None
    n_parts = min(n_parts, len(ranked))
    rounds = np.tile(np.arange(n_parts, dtype=np.int16), (-(-len(ranked) // n_parts), 1))
    folds = np.full(len(levels), NO_FOLD, np.int16)
    folds[ranked] = rng.permuted(rounds, axis=1).ravel()[: len(ranked)]
    return np.where(folds < n_folds, folds, NO_FOLD)[clusters]


def positions_in(earlier: Data, data: Data) -> Array:
    """For each row of `data`, that of `earlier` with the same inputs and targets, or −1."""
    both = np.vstack([np.hstack([each.inputs, each.targets]) for each in (earlier, data)])
    firsts = first_equal(both)[len(earlier) :]
    return np.where(firsts < len(earlier), firsts, -1)
