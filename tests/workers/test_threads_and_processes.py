"""Threads and loky's processes change no draw."""

import _thread
import signal
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.model_selection import cross_val_score
from support.estimators import TINY, regressor, wave
from threadpoolctl import threadpool_info, threadpool_limits

import credent
from credent._inference.sampling import workers
from credent._inference.sampling.blas import one_blas_thread
from credent._models.compiled.density import NetworkDensity

BRIEF = {**TINY, "method": credent.MCLMC(n_steps=4)}


def test_rows_split_over_threads_give_the_same_draws(monkeypatch):
    evaluator, teams = NetworkDensity.evaluator, set()
    monkeypatch.setattr(
        NetworkDensity,
        "evaluator",
        lambda self, threads, *rest: teams.add(threads) or evaluator(self, threads, *rest),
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


@pytest.fixture
def ctrl_c_raises():
    """A process that was started in the background ignores SIGINT."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("ctrl_c_raises")
def test_ctrl_c_is_noticed_while_a_task_is_still_running():
    task = Future()
    # As on Windows, this interrupt wakes no thread. Were it missed, only the task's end would.
    interrupt = threading.Timer(0.05, _thread.interrupt_main)
    end = threading.Timer(30, task.set_exception, [TimeoutError()])
    end.start()
    with pytest.raises(KeyboardInterrupt):
        next(workers._keep_submitting(lambda *_: interrupt.start() or task, None, {0: []}))
    end.cancel()
    assert not task.done()


@pytest.mark.parametrize(
    ("outer", "n_jobs", "expected"),
    [
        ({"n_jobs": 1}, -1, 8),
        ({"n_jobs": 2}, -1, 4),
        ({"n_jobs": 2}, -2, 3),
        ({"n_jobs": 2}, 6, 6),
        ({"n_jobs": 2, "backend": "threading"}, -1, 1),
    ],
)
def test_fits_side_by_side_share_eight_cores(outer, n_jobs, expected, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda: 8)

    def cores_taken(model, *_):
        """One group of chains splits its rows over all the cores that the fit has."""
        engine = SimpleNamespace(batched=False, density=None)
        task = SimpleNamespace(advance=lambda engine, chains, seconds, threads, poll: threads)
        with workers.workers(engine, 1, model.n_jobs) as run_round:
            return dict(run_round(task, {0: []}))[0]

    model = regressor(**{**BRIEF, "n_jobs": n_jobs})
    with parallel_config(**outer):
        taken = cross_val_score(model, *wave(40), cv=2, scoring=cores_taken)
    assert taken.tolist() == [expected, expected]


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
