"""Each mistake gets an error that names it, before any sampling, and costs no earlier fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from support.estimators import TINY, classifier, regressor, wave

from credent import Laplace
from credent._inference import job

X, Y = wave(20)


def changed(values, new):
    values = values.copy()
    values[3] = new
    return values


@pytest.fixture
def no_sampling(monkeypatch):
    monkeypatch.setattr(job, "sample_network", lambda *_, **__: pytest.fail("sampled"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": changed(X, np.inf)}, r"'x0' is infinite.* row 3 "),
        ({"X": X[:, 0]}, "Reshape your data"),
        ({"X": X[:0], "y": Y[:0]}, "0 sample"),
        ({"X": pd.DataFrame(X)[:0], "y": Y[:0]}, "X has no rows"),
        ({"X": np.full((20, 1), "tin")}, "go in a pandas DataFrame"),
        ({"X": sparse.csr_array(X)}, "sparse"),
        ({"X": pd.DataFrame(np.hstack([X, X]), columns=["a", "a"])}, "more than one column"),
        ({"y": Y[1:]}, "X has 20 rows but y has 19"),
        ({"y": changed(Y, -np.inf)}, r"y is infinite.* row 3 "),
        ({"y": changed(Y, np.nan)}, r"y is missing.* row 3 "),
        ({"y": np.ma.masked_equal(Y, Y[3])}, r"y is missing.* row 3 "),
        ({"y": np.c_[Y, Y * np.nan]}, "'y1' is missing in every row"),
        ({"y": ["tin"] * 20}, "use BNNClassifier"),
        ({"y": pd.Series(changed(Y.astype(object), "n/a"), name="load")}, "'load'.* holds 'n/a'"),
        ({"y": Y * 1e200}, "Change its units"),
        ({"y_err": np.ones(19)}, r"y_err has shape \(19,\)"),
        ({"y": np.c_[Y, Y], "y_err": np.ones(20)}, "one for each row and target"),
        ({"y_err": changed(np.ones(20), -1)}, r"measurement error is negative.* row 3 "),
        ({"y_err": changed(np.ones(20), np.nan)}, "negative or missing"),
        ({"y_err": np.inf}, "y_err is infinite"),
        ({"checkpoint": "no/such/folder/run"}, "folder does not exist"),
    ],
)
def test_bad_data(arguments, message, no_sampling):
    with pytest.raises(ValueError, match=message):
        regressor().fit(**{"X": X, "y": Y, **arguments})


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["tin"] * 20, "only one class, 'tin'"),
        ([None, *"ab" * 9, "a"], "y is missing"),
        ([np.nan, *"ab" * 9, "a"], "y is missing"),
        (Y, "continuous"),
        (pd.Series([1, "a"] * 10), "mixes kinds"),
        ([0, 1], "X has 20 rows but y has 2"),
    ],
)
def test_bad_classes(y, message, no_sampling):
    with pytest.raises(ValueError, match=message):
        classifier().fit(X, y)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("hidden", value) for value in (32, "deep", [0], [2.5], [[8]], None)],
        *[("prior", value) for value in ("flat", 0, np.nan, 1e300)],
        *[("noise", value) for value in ("known", -1, None, [], [1, 2], 1e-30)],
        *[("method", value) for value in ("gibbs", Laplace, None)],
        *[("random_state", value) for value in (-1, 0.5, 2**70)],
        ("activation", "swish"),
        ("likelihood", "poisson"),
        ("chains", 0),
        ("warmup", -1),
        ("draws", 1.5),
        ("effort", 0),
        ("standardize", "no"),
        ("warm_start", 1),
        ("device", 0),
        ("effort", 1e300),
        ("n_jobs", 0),
        ("progress", "yes"),
    ],
)
def test_a_bad_setting_is_named(name, value, no_sampling):
    with pytest.raises(ValueError, match=name):
        regressor(**{name: value}).fit(X, Y)


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"likelihood": "lognormal"}, {}, "lognormal target is zero or negative"),
        ({"likelihood": "lognormal", "noise": 0.1}, {"y": Y + 9}, "known errors with `y_err`"),
        ({"standardize": False}, {"X": X * 1e30}, "Use standardize=True"),
        ({"standardize": False}, {"y": Y * 1e30}, "Use standardize=True"),
        ({"method": "exact"}, {}, r"hidden=\[\]"),
        ({"method": "map"}, {"checkpoint": "run"}, "Leave out `checkpoint`"),
        ({"method": "laplace", "device": "cuda"}, {}, "only on the CPU"),
    ],
)
def test_settings_that_do_not_suit_each_other_or_the_data(
    settings, arguments, message, no_sampling
):
    with pytest.raises(ValueError, match=message):
        regressor(**settings).fit(**{"X": X, "y": Y, **arguments})


@pytest.mark.parametrize(
    ("settings", "shape", "message"),
    [
        ({}, (10**7 + 1, 1), "10,000,001 training rows"),
        ({}, (2, 10_001), "10,001 inputs"),
        ({}, (10**6, 300), "250,000,000 cells"),
        ({"hidden": [10**9, 10**9]}, (2, 1), "weights are more than the limit"),
        ({"hidden": [1] * 101}, (2, 1), "101 hidden layers"),
        ({"chains": 10**6}, (2, 1), "chains are more than the limit"),
        ({"draws": 10**12}, (2, 1), "stored values"),
        ({"draws": 10**12, "method": "laplace"}, (2, 1), "stored values"),
        ({"hidden": [1000, 1000], "method": "laplace", "draws": None}, (2, 1), "B.*'diagonal'"),
    ],
)
def test_limits_refuse_at_once(settings, shape, message, no_sampling):
    with pytest.raises(ValueError, match=message):
        regressor(**settings).fit(np.broadcast_to(1.0, shape), np.ones(shape[0]))


def test_too_many_function_values_are_refused():
    with pytest.raises(ValueError, match="fewer rows at a time"):
        regressor().prior_functions(np.zeros((10**5, 1)), 10**4)


def test_a_failed_fit_leaves_the_earlier_one_whole(monkeypatch):
    model = regressor(**TINY).fit(X, Y)
    before = model.predict(X, return_std=True)
    other = pd.DataFrame({"a": Y, "b": Y})

    def run_out_of_memory(*_, **__):
        raise MemoryError

    with pytest.raises(ValueError, match="infinite"):
        model.fit(other, changed(Y, np.inf))
    monkeypatch.setattr(job, "sample_network", run_out_of_memory)
    with pytest.raises(MemoryError):
        model.fit(other, 100 * Y)

    assert_array_equal(model.predict(X, return_std=True), before)
    assert model.n_features_in_ == 1
    assert not hasattr(model, "feature_names_in_")


def test_an_unfitted_estimator_says_so(tmp_path):
    model = regressor()
    for use in (model.relevance, model.loo, lambda: model.save(tmp_path / "model")):
        with pytest.raises(NotFittedError, match="Call fit first"):
            use()
    assert not list(tmp_path.iterdir())


COUNT = {"likelihood": "count"}


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        (COUNT, {"y": changed(np.ones(20), -1)}, r"not a count, in row 3 "),
        (COUNT, {"y": changed(np.ones(20), 0.5)}, r"not a count, in row 3 "),
        (COUNT, {"y": np.ones(20), "exposure": changed(np.ones(20), 0)}, r"exposure .* row 3 "),
        (COUNT, {"y": np.ones(20), "exposure": np.ones(19)}, "exposure has shape"),
        (COUNT, {"y": np.ones(20), "y_err": 1}, "takes no known errors"),
        (COUNT, {"y": np.ones(20), "censored": changed(np.zeros(20), 1)}, "takes no censored"),
        (COUNT | {"noise": 1.0}, {"y": np.ones(20)}, "noise of their own"),
        ({}, {"exposure": 2}, "exposure is for counts"),
        ({}, {"sample_weight": changed(np.ones(20), -1)}, r"weight is negative.* row 3 "),
        ({}, {"sample_weight": changed(np.ones(20), np.nan)}, r"weight is negative.* row 3 "),
        ({}, {"sample_weight": np.zeros(20)}, "zero in every row"),
        ({}, {"sample_weight": np.ones((20, 2))}, "sample_weight has shape"),
        ({}, {"censored": np.ones(20)}, "Every value .* is censored"),
        ({}, {"censored": changed(np.zeros(20), 2)}, r"not -1, 0 or \+1 in row 3 "),
        ({}, {"censored": np.zeros(21)}, "censored has shape"),
        ({"bounds": (-5, 5)}, {"y": changed(Y, 6)}, r"outside its bounds, -5 to 5, in row 3 "),
        ({"bounds": (1, 1)}, {}, "a low and a high end"),
        ({"bounds": (0, np.nan)}, {}, "a low and a high end"),
        ({"bounds": 5}, {}, "a low and a high end"),
        ({"bounds": {"mass": (0, 1)}}, {}, "key of bounds must be one of 'y'"),
    ],
)
def test_bad_measurements(settings, arguments, message, no_sampling):
    with pytest.raises(ValueError, match=message):
        regressor(**settings).fit(**{"X": X, "y": Y, **arguments})
