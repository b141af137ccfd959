import numpy as np
import pandas as pd
import pytest
from scipy.linalg import helmert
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
        ({"a": range(10**6 - 1)}, "a < 5", lambda x: x.a < 5),
        ({"a": [1, 2, 7], "b": (0, 9)}, "a + b == 9", lambda x: abs(x.a + x.b - 9) < 1e-9),
        ({"Cu (%)": UNIT, "Cu": UNIT}, "Cu (%) ≥ 3×Cu", lambda x: x["Cu (%)"] >= 3 * x.Cu - 1e-9),
    ],
)
def test_every_row_is_feasible(inputs, text, holds):
    rows = Space(inputs, [text]).sample(30)
    assert holds(rows).all()
    assert len(rows.drop_duplicates()) >= 3


SOLVENTS = {"first": ["water", "THF", "DMF"], "second": ["DMF", "water"], "heat": (20, 150)}


@pytest.mark.parametrize(
    ("inputs", "texts", "query"),
    [
        ({"flow": (1, 20), "time": (1, 20)}, ["flow * time <= 50"], "flow * time <= 50 + 1e-9"),
        ({"a": (1, 20), "b": (1, 20)}, ["a * b == 50"], "abs(a * b - 50) < 1e-8"),
        ({"a": UNIT, "b": UNIT}, ["2 <= a / b < 2.1"], "2 - 1e-9 <= a / b < 2.1"),
        (SOLVENTS, ["not (first == 'water' and heat > 100)"], "first != 'water' or heat <= 100"),
        (SOLVENTS, ["first != second"], "first != second"),
        (SOLVENTS, ["first not in ['THF', 'DMF'] or heat < 60"], "first == 'water' or heat < 60"),
        (
            {"2-propanol": UNIT, "x": UNIT},
            ["2-propanol + x == 1"],
            "abs(`2-propanol` + x - 1) < 1e-9",
        ),
        ({"1-hexene": UNIT, "hexene": UNIT}, ["1-hexene <= 0.1"], "`1-hexene` <= 0.1"),
        ({"1": UNIT, "2": UNIT}, ["`1` <= 0.1 * `2`"], "`1` <= 0.1 * `2` + 1e-9"),
    ],
)
def test_rules_hold_in_every_row(inputs, texts, query):
    space = Space(inputs, texts)
    for n in (24, 600):
        rows = space.sample(n)
        assert len(rows.query(query)) == n
        assert len(rows.drop_duplicates()) > 0.8 * n


def test_a_rule_forbids_no_more_than_it_says():
    rows = Space(SOLVENTS, ["not (first == 'water' and heat > 100)"]).sample(2000)
    hottest = rows.groupby("first").heat.max()
    assert hottest.to_dict() == pytest.approx({"water": 100, "THF": 150, "DMF": 150}, abs=1)
    doses = Space({"dose": (0, 10), "b": UNIT}, ["dose == 0 or dose >= 5"]).sample(20).dose
    assert (doses == 0).any() and doses[doses > 0].between(5, 10).all() and doses.max() > 9


@pytest.mark.parametrize("values", [UNIT, np.arange(11) / 10])
@pytest.mark.parametrize(("n_metals", "most"), [(6, 2), (20, 3)])
def test_a_mixture_keeps_to_its_count_and_uses_every_ingredient(values, n_metals, most):
    names = [f"m{i}" for i in range(n_metals)]
    rules = [" + ".join(names) + " == 1", f"nonzero({', '.join(names)}) <= {most}"]
    rows = Space(dict.fromkeys(names, values), rules).sample(40)
    assert rows.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-9)
    assert (rows != 0).sum(axis=1).max() == most
    assert (rows != 0).any().all()


def test_a_first_design_has_one_value_of_a_shared_input_and_meets_the_rules():
    space = Space(SOLVENTS, ["not (first == 'water' and heat > 100)"], shared=["heat"])
    designs = [space.sample(6, seed) for seed in range(5)]
    assert all(x.heat.nunique() == 1 and x.heat[0] <= 100 for x in designs)  # water is needed for 6
    assert all(len(x.drop_duplicates()) == 6 for x in designs)


@pytest.mark.parametrize("labels", ["abc", (1, 2, 3)])
@pytest.mark.parametrize(
    ("inputs", "levels", "runs"),
    [(3, 2, 4), (5, 2, 8), (7, 2, 8), (7, 2, 12), (10, 2, 16), (4, 3, 9)],
)
def test_a_first_design_is_as_good_as_the_orthogonal_array(labels, inputs, levels, runs):
    rows = Space({f"f{i}": list(labels[:levels]) for i in range(inputs)}).sample(runs)
    contrasts = levels**0.5 * helmert(levels).T  # an orthogonal array's information is `runs` each
    codes = (contrasts[pd.factorize(column)[0]] for _, column in rows.items())
    effects = np.column_stack([np.ones(runs), *codes])
    assert np.linalg.det(effects.T @ effects / runs) ** (1 / effects.shape[1]) > 0.95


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
        ([{"a": None}], "a list of values or a single value"),
        ([{"a": [1, np.nan]}], "has a gap"),
        ([{"a": (0, 10**400)}], "finite"),
        ([{"a": [1, 10**400]}], "finite"),
        ([{"a": range(10**12)}], "steps"),
        ([{"a": UNIT}, [], ["a"]], "above 0"),
        ([{"a": UNIT}, [], ["b"]], "Each of log"),
        ([{"a": UNIT}, ["a >= 2"]], "space is empty"),
        ([{"a": range(0, 9, 2), "b": range(0, 9, 2)}, ["a + b == 5"]], "space is empty"),
        ([{"a": UNIT}, ["a + c <= 1"]], "'c' is none of 'a'"),
        ([{"a": UNIT}, ["a * a >= 2"]], "space is empty"),
        ([{"a": UNIT, "b": UNIT}, ["a + b == 1.5", "nonzero(a, b) <= 1"]], "space is empty"),
        ([{"a": ["x", "y"]}, ["a == 'z'"]], "'z' is no label of 'a', which has 'x', 'y'"),
        ([{"a": ["x", "y"]}, ["a == x"]], "nor a label in quotes"),
        ([{"a": UNIT}, ["a == 'x'"]], "equal or unequal to a category"),
        ([{"a": UNIT}, ["nonzero(2 * a) <= 1"]], "only the names"),
        ([{"a": UNIT}, ["nonzero <= 1"]], "not a comparison"),
        ([{"a": UNIT}, ["a ** 2 <= 1"]], "not a comparison"),
        ([{"a": UNIT}, ["a < 1 and a"]], "compares nothing"),
        ([{"a": UNIT}, ["a" + " * a" * 1000 + " < 1"]], "Cannot use"),
        ([{"a": UNIT}, [], [], ["b"]], "Each of shared"),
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
