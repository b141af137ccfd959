"""Every automatic fit scores itself on rows that it has not seen, and its advice helps."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_friedman1
from sklearn.linear_model import LinearRegression
from support.estimators import automatic, coverage, regressor, rmse, wave

from credent import BNNClassifier, BNNRegressor, load
from credent._data.folds import automatic_folds, clusters_of
from credent._models import Data


@pytest.fixture(scope="module")
def friedman():
    X, y = make_friedman1(2500, n_features=5, noise=1.0, random_state=0)
    return X[:500], y[:500], X[500:], y[500:]


@pytest.fixture(scope="module")
def default_fit(friedman):
    """A table large enough for the deep network and its rotation."""
    return BNNRegressor(random_state=0).fit(*friedman[:2])


def test_the_default_fit_covers_new_rows(default_fit, friedman):
    # Between fits of 500 rows, the coverage has an sd of 1.3%.
    assert coverage(default_fit, *friedman[2:]) == pytest.approx(0.9, abs=0.04)
    assert default_fit.diagnostics_.ok, default_fit.diagnostics_


def test_held_out_scores_estimate_those_on_new_rows(default_fit, friedman):
    (*_, X, y), held_out = friedman, default_fit.diagnostics_.held_out
    dist = default_fit.predict_dist(X)
    # An RMSE of 250 rows has an error of 4%.
    assert 0.92 < held_out.rmse / rmse(dist.mean, y) < 1.2
    assert 0.92 < held_out.crps / dist.crps(y).mean() < 1.2
    assert held_out.log_likelihood == pytest.approx(dist.logpdf(y).mean(), abs=0.2)
    assert held_out.coverage == pytest.approx(0.9, abs=0.05)
    linear, rows = LinearRegression().fit(*friedman[:2]), default_fit._fit.scored.rows
    error = rmse(linear.predict(friedman[0][rows]), friedman[1][rows])
    assert held_out.baseline == pytest.approx(error, rel=0.03)
    assert held_out.mean.rmse == pytest.approx(y.std(), rel=0.1)
    assert default_fit.loo().log_likelihood == pytest.approx(dist.logpdf(y).mean(), abs=0.15)


def test_the_verdict_opens_with_the_error_and_leaves_sampler_statistics_to_its_details(default_fit):
    verdict = default_fit.diagnostics_
    assert f"typical error in y was {verdict.held_out.rmse:.3g}" in " ".join(
        str(verdict).split()[:30]
    )
    assert "R-hat" not in str(verdict)
    assert "R-hat" in " ".join(verdict.details)


def test_the_scores_are_saved_with_the_model(default_fit, tmp_path):
    default_fit.save(tmp_path / "model")
    assert load(tmp_path / "model").diagnostics_ == default_fit.diagnostics_


def test_the_held_out_error_on_pure_noise_is_not_optimistic():
    ratios = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X, y = rng.random((60, 12)), rng.standard_normal(60)
        ratios.append(automatic().fit(X, y).diagnostics_.held_out.rmse / y.std())
    assert np.mean(ratios) > 1


def test_too_short_a_run_is_reported_and_the_advice_fixes_it():
    X, y = np.random.default_rng(0).random((2, 200, 10))
    y = X @ np.arange(10) + 0.1 * y[:, 0]
    short = automatic(effort=0.01, warmup=10, method="mclmc").fit(X, y).diagnostics_
    assert "worse than a linear model. The run was cut short" in " ".join(short.problems)
    improved = BNNRegressor(effort=1, random_state=0).fit(X, y).diagnostics_
    assert improved.ok, improved
    assert improved.held_out.crps < short.held_out.crps / 2


def test_groups_reveal_the_error_between_batches_and_so_do_they_as_a_category():
    rng, batch = np.random.default_rng(0), np.arange(480) // 8
    X = pd.DataFrame(rng.random((60, 3))[batch] + rng.normal(0, 0.002, (480, 3))).add_prefix("x")
    y = X.x0 + rng.normal(0, 1, 60)[batch] + rng.normal(0, 0.1, 480)
    mixed, grouped = (
        automatic().fit(X[:240], y[:240], groups=each) for each in (None, batch[:240])
    )
    assert mixed.diagnostics_.held_out.rmse < 0.3
    assert grouped.diagnostics_.held_out.rmse > 0.8
    assert grouped.diagnostics_.ok, grouped.diagnostics_

    X = X.assign(batch=pd.Categorical(batch))
    improved = automatic().fit(X[:240], y[:240], groups=batch[:240])
    assert improved.diagnostics_.ok, improved.diagnostics_
    assert coverage(improved, X[240:], y[240:]) > 0.75


def test_equal_rows_and_groups_stay_in_one_fold():
    rng = np.random.default_rng(0)
    inputs, groups = rng.random((40, 2)).repeat(3, axis=0), np.arange(120) // 12
    data = Data(inputs, rng.random((120, 1)))
    for given, size in ((None, 3), (groups, 12)):
        folds = automatic_folds(data, clusters_of(inputs, given), 8)
        assert not np.ptp(folds.reshape(-1, size), axis=1).any()
        assert len(np.unique(folds)) == 8


@pytest.mark.parametrize(
    ("points", "n_clusters"),
    [
        ([[1.0], [2], [3], [5]], 4),
        (np.eye(4), 40),
        (np.random.default_rng(0).random((4, 9)), 4),
        ([[0.0], [1]], 20),
    ],
)
def test_design_points_are_held_out_whole_unless_the_others_cannot_predict_them(points, n_clusters):
    assert len(np.unique(clusters_of(np.repeat(points, 10, axis=0), None))) == n_clusters


@pytest.mark.parametrize(
    ("groups", "words"),
    [(np.arange(5), "groups has shape"), ([None, *range(59)], "missing in row 0")],
)
def test_bad_groups(groups, words):
    with pytest.raises(ValueError, match=words):
        automatic().fit(*wave(), groups=groups)


def test_classes_get_a_log_loss_and_an_accuracy():
    model = BNNClassifier(effort=0.2, random_state=0).fit(*load_iris(return_X_y=True))
    held_out = model.diagnostics_.held_out
    assert 0.9 < held_out.accuracy < 1
    assert held_out.log_loss < 0.2
    assert held_out.mean.log_loss == pytest.approx(np.log(3), abs=0.05)
    assert held_out.rmse is None


def test_few_rows_are_said_to_be_few_and_a_plain_posterior_holds_none_out():
    assert "too few to tell" in " ".join(automatic().fit(*wave(15)).diagnostics_.notes)
    assert regressor(prior=1.0).fit(*wave()).diagnostics_.held_out is None


def test_a_warm_start_scores_new_rows_and_keeps_the_old_scores():
    X, y = wave(80)
    model = automatic(warm_start=True).fit(X[:60], y[:60])
    before, after = model._fit.scored, model.fit(X, y)._fit.scored
    assert sorted(after.rows) == list(range(80))
    np.testing.assert_array_equal(after.ensemble.mean[:60], before.ensemble.mean)


def test_an_interrupt_after_sampling_keeps_the_draws(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("credent._fitting.steps.weigh", interrupt)
    model = automatic()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*wave())
    assert not model.diagnostics_.ok
    assert model.predict([[0.8]]) == pytest.approx(1, abs=0.2)
