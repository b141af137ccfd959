"""Other libraries' frames give what pandas' do, and scikit-learn's scorers read our columns."""

import re
from datetime import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import get_scorer

from credent import BNNClassifier, BNNRegressor, load

X = np.linspace(0, 1, 60, endpoint=False)[:, None]
NAMES = ["poor", "fair", "good"]
CODES = np.repeat([0, 1, 2], [10, 20, 30])
GRADES = pd.Series(pd.Categorical.from_codes(CODES, NAMES, ordered=True), name="grade")
ARROW_GRADES = pa.DictionaryArray.from_arrays(CODES, NAMES, ordered=True)
POLARS_GRADES = pl.Series("grade", GRADES.tolist(), pl.Enum(NAMES))


def grader(y, **settings):
    settings = {"hidden": [], "effort": 0.05, "n_jobs": 1, "random_state": 0} | settings
    return BNNClassifier(ordered=True, **settings).fit(X, y)


def line(X, y):
    return BNNRegressor(hidden=[], method="exact", noise="constant", random_state=0).fit(X, y)


def test_scorers_read_ordered_classes_rightly(tmp_path):
    grader(GRADES).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.classes_.tolist() == sorted(NAMES) and model.class_order_.tolist() == NAMES
    assert model.predict([[0.0], [0.33], [1.0]]).tolist() == NAMES
    assert get_scorer("roc_auc_ovr")(model, X, GRADES) > 0.95
    assert_array_equal(model.predict_proba(X), grader(CODES).predict_proba(X)[:, [1, 2, 0]])


def test_two_ordered_classes_too():
    y = pd.Categorical.from_codes(CODES // 2, ["low", "high"], ordered=True)
    model = grader(y)
    assert model.predict([[0.0], [1.0]]).tolist() == ["low", "high"]
    assert get_scorer("roc_auc")(model, X, y) > 0.95


def test_the_report_names_ordered_classes_rightly(tmp_path):
    grader(GRADES, hidden="auto").report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    confusion, key = re.findall(r"(?<=[> ])(poor|fair|good)(?=\s*<)", page), NAMES
    assert confusion[:3] == key and confusion[-3:] == key


@pytest.mark.parametrize(
    "y",
    [
        POLARS_GRADES,
        POLARS_GRADES.to_frame(),
        ARROW_GRADES,
        pa.chunked_array([ARROW_GRADES]),
        pd.Series(ARROW_GRADES, dtype=pd.ArrowDtype(ARROW_GRADES.type)),
    ],
    ids=lambda y: type(y).__name__,
)
@pytest.mark.filterwarnings("ignore:A column-vector")
def test_other_frames_keep_the_order_of_classes(y):
    model = grader(y)
    assert model.class_order_.tolist() == NAMES
    assert_array_equal(model.predict_proba(X), grader(GRADES).predict_proba(X))


MONTHS = pd.Series(pd.period_range("2020-01", periods=31, freq="M")).mask(np.arange(31) == 4)
DATES = MONTHS.dt.to_timestamp()
HOURS = pd.Series(pd.to_timedelta(np.arange(31) * 30, "min"))
LOTS = pd.Series(pd.Categorical(np.resize([3, 10, 20], 31)))
WORDS = LOTS.cat.rename_categories(list("abc"))


def arrow_backed(column):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(column)))


TWINS = {
    "periods": (MONTHS, DATES),
    "periods as objects": (MONTHS.astype(object), DATES),
    "Arrow periods": (arrow_backed(MONTHS), DATES),
    "Arrow dates": (DATES.astype("date32[pyarrow]"), DATES),
    "Arrow durations": (arrow_backed(HOURS), HOURS),
    "Arrow dictionary": (arrow_backed(LOTS), LOTS),
    "Polars dates": (pl.Series(DATES).cast(pl.Date), DATES),
    "Polars zoned times": (pl.Series(DATES).dt.replace_time_zone("UTC"), DATES),
    "Polars durations": (pl.Series(HOURS), HOURS),
    "Polars times of day": (pl.Series([time(i // 2, i % 2 * 30) for i in range(31)]), HOURS),
    "Polars Categorical": (pl.Series(WORDS.tolist(), dtype=pl.Categorical), WORDS),
    "Polars Enum": (pl.Series(WORDS.tolist(), dtype=pl.Enum(list("cbad"))), WORDS),
}


@pytest.mark.parametrize("name", TWINS)
def test_an_input_is_taken_as_its_twin(name):
    column, twin = TWINS[name]
    frame = (pl if isinstance(column, pl.Series) else pd).DataFrame({"x": column})
    types, y = list(frame.dtypes), np.arange(30) + np.random.default_rng(0).normal(0, 0.3, 30)
    model, expected = line(frame[:30], y), line(twin[:30].to_frame("x"), y)
    assert_allclose(model.predict(frame), expected.predict(twin.to_frame("x")))
    assert_allclose(expected.predict(frame), expected.predict(twin.to_frame("x")))
    assert list(frame.dtypes) == types


def test_periods_still_find_the_categories_that_a_model_made_of_them():
    quarters = pd.DataFrame({"x": pd.PeriodIndex(["2020Q1", "2020Q2"] * 5, freq="Q")})
    model = line(quarters.astype("category"), np.resize([1, 5, 1.1, 5.1], 10))
    assert_allclose(model.predict(quarters[:2]), [1.05, 5.05], atol=0.05)


def test_a_polars_target_keeps_its_name():
    assert line(X, pl.Series("yield", X[:, 0] ** 2)).target_names_ == ["yield"]
    assert line(X, pl.Series(X[:, 0] ** 2)).target_names_ == ["y"]
