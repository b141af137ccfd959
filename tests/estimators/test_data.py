"""Awkward data, and what the predictions must do with it."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.estimators import TINY, alloys, regressor, rmse, wave

from credent import MCLMC

GRID = np.linspace(-1.8, 1.8, 37)[:, None]
TRUTH = np.sin(2 * GRID[:, 0])


@pytest.fixture(scope="module")
def alloy_model():
    return regressor().fit(*alloys())


def test_a_vector_and_a_column_give_the_same_fit():
    X, y = wave()
    vector = regressor(**TINY).fit(X, y, y_err=np.full(60, 0.1)).predict_dist(X)
    column = regressor(**TINY).fit(X, y[:, None], y_err=np.full(60, 0.1)).predict_dist(X)
    assert_array_equal(column.mean, vector.mean[:, None], strict=True)
    assert_array_equal(column.logpdf(y), vector.logpdf(y[:, None])[:, None], strict=True)


@pytest.mark.parametrize("noise", ["constant", "varying"])
def test_each_target_gets_its_own_noise(noise):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (200, 1))
    y = X + rng.normal(0, [0.01, 10], (200, 2))
    noise_std = regressor(noise=noise).fit(X, y).predict_dist(X).noise_std
    # An sd from 200 rows has a standard error of 5%.
    assert_allclose(np.median(noise_std, axis=0), [0.01, 10], rtol=0.2)


def test_a_target_with_gaps_learns_from_the_rows_it_has():
    X, y = wave(120)
    both = pd.DataFrame({"full": y, "sparse": np.where(np.arange(120) % 3, np.nan, 5 - 10 * y)})
    model = regressor().fit(X, both)
    assert model.target_names_ == ["full", "sparse"]
    assert model.function_draws(GRID).shape == (4, 40, 37, 2)
    assert rmse(model.predict(GRID)[:, 1], 5 - 10 * TRUTH) < 1
    assert model.score(X, both) > 0.9


def test_one_row_gives_a_wide_band_around_its_value():
    mean, std = regressor().fit([[2.0]], [5.0]).predict([[2.0], [3.0]], return_std=True)
    assert np.all(np.abs(mean - 5) < std)
    assert np.all((std > 1) & (std < 100))


@pytest.mark.parametrize("value", [0.0, 7e-9])
def test_a_constant_target_is_predicted(value):
    X, _ = wave(30)
    mean, std = regressor().fit(X, np.full(30, value)).predict(GRID, return_std=True)
    assert_allclose(mean, value, atol=0.05 * (value or 1))
    assert np.all((std > 0) & np.isfinite(std))


def test_constant_and_identical_columns_do_no_harm():
    def pad(X):
        return np.hstack([X, X, np.full_like(X, 3.0)])

    X, y = wave()
    assert rmse(regressor().fit(pad(X), y).predict(pad(GRID)), TRUTH) < 0.1


def test_units_do_not_matter():
    X, y = wave()
    # Powers of two change no digits, so even the draws must agree.
    big, small = 2.0**400, 2.0**-400
    plain = regressor(**TINY).fit(X, y).predict(GRID, return_std=True)
    scaled = regressor(**TINY).fit(X * big, y * small).predict(GRID * big, return_std=True)
    assert_allclose(np.array(scaled) / small, plain, rtol=1e-9)


def test_more_rows_shrink_the_model_std_but_not_the_noise():
    few, many = (regressor().fit(*wave(n, noise=0.3)).predict_dist(GRID) for n in (50, 500))
    assert many.model_std.mean() < few.model_std.mean() / 2
    # Three standard errors of an sd from 50 rows.
    assert_allclose([few.noise_std.mean(), many.noise_std.mean()], 0.3, rtol=0.3)


def test_the_band_widens_in_a_gap():
    X, y = wave(100)
    outer = np.abs(X[:, 0]) > 1
    dist = regressor(noise=0.1).fit(X[outer], y[outer]).predict_dist([[-1.5], [0.0], [1.5]])
    assert dist.model_std[1] > 2 * dist.model_std[[0, 2]].max()
    assert_allclose(dist.noise_std, 0.1)


@pytest.mark.parametrize("outlier", [1e3, 1e30])
def test_an_outlier_with_a_huge_error_is_ignored(outlier):
    X, y = wave()
    y[0], y_err = outlier, np.r_[outlier, np.zeros(59)]
    dist = regressor().fit(X, y, y_err=y_err).predict_dist(GRID)
    assert rmse(dist.mean, TRUTH) < 0.1
    assert np.median(dist.noise_std) < 0.15


def test_known_errors_add_to_the_noise_of_a_prediction(alloy_model):
    X, _ = alloys(5)
    errors = np.arange(5.0)
    plain, blurred = alloy_model.predict_dist(X), alloy_model.predict_dist(X, y_err=errors)
    assert_allclose(blurred.noise_std**2, plain.noise_std**2 + errors**2)
    assert_array_equal(blurred.mean, plain.mean)


def test_student_noise_shrugs_off_outliers():
    X, y = wave(100)
    y[:3] = 30, -50, 1e6
    model = regressor(likelihood="student", noise="constant").fit(X, y)
    assert rmse(model.predict(GRID), TRUTH) < 0.1


def test_lognormal_results_are_in_the_original_units():
    X, log_y = wave(200, noise=0.3)
    model = regressor(likelihood="lognormal").fit(X, 1000 * np.exp(log_y))
    new_X, new_log_y = wave(1000, noise=0.3, seed=1)
    lower, upper = model.predict_dist(new_X).interval(0.9)
    new_y = 1000 * np.exp(new_log_y)
    assert lower.min() > 0
    assert np.mean((lower < new_y) & (new_y < upper)) == pytest.approx(0.9, abs=0.06)
    assert rmse(np.log(model.function_draws(GRID) / 1000).mean(axis=(0, 1)), TRUTH) < 0.15


def test_a_frame_is_fitted_and_matched_by_name(alloy_model):
    X, y = alloys(seed=1)
    assert alloy_model.feature_names_in_.tolist() == X.columns.tolist()
    assert alloy_model.target_names_ == ["strength"]
    assert rmse(alloy_model.predict(X), y) < 3
    assert_array_equal(alloy_model.predict(X.iloc[:, ::-1].join(y)), alloy_model.predict(X))


def test_rows_unlike_the_training_rows_are_predicted_and_flagged(alloy_model):
    X = alloys()[0][:4].assign(heat=[600, 600, np.nan, 1e200], metal=["tin", "gold", "tin", "tin"])
    assert np.isfinite(alloy_model.predict(X, return_std=True)).all()
    assert alloy_model.outside_range(X).tolist() == [False, True, True, True]


def test_a_row_is_predicted_the_same_alone_or_in_any_batch(alloy_model):
    X, _ = alloys(300, seed=1)
    together = np.array(alloy_model.predict(X, return_std=True))
    assert_array_equal(alloy_model.predict(X[::-1], return_std=True), together[:, ::-1])
    assert_array_equal(alloy_model.predict(X[17:18], return_std=True), together[:, 17:18])


def test_prediction_memory_does_not_grow_with_draws_times_rows():
    model = regressor(**{**TINY, "draws": 2000}, method=MCLMC(n_steps=1)).fit(*wave())
    rows = np.zeros((10_000, 1))
    tracemalloc.start()
    model.predict(rows, return_std=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4000 * len(rows) * 8 / 5


def test_every_chain_starts_with_many_inputs_and_outputs():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 36))
    model = regressor(**{**TINY, "hidden": [30], "chains": 8}).fit(X, X[:, :8])
    assert np.isfinite(model.trace_.stats["potential_energy"]).all()
    assert np.isfinite(model.predict(X, return_std=True)).all()
