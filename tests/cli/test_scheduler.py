import numpy as np
import pytest

from credent import load

distributed = pytest.importorskip("distributed")


def test_a_cluster_gives_the_local_draws(fit):
    fit()
    local = load("model").trace_.draws
    on_loopback = {
        "host": "127.0.0.1",
        "protocol": "tcp",
        "scheduler_port": 0,
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(n_workers=0, processes=False, **on_loopback) as cluster:
        flags = f"--target Hardness --scheduler {cluster.scheduler_address}"
        assert "no workers" in fit(flags, code=2).err
        cluster.scale(1)
        cluster.wait_for_workers(1)
        fit(flags)
        assert cluster.workers[0].state.executed_count > 0
    np.testing.assert_array_equal(load("model").trace_.draws, local)
