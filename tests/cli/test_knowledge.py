"""Molecules, formulas, descriptors and directions, through each command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from support.chemistry import formulas, molecules, solvents

QUICK = "--effort 0.1 --seed 0"


def test_molecules_are_found_drawn_predicted_and_picked(credent):
    table = molecules()
    table[table.index % 7 != 3].to_csv("known.csv", index=False)
    (new := table[table.index % 7 == 3])[["smiles"]].to_csv("new.csv", index=False)
    said = credent(f"fit known.csv --target solubility --out model --report r.html {QUICK}").out
    assert "Column 'smiles' was read as molecules" in said
    page = Path("r.html").read_text("utf-8")
    assert "Which descriptors matter?" in page and 'alt="CCCCCCCCCCCCc1ccccc1"' in page
    credent("predict model new.csv --out p.csv --explain --allowable 0.9,0.95")
    found = pd.read_csv("p.csv")
    assert np.abs(found.solubility_mean - new.solubility.to_numpy()).mean() < 0.25
    np.testing.assert_allclose(
        found.solubility_base + found.solubility_by_smiles, found.solubility_mean
    )
    assert (found.solubility_allowable < found.solubility_mean - found.solubility_noise_std).all()
    credent("suggest model new.csv --n 1 --out s.csv")
    credent(f"next known.csv --candidates new.csv --goal solubility=max --n 1 --out n.csv {QUICK}")
    assert pd.read_csv("s.csv").smiles[0] == pd.read_csv("n.csv").smiles[0] == "CC(=O)O"


def test_a_bad_cell_is_named_by_its_row_in_the_file(credent):
    table = formulas(20)
    table.to_csv("good.csv", index=False)
    table.loc[5, "alloy"] = "FeXy"
    table.to_csv("bad.csv", index=False)
    credent(f"fit good.csv --target hardness --formula alloy --out model {QUICK}")
    for line in ("fit bad.csv --target hardness --out other", "predict model bad.csv --out p.csv"):
        message = " ".join(credent(line, code=2).err.split())
        assert "'FeXy'" in message and "in row 7" in message
    assert (
        "as formulas"
        not in credent(f"fit bad.csv --target hardness --categorical alloy --out m {QUICK}").out
    )


def test_descriptors_and_directions_reach_the_model(credent):
    runs, table = solvents()
    runs.to_csv("runs.csv", index=False)
    table.to_csv("solvents.csv", sep=";", decimal=",", index_label="name")
    flags = f"runs.csv --target rate --descriptors solvent=solvents.csv {QUICK}"
    scores = json.loads(
        credent(f"evaluate {flags} --rising heat --group solvent --folds 3 --json").out
    )
    assert scores["scores"]["rate"]["credent"]["rmse"] < 0.5 * runs.rate.std()
    assert "contradict" in credent(f"fit {flags} --falling heat --out model").out
    assert "under both" in credent(f"fit {flags} --rising heat --falling heat --out m", code=2).err
