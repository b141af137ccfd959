"""Campaigns with a cheap and a costly result."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from credent import Space, next_batch

SPACE = Space({"a": (0, 1), "heat": range(100, 201, 5)})
COSTS = {"simulated": 0.1, "measured": 1}
ROUND = (
    "next runs.csv --space space.toml --goal measured=max --cost simulated=0.1 --cost measured=1 "
    "--budget 2.5 --effort 0.1 --out batch.csv"
)


def both_results(rows):
    peak = 10 * np.exp(-(((rows.a - 0.7) / 0.3) ** 2) - ((rows.heat - 160) / 40) ** 2)
    return rows.assign(simulated=peak.round(3), measured=(5 + 2 * peak).round(3))


def run(batch):
    results = both_results(batch)
    return batch.assign(**{x: results[x].where(batch.measure == x) for x in COSTS})


def step(runs, **options):
    options = {"costs": COSTS, "budget": 2.5, "effort": 0.1, "jobs": 1} | options
    where = {} if "candidates" in options else {"space": SPACE}
    return next_batch(runs, goal={"measured": "max"}, **where, **options)


@pytest.fixture
def runs(credent):
    """The best simulated row has not been measured."""
    SPACE.write("space.toml")
    runs = both_results(SPACE.sample(24)).sort_values("simulated", ignore_index=True)
    runs["measured"] = runs.measured.where(runs.index.isin([0, 5, 10, 14, 17]))
    runs.to_csv("runs.csv", index=False)
    return runs


@pytest.mark.parametrize("where", [{}, {"candidates": SPACE.sample(12)}])
def test_first_designs_measure_three_rows_both_ways_within_the_budget(where):
    first = run(step(None, **where).batch)
    second = run(step(first, **where).batch)
    assert first.measure.value_counts().to_dict() == {"simulated": 5, "measured": 2}
    assert second.measure.tolist() == ["measured"] * 2
    assert pd.concat([first, second]).groupby(["a", "heat"]).first()[[*COSTS]].count().min() == 4
    assert len(pd.concat([first, second]).drop_duplicates(["a", "heat"])) == 5


def test_a_promising_cheap_result_is_followed_up_in_either_layout(runs):
    listed = pd.concat([runs[["a", "heat"]], SPACE.sample(5, seed=1).assign(a=0.0)])
    done = step(runs, candidates=listed, budget=1)
    (pick,) = done.batch.itertuples()
    assert (pick.a, pick.heat, pick.measure) == (*runs.iloc[-1, :2], "measured")
    assert pick.simulated_mean == pytest.approx(runs.simulated.max())
    assert pick.measured_mean == pytest.approx(5 + 2 * runs.simulated.max(), abs=1)
    assert "Follows up row 23" in pick.why
    assert done.best["measured"] == runs.measured.max()

    # A result that is pasted under the table joins its row.
    pasted = step(pd.concat([runs, run(done.batch)], ignore_index=True), candidates=listed)
    assert pasted.best[[*COSTS]].tolist() == both_results(runs).iloc[-1, 2:].tolist()
    assert "Of the last 1 results" in str(pasted)
    assert pick.a not in pasted.batch.a.tolist()


@pytest.mark.parametrize("measured", [[0, 5, 10, 23], [0, 5, 10, 14, 17, 23]])
def test_what_is_left_to_gain_rests_on_the_cheap_results_too(runs, measured):
    runs = both_results(runs)
    runs["measured"] = runs.measured.where(runs.index.isin(measured))
    # The costly results alone suggest a long tail, and a gain of about 10. The truth is 0.54.
    assert step(runs).expected_gain < 2


def test_a_round_in_a_space_can_be_pasted_back_whole(credent, runs):
    said = credent(f"{ROUND} --report round.html").out
    first = pd.read_csv("batch.csv")
    assert both_results(first).measured.max() > 24
    assert list(first)[:6] == [*runs, "measure", "measured_mean"]
    assert f"costs {first.measure.map(COSTS).sum():.6g} of the budget of 2.5" in said
    assert "<th>measure</th>" in Path("round.html").read_text()
    run(first).to_csv("runs.csv", index=False, mode="a", header=False)
    runs[["a", "heat"]].to_csv("listed.csv", index=False)
    said = credent(ROUND.replace("--space space.toml", "--candidates listed.csv")).out
    assert "that had a prediction" in said and "not used" not in said
    assert list(pd.read_csv("batch.csv")) == list(first)


def test_a_follow_ups_result_in_the_batch_file_is_not_overwritten(credent, runs):
    runs["measured"] = None
    runs.to_csv("runs.csv", index=False)
    credent(ROUND)
    (done := run(pd.read_csv("batch.csv"))).to_csv("batch.csv", index=False)
    assert len(done.merge(runs, on=["a", "heat"])) == 2
    assert "holds results that are not in the table" in credent(ROUND, code=2).err


def test_a_first_design_can_be_pasted_as_lines(credent, runs):
    runs[:1].to_csv("runs.csv", index=False)
    credent(f"{ROUND} --n 3")
    (done := run(pd.read_csv("batch.csv"))).to_csv("runs.csv", index=False, mode="a", header=False)
    assert f"{len(done) + 1} measured" in credent(ROUND).out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("--cost measured=1", "", "'measured' has none"),
        ("--cost simulated=0.1 --cost measured=1", "", "Give it one in --cost"),
        ("measured=1", "measured=0", "above 0"),
        ("measured=1", "measured=nan", "above 0"),
        ("measured=1", "1", "names no target"),
        ("measured=1", "Simulated=1", "two costs for 'simulated'"),
        ("measured=1", "purity=1", "purity"),
        ("2.5", "-1", "--budget must be a number above 0"),
        ("2.5", "0.01", "Raise --budget"),
    ],
)
def test_bad_input(credent, runs, old, new, message):
    runs[:1].to_csv("runs.csv", index=False)
    assert message in credent(ROUND.replace(old, new), code=2).err


def test_a_column_of_the_users_own_is_not_taken_for_measure(runs):
    with pytest.raises(ValueError, match="Rename that column"):
        step(runs.assign(measure="by hand"))


@pytest.mark.parametrize(
    "options", [{}, {"noise": [1, 0.1], "group": "lot"}, {"method": "laplace"}]
)
def test_a_useless_cheap_result_is_not_taken_and_does_not_spoil_the_picks(options):
    runs = both_results(SPACE.sample(80)).assign(lot=np.arange(80) % 10)
    runs["simulated"] = np.random.default_rng(0).permutation(runs.simulated)
    runs.loc[40:, "measured"] = np.nan
    listed = SPACE.sample(200, seed=1)
    batch = (done := step(runs, candidates=listed, budget=2, **options)).batch
    assert "simulated shows no relation to measured" in str(done)
    assert ("not used: 'lot'" in str(done)) == ("group" not in options)
    assert batch.measure.tolist() == ["measured"] * 2
    assert both_results(batch).measured[0] > both_results(listed).measured.quantile(0.97)
