import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import beta, kstest

from credent import Space

UNIT = (0, 1)


def test_each_kind_of_input_is_spread_over_its_values():
    inputs = {"a": UNIT, "dose": (1e-4, 1), "heat": range(100, 201, 20), "gas": ["air", "Ar", "N2"]}
    space = Space(inputs | {"fixed": [2.5]}, log=["dose"])
    design = space.sample(12)
    assert list(design) == [*inputs, "fixed"]
    assert design.gas.value_counts().tolist() == [4, 4, 4]
    assert set(design.heat) == set(inputs["heat"])
    assert set(design.fixed) == {2.5}
    for shares in (design.a, 1 + np.log10(design.dose) / 4):
        assert np.diff(np.sort([0, *shares, 1])).max() < 0.2
    assert design.equals(space.sample(12, seed=0))
    assert not design.equals(space.sample(12, seed=1))


def test_a_design_keeps_its_rows_further_apart_than_chance_does():
    design = Space(dict.fromkeys("abc", UNIT)).sample(20)
    by_chance = [pdist(x).min() for x in np.random.default_rng(0).random((200, 20, 3))]
    assert pdist(design).min() > np.quantile(by_chance, 0.99)


def test_a_mixture_is_sampled_evenly():
    rows = Space(dict.fromkeys("abcd", UNIT), ["a + b + c + d == 1"]).sample(2000)
    assert rows.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-9)
    assert kstest(rows.a, beta(1, 3).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("inputs", "text", "holds"),
    [
        ({"a": UNIT, "b": UNIT}, "a - 2*b <= -1.99", lambda x: x.a - 2 * x.b <= -1.99 + 1e-9),
        (
            {"a": UNIT, "b": UNIT},
            "0.4 < (a + b) / 2 < 0.41",
            lambda x: (x.a + x.b).between(0.8, 0.82),
        ),
        (dict.fromkeys("abc", range(0, 101, 5)), "a+b+c = 100", lambda x: x.sum(axis=1) == 100),
        ({"a": [1, 2, 7], "b": (0, 9)}, "a + b == 9", lambda x: abs(x.a + x.b - 9) < 1e-9),
        ({"Cu (%)": UNIT, "Cu": UNIT}, "Cu (%) ≥ 3×Cu", lambda x: x["Cu (%)"] >= 3 * x.Cu - 1e-9),
    ],
)
def test_every_row_is_feasible(inputs, text, holds):
    rows = Space(inputs, [text]).sample(30)
    assert holds(rows).all()
    assert len(rows.drop_duplicates()) >= 3


def test_a_small_space_is_used_up_before_any_row_repeats():
    rows = Space({"a": ["x", "y"], "b": [1, 2, 3]}).sample(8)
    assert sorted(rows.value_counts()) == [1, 1, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([{}], "empty"),
        ([{"a": []}], "empty"),
        ([{"a": (1, 0)}], "lower end first"),
        ([{"a": (0, np.inf)}], "finite"),
        ([{"a": 3}], "list of one"),
        ([{"a": range(10**12)}], "steps"),
        ([{"a": UNIT}, [], ["a"]], "above 0"),
        ([{"a": UNIT}, [], ["b"]], "Each of log"),
        ([{"a": UNIT}, ["a >= 2"]], "space is empty"),
        ([{"a": range(0, 9, 2), "b": range(0, 9, 2)}, ["a + b == 5"]], "space is empty"),
        ([{"a": UNIT}, ["a + c <= 1"]], "'c' is none of 'a'"),
        ([{"a": UNIT}, ["a * a <= 1"]], "not linear"),
        ([{"a": UNIT}, ["a / 0 <= 1"]], "not finite"),
        ([{"a": UNIT}, ["a + 1"]], "compares nothing"),
        ([{"a": UNIT}, ["(" * 900 + "a" + ")" * 900 + "<1"]], "Cannot use"),
        ([{"a": ["x", "y"]}, ["a <= 1"]], "holds categories"),
        ([{"a": UNIT}, [print]], "list of texts"),
    ],
)
def test_bad_spaces(arguments, message):
    with pytest.raises(ValueError, match=message):
        Space(*arguments)


def test_a_constraint_is_never_run(tmp_path):
    with pytest.raises(ValueError, match="Cannot use the constraint"):
        Space({"a": UNIT}, [f"a <= len(open({str(tmp_path / 'ran')!r}, 'w').name)"])
    assert not list(tmp_path.iterdir())
