"""Warm starts, Ctrl-C and checkpoints."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from support.estimators import TINY, alloys, classifier, regressor, rmse, wave

from credent import MCLMC, BNNRegressor, load
from credent._inference.sampling.history import History

pytestmark = pytest.mark.filterwarnings("error:The chains start afresh")


def test_a_warm_start_continues_the_chains_under_the_same_scaling():
    X, y = wave(60)
    model = regressor(warm_start=True).fit(X[:30], y[:30])
    before, last = model.predict(X), model.function_draws(X)[:, -1]

    model.set_params(method=MCLMC(step_size=1e-7, n_steps=1), warmup=0, draws=1).fit(X, y + 0.5)

    assert_allclose(model.function_draws(X)[:, 0], last, atol=1e-3)
    assert not model.outside_range(X).any()
    assert model.loo().pointwise.shape == before.shape


def test_a_warm_refit_is_cheaper_and_learns_from_the_new_rows():
    X, y = wave(80)
    left = X[:, 0] < 1
    model = BNNRegressor(hidden=[8], effort=0.1, warm_start=True, n_jobs=1, random_state=0)
    cold_trace = clone(model).fit(X, y).trace_
    model.fit(X[left], y[left])
    assert rmse(model.predict(X[~left]), y[~left]) > 0.2

    warm_trace = model.fit(X, y).trace_

    assert rmse(model.predict(X[~left]), y[~left]) < 0.15
    assert gradients(warm_trace) < gradients(cold_trace) / 2


def gradients(trace):
    return trace.stats["gradients"].sum() + trace.warmup_stats["gradients"].sum()


def test_a_loaded_model_continues_as_the_original_does(tmp_path):
    X, y = alloys()
    model = regressor(**TINY, warm_start=True).fit(X[:60], y[:60])
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model").fit(X.iloc[:, ::-1], y)
    assert_array_equal(loaded.trace_.draws, model.fit(X, y).trace_.draws)


@pytest.mark.parametrize(
    ("settings", "change", "reason"),
    [
        ({"hidden": [4]}, None, "`hidden` has changed"),
        ({"noise": 2.0}, None, "`noise` has changed"),
        ({"method": "hmc"}, None, "`method` has changed"),
        ({"chains": 3}, None, "`chains` has changed"),
        ({}, lambda X, y: (X.replace("tin", "gold"), y), "categories"),
        ({}, lambda X, y: (X.drop(columns="day"), y), "other columns"),
        ({}, lambda X, y: (X.assign(heat=100 * X["heat"]), y), "X has .* wider range"),
        ({}, lambda X, y: (X, 100 * y), "y has .* wider range"),
    ],
)
def test_what_cannot_be_continued_starts_afresh_and_says_why(settings, change, reason):
    model = regressor(**TINY, warm_start=True).fit(*alloys()).set_params(**settings)
    table = change(*alloys()) if change else alloys()
    with pytest.warns(UserWarning, match=reason) as caught:
        model.fit(*table)
    assert caught[0].filename == __file__
    cold = regressor(**{**TINY, **settings}).fit(*table)
    assert_array_equal(model.trace_.draws, cold.trace_.draws)


def test_a_new_class_starts_afresh():
    X, y = wave()
    model = classifier(**TINY, warm_start=True).fit(X[:40], y[:40] > 0).fit(X, y > 0)
    with pytest.warns(UserWarning, match="classes"):
        model.fit(X, np.round(y))
    assert model.predict_proba(X).shape == (60, 3)


def interrupt(model, *table, **options):
    """Press Ctrl-C as soon as the first draws of a fit arrive."""
    add = History.add

    def add_and_press(*arguments):
        add(*arguments)
        # A real signal would be ignored where the tests run as a background job.
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(History, "add", add_and_press)
        model.fit(*table, **options)
    return model


@pytest.mark.parametrize("build", [regressor, classifier])
def test_ctrl_c_leaves_a_usable_fit_that_is_marked_partial(build, tmp_path):
    X, y = wave()
    interrupt(build(**TINY), X, y > 0).save(tmp_path / "model")
    model = load(tmp_path / "model")

    assert model.trace_.partial
    assert not model.diagnostics_.ok
    assert "interrupted" in str(model.diagnostics_)
    assert np.isfinite(model.predict(X)).all()
    assert not model.set_params(warm_start=True).fit(X, y > 0).trace_.partial


def test_a_checkpoint_resumes_to_the_draws_of_an_unbroken_run_and_remembers_the_seed(tmp_path):
    unseeded, path = {**TINY, "random_state": None}, tmp_path / "run"
    seed = interrupt(regressor(**unseeded), *wave(), checkpoint=path)._fit.seed

    resumed = regressor(**unseeded).fit(*wave(), checkpoint=path)

    unbroken = regressor(**{**TINY, "random_state": seed}).fit(*wave())
    assert_array_equal(resumed.trace_.draws, unbroken.trace_.draws)


@pytest.mark.parametrize("first_fit", [False, True])
def test_a_checkpoint_resumes_under_warm_start(first_fit, tmp_path):
    X, y = wave()
    broken, unbroken = (regressor(**TINY, warm_start=True) for _ in range(2))
    for model in () if first_fit else (broken, unbroken):
        model.fit(X[:40], y[:40])

    interrupt(broken, X, y, checkpoint=tmp_path / "run").fit(X, y, checkpoint=tmp_path / "run")

    assert_array_equal(broken.trace_.draws, unbroken.fit(X, y).trace_.draws)


def test_a_checkpoint_of_other_data_is_refused_and_kept(tmp_path):
    X, y = wave()
    path = tmp_path / "run"
    model = regressor(**TINY).fit(X, y, checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="other data"):
        model.fit(X, y[::-1], checkpoint=path)
    assert path.read_bytes() == before
