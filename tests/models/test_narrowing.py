"""Intervals that hold far too many held-out rows are narrowed, but only near the data."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.estimators import automatic, coverage

from credent import load
from credent._fitting.functions import predictive_distribution

NEAR, FAR = np.array([[0.3, 0.4], [0.7, 0.5]]), np.array([[8.0, -6.0]])


def exact_steps(n_rows, seed):
    """A target that was set, and so has no rounding error, beside two readings that reveal it."""
    rng = np.random.default_rng(seed)
    y, other = rng.integers(0, 50, n_rows), rng.random(n_rows)
    return np.c_[y / 50 + 0.2 * other + rng.normal(0, 0.001, n_rows), other], y / 10


@pytest.fixture(scope="module")
def model():
    return automatic().fit(*exact_steps(240, seed=0))


def test_the_verdict_and_new_rows_are_covered_as_stated(model):
    assert model._fitted.narrowing.factor < 0.5
    assert 0.9 <= model.diagnostics_.held_out.coverage <= 0.93
    assert 0.85 <= coverage(model, *exact_steps(1000, seed=1)) <= 0.95


def test_the_means_stay_and_so_does_the_spread_far_from_the_data(model):
    fits = model._fitted, replace(model._fitted, narrowing=None)
    narrow, wide = (predictive_distribution(x, np.r_[NEAR, FAR], None, None, 1) for x in fits)
    assert_allclose(narrow.mean, wide.mean)
    assert_allclose(narrow.std / wide.std, [*fits[0].narrowing.factor] * 2 + [1], rtol=0.01)


def test_the_draws_agree_with_the_predictions(model):
    dist, draws = model.predict_dist(NEAR), model.function_draws(NEAR).reshape(-1, 2)
    assert_allclose(draws.std(axis=0), dist.model_std, rtol=0.25)
    assert_allclose(dist.sample(4000, seed=0).std(axis=0), dist.std, rtol=0.1)


def test_each_draw_is_one_differentiable_function(model):
    posterior, draws = model._fitted.posterior, np.array([7, 0, 101])
    inputs, step = np.linspace(0, 4, 9)[:, None] * [1, -1], np.array([0.01, 0])
    assert_allclose(posterior.raw(inputs, draws), posterior.raw(inputs)[draws], atol=1e-9)
    change = posterior.raw(inputs + step, draws) - posterior.raw(inputs - step, draws)
    slopes = posterior.gradients(inputs, draws)[..., 0, 0]
    assert_allclose(slopes, change[..., 0] / 0.02, atol=5e-4)


def test_saving_and_a_warm_start_keep_it(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert_array_equal(loaded.predict_dist(NEAR).std, model.predict_dist(NEAR).std)
    more = map(np.concatenate, zip(exact_steps(240, seed=0), exact_steps(40, seed=2), strict=True))
    loaded.set_params(warm_start=True).fit(*more)
    assert_array_equal(loaded._fitted.narrowing.factor, model._fitted.narrowing.factor)
    assert loaded.diagnostics_.held_out.n_rows == 280


@pytest.mark.parametrize(
    ("n_rows", "stated"), [(40, {}), (80, {"noise": 0.5}), (80, {"monotonic": {0: 1}})]
)
def test_few_rows_a_stated_noise_and_constraints_are_left_alone(n_rows, stated):
    model = automatic(effort=0.05, **stated).fit(*exact_steps(n_rows, seed=0))
    assert model.diagnostics_.held_out.coverage > 0.97
    assert model._fitted.narrowing is None
