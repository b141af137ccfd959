"""On a large table each step reads one mini-batch, and the predictions must not show it."""

import numpy as np
import pytest
from support.estimators import coverage, rmse

from credent import BNNRegressor


def table(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, 3))
    truth = np.sin(5 * X[:, 0]) * X[:, 1]
    return X, truth, truth + rng.normal(0, 0.1 + 0.2 * X[:, 2])


@pytest.fixture
def fit(monkeypatch):
    def fit(rows_for_mini_batches, **settings):
        for name in ("job.HUGE_TABLE", "sampling.network.MEDIUM_TABLE"):
            monkeypatch.setattr(f"credent._inference.{name}", rows_for_mini_batches)
        monkeypatch.setattr("credent._data.architecture.MASSIVE_TABLE", 0)
        X, _, y = table(6000, 0)
        return BNNRegressor(**{"effort": 0.2, "random_state": 0, "n_jobs": 1} | settings).fit(X, y)

    return fit


def test_predictions_agree_with_the_full_batch_samplers(fit):
    mini, full, (X, truth, y) = fit(5000, effort=1), fit(np.inf), table(3000, 1)
    assert mini.trace_.stats["gradients"].max() < mini.trace_.settings["n_steps"].min() / 20
    assert mini.diagnostics_.ok, mini.diagnostics_
    own, other = mini.predict_dist(X), full.predict_dist(X)
    assert rmse(own.mean, truth) < 1.3 * rmse(other.mean, truth)
    assert own.crps(y).mean() == pytest.approx(other.crps(y).mean(), rel=0.005)
    assert 0.5 < own.model_std.mean() / other.model_std.mean() < 2
    assert coverage(mini, X, y) == pytest.approx(0.9, abs=0.02)


def test_more_rows_than_can_count_in_full_are_tempered_to_those(fit, monkeypatch):
    whole, (X, _, y) = fit(5000), table(3000, 1)
    monkeypatch.setattr("credent._ensemble.network.MAX_EFFECTIVE_ROWS", 1500)
    tempered = fit(5000)
    steps = [model.trace_.settings["step_size"].mean() for model in (whole, tempered)]
    assert steps[1] > 1.5 * steps[0]
    assert coverage(tempered, X, y) == pytest.approx(0.9, abs=0.02)


def test_the_draws_do_not_depend_on_the_threads(fit):
    one, two = (fit(5000, effort=0.02, warmup=6, draws=4, n_jobs=n).trace_.draws for n in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_a_stated_model_reads_every_row(fit):
    trace = fit(5000, hidden=[4], prior=1.0, chains=1, warmup=4, draws=2, effort=0.02).trace_
    assert (trace.stats["gradients"] == trace.settings["n_steps"]).all()
