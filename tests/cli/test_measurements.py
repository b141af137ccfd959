"""Each kind of measurement, from the file to the predictions and the report."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from credent import load

rng = np.random.default_rng(0)
DOSE = rng.uniform(0, 2, 60).round(3)
LIFE = np.exp(4 + DOSE + rng.normal(0, 0.3, 60)).round(1)
HOURS = rng.integers(1, 50, 60)
TABLE = pd.DataFrame(
    {
        "dose": DOSE,
        "life": np.where(LIFE > 250, ">250", np.where(LIFE < 60, "≤ 60", LIFE)),
        "time": LIFE.clip(max=250),
        "broke": (LIFE <= 250) * 1,
        "hours": HOURS,
        "faults": rng.poisson(HOURS * DOSE),
        "yield": (70 * DOSE - 20 + rng.normal(0, 5, 60)).clip(0, 100).round(1),
        "grade": pd.cut(DOSE, 3, labels=["low", "so so", "high"]),
    }
)
KINDS = {
    "limits": ("life", ""),
    "run-outs": ("time broke", "--observed broke --likelihood lognormal"),
    "counts": ("faults hours", "--exposure hours"),
    "bounds": ("yield", "--bounds 0,100"),
    "weights": ("time hours", "--weight hours"),
    "ordered": ("grade", "--ordered"),
}


@pytest.fixture
def run(credent):
    def run(kind, *more, table=TABLE, command="fit t.csv --out model", code=0):
        columns, flags = KINDS[kind]
        table[["dose", *columns.split()]].to_csv("t.csv", index=False)
        more = ("low, so so,high", *more) if kind == "ordered" else more
        line = f"{command} --target {columns.split()[0]} --effort 0.03 --seed 0 {flags}"
        return credent(line, *more, code=code)

    return run


def predicted(credent, table="t.csv"):
    credent(f"predict model {table} --out p.csv")
    return pd.read_csv("p.csv")


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_reported_and_evaluated(kind, run):
    run(kind, "--report", "page.html")
    assert 'class="tag ok">held-out' in Path("page.html").read_text("utf-8")
    printed = run(kind, "--folds", "2", command="evaluate t.csv --json").out
    (scores,) = json.loads(printed)["scores"].values()
    assert None not in [*scores["credent"].values(), *scores["linear"].values()]


@pytest.mark.parametrize("kind", ["limits", "run-outs"])
def test_limits_are_counted_and_predicted_past(kind, run, credent):
    above, below = (LIFE > 250).sum(), (LIFE < 60).sum() * (kind == "limits")
    counts = f"{60 - above - below} exact, {below} below a limit, {above} above a limit"
    assert counts in run(kind).out
    assert predicted(credent).filter(like="_mean").max(axis=None) > 300


def test_predict_finds_the_exposure_or_asks_for_it(run, credent):
    run("counts")
    pd.DataFrame({"Hours": [1, 30], "dose": 1.0}).to_csv("new.csv", index=False)
    assert predicted(credent, "new.csv")["faults_mean"].tolist() == pytest.approx([1, 30], rel=0.2)
    TABLE[["dose"]].to_csv("new.csv", index=False)
    assert "'hours'" in credent("predict model new.csv --out p.csv", code=2).err


def test_bounds_and_the_order_of_classes_reach_the_output(run, credent):
    run("bounds")
    table = predicted(credent)
    assert (table["yield_lower"].min(), table["yield_upper"].max()) == (0, 100)
    run("ordered")
    assert list(predicted(credent).filter(like="_p_")) == [
        f"grade_p_{x}" for x in ("low", "so so", "high")
    ]


@pytest.mark.parametrize(
    ("kind", "column", "cell", "words"),
    [
        (
            "limits",
            "life",
            "< LOD",
            "Row 5 of column 'life' holds '< LOD', a limit without a number",
        ),
        ("limits", "dose", "n.d.", "a limit without a number"),
        ("run-outs", "broke", "2", "a third word in row 5"),
        ("counts", "faults", "-1", "not a count, in row 5."),
        ("counts", "hours", "0", "exposure is zero, negative or missing in row 5."),
        ("bounds", "yield", "101", "outside its bounds, 0 to 100, in row 5."),
        ("weights", "hours", "-2", "negative, missing or too large in row 5."),
        ("ordered", "grade", "superb", "lacks: 'superb'. List them all in --ordered"),
    ],
)
def test_a_bad_cell_is_named_by_its_row_in_the_file(kind, column, cell, words, run):
    table = TABLE.astype(str)
    table.loc[3, column] = cell
    message = run(kind, table=table, code=2).err
    assert words in message
    assert "--missing" not in message


@pytest.mark.parametrize("bounds", ["0", "0,1,2", "low,high", "5,1"])
def test_bad_bounds(bounds, fit):
    assert "bounds must be" in fit("--target Hardness --bounds", bounds, code=2).err


def test_a_column_that_is_mostly_below_its_limit_is_still_numbers(fit, credent):
    lead = np.where(np.arange(60) < 4, DOSE + 1, "<0.5")
    ages = np.resize(["<25", "25-35", ">35", ">35"], 60)
    TABLE[["dose", "time"]].assign(lead=lead, age=ages).to_csv("t.csv", index=False)
    printed = fit("--target time", table="t.csv").out
    assert "4 exact, 56 below a limit" in printed and "3 categories" in printed
    assert_array_equal(load("model").feature_names_in_, ["dose", "lead", "age", "lead (censored)"])
    pd.DataFrame({"dose": 1, "age": "<25", "lead": ["<0.5", "0.5"]}).to_csv("new.csv", index=False)
    assert predicted(credent, "new.csv")["time_mean"].nunique() == 2


def test_columns_that_never_varied_are_remembered(fit, credent):
    TABLE[["dose", "time"]].assign(solvent="water", heat=25.0, remark="").to_csv(
        "t.csv", index=False
    )
    fit("--target time", table="t.csv")
    Path("new.csv").write_text(
        "dose,solvent,heat,remark\n1,water,25,\n1,hexane,25,\n1,water,400,\n1,,,\n1,water,25,3\n"
    )
    assert predicted(credent, "new.csv")["outside_range"].tolist() == [0, 1, 1, 0, 1]
