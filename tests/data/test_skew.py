"""A skewed column gets a second input, with its skew removed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import skew
from support.estimators import TINY, regressor

from credent import load
from credent._data.inputs import InputEncoding
from credent._data.scaling import Scaling

rng = np.random.default_rng(0)
SKEWED, EVEN = rng.lognormal(size=200), rng.uniform(0.1, 5, 200)
AUTOMATIC = {**TINY, "hidden": "auto"}


def learn(values, standardize=True):
    return InputEncoding.learn(values[:, None], Scaling(standardize, transforms=True))


@pytest.mark.parametrize("values", [SKEWED, -SKEWED, SKEWED * 1e200, SKEWED + 1e9, SKEWED // 1])
def test_the_second_input_is_standardised_and_keeps_the_order(values):
    plain, unskewed = learn(values).encode(np.sort(values)[:, None]).T
    assert_allclose([unskewed.mean(), unskewed.std()], [0, 1], atol=1e-6)
    assert_array_equal(np.sign(np.diff(unskewed)), np.sign(np.diff(plain)))
    assert abs(skew(unskewed)) < 1 < abs(skew(plain))


@pytest.mark.parametrize("values", [EVEN, SKEWED > 5, np.ones(9), np.ones(1)])
def test_other_columns_get_one_input(values):
    assert learn(values).width == 1


def test_values_far_outside_the_training_range_stay_finite_and_in_order():
    unskewed = learn(SKEWED).encode([[-1e300], [-1], [0], [1], [1e300]])[:, 1]
    assert np.isfinite(unskewed).all()
    assert (np.diff(unskewed) > 0).all()


def test_a_missing_value_is_the_mean_in_both_inputs_and_keeps_its_flag():
    missing, mean = learn(np.append(SKEWED, np.nan)).encode([[np.nan], [SKEWED.mean()]])
    assert_allclose(missing - mean, [0, 1, 0], atol=1e-12)


@pytest.mark.parametrize(
    ("settings", "width"),
    [
        ({}, 2),
        ({"hidden": [3]}, 2),
        ({"hidden": []}, 1),
        ({"hidden": [3], "prior": 1.0}, 1),
        ({"method": "exact"}, 1),
        ({"standardize": False}, 1),
    ],
)
def test_linear_and_fully_stated_models_get_no_second_input(settings, width):
    model = regressor(**AUTOMATIC | settings).fit(SKEWED[:, None], np.log(SKEWED))
    assert model._fitted.problem.inputs.width == width
    assert model.n_features_in_ == len(model.relevance()) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("first", [SKEWED, EVEN], ids=["skewed", "even"])
def test_a_saved_model_and_its_warm_start_keep_the_first_encoding(first, tmp_path):
    X = pd.DataFrame({"dose": np.concatenate([[np.nan], first[:40], SKEWED[40:]])})
    y = np.log(X["dose"].fillna(1))
    model = regressor(**AUTOMATIC, warm_start=True).fit(X[:41], y[:41])
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert_array_equal(loaded.predict(X), model.predict(X))

    before = model._fitted.problem.inputs.encode(X)
    assert before.shape[1] == (3 if first is SKEWED else 2)
    assert_array_equal(loaded.fit(X, y)._fitted.problem.data.inputs, before)
