"""Equal results at equal inputs are kept, unless whole stretches of the table repeat."""

import numpy as np
import pytest

from credent._data import repeats
from credent._data.observations import Observations


def n_kept(X, y):
    return len(np.unique(repeats.originals(X, Observations.read(y))))


def design(n_points, n_replicates, step, seed=0, in_blocks=False):
    """Replicates with a noise of 1, rounded to `step`."""
    rng = np.random.default_rng(seed)
    points = rng.random(n_points)
    x = (np.tile if in_blocks else np.repeat)(points, n_replicates)
    return x[:, None], step * np.round((30 * x + rng.normal(size=len(x))) / step)


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize("step", [0.1, 1, 3])
@pytest.mark.parametrize(("n_points", "n_replicates"), [(20, 2), (200, 2), (15, 4), (10, 30)])
def test_replicates_that_tie_by_chance_are_kept(n_points, n_replicates, step, in_blocks):
    tables = [design(n_points, n_replicates, step, seed, in_blocks) for seed in range(4)]
    assert [n_kept(*table) for table in tables] == [n_points * n_replicates] * 4


def test_unmarked_run_outs_and_a_lone_equal_pair_are_kept():
    X, y = design(8, 5, 1e-9)
    assert n_kept(X, np.minimum(y, np.median(y))) == 40
    assert n_kept(np.r_[X, X[7:8]], np.r_[y, y[7:8]]) == 41


COPIES = {
    "twice": np.tile(np.arange(60), 2),
    "three times": np.tile(np.arange(60), 3),
    "each row twice": np.repeat(np.arange(60), 2),
    "twice and shuffled": np.random.default_rng(0).permutation(120) % 60,
    "a part pasted again": np.r_[:40, 10:30, 40:60],
}


@pytest.mark.parametrize("rows", COPIES.values(), ids=list(COPIES))
@pytest.mark.parametrize(("n_replicates", "step"), [(1, 1), (3, 0.1)])
def test_a_stretch_that_repeats_counts_once_and_keeps_its_true_ties(rows, n_replicates, step):
    X, y = design(60 // n_replicates, n_replicates, step, in_blocks=True)
    assert n_kept(X[rows], y[rows]) == 60
