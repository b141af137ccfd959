"""Stopping, resuming and refusing runs on a network."""

import numpy as np
import pytest
from sklearn.datasets import make_friedman1

from credent import NUTS, BNNRegressor
from credent._inference.sampling import workers
from credent._inference.sampling.history import History

X, Y = make_friedman1(300, 5, noise=1, random_state=0)


def regressor(**settings):
    brief = {"hidden": [3], "chains": 2, "warmup": 20, "draws": 5, "n_jobs": 1, "random_state": 0}
    return BNNRegressor(**brief | settings)


def interrupt(model, monkeypatch, tasks=0, **options):
    """Press Ctrl-C as soon as a chain has moved, after so many tasks."""
    additions = [History.add] * tasks

    def stop(*arguments):
        if not additions:
            raise KeyboardInterrupt
        additions.pop()(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(workers, "_LOCAL_SECONDS", 0)
        patch.setattr(History, "add", stop)
        model.fit(X, Y, **options)
    assert model.trace_.partial


def forbid_sampling(monkeypatch):
    monkeypatch.setattr(History, "add", lambda *_: pytest.fail("a chain was advanced"))


def test_a_fit_interrupted_while_its_scales_are_held_can_be_continued(monkeypatch):
    monkeypatch.setattr("credent._inference.sampling.network.MEDIUM_TABLE", 1)
    model = regressor(effort=0.05, warm_start=True)
    interrupt(model, monkeypatch, tasks=1)
    assert not model.trace_.settings["inverse_mass"].all()
    assert not model.fit(X, Y).trace_.partial


def test_a_checkpoint_that_began_on_full_gradients_continues_on_them(monkeypatch, tmp_path):
    model, path = regressor(effort=0.3, warmup=None), tmp_path / "run"
    whole = model.fit(X, Y).trace_.draws
    interrupt(model, monkeypatch, tasks=3, checkpoint=path)
    monkeypatch.setattr("credent._inference.sampling.network.MEDIUM_TABLE", 1)
    np.testing.assert_array_equal(model.fit(X, Y, checkpoint=path).trace_.draws, whole)


def test_the_initial_steps_are_repeated_only_until_a_checkpoint_exists(monkeypatch, tmp_path):
    model, path = regressor(method=NUTS(max_depth=3)), tmp_path / "run"
    whole = model.fit(X, Y).trace_.draws
    interrupt(model, monkeypatch, checkpoint=path)
    np.testing.assert_array_equal(model.fit(X, Y, checkpoint=path).trace_.draws, whole)
    forbid_sampling(monkeypatch)
    np.testing.assert_array_equal(model.fit(X, Y, checkpoint=path).trace_.draws, whole)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": NUTS(metric="dense"), "hidden": [3000]}, "dense metric takes at most"),
        ({"method": NUTS(metric="dense"), "hidden": [200], "chains": 1000}, "a diagonal metric"),
        ({"method": NUTS(inverse_mass=[1, 2])}, "inverse_mass must have shape"),
    ],
)
def test_an_impossible_metric_is_refused_before_any_step(settings, message, monkeypatch):
    forbid_sampling(monkeypatch)
    with pytest.raises(ValueError, match=message):
        regressor(**settings).fit(X, Y)


def test_warm_up_does_not_fit_the_noise_through_useless_inputs():
    inputs, targets = make_friedman1(2000, 50, noise=1, random_state=0)
    model = BNNRegressor(chains=4, random_state=0).fit(inputs[:1000], targets[:1000])
    # The true function scores -1.42, and chains that begin with an optimiser below -3.
    assert model.predict_dist(inputs[1000:]).logpdf(targets[1000:]).mean() > -1.7
