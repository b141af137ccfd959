"""Held-out rows end an automatic fit, by a rule that reads only the draws."""

import numpy as np
import pytest

from credent import BNNRegressor
from credent._sampling.stopping import Stopping
from credent._sampling.tuning.timetable import CLOSING, ROUND


def table(noise):
    rng = np.random.default_rng(0)
    X = rng.random((120, 2))
    return X, np.sin(4 * X[:, 0]) * X[:, 1] + rng.normal(0, noise, 120)


def fit(noise, checkpoint=None, **settings):
    model = BNNRegressor(**{"effort": 0.3, "random_state": 0, "n_jobs": 1} | settings)
    return model.fit(*table(noise), checkpoint=checkpoint).trace_


def test_a_noisy_table_finishes_early_and_a_precise_one_runs_on():
    noisy, precise = (fit(noise).settings["n_steps"].mean() for noise in (0.5, 0.005))
    assert noisy < precise / 3


@pytest.mark.parametrize(("over_seen", "rounds"), [(1.1, 3), (3.0, 4)])
def test_a_pause_is_waited_out_unless_the_error_is_mostly_noise(over_seen, rounds, monkeypatch):
    def errors(self, history, timetable, seen=False):
        by_round = [0.9, 0.6, 0.59, 0.58, 0.57, 0.56]
        return np.array([by_round[timetable.rounds - 1] / (over_seen if seen else 1)])

    monkeypatch.setattr(Stopping, "_errors", errors)
    assert fit(0.5).warmup_stats["gradients"].shape[1] == rounds * ROUND + CLOSING


def test_it_stops_at_the_same_draws_on_threads_and_after_a_resume(tmp_path, monkeypatch):
    whole = fit(0.5).draws
    np.testing.assert_array_equal(fit(0.5, n_jobs=2).draws, whole)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Stopping, "is_enough", interrupt)
        fit(0.5, tmp_path / "run")
    assert (tmp_path / "run").exists()
    np.testing.assert_array_equal(fit(0.5, tmp_path / "run").draws, whole)
