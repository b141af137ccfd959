"""A group's shared error belongs to every member, likelihood and constraint."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import log_loss
from support.estimators import automatic, coverage

from credent import BNNClassifier, load
from credent._ensemble.groups import GroupedMember
from credent._models.posterior.groups import MAX_ROWS, MIN_ROWS_PER_GROUP, rows_of_groups


def batches(seed, sd):
    """24 batches of 8 rows, then 300 new ones of a row. Two inputs are constant in a batch."""
    rng, batch = np.random.default_rng(seed), np.r_[np.arange(192) // 8, 24 + np.arange(300)]
    X = np.c_[rng.random(len(batch)), rng.random((324, 2))[batch]]
    # Evenly spaced quantiles, so that the batches that are seen have the true sd.
    errors = [rng.permutation(stats.norm.ppf((np.arange(n) + 0.5) / n, 0, sd)) for n in (24, 300)]
    return X, X[:, 0] + X[:, 1] + np.concatenate(errors)[batch], batch, batch < 24, rng


@pytest.mark.parametrize(
    "settings", [{"likelihood": "count"}, {"monotonic": {0: 1}}, {"hidden": [16, 16]}]
)
def test_new_groups_are_covered_without_a_gaussian_process(settings):
    new, held_out = [], []
    for seed in range(2):
        X, means, batch, seen, rng = batches(seed, sd=0.6)
        y = rng.poisson(np.exp(3 + means)) if "likelihood" in settings else rng.normal(means, 0.1)
        model = automatic(**settings).fit(X[seen], y[seen], groups=batch[seen])
        new.append(coverage(model, X[~seen], y[~seen]))
        held_out.append(model.diagnostics_.held_out.coverage)
    assert np.mean(new) == pytest.approx(0.9, abs=0.07)
    assert np.mean(held_out) == pytest.approx(0.9, abs=0.07)


def test_groups_make_classes_less_overconfident():
    X, means, batch, seen, rng = batches(0, sd=1.0)
    y = rng.logistic(3 * (means - 1)) > 0
    model = BNNClassifier(effort=0.2, random_state=0).fit(X[seen], y[seen], groups=batch[seen])
    members, problem = model._fit.ensemble.members, model._fit.problem
    losses = [
        log_loss(y[~seen], member.posterior(problem).probabilities(model._fit.encode(X[~seen])))
        for member in (members["network"], members["network"].member)
    ]
    assert losses[0] < losses[1]


@pytest.fixture(scope="module")
def lots():
    """Four lots whose means are far apart, with an input that has no effect."""
    rng, lot = np.random.default_rng(0), np.arange(60) // 15
    X, y = pd.DataFrame({"x": rng.random(60)}), rng.normal(np.array([-3, -1, 0.5, 3.5])[lot], 0.2)
    return X, y, lot, automatic(hidden=[]).fit(X, y, groups=lot)


def test_few_groups_give_students_prediction_interval(lots):
    X, y, _, model = lots
    sd = y.reshape(4, -1).mean(axis=1).std(ddof=1)
    lower, upper = model.predict_dist(X[:1]).interval()
    assert (upper - lower) / 2 == pytest.approx(stats.t.ppf(0.95, 3) * sd * 1.25**0.5, rel=0.05)


def test_the_effect_is_saved(lots, tmp_path):
    X, *_, model = lots
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(
        load(tmp_path / "model").predict_dist(X).std, model.predict_dist(X).std
    )


def test_a_group_that_is_also_a_category_keeps_its_own_narrow_interval(lots):
    X, y, lot, _ = lots
    X = X.assign(lot=pd.Categorical(lot))
    model = automatic(hidden=[]).fit(X, y, groups=lot)
    assert not any(isinstance(x, GroupedMember) for x in model._fit.ensemble.members.values())
    assert np.median(model.predict_dist(X).std) < 1


@pytest.mark.parametrize("size", [3, 20, 5000])
def test_a_large_table_is_sampled_by_group(size):
    clusters = np.random.default_rng(0).permutation(30_000) // size
    counts = np.unique(clusters[rows_of_groups(clusters)], return_counts=True)[1]
    assert counts.sum() == MAX_ROWS
    assert len(counts) >= min(clusters.max() + 1, MAX_ROWS // MIN_ROWS_PER_GROUP)
    assert np.median(counts) >= min(size, MIN_ROWS_PER_GROUP)
