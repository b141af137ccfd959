"""SMILES, and the user's own descriptors, as columns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from support.chemistry import molecules, solvents
from support.estimators import automatic, coverage, rmse

from credent import BNNClassifier, Space, load
from credent._data.columns import molecule
from credent._data.inputs import InputEncoding
from credent._data.scaling import Scaling

TABLE = molecules()
IS_NEW = np.arange(len(TABLE)) % 7 == 3
X, Y = TABLE[["smiles"]], TABLE.solubility


@pytest.fixture(scope="module")
def model():
    return automatic().fit(X[~IS_NEW], Y[~IS_NEW])


def test_new_molecules_are_predicted_from_their_structure(model):
    assert "molecules" in str(model.diagnostics_)
    assert rmse(model.predict(X[IS_NEW]), Y[IS_NEW]) < 0.1 * Y.std()
    assert coverage(model, X[IS_NEW], Y[IS_NEW]) >= 0.7
    assert model.outside_range([["CCCCCCCO"], ["FC(F)(F)S(=O)(=O)[O-].[Na+]"]]).tolist() == [
        False,
        True,
    ]


def test_a_molecule_is_the_same_in_any_spelling_and_among_any_others(model):
    together = model.predict([["CCCc1ccccc1"], ["C1=CC=CC=C1CCC"], ["CN"]])
    assert (
        together[0] == together[1] == pytest.approx(model.predict([[" c1ccccc1CCC"]])[0], abs=1e-9)
    )


def test_spellings_share_a_fold():
    backwards = pd.DataFrame({"smiles": ["O" + "C" * n for n in range(1, 13)]})
    problem = automatic().fit(pd.concat([X, backwards]), np.r_[Y, Y[::6] + 0.03])._fitted.problem
    np.testing.assert_array_equal(problem.folds[len(X) :], problem.folds[: len(X) : 6])


def test_salts_mixtures_and_no_additive_are_ordinary(capfd):
    additives = ["[Na+].[Cl-]", "CCO.O", "none", None, "", "CC(=O)[O-].[K+]", "Cl[Pd]Cl", "None"]
    frame = pd.DataFrame({"additive": additives * 5, "heat": np.linspace(0, 1, 40)})
    y = np.tile([1, 2, 0, 0, 0, 3, 4, 0], 5) + np.random.default_rng(0).normal(0, 0.05, 40)
    model = automatic(columns={0: "molecule"}).fit(frame, y)
    rows = pd.DataFrame({"additive": ["[Cl-].[Na+]", "O.OCC", "NONE", np.nan], "heat": 0.5})
    np.testing.assert_allclose(model.predict(rows), [1, 2, 0, 0], atol=0.15)
    assert not model.outside_range(rows).any()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("cell", ["C1CC", "CC(C)(C)(C)(C)C", "CC O", "CCÖ", "CC\nO", "C" * 5000])
def test_a_bad_cell_is_named_with_its_row_and_rdkit_prints_nothing(cell, model, capfd):
    frame = X.copy()
    frame.loc[40, "smiles"] = cell
    for action in (lambda: automatic().fit(frame, Y), lambda: model.predict(frame)):
        with pytest.raises(ValueError, match=r"Column 'smiles' holds .* in row 40 "):
            action()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["B", "C", "CO"], False),
        (["BBB", "BB", "B", "CCC", "CC"], False),
        (["N", "S", "NO", "ON", "OFF"], False),
        (["C1", "C2", "B1", "S12"], False),
        (["-1", "0", "1"], False),
        (["Pb(II)", "Co(II)", "Cr(VI)"], False),
        (["CCO", "CO", "O", "c1ccccc1"], True),
        (["CCl", "CCCl", "CCCBr", "CCCI", "ClCCCl"], True),
        (["[NH3]->[Pt](<-[NH3])(Cl)Cl", "C[C@H](O)[C@@H](C)N |&1:1,3|"], True),
    ],
)
def test_smiles_are_guessed_only_if_unambiguous(labels, expected):
    assert molecule.are_smiles(pd.Series(labels)) == expected


def test_a_column_named_smiles_needs_only_to_be_valid():
    assert molecule.are_smiles(pd.Series(["C", "CC", "CO", "CI"], name="SMILES"))
    assert not molecule.are_smiles(pd.Series(["CO", "A17", "A18"], name="smiles id"))


def test_a_large_molecule_skips_the_slow_descriptors_and_is_flagged(model):
    values = molecule.Molecule("chain").describe(["C" * 1000]).iloc[0]
    assert values.MolWt == pytest.approx(14029, abs=1) and np.isnan(values.BalabanJ)
    assert model.outside_range([["C" * 1000]])[0]


def test_without_rdkit_they_are_labels_and_a_note_says_what_to_install(monkeypatch):
    for module in (molecule.__name__, "credent._data.encoding"):
        monkeypatch.setattr(f"{module}.has_rdkit", lambda: False)
    model = automatic(effort=0.02).fit(X[:20], Y[:20])
    assert model._fitted.problem.inputs.columns[0].kind == "category"
    assert ".[chem]" in " ".join(model.diagnostics_.notes)


@pytest.mark.parametrize(("version", "asked"), [("2099.03.1", "CCCCCCCO"), (None, "CCCCN")])
def test_a_saved_model_notices_a_change_in_one_of_its_molecules(
    version, asked, model, tmp_path, monkeypatch
):
    model.save(path := tmp_path / "model")
    if version:
        monkeypatch.setattr("rdkit.__version__", version)
    np.testing.assert_array_equal(load(path).predict(X), model.predict(X))

    usual = molecule._descriptors
    changed = molecule.Molecule("x").describe(["C"]).columns == "NumHAcceptors"
    monkeypatch.setattr(
        molecule, "_descriptors", lambda x, size: usual(x, size) + changed * (x == "CCCCN")
    )
    with pytest.raises(ValueError, match="computes NumHAcceptors differently"):
        load(path).predict([[asked]])


def test_the_best_untried_molecule_is_suggested(model):
    assert model.suggest(X[IS_NEW], n=1)[0] == Y[IS_NEW].argmax()


def test_a_classifier_takes_them_too():
    model = BNNClassifier(effort=0.15, random_state=0).fit(X[~IS_NEW], Y[~IS_NEW] > -1.7)
    assert model.score(X[IS_NEW], Y[IS_NEW] > -1.7) >= 0.8


def test_a_level_never_measured_is_predicted_from_its_descriptors(tmp_path):
    runs, table = solvents()
    model = clone(automatic(columns={"solvent": table})).fit(runs[["solvent", "heat"]], runs.rate)
    new = pd.DataFrame({"solvent": table.index[-2:], "heat": 0.5})
    np.testing.assert_allclose(model.predict(new), [1.25, 4.75], atol=0.2)
    space = Space({"solvent": list(table.index[-2:]), "heat": [0.5]})
    assert model.propose(space, n=1).solvent[0] == "solvent 13"
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(new), model.predict(new))
    pd.testing.assert_frame_equal(loaded.columns["solvent"], table)
    with pytest.raises(ValueError, match="'water', which its table of descriptors lacks"):
        model.predict(new.assign(solvent="water"))


def test_a_new_level_is_uncertain_where_descriptors_do_not_explain_the_known():
    runs, table = solvents()
    model = automatic(columns={"solvent": table[["density"]]}).fit(
        runs[["solvent", "heat"]], runs.rate
    )
    new = pd.DataFrame({"solvent": ["solvent 5", "solvent 12"], "heat": 0.5})
    known, unknown = model.predict_dist(new).std
    assert known < 0.3 and unknown > 0.8


@pytest.mark.parametrize("n_rows", [48, 24], ids=["level effects", "no level effects"])
def test_a_blank_descriptor_is_flagged_and_imputed(n_rows):
    runs, table = solvents()
    table.loc["solvent 13", "polarity"] = np.nan
    runs = runs[:n_rows]
    model = automatic(columns={"solvent": table}).fit(runs[["solvent", "heat"]], runs.rate)
    new = pd.DataFrame({"solvent": ["solvent 12", "solvent 13"], "heat": 0.5})
    assert model.outside_range(new)[1]
    dist = model.predict_dist(new)
    low, high = dist.interval(0.9)
    assert low[1] < 4.75 < high[1] and dist.std[1] > 3 * dist.std[0]


def test_a_blank_descriptor_in_training_is_not_encoded_as_the_mean():
    table = pd.DataFrame({"size": [1, 2, 3, np.nan]}, list("abcd"))
    X = pd.DataFrame({"level": list("abcd")})
    encoding = InputEncoding.learn(X, Scaling(), {"level": table})
    assert encoding.columns[0].scaling.names == ["size", "size is blank"]
    assert encoding.encode(X)[:, 1].argmax() == 3


def test_a_warm_start_takes_new_rows_of_descriptors_but_not_changed_ones():
    runs, table = solvents()
    earlier, longer, changed = (
        InputEncoding.learn(runs[["solvent"]], Scaling(), {"solvent": x})
        for x in (table[:12], table, table**2)
    )
    assert list(longer.scaled_like(earlier).columns[0].listed) == list(table.index)
    assert changed.scaled_like(earlier) is None


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"solvent": "smiles"}, "must be 'molecule'"),
        (["solvent"], "must be a dict"),
        ({"base": "formula"}, "'base', which is no column"),
        ({"solvent": pd.DataFrame({"a": [1, 2]}, ["x", "x"])}, "lists 'x' twice"),
        ({"solvent": pd.DataFrame({"a": ["high"]}, ["x"])}, "column 'a'"),
    ],
)
def test_a_bad_kind_of_column_is_refused(columns, message):
    runs, _ = solvents()
    with pytest.raises(ValueError, match=message):
        automatic(columns=columns).fit(runs[["solvent", "heat"]], runs.rate)
