"""Which rows are held out together, and in which fold."""

from typing import Any

import numpy as np
import pandas as pd

from credent._data.frames import refuse_rows
from credent._data.repeats import first_equal
from credent._models import Data, Recipe
from credent._models.data import NO_FOLD
from credent._types import Array

# With fewer distinct inputs a table is a replicated design, and is asked about those same inputs.
FEWEST_SETTINGS = 24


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
    """A code from 0 for each row. Rows that share one would flatter each other's scores."""
    if groups is not None:
        return pd.factorize(groups)[0]
    firsts = first_equal(inputs)
    # As pd.factorize numbers them, but without a hash table the size of a huge table.
    numbers = np.cumsum(firsts == np.arange(len(firsts)), dtype=np.int32)
    return numbers[firsts] - 1 if numbers[-1] >= FEWEST_SETTINGS else np.arange(len(inputs))


def deal_folds(data: Data, clusters: Array, recipe: Recipe) -> Array | None:
    """(row, 1), or None if nothing is to be held out. Each fold gets a like range of targets."""
    n_clusters = int(clusters.max()) + 1
    if not recipe.folds or len(data) < recipe.fewest_rows_to_hold_out or n_clusters < 2:
        return None
    rng, n_folds = np.random.default_rng(0), min(recipe.folds, n_clusters)
    levels = np.bincount(clusters, np.nan_to_num(data.targets[:, 0])) / np.bincount(clusters)
    ranked = np.lexsort([rng.random(n_clusters), levels])
    rounds = np.tile(np.arange(n_folds, dtype=np.int8), (-(-n_clusters // n_folds), 1))
    folds = np.empty(n_clusters, np.float32)
    folds[ranked] = rng.permuted(rounds, axis=1).ravel()[:n_clusters]
    return folds[clusters, None]


def positions_in(earlier: Data, data: Data) -> Array:
    """For each row of `data`, that of `earlier` with the same inputs and targets, or −1."""
    both = np.vstack([np.hstack([each.inputs, each.targets]) for each in (earlier, data)])
    firsts = first_equal(both)[len(earlier) :]
    return np.where(firsts < len(earlier), firsts, -1)


def without_seen(folds: Array | None, clusters: Array, seen: Array) -> Array | None:
    """Continued chains remember their rows, so only wholly new clusters can be held out."""
    if folds is None or (remembered := np.isin(clusters, clusters[seen])).all():
        return None
    return np.where(remembered[:, None], NO_FOLD, folds)
