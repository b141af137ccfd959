"""The workflow's functions on data frames, and what they return."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from support.tables import alloys, messy_sheet

import credent

LINEAR = {"hidden": [], "method": "exact", "noise": "constant", "seed": 0}


@pytest.fixture(scope="module")
def model():
    return credent.fit(alloys(), target="Hardness", **LINEAR)


def test_read_table_gives_values_and_keeps_what_is_not_one(tmp_path):
    (path := tmp_path / "runs.csv").write_text(
        "Title\nid;day;share;y;gas\n007;25.01.2024;12%;1,5;air\n"
        "008;26.01.2024;-999;<0,5;NA\n009;27.01.2024;7,5%;2,5 ± 0,1;air\n"
        "010;28.01.2024;1%;1,5-2,5;air\n011;;2%;failed;argon\n012;29.01.2024;3%;4;air\n",
        "utf-8",
    )
    table = credent.read_table(path, missing=-999)
    assert table["id"][0] == "007"
    assert table["day"][1] == pd.Timestamp("2024-01-26")
    np.testing.assert_array_equal(table["share"][:3], [0.12, np.nan, 0.075])
    assert table["y"].tolist() == [1.5, "<0.5", "2.5 ± 0.1", "1.5-2.5", "failed", 4]
    assert table["gas"].isna().tolist() == [False, True, False, False, False, False]
    assert "decimal comma. To change that, use `decimal`." in table.attrs["notes"][-1]
    assert_frame_equal(credent.read_table(table), table)


def test_a_frames_cells_are_read_like_a_files(tmp_path):
    (path := tmp_path / "runs.csv").write_text(messy_sheet(), "utf-8")
    texts = pd.read_csv(path, sep=";", skiprows=2, dtype=str)
    options = {"target": "yield", "missing": "failed", "effort": 0.05, "hidden": [], "seed": 0}
    from_file, from_frame = (credent.fit(table, **options) for table in (path, texts))
    assert "21 exact, 1 below a limit" in from_frame.columns_read_["yield"]
    assert from_frame.columns_read_.equals(from_file.columns_read_)
    np.testing.assert_array_equal(from_frame.trace_.draws, from_file.trace_.draws)


@pytest.mark.parametrize("index", [list("abc"), [7, 7, 2], [30, 10, 20]])
def test_predict_keeps_a_frames_index_and_columns(model, index):
    new = alloys(3, seed=1).set_axis(index)
    before, rows = new.copy(), credent.predict(model, new)
    assert_frame_equal(rows[new.columns], before)
    assert_frame_equal(new, before)
    np.testing.assert_allclose(rows["Hardness_mean"], model.predict(new))


def test_a_polars_frame(model):
    rows = credent.predict(model, pl.from_pandas(alloys(3)))
    np.testing.assert_allclose(rows["Hardness_mean"], model.predict(alloys(3)))


def test_an_error_says_where_and_names_keywords():
    table = alloys().astype({"Cu (%)": object}).rename(index=lambda row: row + 100)
    table.loc[104, "Cu (%)"] = "lots"
    with pytest.raises(ValueError, match=r"Row 104 .* set `missing='lots'`") as caught:
        credent.fit(table, target="Hardness")
    note = caught.value.note
    assert (note.row, note.column) == (104, "Cu (%)")
    assert [option.name for option in note.options] == ["missing", "categorical", "ignore"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "`target` must be"),
        ({"target": []}, "no target"),
        ({"table": np.ones((9, 2))}, "`table` must be a file's path or a data frame"),
        ({"table": alloys().iloc[:0]}, "The data frame has no rows"),
        ({"bounds": (0, 1, 2)}, "`bounds` must be"),
        ({"bounds": {"Cast": (0, 1)}}, "'Cast' is not a column"),
        ({"jobs": 0}, "`jobs` must be"),
        ({"seed": 1.5}, "`seed` must be a whole number"),
        ({"group": ["Quench", "Cast"]}, "`group` must be a column"),
    ],
)
def test_bad_keywords(options, message):
    with pytest.raises(ValueError, match=message):
        credent.fit(**{"table": alloys(), "target": "Hardness"} | options)


def test_the_keywords_show_in_the_signature_and_the_docstring():
    parameters = inspect.signature(credent.next_batch).parameters
    assert list(parameters)[:2] == ["table", "space"]
    assert parameters["effort"].default == 1
    assert "limits : dict of (low, high) by target, optional" in credent.next_batch.__doc__
    with pytest.raises(TypeError, match="tagret"):
        credent.fit(alloys(), target="Hardness", tagret="Hardness")


def test_descriptors_are_read_by_the_tables_rules(tmp_path):
    about = pd.DataFrame(
        {"Quench": ["air", "oil", "water"], "rate": [1, 2, 3], "cp": [1, -999, 4.2]}
    )
    (path := tmp_path / "about.csv").write_text(about.assign(maker="x y").to_csv())
    options = {"target": "Hardness", "missing": -999, **LINEAR}
    indexed = about.set_index("Quench").replace(-999, np.nan)
    for source in (path, about, indexed):
        model = credent.fit(alloys(), descriptors={"Quench": source}, **options)
        assert_frame_equal(
            model.columns["Quench"], indexed, check_dtype=False, check_index_type=False
        )
    with pytest.raises(ValueError, match="one of this command's inputs"):
        credent.fit(alloys(), descriptors={"Quench": path}, checkpoint=path, **options)


def test_a_campaign_goes_round_in_data_frames(tmp_path):
    space = credent.Space({"heat": (100, 200), "<b>gas</b>": ["air", "argon"]})
    options = {"goal": {"y": "max"}, "limits": {"cost": (None, 1.5)}, "effort": 0.1}
    first = credent.next_batch(space=space, n=12, **options)
    assert (first.model, first.best, first.expected_gain, first.can_stop) == (None,) * 3 + (False,)
    assert first.front.empty and first.batch[["y", "cost"]].isna().all(axis=None)

    runs = first.batch.assign(y=lambda x: x.heat / 2, cost=lambda x: x.heat / 100)
    step = credent.next_batch(runs, space, n=2, **options)
    allowed = runs[runs.cost <= 1.5]
    assert step.best.name == allowed.y.idxmax()
    assert_frame_equal(
        step.front, allowed.nlargest(1, "y"), check_dtype=False, check_categorical=False
    )
    assert step.expected_gain == pytest.approx(75 - step.best.y, abs=1.5)
    assert "Left to gain" in repr(step)
    assert "&lt;b&gt;gas" in step._repr_html_() and "<b>gas" not in step._repr_html_()
    step.report(tmp_path / "round.html")
    assert "The next batch" in (tmp_path / "round.html").read_text("utf-8")

    later = credent.next_batch(pd.concat([runs, step.batch]), space, n=2, **options)
    assert "12 measured, 2 pending" in repr(later)
    assert list(later.batch) == list(step.batch)


def test_counts_are_compared_as_rates_and_an_unchecked_model_advises_no_stop():
    runs = pd.DataFrame({"dose": np.arange(1.0, 13), "hours": [100, 10] * 6})
    runs["hits"] = (runs.hours * runs.dose).astype(int)
    space = credent.Space({"dose": (1, 12)})
    step = credent.next_batch(runs, space, goal={"hits": "max"}, exposure="hours", n=1, effort=0.1)
    assert (step.best.name, step.best["hits"]) == (11, 12)
    assert step.model.diagnostics_.outcome == "not checked" and not step.can_stop
