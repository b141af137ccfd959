"""How each column is taken, and what the user is told about it."""

import numpy as np
import pandas as pd
import pytest

N = 30
RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(2, N)).round(2)


def table(**columns):
    return pd.DataFrame({"x": X, "y": Y, **columns}).to_csv(index=False)


def cycle(*cells):
    return np.resize(np.array(cells, dtype=object), N)


@pytest.mark.parametrize(
    ("name", "cells", "taken"),
    [
        ("n", RNG.permutation(N) + 1, "left out: a row number"),
        ("Sample No.", RNG.integers(1000, 9000, N), "left out: an id"),
        ("code", [f"A{i}" for i in range(N)], "left out: an id or name"),
        ("log", [f"It broke on day {i}" for i in range(N)], "left out: free text"),
        ("Notes", cycle("ok", "redo"), "left out: free text"),
        ("length", [f"{i}.5 mm" for i in range(N)], "left out: numbers with units"),
        ("site", cycle("Kiel"), "left out: constant"),
        ("spare", cycle("", "NA"), "left out: empty"),
        ("Reynolds number", RNG.integers(1000, 9000, N), "numbers"),
        ("temperature", np.arange(N) + 20, "numbers, 20 to 49"),
        ("z", cycle(1, 2, "?", "n/a", "-", "#DIV/0!"), "numbers, 1 to 2, 20 missing"),
        ("share", cycle("12%", "50 %"), "numbers, 0.12 to 0.5"),
        ("dopant", cycle("Na", "None", "-"), "3 categories"),
        ("aged", cycle("TRUE", "true", "False"), "2 categories"),
        ("coated", cycle("yes", ""), "1 category, 15 missing"),
        ("maker", cycle("Müller", "Mu\u0308ller ", "Kim"), "2 categories"),
    ],
)
def test_account(name, cells, taken, take):
    training = take(table(**{name: cells}))
    assert training.summaries[name].text.startswith(taken)
    assert (name in training.X) != taken.startswith("left out")


def test_choices_overrule(take):
    content = table(n=np.arange(N), lot=cycle(1, "2.0", 2))
    training = take(content, use=["n"], ignore=["1"], categorical=["LOT"])
    assert list(training.X) == ["n", "lot"]
    assert set(training.X["lot"]) == {"1", "2"}


def test_a_lone_counter_is_an_input(take):
    assert list(take(table(x=np.arange(N))).X) == ["x"]


@pytest.mark.parametrize("word", ["broken", "inf", "1e999", "10³", "1,5"])
def test_a_stray_word_is_reported_with_its_row(word, take):
    content = table(x=[*X[:4], word, *X[5:]])
    with pytest.raises(ValueError, match=f"Row 6 of column 'x' holds '{word}'.*`missing='{word}'`"):
        take(content)
    if word not in ("inf", "1e999"):
        assert take(content, options={"missing": [word]}).X["x"].isna().tolist().index(True) == 4


def test_mixed_percentages_are_refused(take):
    with pytest.raises(ValueError, match=r"Row 3 .*'15'.*% sign"):
        take(table(share=cycle("12%", "15")))


def test_an_impossible_date_is_not_turned_around(take):
    with pytest.raises(ValueError, match=r"Row 3 .*'01/25/2024'.*not a date"):
        take(table(day=cycle("25/01/2024", "01/25/2024")))


def test_a_numeric_mark_matches_however_it_is_spelled(take):
    training = take(table(z=cycle(1, 2, "-999.0")), options={"missing": ["-999"]})
    assert training.summaries["z"].text == "numbers, 1 to 2, 10 missing"


def test_labels_that_differ_in_case_are_kept_apart_and_reported(take):
    training = take(table(gas=cycle("Co", "CO")))
    assert training.X["gas"].nunique() == 2
    assert "'CO' and 'Co'" in training.notes[0]


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        (cycle("pass", "fail"), "classification"),
        (cycle(2, 4), "classification"),
        (cycle(1, 2, 3, 5), "classification"),
        (cycle(3, 4, 5, 6), "regression"),
        (cycle(*range(15)), "regression"),
        (cycle(0.5, 1.5), "regression"),
    ],
)
def test_the_task_is_inferred(cells, task, take):
    assert take(table(y=cells)).task == task


def test_the_task_can_be_given(take):
    assert take(table(y=cycle(0, 1)), task="regression").target.dtype == float
    assert set(take(table(y=cycle(9, 10, 11)), task="classification").target) == {9, 10, 11}


def test_only_rows_without_any_target_are_left_out(take):
    training = take("x,a,b\n1.5,1,\n2.5,,\n3.5,,2\n4.5,3,4\n", ["a", "b"])
    assert list(training.y.index) == [2, 4, 5]
    assert training.notes == ["Left out row 3: no target."]


def test_errors_and_groups_are_not_inputs(take):
    training = take(table(sd=np.abs(X), lot=cycle(1, 2)), error_column=["sd"], group="lot")
    assert list(training.X) == ["x"]
    np.testing.assert_array_equal(training.fields["y_err"][:, 0], np.abs(X))
    assert training.groups.nunique() == 2


def test_a_name_wins_over_a_position(take):
    assert take(table(**{"1": X + 1}), "1").target.tolist() == pytest.approx(X + 1)


@pytest.mark.parametrize(
    ("columns", "arguments", "message"),
    [
        ({"strength": Y}, {"target": "strenght"}, "Did you mean 'strength'"),
        ({}, {"target": "0"}, "position from 1 to 2"),
        ({}, {"target": ["y", "2"]}, "twice"),
        ({}, {"ignore": ["y"]}, "both `target` and `ignore`"),
        ({}, {"ignore": ["x"]}, "No column is left"),
        ({"y": cycle("ok")}, {}, "one class"),
        ({"y": cycle(1)}, {}, "one class"),
        ({"y": cycle("")}, {}, "no values"),
        ({"y": [f"{i} MPa" for i in range(N)]}, {}, "too many for classes"),
        ({"sd": cycle(1, -1)}, {"error_column": ["sd"]}, "negative in rows 3, 5"),
        ({"sd": cycle(1), "z": Y}, {"target": ["y", "z"], "error_column": ["sd"]}, "for each"),
        ({"lot": cycle("a", "")}, {"group": "lot"}, "missing in rows 3, 5"),
    ],
)
def test_bad_choices(columns, arguments, message, take):
    with pytest.raises(ValueError, match=message):
        take(table(**columns), **arguments)
