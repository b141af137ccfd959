import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from credent import BNNRegressor
from credent._data.classes import Classes, Labels
from credent._models.distributions.link import LogLink
from credent._models.scale import Scale

Y = np.random.default_rng(0).normal(10, 2, size=100)


def data_and_noise(y, y_err=None, **settings):
    density = BNNRegressor(hidden=[], **settings).density(np.zeros((len(y), 1)), y, y_err=y_err)
    return density.data, density.model.family.noise


@pytest.mark.parametrize("likelihood", ["gaussian", "lognormal"])
def test_each_target_is_standardised_over_its_measured_rows(likelihood):
    y = pd.DataFrame({"small": 1e-60 * Y, "large": np.where(Y > 9, 1e60 * Y, np.nan)})
    problem = BNNRegressor(method="exact", likelihood=likelihood).fit(Y[:, None], y)._fitted.problem
    targets, values = problem.targets, problem.data.targets

    assert (targets.names, targets.flat) == (["small", "large"], False)
    assert_allclose(np.nanmean(values, axis=0), 0, atol=1e-12)
    assert_allclose(np.nanstd(values, axis=0), 1)
    assert_allclose(targets.scales.decode(values), y)


def test_the_spread_is_the_unit_of_learned_noise():
    assert_allclose(data_and_noise(Y)[1].unit, 1)
    assert_allclose(data_and_noise(Y, standardize=False)[1].unit, Y.std())
    assert_allclose(data_and_noise(np.full(5, 0.1), standardize=False)[1].unit, 1)


@pytest.mark.parametrize("outlier", [1e4, 1e200])
def test_a_value_with_a_huge_error_does_not_set_the_scale(outlier):
    data, _ = data_and_noise(np.append(Y, outlier), np.append(np.zeros(100), outlier))
    assert_allclose(data.targets[:100, 0], stats.zscore(Y), rtol=0.01, atol=0.01)
    assert np.isfinite(np.float32([data.targets, data.errors]) ** 2).all()


def test_an_outlier_does_not_set_a_robust_scale():
    assert 0.5 < data_and_noise(np.append(Y, 1e9), likelihood="student")[0].targets[:100].std() < 1


def test_the_slope_turns_a_normal_density_into_a_lognormal_one():
    scale = Scale(2.0, 0.5, link=LogLink())
    values = scale.encode(Y)
    expected = stats.lognorm(0.5, scale=np.exp(2)).logpdf(Y)
    assert_allclose(stats.norm.logpdf(values) - scale.log_slope(values), expected)


def test_errors_are_scaled_with_their_targets_and_may_be_missing_with_them():
    y = np.array([[0.0, 10.0], [2.0, 30.0], [np.nan, 20.0]])
    errors = data_and_noise(y, np.where(np.isnan(y), np.nan, 0.5))[0].errors
    assert_allclose(errors * np.nanstd(y, axis=0), [[0.5, 0.5], [0.5, 0.5], [0, 0.5]])
    assert_array_equal(data_and_noise(y, 0.5)[0].errors, errors)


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
    classes = Classes.from_record(Classes.learn(Labels.read(y)).to_record())
    assert classes.labels.tolist() == sorted(set(y))
    assert_array_equal(classes.encode(None, Labels.read(y)).targets, [[1], [0], [1]])
