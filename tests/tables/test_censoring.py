"""Targets that are known only to lie in a range, or beyond the end of a test."""

import numpy as np
import pytest


def table(*cells, header="y", separator=","):
    rows = (f"{i}.5{separator}{cell}" for i, cell in enumerate(cells))
    return "\n".join([f"x{separator}{header}", *rows])


@pytest.mark.parametrize(
    ("cell", "middle", "width"),
    [
        *[(x, 125, 50) for x in ("100-150", "100–150", "100 - 150", "100 to 150", "100  to  150")],
        ("0-50", 25, 50),
        ("0.5-1.5", 1, 1),
        ("-5-3", -1, 8),
        ("-5--3", -4, 2),
        ("−5 to −3", -4, 2),
        ("1e-3-3e-3", 2e-3, 2e-3),
        ("1E+3-2E+3", 1500, 1000),
        ("1999-2001", 2000, 2),
        ("-5", -5, 0),
        ("1e-3", 1e-3, 0),
        ("-1.5E-3", -1.5e-3, 0),
        ("1.0D-03", 1e-3, 0),
    ],
)
def test_a_range_is_its_middle_and_its_width(cell, middle, width, take):
    training = take(table(cell, ">300", "7", "", "10-20"))
    assert training.task == "regression"
    assert training.target.tolist() == pytest.approx([middle, 300, 7, 15])
    np.testing.assert_allclose(training.fields["y_width"], [[width], [0], [0], [10]])
    assert training.fields["censored"].ravel().tolist() == [0, 1, 0, 0]


def test_a_few_ranges_that_recur_are_no_classes_unless_asked(take):
    content = table(*["0-2", "2-4", ">4"] * 5)
    training = take(content)
    assert (
        "0 exact, 10 in a range, 0 below a limit, 5 above a limit" in training.summaries["y"].text
    )
    assert take(table(*["0-2", "2-4"] * 5)).task == "regression"
    for asked in (take(content, task="classification"), take(content, categorical=["y"])):
        assert (set(asked.target), asked.fields) == ({"0-2", "2-4", ">4"}, {})


def test_ranges_follow_the_files_notation(take):
    commas = take("x;y\n1;1,5-2,5\n2;0,5 - 1\n4;3")
    assert commas.target.tolist() == [2, 0.75, 3]
    shares = take(table("10-20%", "30%-50%", "5%"))
    assert shares.target.tolist() == pytest.approx([0.15, 0.4, 0.05])
    two = take(table("1-3,7", ",8-9", "4,", header="a,b"), ["a", "b"])
    np.testing.assert_array_equal(two.y, [[2, 7], [np.nan, 8.5], [4, np.nan]])
    assert two.fields["y_width"].tolist() == [[2, 0], [0, 1], [0, 0]]


@pytest.mark.parametrize("cell", ["2024-01", "2024-01-05", "1-2-2024", "01-02", "5-Mar", "<1-2"])
def test_a_date_or_a_code_is_no_range(cell, take):
    with pytest.raises(ValueError, match=f"Row 3 of column 'y' holds '{cell}', which is not a"):
        take(table("1-2", cell, "3.5", "4"))


@pytest.mark.parametrize("cell", ["150-100", "1-1"])
def test_a_range_must_rise(cell, take):
    with pytest.raises(ValueError, match=f"'{cell}', which is not a range.* in row 3"):
        take(table("1-2", cell, "3.5"))


def test_labels_with_a_range_among_them_stay_classes(take):
    assert take(table(*["few", "many", "1-2"] * 3)).task == "classification"


def outcomes(take, exact, run_out, argument="end", name="end"):
    content = table(f"5.5,{exact}", f"9,{run_out}", ",", f"7,{exact}", header=f"y,{name}")
    return take(content, task="regression", observed=[argument])


@pytest.mark.parametrize(
    ("exact", "run_out", "argument"),
    [
        ("1.0", "0", "end"),
        ("TRUE", "FALSE", "end"),
        ("Yes", "no", "end"),
        ("Failure", "RunOut", "end"),
        ("failed", "run-out", "3"),
        ("Failed", "Censored", "end"),
        ("dead", "alive", "end"),
        ("Bruch", "Durchläufer", "End=bruch"),
        ("0", "1", "end=0"),
        ("2.0", "1.0", "3=2"),
        ("-1", "1", "end=-1"),
    ],
)
def test_the_words_for_a_run_out(exact, run_out, argument, take):
    training = outcomes(take, exact, run_out, argument)
    assert training.fields["censored"].ravel().tolist() == [0, 1, 0]
    assert list(training.X) == ["x"]


def test_a_name_may_hold_an_equals_sign(take):
    for words in (("1", "0", "broke=1"), ("A", "B", "broke=1=A")):
        assert outcomes(take, *words, "broke=1").fields["censored"].ravel().tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("fail", "pass"), "holds 'fail', 'pass', and either.*observed={'end': 'WORD'}"),
        (("no", "censored"), "'end': 'WORD'"),
        (("no", "yes", "Run-out?", "Run-out?"), r"Run-out\?': 'WORD"),
        (("0", "1", "censored", "censored"), "'censored': 'WORD'"),
        (("A", "B", "end=C"), "holds 'A', 'B', and not 'C'"),
        (("A", "", "end=A"), "is empty in row 3"),
    ],
)
def test_words_in_doubt_are_asked_about(words, message, take):
    with pytest.raises(ValueError, match=message):
        outcomes(take, *words)


def test_a_range_cannot_be_a_run_out(take):
    with pytest.raises(ValueError, match="range is marked as a run-out in row 3"):
        take(table("1-2,1", "2-3,0", header="y,end"), observed=["end"])
