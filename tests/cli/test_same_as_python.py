"""Python and the command line give identical results, from a file or from a data frame."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support.tables import messy_sheet

import credent as library

SPACE = {"heat": {"low": 100, "high": 200, "step": 5}, "gas": ["air", "argon"]}


def written(path, **how):
    """Before pandas 3.1, only on request did it read a number to the last bit."""
    is_exact = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
    return pd.read_csv(path, **how, **{} if is_exact else {"float_precision": "round_trip"})


@pytest.fixture
def runs(credent):
    Path("runs.csv").write_text(messy_sheet(), "utf-8")


@pytest.mark.usefixtures("runs")
def test_predictions(credent, capsys):
    flags = "--missing failed --group lot --rising heat --ignore cost --effort 0.1 --seed 3"
    credent(f"fit runs.csv --target yield {flags} --jobs 1 --out model")
    credent("predict model runs.csv --level 0.8 --above 50 --explain --out command.csv")
    added = written("command.csv").loc[:, "yield_mean":]
    assert added.shape == (24, 13)

    options = {"missing": "failed", "group": "lot", "rising": ["heat"], "ignore": "cost"}
    for table in ("runs.csv", library.read_table("runs.csv")):
        model = library.fit(table, target="yield", effort=0.1, seed=3, **options)
        rows = library.predict(model, table, level=0.8, above=50, explain=True)
        assert_frame_equal(rows[added.columns], added, check_exact=True)
    library.predict("model", "runs.csv", level=0.8, above=50, explain=True, out="python.csv")
    assert Path("python.csv").read_bytes() == Path("command.csv").read_bytes()
    assert capsys.readouterr() == ("", "")


@pytest.mark.usefixtures("runs")
@pytest.mark.parametrize("source", ["space", "candidates"])
def test_batches(credent, source):
    space = library.Space(SPACE)
    space.write("space")
    space.sample(30).to_csv("candidates", index=False)
    aims = "--goal yield=max --limit cost<=1.7 --n 3 --effort 0.1"
    credent(f"next runs.csv --{source} {source} {aims} --out command.csv")
    expected = written("command.csv", sep=";", decimal=",")

    options = {"goal": {"yield": "max"}, "limits": {"cost": (None, 1.7)}, "n": 3, "effort": 0.1}
    step = library.next_batch("runs.csv", **{source: source}, **options, out="python.csv")
    assert Path("python.csv").read_bytes() == Path("command.csv").read_bytes()
    assert_frame_equal(step.batch, expected, check_exact=True, check_dtype=False)

    in_memory = {"space": space, "candidates": pd.read_csv("candidates")}[source]
    again = library.next_batch(library.read_table("runs.csv"), **{source: in_memory}, **options)
    # The reasons cite rows, which a file numbers from its first line and a frame by its index.
    assert_frame_equal(again.batch.drop(columns="why"), step.batch.drop(columns="why"))


def test_scores_and_suggestions(credent):
    flags = "--target Hardness --hidden none --method exact --noise constant --seed 0"
    options = {
        "target": "Hardness",
        "hidden": [],
        "method": "exact",
        "noise": "constant",
        "seed": 0,
    }
    printed = json.loads(credent(f"evaluate alloys.csv {flags} --folds 3 --json").out)["scores"]
    scores = library.evaluate("alloys.csv", folds=3, **options)
    assert scores.loc["Hardness"].to_dict("index") == printed["Hardness"]

    credent(f"fit alloys.csv {flags} --out model")
    credent("suggest model alloys.csv --n 2 --goal 110 --out picks.csv")
    with pytest.warns(UserWarning, match="Too few new rows remain"):
        picks = library.suggest(library.fit("alloys.csv", **options), "alloys.csv", n=2, goal=110)
    for name in ("row", "Sample", "Hardness_mean"):
        np.testing.assert_array_equal(picks[name], written("picks.csv")[name])
