"""Different substances are different levels, and spellings of one substance are one level."""

import numpy as np
import pandas as pd
import pytest
from support.estimators import automatic

from credent import load
from credent._data.inputs import InputEncoding
from credent._data.scaling import Scaling

# Each inner list holds the spellings of one substance.
SUBSTANCES = {
    "formula": [
        ["C2H4", "H4C2", "C₂H₄"],
        ["C3H6"],
        ["C2H5OH"],
        ["CH3OCH3"],
        ["NO2"],
        ["N2O4"],
        ["AgOCN"],
        ["AgCNO"],
        ["[Co(NH3)5Br]SO4"],
        ["[Co(NH3)5SO4]Br"],
        ["H2O", "OH2"],
        ["D2O"],
        ["Fe60Ni40", "Ni0.4Fe0.6", "Fe3Ni2"],
        ["Fe2O3", "Fe4O6", "Fe0.4O0.6"],
        ["3CaO·SiO2", "SiO2·3CaO", "Ca3SiO5"],
        ["CaSO4·0.5H2O", "2CaSO4*H2O"],
    ],
    "molecule": [
        ["C/C=C/C", "C\\C=C\\C"],
        ["C/C=C\\C"],
        ["CC=CC"],
        ["C[C@H](O)[C@@H](C)N", "C[C@H](O)[C@@H](C)N |a:1,3|"],
        ["C[C@@H](O)[C@H](C)N"],
        ["C[C@H](O)[C@@H](C)N |&1:1,3|", "C[C@@H](O)[C@H](C)N |&1:1,3|"],
        ["CO", "OC", "[H]OC", "[CH3:1]O", "CO |(0,0,;1,1,)|"],
        ["[13CH3]O"],
        ["[NH3]->[Pt](<-[NH3])(Cl)Cl", "[NH3][Pt]([NH3])(Cl)Cl"],
    ],
    "described": [["a"], ["b"], ["c"], ["d"]],
}
DESCRIPTORS = pd.DataFrame({"size": [1, 1, 2, 2, 2]}, list("abcde"))


def learn(labels, kind):
    kinds = {"x": DESCRIPTORS if kind == "described" else kind}
    return InputEncoding.learn(pd.DataFrame({"x": labels}), Scaling(), kinds)


@pytest.mark.parametrize("repeats", [1, 3], ids=["no level effects", "level effects"])
@pytest.mark.parametrize("kind", SUBSTANCES)
def test_labels_share_inputs_only_if_they_are_one_substance(kind, repeats):
    first_spellings = [spellings[0] for spellings in SUBSTANCES[kind]]
    encoding = learn(first_spellings * repeats, kind)
    pairs = [(x, spellings[0]) for spellings in SUBSTANCES[kind] for x in spellings]
    labels, expected = map(pd.Series, zip(*pairs, strict=True))

    rows = labels.to_frame("x")
    assert list(encoding.decode(encoding.encode(rows)).x) == list(expected)
    assert not encoding.outside_range(rows).any()
    for label in first_spellings:
        distances = encoding.label_distances("x", labels, label)
        assert list(distances == 0) == list(expected == label) and distances.max() <= 1


def test_two_untried_isomers_are_two_levels():
    encoding = learn(["CO", "CCO", "CCCO"], "molecule")
    rows = pd.DataFrame({"x": ["C[C@H](O)CC", "CC[C@H](C)O", "C[C@@H](O)CC"]})
    first, respelled, mirrored = encoding.level_hashes(rows)
    assert first == respelled != mirrored


def test_the_nearest_alloy_has_the_nearest_composition():
    alloys = pd.Series([f"Fe{x}Ni{100 - x}" for x in range(0, 101, 10)])
    distances = learn(alloys, "formula").label_distances("x", alloys, "Fe63Ni37")
    assert list(alloys[distances.argsort()[:2]]) == ["Fe60Ni40", "Fe70Ni30"]


def test_plain_categories_are_all_equally_far_apart():
    labels = pd.Series(["01", "02", "new", None])
    encoding = learn(labels[:2], "category")
    distances = [encoding.label_distances("x", labels, x) for x in (1, 2.0, "new", np.nan)]
    np.testing.assert_array_equal(distances, 1 - np.eye(4))


def test_formulas_with_equal_proportions_are_predicted_apart():
    rng, truth = np.random.default_rng(0), pd.Series({"CH4": 10, "C2H4": 30, "C3H6": 60})
    X = pd.DataFrame({"gas": truth.index.repeat(10), "heat": rng.random(30)})
    model = automatic().fit(X, X.gas.map(truth) + rng.normal(0, 1, 30))
    np.testing.assert_allclose(model.predict(X[::10]), truth, atol=2)


def test_cis_and_trans_isomers_are_predicted_apart_from_one_row_each(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        ("C" * left + "/C=C" + bond + "C" * right, 9 * (left + right) + gain + rng.normal())
        for left in range(1, 6)
        for right in range(left, 6)
        for bond, gain in (("/", 40), ("\\", 0))
    ]
    table = pd.DataFrame(rows, columns=["smiles", "melting"])
    automatic().fit(table[["smiles"]], table.melting).save(tmp_path / "model")
    trans, cis = load(tmp_path / "model").predict(table[["smiles"]]).reshape(-1, 2).T
    np.testing.assert_allclose(trans - cis, 40, atol=5)


SIDE_CHAINS = ["C" * n for n in range(1, 9)]


@pytest.mark.parametrize("repeats", [1, 3], ids=["no level effects", "level effects"])
@pytest.mark.parametrize(
    ("kind", "tried", "untried"),
    [
        ("molecule", [f"N[C@@H]({x})C(=O)O" for x in SIDE_CHAINS], "N[C@H](CCCC)C(=O)O"),
        ("formula", [f"C{n}H{2 * n + 1}OH" for n in range(1, 9)], "C2H5OC2H5"),
    ],
)
def test_an_untried_isomer_is_flagged_and_has_a_wider_interval(kind, tried, untried, repeats):
    X = pd.DataFrame({"x": tried * repeats})
    y = np.tile(np.arange(8), repeats) + np.random.default_rng(0).normal(0, 0.05, len(X))
    model = automatic(columns={"x": kind}).fit(X, y)
    rows = pd.DataFrame({"x": [tried[3], untried]})
    assert model.outside_range(rows).tolist() == [False, True]
    dist = model.predict_dist(rows)
    assert dist.std[1] > dist.std[0] and abs(dist.mean[1] - dist.mean[0]) < dist.std[1]
    # The Gaussian process may give a tried level the error that its replicates share.
    alone = automatic(columns={"x": kind}, hidden=[16, 16]).fit(X, y).predict_dist(rows)
    assert alone.std[1] > 2 * alone.std[0]
    assert model.suggest(pd.DataFrame({"x": [*tried, untried]}), n=1)[0] == 8
