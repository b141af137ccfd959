from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.browser import needs_browser, seen_in_browser

from credent import Space
from credent._workflow.goals import read_limits

SPACE = """
constraints = ["a + b == 1"]
[inputs]
a = {low = 0, high = 1}
b = {low = 0, high = 1}
heat = {low = 100, high = 200, step = 20}
gas = ["air", "argon"]
"""
INPUTS = ["a", "b", "heat", "gas"]
AIMS = "--goal yield=max --limit cost<=1.5"
ROUND = f"next runs.csv --space space.toml {AIMS} --n 3 --effort 0.2 --out batch.csv"
# The simulated results are linear, and this model is quicker to fit and to search.
LINEAR_ROUND = f"{ROUND} --hidden none --method exact --noise constant"


def measure(rows):
    noise = np.random.default_rng(0).normal(0, [[1], [0.01]], (2, len(rows)))
    results = {"yield": 50 * rows.a + rows.heat / 10 + noise[0], "cost": 1 + rows.a + noise[1]}
    return rows.assign(**results).round(5)


@pytest.fixture
def runs(credent):
    Path("space.toml").write_text(SPACE)
    runs = measure(Space.read(Path("space.toml")).sample(20)).astype({"yield": object})
    runs.to_csv("runs.csv", index=False)
    return runs


@pytest.mark.parametrize(
    "sheet", [None, "", "a,b,heat,gas,yield,cost\n", "a;b;heat;gas;yield;cost\n0,5;0,5;100;air;3;1"]
)
def test_with_too_few_results_it_writes_a_first_design(credent, runs, sheet):
    Path("runs.csv").write_text(sheet or "")
    said = credent(ROUND.replace("runs.csv", "runs.csv" * (sheet is not None))).out
    batch = pd.read_csv("batch.csv", **({"sep": ";", "decimal": ","} if ";" in str(sheet) else {}))
    assert "first design" in said
    assert list(batch) == [*INPUTS, "yield", "cost"]
    assert batch[["yield", "cost"]].isna().all(axis=None)
    assert (batch.a + batch.b).tolist() == pytest.approx([1, 1, 1])


def test_a_round_reads_the_state_and_never_changes_it(credent, runs):
    runs.insert(0, "Notes", "")
    runs.loc[[0, 1], ["yield", "cost"]] = None
    runs.loc[2, "yield"], runs.loc[3, "yield"] = "Failed", ">5"
    runs.to_csv("runs.csv", index=False)
    before, said = Path("runs.csv").read_bytes(), credent(ROUND).out
    batch, written = pd.read_csv("batch.csv"), Path("batch.csv").read_bytes()
    assert "17 measured, 2 pending and 1 failed" in said
    assert "Left to gain" in said
    assert list(batch)[:7] == list(runs)
    assert (batch.yield_lower < batch.yield_mean).all()
    assert batch.p_in_limits[0] > 0.5
    assert batch.a[0] == pytest.approx(0.5, abs=0.08)
    assert batch.p_success.between(0.5, 1).all()
    assert all(why in said for why in batch.why)
    credent(ROUND)
    assert (Path("runs.csv").read_bytes(), Path("batch.csv").read_bytes()) == (before, written)


@pytest.mark.parametrize("how", ["lines", "lines and header", "by name"])
def test_a_batch_can_be_pasted_back_whole(credent, runs, how):
    credent(LINEAR_ROUND)
    first = pd.read_csv("batch.csv")
    if how == "by name":
        pd.concat([runs, first]).to_csv("runs.csv", index=False)
    else:
        first.to_csv("runs.csv", index=False, mode="a", header=how != "lines")
    assert "20 measured, 3 pending" in credent(LINEAR_ROUND).out
    second = pd.read_csv("batch.csv")
    assert list(second) == list(first)
    assert second.merge(first, on=INPUTS).empty


def test_results_typed_into_the_batch_are_not_overwritten(credent, runs):
    credent(LINEAR_ROUND)
    (done := measure(pd.read_csv("batch.csv"))).to_csv("batch.csv", index=False)
    assert "holds results that are not in the table" in credent(LINEAR_ROUND, code=2).err
    pd.concat([runs, done]).to_csv("runs.csv", index=False)
    assert "23 measured" in credent(LINEAR_ROUND).out


def test_candidates_are_offered_once_and_keep_their_names(credent, runs):
    pool = runs.assign(name=[f"=S{i}" for i in range(20)])
    pool.to_csv("pool.csv", index=False)
    flags = f"--candidates pool.csv {AIMS} --effort 0.2 --out batch.csv"
    credent(f"next {flags} --n 17")
    design = pd.read_csv("batch.csv")
    assert design.name.str.startswith("'=S").all()
    assert design["yield"].isna().all()
    measure(design).to_csv("runs.csv", index=False)
    credent(f"next runs.csv {flags} --n 3")
    assert len({*design.name, *pd.read_csv("batch.csv").name}) == 20
    assert "already measured" in credent(f"next runs.csv {flags} --n 4").err


def test_the_word_for_an_exact_value_keeps_its_column_from_the_inputs(credent, runs):
    runs.assign(end=["A", "A", "A", "B"] * 5).to_csv("runs.csv", index=False)
    runs.assign(end=["A", "B"] * 10, a=runs.a / 2).to_csv("pool.csv", index=False)
    flags = "--goal yield=max --observed end=A --hidden none --effort 0.05 --out batch.csv"
    said = credent(f"next runs.csv --candidates pool.csv {flags}").out
    assert "15 exact, 0 below a limit, 5 above" in said
    assert "tells exact values from run-outs" in said


def test_grades_are_pursued_in_their_order(credent, runs):
    runs.assign(grade=pd.cut(runs.a, 3, labels=["poor", "fair", "good"])).to_csv(
        "runs.csv", index=False
    )
    line = ROUND.replace(AIMS, "--goal grade=max")
    assert "--ordered" in credent(line, code=2).err
    credent(line, "--ordered", "poor,fair,good")
    assert pd.read_csv("batch.csv").a[0] > 0.66


@needs_browser
@pytest.mark.parametrize(("aims", "width"), [("--limit {}<=1.5", 1200), ("--goal {}=min", 500)])
def test_the_report_in_a_browser(credent, runs, aims, width, tmp_path):
    cost = "cost$\\x$&amp;"
    runs = runs.rename(columns={"cost": cost}).replace({"air": '<img src="x">'})
    runs.to_csv("runs.csv", index=False)
    Path("space.toml").write_text(SPACE.replace('"air", "argon"', """'<img src="x">'"""))
    credent(LINEAR_ROUND.replace("--limit cost<=1.5", aims.format(cost)), "--report", "page.html")
    seen = seen_in_browser(Path("page.html").read_text("utf-8"), width, tmp_path)
    assert seen["sections"] == ["verdict", "batch", "progress", "front", "terms"]
    assert seen["drawn"] == [True] * 9
    assert not seen["overflow"]
    for words in (cost, '<img src="x">', "Left to gain", pd.read_csv("batch.csv").why[0]):
        assert words in seen["text"]


@pytest.mark.parametrize(
    ("texts", "ends"),
    [
        (["y<=2"], (None, 2)),
        (["y ≥ -1e-3"], (-1e-3, None)),
        (["2>y>1"], (1, 2)),
        (["y>5%", "3>=y"], (0.05, 3)),
    ],
)
def test_limits_as_people_write_them(texts, ends):
    assert read_limits(texts) == {"y": ends}


def test_steps_are_decimal(tmp_path):
    (path := tmp_path / "space.toml").write_text(
        "[inputs]\nx = {low = 0, high = 0.3, step = 0.1}", "utf-8-sig"
    )
    assert set(Space.read(path).sample(4).x) == {0, 0.1, 0.2, 0.3}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("yield=max", "yeild=max", "Did you mean 'yield'?"),
        ("yield=max", "yield=best", "Cannot read the goal 'best'"),
        ("yield=max", "heat=max", "not a target"),
        ("cost<=1.5", "cost=1.5", "Cannot read the limit"),
        ("cost<=1.5", "cost<=cheap", "Cannot read the limit"),
        ("cost<=1.5", "2<=cost<=1", "no values"),
        ("cost<=1.5", "price<=1", "'price' is not a column"),
        ("--space space.toml", "", "one of --space"),
        ("runs.csv", "absent.csv", "leave out the table"),
        ("batch.csv", "runs.csv", "one of this command's inputs"),
        ("== 1", "== 3", "space is empty"),
        ("a + b", "a + c", "'c' is none of"),
        ("step", "stride", "Input 'heat' must"),
        ("gas =", "pressure =", "'pressure', which the table lacks"),
        ("[inputs]", "[inputs", "not TOML"),
        (SPACE, "", "space is empty"),
    ],
)
def test_bad_input(credent, runs, old, new, message):
    Path("space.toml").write_text(SPACE.replace(old, new))
    assert message in credent(ROUND.replace(old, new), code=2).err
    assert not Path("batch.csv").exists()
