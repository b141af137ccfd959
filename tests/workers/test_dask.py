"""A real cluster of two worker processes, all of it on the loopback interface."""

import os
import signal
import time
from collections import Counter

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.model_selection import cross_val_predict
from support.estimators import TINY, regressor, wave

import credent

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

LOOPBACK = "127.0.0.1"


@pytest.fixture(scope="module")
def client():
    # Without a dashboard the scheduler still serves HTTP, at `dashboard_address`.
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def on_cluster(run):
    with parallel_config(backend="dask"):
        return run()


def sample(density):
    return credent.sample(density, np.ones(2), credent.HMC(n_steps=2), warmup=30, draws=30).draws


def test_every_port_is_on_loopback(client):
    pids = [os.getpid(), *client.run(os.getpid).values()]
    connections = [each for pid in pids for each in psutil.Process(pid).net_connections()]
    listening = [each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN]
    assert len(listening) >= 2 * len(pids)  # Dask's own protocol, and HTTP
    assert set(listening) == {LOOPBACK}


def test_an_estimator_gives_the_local_draws_and_leaves_nothing_behind(client):
    def fit():
        return regressor(**TINY).fit(*wave()).trace_.draws

    def plugins():
        return client.run(lambda dask_worker: sorted(dask_worker.plugins))

    before = plugins()
    with distributed.get_task_stream() as tasks:
        np.testing.assert_array_equal(on_cluster(fit), fit())
    assert len(tasks.data) >= TINY["chains"]
    assert plugins() == before


def test_fits_inside_tasks_do_not_starve_the_cluster(client):
    def predict():
        return cross_val_predict(regressor(**TINY), *wave(), cv=3)

    np.testing.assert_array_equal(on_cluster(predict), predict())


def test_the_data_reaches_each_worker_once_and_a_killed_worker_changes_nothing(client, tmp_path):
    victim, arrivals = min(client.run(os.getpid).values()), tmp_path / "arrivals"
    home = os.getpid()

    class Target:
        calls = 0

        def __getstate__(self):
            return {"calls": 0}

        def __setstate__(self, state):
            with arrivals.open("a") as log:
                print(os.getpid(), file=log)

        def __call__(self, q):
            self.calls += 1
            if os.getpid() == victim and self.calls == 50:
                os.kill(victim, signal.SIGKILL)
            if os.getpid() != home:
                time.sleep(0.01)  # so that a chain takes more than one task
            return -q @ q / 2, -q

    np.testing.assert_array_equal(on_cluster(lambda: sample(Target())), sample(Target()))
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()
    copies = Counter(map(int, arrivals.read_text().split()))
    del copies[home]  # the scheduler's process
    assert victim in copies
    assert len(copies) >= 2
    assert set(copies.values()) == {1}


def test_an_exception_on_a_worker_reaches_the_caller(client):
    home = os.getpid()

    def fails_away_from_home(q):
        if os.getpid() != home:
            raise ZeroDivisionError
        return -q @ q / 2, -q

    with pytest.raises(ZeroDivisionError):
        on_cluster(lambda: sample(fails_away_from_home))
