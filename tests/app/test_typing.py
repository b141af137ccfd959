"""What is typed is read as it was meant, or asked about. What is shown can be read."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from credent._app.digits import Digits
from credent._app.table.rules import as_constraint, shown_rule, stored_rule
from credent._app.table.typed import Reader, number_in, split_list


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("90,5", "90.5"),
        (" 90.5 ", "90.5"),
        ("0,125", "0.125"),
        ("1.234,5", "1234.5"),
        ("1,234.5", "1234.5"),
        ("-1,5e-3", "-1.5e-3"),
        ("<0,5", "<0.5"),
        ("12,1 ± 0,3", "12.1 ± 0.3"),
        ("1,5-2,5", "1.5-2.5"),
        ("failed, leaked", "failed, leaked"),
        ("n.a.", "n.a."),
    ],
)
def test_either_decimal_mark_is_understood(decimal, typed, stored):
    reader = Reader(decimal, is_target=True)
    assert reader.stored(typed) == stored
    assert not reader.cell(stored).problem


@pytest.mark.parametrize(
    ("decimal", "typed", "meanings"), [(".", "1,234", [1.234, 1234]), (",", "5.874", [5.874, 5874])]
)
def test_a_number_with_two_readings_has_neither_until_the_user_chooses(decimal, typed, meanings):
    reader = Reader(decimal)
    assert number_in(stored := reader.stored(typed)) is None
    assert [number_in(reader.stored(x)) for x in reader.cell(stored).suggestions] == meanings


@pytest.mark.parametrize(
    "typed", ["7o.5", "1,2,3", "inf", "1e999", "=1", "12 ± 3", "n.d.", "failed"]
)
def test_what_an_input_cannot_hold_is_kept_and_marked(typed):
    entry = Reader(",").cell(Reader(",").stored(typed))
    assert entry.text == typed and entry.problem


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.floats(-1e12, 1e12), st.sampled_from(".,"), st.booleans())
def test_a_number_that_is_shown_can_be_typed_back(value, decimal, is_percent):
    reader = Reader(decimal, is_percent=is_percent)
    stored = reader.stored(Digits(decimal, is_percent).exact(value))
    assert number_in(stored) == pytest.approx(value, rel=1e-11, abs=1e-300)
    assert reader.stored(reader.shown(stored)) == stored


def test_percent_signs_follow_the_column():
    assert Reader(is_percent=True).stored("72") == "72%"
    assert Reader(is_percent=True, is_target=True).stored("72 ± 2") == "72% ± 2%"
    assert Reader(is_percent=False).cell("72%").suggestions == ("72",)


def test_lists_keep_decimal_commas_and_chemical_names():
    assert split_list(Reader().stored_list("0,5, 1,5")) == ["0.5", "1.5"]
    labels = Reader(holds="category").stored_list("1,4-dioxane, N,N-dimethylformamide")
    assert split_list(labels) == ["1,4-dioxane", "N,N-dimethylformamide"]
    assert split_list(Reader(holds="category").stored_list("steel, cast;")) == ["steel, cast"]
    assert Reader().listed(Reader().stored_list("0.5,1,2")).problem


def test_a_rule_keeps_its_columns_and_its_numbers():
    names = {1: "a", 2: "a 2", 3: "gas"}
    stored = stored_rule("a + 1,5 * a 2 <= 90,5 or gas == 'a, 1,5' or a in [1,2]", names, ",")
    renamed = names | {1: "Resin (%)"}
    assert as_constraint(stored, renamed) == (
        "Resin (%) + 1.5 * a 2 <= 90.5 or gas == 'a, 1,5' or Resin (%) in [1,2]"
    )
    assert stored_rule(shown_rule(stored, renamed, ","), renamed, ",") == stored
    assert as_constraint(stored_rule("a <= 7,2%", names, "."), names) == "a <= 0.072"


@pytest.mark.parametrize(
    ("lower", "upper", "text"),
    [
        (1.3412, 1.3437, "1.3412 to 1.3437"),
        (82.21, 91.44, "82.2 to 91.4"),
        (0.00213, 52.7, "0.0021 to 53"),
        (15234.0, 987654.0, "15\u202f000 to 990\u202f000"),
        (-2.01e-9, 3.04e-9, "−2.0e−09 to 3.0e−09"),
    ],
)
def test_digits_follow_the_interval(lower, upper, text):
    assert Digits().interval(lower, upper) == text
