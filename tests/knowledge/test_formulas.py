"""Chemical formulas as a column."""

import numpy as np
import pandas as pd
import pytest
from support.chemistry import formulas
from support.estimators import automatic, rmse

from credent._data.columns.formula import are_formulas, fractions_of


@pytest.mark.parametrize(
    ("text", "atoms"),
    [
        ("Fe0.6Ni0.4", {"Fe": 3, "Ni": 2}),
        ("Ca3(PO4)2", {"Ca": 3, "P": 2, "O": 8}),
        ("K4[Fe(CN)6]", {"K": 4, "Fe": 1, "C": 6, "N": 6}),
        ("CuSO4·5H2O", {"Cu": 1, "S": 1, "O": 9, "H": 10}),
        ("CuSO4.5H2O", {"Cu": 1, "S": 1, "O": 9, "H": 10}),
        ("CaSO4 * 0.5 H2O", {"Ca": 2, "S": 2, "O": 9, "H": 2}),
        ("CaSO4.0.5H2O", {"Ca": 2, "S": 2, "O": 9, "H": 2}),
        ("Na2CO3.H2O", {"Na": 2, "C": 1, "O": 4, "H": 2}),
        (" Fe 60 Ni 40 ", {"Fe": 3, "Ni": 2}),
        ("LiNi1/3Mn1/3Co1/3O2", {"Li": 3, "Ni": 1, "Mn": 1, "Co": 1, "O": 6}),
        ("Al₂O₃", {"Al": 2, "O": 3}),
        ("Fe1C1e-3Mn0", {"Fe": 1000, "C": 1}),
        ("CO", {"C": 1, "O": 1}),
        ("Co", {"Co": 1}),
    ],
)
def test_a_formula_gives_its_atoms_shares(text, atoms):
    total = sum(atoms.values())
    assert fractions_of(text) == pytest.approx({x: count / total for x, count in atoms.items()})


@pytest.mark.parametrize(
    "text",
    ["Xx2", "Fe(O", "Fe)O", "Fe[O)", "fe2o3", "Fe0", "Fe-Ni", "2", "Fe·", "(" * 5000, "Fe1/0"],
)
def test_anything_else_is_named_with_its_row(text):
    table = formulas(12)
    table.loc[7, "alloy"] = text
    with pytest.raises(ValueError, match=r"Column 'alloy' holds .* in row 7 "):
        automatic(columns={"alloy": "formula"}).fit(table[["alloy"]], table.hardness)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["B", "C", "CO"], False),
        (["BB", "CCC", "NO", "ON", "S355", "B2"], False),
        (["SN001", "SN002", "PO013"], False),
        (["Fe", "Co", "Ni"], False),
        (["K2CO3", "NaOH", "DBU"] * 5, False),
        (["K2CO3", "NaOH", "none"] * 5, True),
        (["H2O", "CO2", "CH4"], True),
    ],
)
def test_only_plain_formulas_are_taken_unasked(labels, expected):
    assert are_formulas(pd.Series(labels)) == expected


@pytest.fixture(scope="module")
def model():
    table = formulas()
    return automatic().fit(table[["alloy"]], table.hardness)


def test_new_alloys_are_predicted_however_they_are_written(model):
    new = formulas(seed=1)
    assert rmse(model.predict(new[["alloy"]]), new.hardness) < 0.1 * new.hardness.std()
    assert np.ptp(model.predict([["Fe2Ni2Co"], ["Co0.2 Ni0.4 Fe0.4"], ["(FeNi)40Co20"]])) < 1e-12
    assert "taken for formulas" in str(model.diagnostics_)


def test_a_new_element_is_flagged_and_widens_the_interval_by_its_share(model):
    rows = [["Fe0.4Ni0.3Co0.3"], ["Fe0.399Ni0.3Co0.3Mn0.001"], ["Fe0.3Ni0.2Co0.2Mn0.3"]]
    assert model.outside_range(rows).tolist() == [False, True, True]
    known, trace, much = model.predict_dist(rows).std
    assert known < trace < much / 2
