"""The estimators on the PyTorch engine."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
import torch
from support.estimators import TINY, classifier, regressor, rmse, wave

from credent import MCLMC, BNNRegressor
from credent._inference.engines.pytorch.transitions import MicrocanonicalLangevin

BRIEF = {**TINY, "method": MCLMC(n_steps=4)}

WITHOUT_TORCH = """
import sys

class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoTorch())
import numpy as np, credent

model, X = credent.load("model"), np.load("X.npy")
np.save("predicted.npy", model.predict(X))
try:
    model.fit(X, X[:, 0])
except ValueError as error:
    print(error)
"""


def test_chains_learn_the_function_and_leave_their_folds_out(device):
    """A chain that had seen its fold would have memorised the outlier in the first row."""
    X, y = wave(64)
    X[0], y[0] = 4.0, 2.0
    settings = {"method": "mclmc", "effort": 0.1, "likelihood": "gaussian", "random_state": 0}
    model = BNNRegressor(device=device, **settings).fit(X, y)
    assert rmse(model.predict(X[1:]), np.sin(2 * X[1:, 0])) < 0.1  # the noise's sd
    scored = model._fit.scored
    assert abs(scored.ensemble.mean[scored.rows == 0, 0] - 2) > 1
    assert model.predict(X[:1]) == pytest.approx(2, abs=0.5)


def test_a_saved_fit_predicts_where_torch_is_missing(device, tmp_path):
    X, y = wave()
    model = regressor(**BRIEF, device=device).fit(X, y)
    model.save(tmp_path / "model")
    np.save(tmp_path / "X.npy", X)
    command = [sys.executable, "-c", WITHOUT_TORCH]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "predicted.npy"), model.predict(X))
    assert "needs torch" in result.stdout


@pytest.mark.parametrize(
    "mode", [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")]
)
def test_the_caller_s_modes_change_nothing(mode):
    X, y = wave()
    expected = classifier(**BRIEF, device="torch:cpu").fit(X, y > 0).trace_.draws
    with mode():
        model = classifier(**BRIEF, device="torch:cpu").fit(X, y > 0)
    np.testing.assert_array_equal(model.trace_.draws, expected)


def test_ctrl_c_inside_a_block_resumes_to_the_same_draws(tmp_path, monkeypatch):
    X, y = wave()
    model, checkpoint = regressor(**BRIEF, device="torch:cpu"), tmp_path / "run"
    expected = model.fit(X, y).trace_.draws
    step, count = MicrocanonicalLangevin.step, itertools.count()

    def interrupted_step(self):
        if next(count) == 50:
            raise KeyboardInterrupt
        step(self)

    monkeypatch.setattr("credent._inference.sampling.workers._LOCAL_SECONDS", 0)
    monkeypatch.setattr(MicrocanonicalLangevin, "step", interrupted_step)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y, checkpoint=checkpoint)
    np.testing.assert_array_equal(model.fit(X, y, checkpoint=checkpoint).trace_.draws, expected)
    assert next(count) < 50 + 4 * (BRIEF["warmup"] + BRIEF["draws"])  # it did not start again


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"device": "gpu"}, "device"),
        ({"device": "cuda:-1"}, "device"),
        ({"device": "cuda:999"}, "GPU"),
        ({"device": "torch:cpu", "method": "nuts"}, "'mclmc', 'mams', 'hmc'"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ValueError, match=message):
        regressor(**settings).fit(*wave())


def test_a_gpu_beyond_the_last_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(ValueError, match='the last one is "cuda:1"'):
        regressor(device="cuda:2").fit(*wave())
