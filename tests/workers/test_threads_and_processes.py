"""Threads and loky's processes change no draw."""

import threading
from contextlib import ExitStack

import numpy as np
import pytest
from joblib import parallel_config
from support.estimators import TINY, regressor, wave
from threadpoolctl import threadpool_info, threadpool_limits

import credent
from credent._engines.compiled import NetworkDensity
from credent._inference.blas import one_blas_thread

BRIEF = {**TINY, "method": credent.MCLMC(n_steps=4)}


def test_rows_split_over_threads_give_the_same_draws(monkeypatch):
    evaluator, teams = NetworkDensity.evaluator, set()
    monkeypatch.setattr(
        NetworkDensity,
        "evaluator",
        lambda self, threads: teams.add(threads) or evaluator(self, threads),
    )
    X, y = wave(4 * 4096 + 5)
    alone, *split = (
        regressor(**{**BRIEF, "n_jobs": n_jobs}).fit(X, y).trace_.draws
        for n_jobs in (1, 2, 4, 7, 16)
    )
    assert teams == {1, 2, 3, 8}
    for draws in split:
        np.testing.assert_array_equal(draws, alone)


def test_no_thread_outlives_a_failed_run():
    def fails_on_a_thread(q):
        if threading.current_thread() is not threading.main_thread():
            raise ZeroDivisionError
        return -q @ q / 2, -q

    with pytest.raises(ZeroDivisionError):
        credent.sample(fails_on_a_thread, np.ones(2), n_jobs=2)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("credent")]


def test_loky_gives_the_local_draws():
    X, y = wave(500)
    model = regressor(**{**BRIEF, "n_jobs": 2})

    def run():
        trace = credent.sample(lambda q: (-q @ q / 2, -q), np.ones(2), warmup=30, draws=30)
        return model.fit(X, y).trace_.draws, trace.draws

    with parallel_config(backend="loky", n_jobs=2, max_nbytes=100):  # maps the data, read-only
        remote = run()
    np.testing.assert_equal(remote, run())


def test_blas_has_one_thread_until_the_last_of_overlapping_tasks_ends():
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"), ExitStack() as second:
        before = counts()
        with one_blas_thread():
            second.enter_context(one_blas_thread())
        assert counts() <= {1}
        second.close()
        assert counts() == before
