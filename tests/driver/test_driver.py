"""What the driver promises: the same draws however a run is shared out, stopped or resumed."""

import io
import sys
import types

import numpy as np
import pytest
from rich.console import Console
from sklearn.datasets import make_friedman1

import credent
from credent._inference.sampling import workers
from credent._inference.sampling.history import History
from credent._inference.sampling.methods import SAMPLERS


def normal(q):
    return -0.5 * q @ q, -q


def short_run(density=normal, **options):
    return credent.sample(density, [0.5, -1.0], chains=2, warmup=60, draws=30, **options)


@pytest.mark.parametrize("rows", [40, 150, 600])  # below TINY_TABLE, and either side of SMALL_TABLE
def test_threads_tasks_and_other_chains_change_no_draw(rows, monkeypatch):
    X, y = make_friedman1(rows, 5, noise=1, random_state=0)
    model = credent.BNNRegressor(
        hidden=[6], prior=1.0, effort=0.02, chains=3, n_jobs=1, random_state=0
    )
    alone = model.fit(X, y).trace_.draws
    monkeypatch.setattr(workers, "_LOCAL_SECONDS", 0)
    shared = model.set_params(n_jobs=4, chains=4).fit(X, y).trace_.draws
    np.testing.assert_array_equal(shared[:3], alone)
    assert not np.allclose(alone[0], alone[1])


@pytest.mark.parametrize("method", SAMPLERS)
@pytest.mark.parametrize("stop_at", [25, 75])
def test_an_interrupted_run_keeps_its_draws_and_resumes(method, stop_at, monkeypatch, tmp_path):
    whole, add = short_run(method=method), History.add

    def add_until_stopped(history, first, segments):
        add(history, first, segments)
        if all(chain.iteration == stop_at for chain in history.chains):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt) as interrupt:
        patch.setattr(workers, "_LOCAL_SECONDS", 0)
        patch.setattr(History, "add", add_until_stopped)
        short_run(method=method, checkpoint=tmp_path / "run")

    partial = interrupt.value.trace
    assert partial.partial
    expected = whole.draws[:, :15] if stop_at > 60 else whole.warmup_draws[:, 24:25]
    np.testing.assert_array_equal(partial.draws, expected)
    resumed = short_run(method=method, checkpoint=tmp_path / "run")
    assert not resumed.partial
    np.testing.assert_array_equal(resumed.draws, whole.draws)
    np.testing.assert_array_equal(resumed.stats["gradients"], whole.stats["gradients"])


def test_a_checkpoint_of_another_density_or_seed_is_refused(tmp_path):
    short_run(checkpoint=tmp_path / "run")
    with pytest.raises(ValueError, match="other data"):
        short_run(lambda q: (-q @ q, -2 * q), checkpoint=tmp_path / "run")
    with pytest.raises(ValueError, match="another seed"):
        short_run(seed=1, checkpoint=tmp_path / "run")


def test_progress_stays_out_of_logs(capsys):
    short_run()
    assert capsys.readouterr() == ("", "")


def test_progress_shows_in_a_terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr("multiprocessing.parent_process", lambda: None)
    short_run(method="hmc")
    assert "100%" in terminal.getvalue()
    assert "acceptance 0." in terminal.getvalue()


def test_progress_shows_in_a_notebook(monkeypatch):
    shown = []
    handle = types.SimpleNamespace(update=lambda bundle, raw: shown.append(bundle["text/plain"]))
    display = types.SimpleNamespace(display=lambda bundle, raw, display_id: handle)
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    monkeypatch.setattr(
        "credent._inference.sampling.progress.Console", lambda stderr: Console(force_jupyter=True)
    )
    short_run()
    assert "100%" in shown[-1]
