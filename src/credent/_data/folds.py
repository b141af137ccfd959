"""The one splitter: which rows are held out together, and in which fold.

An automatic fit, `evaluate` and the report all use it. A cluster is a set of rows that may share
an error, and so stay in one fold: those of a group, or else the replicates of a design point.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credent._data.frames import refuse_rows
from credent._data.problem import Problem
from credent._data.repeats import first_equal
from credent._messages import Fix, InputError, Option
from credent._models import Data
from credent._types import Array

NO_FOLD = -1
# An automatic fit holds out at most an eighth at a time, so that the rest resembles the whole.
MIN_PARTS = 8
# A larger fold would add little precision to the scores.
MAX_ROWS_PER_FOLD = 1000


def read_groups(groups: Any, n_rows: int) -> Array | None:
    """Return an integer code for each row's group label."""
    if groups is None:
        return None
    labels = np.asarray(groups, dtype=object)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"groups has shape {labels.shape}, for {n_rows} rows. Give each a label.")
    codes = pd.factorize(labels.ravel())[0]
    refuse_rows(
        (codes < 0) | np.ravel(np.ma.getmask(groups)),
        "The group is missing",
        "Give every row the label of its group.",
    )
    return codes


def with_clusters(problem: Problem, groups: Array | None) -> Problem:
    """Return the problem with its clusters set. `groups` has a code for each of the user's rows."""
    groups = None if groups is None else groups[problem.positions]
    clusters = clusters_of(problem.data.inputs, groups)
    return replace(problem, clusters=clusters, has_groups=groups is not None)


def clusters_of(inputs: Array, groups: Array | None) -> Array:
    """Number each row's group from 0, or without groups its design point."""
    if groups is not None:
        return pd.factorize(groups)[0]
    firsts = first_equal(inputs)
    is_first = firsts == np.arange(len(firsts))
    if is_first.sum() <= inputs.shape[1] + 1 and _are_unrelated(inputs[is_first]):
        return np.arange(len(inputs))
    # The same numbers as pd.factorize gives, without its memory cost on a huge table.
    return np.cumsum(is_first, dtype=np.int32)[firsts] - 1


def _are_unrelated(points: Array) -> bool:
    """Whether there are only two design points, or they are the levels of a single category.

    None of them can then be predicted from the others, so rows are held out one by one.
    """
    differs = points[1:] != points[0]
    is_one_hot = (differs.sum(axis=1) == 2).all() and differs.any(axis=0).sum() == len(points)
    return len(points) <= 2 or bool(is_one_hot)


def k_folds(problem: Problem, n_folds: int, seed: int = 0) -> Array:
    """Return each row's fold, for a cross-validation that holds out every row once.

    With fewer design points than folds, each design point is a fold.
    """
    assert problem.clusters is not None
    count = int(problem.clusters.max()) + 1 if problem.has_groups else len(problem.data)
    if count < n_folds:
        unit = "groups" if problem.has_groups else "rows"
        raise InputError(
            f"{n_folds} folds need at least {n_folds} {unit}; there are only {count}.",
            *([Fix("Set {}.", Option("folds", count))] if count > 1 else []),
        )
    return _stratified(problem.data, problem.clusters, n_folds, seed)


def automatic_folds(
    data: Data, clusters: Array, n_folds: int, seen: Array | None = None
) -> Array | None:
    """Return each row's fold in an automatic fit, or None if no rows can be held out.

    The table is cut into at least MIN_PARTS parts. The first `n_folds` are the folds, and the other
    rows get NO_FOLD.

    seen: (row,), whether the chains of a warm start have already seen the row. Only clusters
        without such rows can be held out.
    """
    is_new = np.ones(int(clusters.max()) + 1, dtype=bool)
    n_parts = max(MIN_PARTS, n_folds, len(data) // MAX_ROWS_PER_FOLD)
    if seen is not None:
        is_new[clusters[seen]] = False
        n_parts = max(n_folds, round(n_parts * int(is_new.sum()) / len(is_new)))
    if len(data) < MIN_PARTS or len(is_new) < 2 or not is_new.any():
        return None
    parts = _stratified(data, clusters, n_parts, seed=0, eligible=is_new)
    return np.where(parts < n_folds, parts, NO_FOLD)


def folds_in_turn(clusters: Array) -> Array:
    """Deal these rows' clusters into MIN_PARTS folds, for a cross-validation after the fit."""
    return np.unique(clusters, return_inverse=True)[1] % MIN_PARTS


def rows_per_independent_row(clusters: Array) -> Array:
    """Return (row,). A cluster's rows are correlated to an unknown degree, so m count as √m."""
    return np.sqrt(np.bincount(clusters)[clusters])


def _stratified(
    data: Data, clusters: Array, n_parts: int, seed: int, eligible: Array | None = None
) -> Array:
    """Assign whole clusters to parts, so that each part has a similar range of the first target.

    The clusters are sorted by their mean, and each run of `n_parts` is spread over the parts at
    random. Clusters that are not `eligible` get NO_FOLD. The result has a value for each row.
    """
    means = np.bincount(clusters, np.nan_to_num(data.targets[:, 0])) / np.bincount(clusters)
    rng = np.random.default_rng(seed)
    ranked = np.lexsort([rng.random(len(means)), means])
    if eligible is not None:
        ranked = ranked[eligible[ranked]]
    n_parts = min(n_parts, len(ranked))
    runs = np.tile(np.arange(n_parts, dtype=np.int16), (-(-len(ranked) // n_parts), 1))
    parts = np.full(len(means), NO_FOLD, np.int16)
    parts[ranked] = rng.permuted(runs, axis=1).ravel()[: len(ranked)]
    return parts[clusters]


def positions_in(earlier: Data, data: Data) -> Array:
    """For each row of `data`, find the row of `earlier` with equal inputs and targets, or −1."""
    both = np.vstack([np.hstack([each.inputs, each.targets]) for each in (earlier, data)])
    firsts = first_equal(both)[len(earlier) :]
    return np.where(firsts < len(earlier), firsts, -1)
