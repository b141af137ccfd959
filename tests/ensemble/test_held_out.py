"""Every automatic fit scores itself on rows that it has not seen, and its advice helps."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_friedman1
from sklearn.linear_model import LinearRegression
from support.estimators import automatic, coverage, regressor, rmse, wave

from credent import BNNClassifier, BNNRegressor, load
from credent._data.folds import clusters_of, deal_folds
from credent._models import Data


@pytest.fixture(scope="module")
def friedman():
    X, y = make_friedman1(2500, n_features=5, noise=1.0, random_state=0)
    return X[:500], y[:500], X[500:], y[500:]


@pytest.fixture(scope="module")
def shipped(friedman):
    """Rows enough for the deep network and its rotation."""
    return BNNRegressor(random_state=0).fit(*friedman[:2])


def test_the_shipped_settings_cover_new_rows(shipped, friedman):
    # Between fits of 500 rows, the coverage has an sd of 1.3%.
    assert coverage(shipped, *friedman[2:]) == pytest.approx(0.9, abs=0.04)
    assert shipped.diagnostics_.ok, shipped.diagnostics_


def test_held_out_scores_stand_for_those_on_new_rows(shipped, friedman):
    (*_, X, y), held = friedman, shipped.diagnostics_.held_out
    dist = shipped.predict_dist(X)
    # An RMSE of 250 rows has an error of 4%.
    assert 0.92 < held.rmse / rmse(dist.mean, y) < 1.2
    assert 0.92 < held.crps / dist.crps(y).mean() < 1.2
    assert held.log_likelihood == pytest.approx(dist.logpdf(y).mean(), abs=0.2)
    assert held.coverage == pytest.approx(0.9, abs=0.05)
    line, rows = LinearRegression().fit(*friedman[:2]), shipped._fit.scored.rows
    misses = rmse(line.predict(friedman[0][rows]), friedman[1][rows])
    assert held.baseline == pytest.approx(misses, rel=0.03)
    assert held.mean.rmse == pytest.approx(y.std(), rel=0.1)
    assert shipped.loo().log_likelihood == pytest.approx(dist.logpdf(y).mean(), abs=0.15)


def test_the_verdict_opens_with_plain_facts_and_keeps_the_sampler_back(shipped):
    verdict = shipped.diagnostics_
    assert f"typical error in y was {verdict.held_out.rmse:.3g}" in " ".join(
        str(verdict).split()[:30]
    )
    assert "R-hat" not in str(verdict)
    assert "R-hat" in " ".join(verdict.details)


def test_the_scores_are_saved_with_the_model(shipped, tmp_path):
    shipped.save(tmp_path / "model")
    assert load(tmp_path / "model").diagnostics_ == shipped.diagnostics_


def test_pure_noise_is_not_flattered():
    ratios = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X, y = rng.random((60, 12)), rng.standard_normal(60)
        ratios.append(automatic().fit(X, y).diagnostics_.held_out.rmse / y.std())
    assert np.mean(ratios) > 1


def test_a_starved_run_is_caught_and_the_advice_mends_it():
    X, y = np.random.default_rng(0).random((2, 200, 10))
    y = X @ np.arange(10) + 0.1 * y[:, 0]
    starved = automatic(effort=0.01, warmup=10, method="mclmc").fit(X, y).diagnostics_
    assert "worse than a straight line. The run was cut short" in " ".join(starved.problems)
    mended = BNNRegressor(effort=1, random_state=0).fit(X, y).diagnostics_
    assert mended.ok, mended
    assert mended.held_out.crps < starved.held_out.crps / 2


def test_groups_show_what_replicates_hide_and_the_advice_mends_it():
    rng, batch = np.random.default_rng(0), np.arange(480) // 8
    X = pd.DataFrame(rng.random((60, 3))[batch] + rng.normal(0, 0.002, (480, 3))).add_prefix("x")
    y = X.x0 + rng.normal(0, 1, 60)[batch] + rng.normal(0, 0.1, 480)
    mixed, grouped = (
        automatic().fit(X[:240], y[:240], groups=each) for each in (None, batch[:240])
    )
    assert mixed.diagnostics_.held_out.rmse < 0.3
    assert grouped.diagnostics_.held_out.rmse > 0.8

    X = X.assign(batch=pd.Categorical(batch))
    mended = automatic().fit(X[:240], y[:240], groups=batch[:240])
    assert mended.diagnostics_.ok, mended.diagnostics_
    assert coverage(mended, X[240:], y[240:]) > 0.75


def test_equal_rows_and_groups_stay_in_one_fold():
    rng = np.random.default_rng(0)
    inputs, groups = rng.random((40, 2)).repeat(3, axis=0), np.arange(120) // 12
    data = Data(inputs, rng.random((120, 1)))
    for given, size in ((None, 3), (groups, 12)):
        folds = deal_folds(data, clusters_of(inputs, given), 8)
        assert not np.ptp(folds.reshape(-1, size), axis=1).any()
        assert len(np.unique(folds)) == 8


@pytest.mark.parametrize(
    ("settings", "n_clusters"),
    [
        ([[1.0], [2], [3], [5]], 4),
        (np.eye(4), 40),
        (np.random.default_rng(0).random((4, 9)), 4),
        ([[0.0], [1]], 20),
    ],
)
def test_settings_are_held_out_whole_unless_no_other_could_speak_for_one(settings, n_clusters):
    assert len(np.unique(clusters_of(np.repeat(settings, 10, axis=0), None))) == n_clusters


@pytest.mark.parametrize(
    ("groups", "words"),
    [(np.arange(5), "groups has shape"), ([None, *range(59)], "missing in row 0")],
)
def test_bad_groups(groups, words):
    with pytest.raises(ValueError, match=words):
        automatic().fit(*wave(), groups=groups)


def test_classes_get_a_log_loss_and_an_accuracy():
    model = BNNClassifier(effort=0.2, random_state=0).fit(*load_iris(return_X_y=True))
    held = model.diagnostics_.held_out
    assert 0.9 < held.accuracy < 1
    assert held.log_loss < 0.2
    assert held.mean.log_loss == pytest.approx(np.log(3), abs=0.05)
    assert held.rmse is None


def test_few_rows_are_said_to_be_few_and_a_plain_posterior_holds_none_out():
    assert "too few to tell" in " ".join(automatic().fit(*wave(15)).diagnostics_.notes)
    assert regressor(prior=1.0).fit(*wave()).diagnostics_.held_out is None


def test_a_warm_start_scores_new_rows_and_keeps_the_old_scores():
    X, y = wave(80)
    model = automatic(warm_start=True).fit(X[:60], y[:60])
    before, after = model._fit.scored, model.fit(X, y)._fit.scored
    assert sorted(after.rows) == list(range(80))
    np.testing.assert_array_equal(after.pool.mean[:60], before.pool.mean)


def test_an_interrupt_after_sampling_keeps_the_draws(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("credent._fitting.steps.weigh", interrupt)
    model = automatic()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*wave())
    assert not model.diagnostics_.ok
    assert model.predict([[0.8]]) == pytest.approx(1, abs=0.2)
