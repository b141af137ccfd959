"""Chemical formulas as a column."""

import numpy as np
import pandas as pd
import pytest
from support.chemistry import formulas
from support.estimators import automatic, rmse

from credent._data.columns.formula import Formula, are_formulas


@pytest.mark.parametrize("text", ["Xx2", "Cu(II)O", "(" * 5000])
def test_a_bad_formula_is_named_with_its_row(text):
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
        (["Ti6Al4V", "AlSi10Mg", "CuSn10", "Sn3.0Ag0.5Cu"], False),
        (["Al2O3", "ZrO2", "Si3N4", "AlSi10Mg"] * 5, False),
        (["CCl", "CCCl", "CCCBr", "ClCCCl"], False),
        (["CCl", "CBr", "ClCl"], False),
        (["Pb(II)", "Cd(II)", "Cr(VI)"], False),
        (["Fe65Ni35", "Fe0.2Ni0.8", "Fe100Ni0"], True),
        (["GaN", "ZnO", "CdTe", "Mg2Si"], True),
        (["K2CO3", "NaOH", "none"] * 5, True),
        (["H2O", "CO2", "CH4"], True),
    ],
)
def test_formulas_are_guessed_only_if_unambiguous(labels, expected):
    assert are_formulas(pd.Series(labels)) == expected


def test_an_unknown_property_is_left_out_of_the_statistics():
    table = Formula("x").describe(["He", "HeNe", "Ne"]).filter(like="MeltingT")
    assert table.iloc[0].isna().all()
    pd.testing.assert_series_equal(table.iloc[1], table.iloc[2], check_names=False)


@pytest.fixture(scope="module")
def model():
    table = formulas()
    return automatic().fit(table[["alloy"]], table.hardness)


def test_new_alloys_are_predicted_however_they_are_written(model):
    new = formulas(seed=1)
    assert rmse(model.predict(new[["alloy"]]), new.hardness) < 0.1 * new.hardness.std()
    assert np.ptp(model.predict([["Fe2Ni2Co"], ["Co0.2 Ni0.4 Fe0.4"], ["(FeNi)40Co20"]])) < 1e-12
    assert "formulas" in str(model.diagnostics_)


def test_a_new_element_is_flagged_and_widens_the_interval_by_its_share(model):
    rows = [["Fe0.4Ni0.3Co0.3"], ["Fe0.399Ni0.3Co0.3Mn0.001"], ["Fe0.3Ni0.2Co0.2Mn0.3"]]
    assert model.outside_range(rows).tolist() == [False, True, True]
    known, trace, much = model.predict_dist(rows).std
    assert known < trace < much / 2
