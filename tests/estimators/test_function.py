"""Trend, network and Gaussian process together, on functions that one scale of detail misses."""

import numpy as np
import pytest
from support.estimators import automatic, coverage, rmse

from credent import BNNRegressor, load


@pytest.fixture(scope="module")
def seasons():
    rng = np.random.default_rng(1)
    X = rng.random((1160, 3))
    truth = np.sin(14 * np.pi * X[:, 2]) + X[:, 0]
    y = truth + rng.normal(0, 0.1, len(X))
    return automatic(effort=0.3).fit(X[:160], y[:160]), X[160:], truth[160:], y[160:]


def test_seasons_are_not_taken_for_noise(seasons):
    model, X, truth, y = seasons
    dist = model.predict_dist(X)
    assert rmse(dist.mean, truth) < 0.12 * truth.std()
    assert dist.noise_std.mean() == pytest.approx(0.1, rel=0.3)
    assert coverage(model, X, y) > 0.84
    assert model.relevance().index[0] == "x2"
    assert model.loo().log_likelihood == pytest.approx(dist.logpdf(y).mean(), abs=0.25)


def test_each_draw_is_saved_as_one_function(seasons, tmp_path):
    model, X, *_ = seasons
    assert any(member.kernels for member in model._fit.ensemble.members.values())
    model.save(tmp_path / "model")
    again = load(tmp_path / "model").function_draws(X[5:7])
    np.testing.assert_allclose(again, model.function_draws(X[:50])[:, :, 5:7], atol=1e-5)


def test_an_input_without_a_slope_is_kept_and_gets_its_sobol_index():
    X = np.random.default_rng(1).uniform(-np.pi, np.pi, (1300, 3))
    y = np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2
    model = automatic(effort=0.5, n_jobs=-1).fit(X[:300], y[:300])
    assert rmse(model.predict(X[300:]), y[300:]) < 0.08 * y.std()
    # Ishigami's total indices are known. 300 rows fix each to about 0.035.
    shares = model.relevance().sort_index()["relevance"]
    assert shares.to_numpy() == pytest.approx([0.558, 0.442, 0.244], abs=0.1)


def test_a_function_without_noise_is_fitted_precisely():
    x = np.random.default_rng(1).uniform(0, 3, (70, 1))
    model = BNNRegressor(random_state=0).fit(x, np.cos(3 * x[:, 0]))
    grid = np.linspace(0.2, 2.8, 100)
    assert np.abs(model.predict(grid[:, None]) - np.cos(3 * grid)).max() < 2e-3
    assert model.diagnostics_.ok, model.diagnostics_


def test_a_trend_goes_on_beyond_the_data():
    rng = np.random.default_rng(0)
    X = rng.random((700, 3))
    X[400:, 0] = rng.uniform(1, 1.6, 300)
    y = 4 * X[:, 0] + np.sin(5 * X[:, 1]) + rng.normal(0, 0.2, 700)
    model = automatic(effort=0.3).fit(X[:400], y[:400])
    assert rmse(model.predict(X[400:]), y[400:]) < 0.35
    assert coverage(model, X[400:], y[400:]) > 0.8
