import datetime
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from credent._data.frames import RowError
from credent._data.inputs import InputEncoding
from credent._data.scaling import Scaling
from credent._io.archive import read_archive, write_archive
from credent._messages import Fix, Option


def learn(X, standardize=True):
    return InputEncoding.learn(X, Scaling(standardize))


def encoded(values):
    frame = pd.DataFrame({"a": values})
    return learn(frame).encode(frame)


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "heat": [1.0, 2.0, np.nan, 5.0],
            "alloy": ["tin", "zinc", "tin", None],
            "annealed": [True, False, True, True],
            "day": pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03", "2020-01-06"]),
        }
    )


def test_each_kind_of_column_gets_its_block(frame):
    encoding = learn(frame)
    matrix = encoding.encode(frame)

    assert encoding.blocks == {"heat": [0, 1], "alloy": [2, 3, 4], "annealed": [5], "day": [6]}
    assert_allclose(matrix[:, 0], np.array([-5, -2, 0, 7]) / np.sqrt(26), atol=1e-15)
    assert_array_equal(matrix[:, 1], [0, 0, 1, 0])
    assert_array_equal(matrix[:, 2:5] + [0.5, 0.25, 0.25], np.eye(3)[[0, 1, 0, 2]])
    assert_allclose(matrix[:, 5], np.array([1, -3, 1, 1]) / np.sqrt(3))
    assert_allclose(matrix[:, 6], np.array([-2, -1, 0, 3]) / np.sqrt(3.5), atol=1e-12)


def test_without_standardizing_numbers_pass_through():
    X = np.array([[1.8, -200.0], [np.pi, 0.0]])
    assert_array_equal(learn(X, standardize=False).encode(X), X)


def test_columns_are_matched_by_name(frame):
    encoding = learn(frame)
    shuffled = frame.iloc[:, ::-1].assign(remark=[[], [], [], []])
    assert_array_equal(encoding.encode(shuffled), encoding.encode(frame))
    with pytest.raises(ValueError, match=r"lacks 1 of .*'heat'"):
        encoding.encode(frame.drop(columns="heat"))
    with pytest.raises(ValueError, match="more than one column named 'heat'"):
        encoding.encode(pd.concat([frame, frame["heat"]], axis=1))


def test_numbered_columns_are_matched_by_number_and_arrays_in_order():
    table = pd.DataFrame({1: [0.0, 1.0], 0: [9.0, 5.0]})
    encoding = learn(table)
    assert_array_equal(encoding.encode(table[[0, 1]]), [[-1, 1], [1, -1]])
    assert_array_equal(encoding.encode(table.to_numpy()), [[-1, 1], [1, -1]])


def test_a_new_category_is_encoded_as_the_average(frame):
    encoding = learn(frame)
    assert_array_equal(encoding.encode(frame.assign(alloy="gold"))[:, 2:5], 0)


def test_codes_match_whatever_their_type():
    encoding = learn(pd.DataFrame({"a": pd.Categorical([1, 2, 3])}))
    expected = encoding.encode(pd.DataFrame({"a": [3, 1]}))
    assert expected[0].argmax() == 2
    for same in ([3.0, 1.0], ["3", "1"], pd.Categorical([3, 1], categories=[3, 7, 1])):
        assert_array_equal(encoding.encode(pd.DataFrame({"a": same})), expected)


@pytest.mark.parametrize(
    "values",
    [
        pd.array([0, None, 1], dtype="Int64"),
        pd.array([False, None, True], dtype="boolean"),
        pd.array([0, None, 1], dtype="float64[pyarrow]"),
        pd.Series([0, None, 1.0], dtype=object),
        pd.Series([False, None, True], dtype=object),
        pd.to_timedelta(["1h", None, "2h"]),
        pd.to_datetime(["2020-01-01", None, "2021-01-01"]).tz_localize("Asia/Tokyo"),
        np.array(["1500-01-01", "NaT", "2500-01-01"], dtype="datetime64[s]"),
        [datetime.date(2020, 1, 1), None, datetime.date(2021, 1, 1)],
    ],
)
def test_every_dtype_of_quantity_may_have_missing_values(values):
    assert_allclose(encoded(values), [[-1, 0], [0, 1], [1, 0]])


def test_dates_may_come_as_text_but_not_as_numbers(frame):
    encoding = learn(frame)
    as_text = frame.assign(day=frame["day"].astype(str))
    assert_array_equal(encoding.encode(as_text), encoding.encode(frame))
    assert_array_equal(encoding.encode(frame.assign(day=np.nan))[:, 6], 0)
    with pytest.raises(ValueError, match="'day' held dates"):
        encoding.encode(frame.assign(day=43831))
    with pytest.raises(ValueError, match="'soon', which is not a date"):
        encoding.encode(frame.assign(day="soon"))
    with pytest.raises(ValueError, match=r"'heat' holds .* not a number"):
        encoding.encode(frame.assign(heat=frame["day"]))


@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-300), (0, 1e299), (1e12, 1), (1e-40, 1e-45)])
def test_any_magnitude_survives_float32(offset, scale):
    values = np.array([-2.0, 0.0, 1.0, 5.0])
    assert_allclose(encoded(offset + scale * values).astype(np.float32), encoded(values), atol=1e-6)


@pytest.mark.parametrize("values", [[0.1] * 7, [0.0] * 7, [0.3, 0.1 + 0.2], [1e300]])
def test_a_constant_column_is_zero(values):
    assert_allclose(encoded(values), 0, atol=1e-15)


def test_a_column_without_values_is_encoded_as_zero():
    encoding = learn(pd.DataFrame({"a": [np.nan, np.nan]}))
    new = pd.DataFrame({"a": [1e6]})
    assert encoding.encode(new)[0, 0] == 0
    assert encoding.outside_range(new).all()


def test_an_extreme_new_value_can_still_be_squared_in_float32():
    extreme = learn([[0.0], [1e-200]]).encode([[1e200]]).astype(np.float32)
    assert np.isfinite(extreme**2).all()


def test_rows_unlike_the_training_rows_are_flagged(frame):
    encoding = learn(frame)
    assert not encoding.outside_range(frame).any()
    for column, value in [("heat", 5.1), ("heat", 0.9), ("alloy", "gold"), ("day", pd.NaT)]:
        changed = frame.copy()
        changed.loc[1, column] = value
        assert encoding.outside_range(changed).tolist() == [False, True, False, False]


def test_an_encoding_is_stored_exactly(frame, tmp_path):
    frame = frame.assign(empty=np.nan)
    write_archive(tmp_path / "file", "model", 1, learn(frame).to_record())
    stored = InputEncoding.from_record(read_archive(tmp_path / "file", "model", 1))
    assert_array_equal(stored.encode(frame), learn(frame).encode(frame))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1.0, -np.inf], r"'a' is infinite.* row 1 "),
        ([*map(str, range(20)), "n/a"], r"'a' is mostly numbers, but holds 'n/a'.* row 20 "),
        ([*range(20), "n/a"], "holds 'n/a'"),
        ([*map(str, range(20))], "numbers as text"),
        ([[1], [2]], "holds lists"),
        ([1j, 2j], "Complex"),
        ([], "no rows"),
        ([f"id{i}" for i in range(10_001)], "Drop column 'a', or merge its 10,001 categories"),
    ],
)
def test_a_bad_column_is_named(values, message):
    with pytest.raises(ValueError, match=message):
        encoded(values)


@pytest.mark.parametrize(
    ("cure", "ending"),
    [("Mend {it}.", "Mend {it}."), ((Fix("Set {}.", Option("effort", 4)),), "Set `effort=4`.")],
)
def test_a_row_error_keeps_its_record_between_processes(cure, ending):
    error = pickle.loads(pickle.dumps(RowError("It is bad", np.array([3, 5]), cure, "a")))
    assert str(error) == f"It is bad in row 3 (counting from 0; 2 rows in all). {ending}"
    assert (error.note.row, error.note.column, error.rows.tolist()) == (3, "a", [3, 5])


@pytest.mark.parametrize(
    "X", [np.ma.masked_equal([[0], [-999], [1]], -999), np.array([[0], ["NaT"], [1]], "M8[D]")]
)
def test_an_array_may_be_masked_or_hold_nat(X):
    assert_allclose(learn(X).encode(X), [[-1, 0], [0, 1], [1, 0]])


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_encoding_takes_little_more_memory_than_its_result(wrap):
    X = wrap(np.random.default_rng(0).normal(size=(50_000, 20)))
    tracemalloc.start()
    matrix = learn(X).encode(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.3 * matrix.nbytes


def test_an_array_is_encoded_as_its_frame_is():
    X = np.random.default_rng(0).random((30, 2))
    encoding = InputEncoding.learn(X, Scaling(transforms=True))
    for rows in (X[:3], 100 * X[:3]):
        assert (encoding.encode_new(rows) == encoding.encode(pd.DataFrame(rows))).all()
