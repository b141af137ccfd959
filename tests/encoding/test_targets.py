import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from credent._encoding.classes import Classes
from credent._encoding.measurements import Measurements
from credent._encoding.targets import TargetScale

Y = np.random.default_rng(0).normal(10, 2, size=100)


def learn(y, y_err=None, *, standardize=True, log=False, robust=False):
    return Measurements.learn(y, y_err, standardize=standardize, log=log, robust=robust)


@pytest.mark.parametrize("log", [False, True])
def test_each_target_is_standardised_around_its_gaps(log):
    y = pd.DataFrame({"small": 1e-60 * Y, "large": np.where(Y > 9, 1e60 * Y, np.nan)})
    targets = learn(y, log=log)
    values, _ = targets.encode(y, None)

    assert (targets.names, targets.flat) == (["small", "large"], False)
    assert_allclose(np.nanmean(values, axis=0), 0, atol=1e-12)
    assert_allclose(np.nanstd(values, axis=0), 1)
    assert_allclose(targets.scale.decode(values), y)


def test_the_spread_is_the_unit_of_learned_noise():
    assert_allclose(learn(Y).spread, 1)
    assert_allclose(learn(Y, standardize=False).spread, Y.std())
    assert_allclose(learn(np.full(5, 0.1), standardize=False).spread, 1)


@pytest.mark.parametrize("wild", [1e4, 1e200])
def test_a_value_with_a_huge_error_does_not_set_the_scale(wild):
    y, y_err = np.append(Y, wild), np.append(np.zeros(100), wild)
    targets = learn(y, y_err)
    assert_allclose([*targets.scale.offset, *targets.scale.scale], [Y.mean(), Y.std()], rtol=0.01)
    assert np.isfinite(np.float32(targets.encode(y, y_err)) ** 2).all()


def test_an_outlier_does_not_set_a_robust_scale():
    assert Y.std() < learn(np.append(Y, 1e9), robust=True).scale.scale[0] < 2 * Y.std()


def test_the_jacobian_turns_a_normal_density_into_a_lognormal_one():
    scale = TargetScale(np.array([2.0]), np.array([0.5]), log=True)
    values = scale.encode(Y[:, None])
    expected = stats.lognorm(0.5, scale=np.exp(2)).logpdf(Y[:, None])
    assert_allclose(stats.norm.logpdf(values) + scale.log_jacobian(values), expected)
    assert scale.log_jacobian(np.array([np.nan])) == 0


def test_errors_are_scaled_with_their_targets_and_may_share_their_gaps():
    y = np.array([[0.0, 10.0], [2.0, 30.0], [np.nan, 20.0]])
    targets = learn(y)
    _, errors = targets.encode(y, np.where(np.isnan(y), np.nan, 0.5))
    assert_allclose(errors * targets.scale.scale, [[0.5, 0.5], [0.5, 0.5], [0, 0.5]])
    assert_array_equal(targets.encode(y, 0.5)[1], errors)


@pytest.mark.parametrize(
    "y",
    [
        ["b", "a", "b"],
        [True, False, True],
        [7.0, -1.0, 7.0],
        np.array([7, 2, 7], dtype=object),
        pd.Series(["b", "a", "b"], dtype="category"),
        pd.Series([7, 2, 7], dtype="Int64"),
        pd.Series(["b", "a", "b"], dtype="string"),
    ],
)
def test_labels_of_any_type_become_indices(y):
    classes = Classes.from_record(Classes.learn(y).to_record())
    assert classes.labels.tolist() == sorted(set(y))
    assert_array_equal(classes.encode(y, None)[0], [[1], [0], [1]])
