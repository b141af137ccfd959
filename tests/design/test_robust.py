"""Campaigns whose inputs vary, or whose goals and limits are derived."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import credent
from credent import BNNRegressor, Space
from credent._estimators.planning import campaign_state

QUICK = {"effort": 0.1, "n": 2}
HUMID = Space(
    {"heat": (100, 200), "humidity": stats.norm(45, 8)},
    derived={"cost": "heat / 1000", "worth": "yield / cost"},
)


def run(batch, seed=0):
    rng = np.random.default_rng(seed)
    humidity = rng.normal(45, 8, len(batch)).round(1)
    result = batch.heat / 2 + humidity - 45 + rng.normal(0, 0.1, len(batch))
    return batch.assign(**{"humidity": humidity, "yield": result})


@pytest.fixture(scope="module")
def runs():
    first = credent.next_batch(space=HUMID, goal="yield=max", n=20).batch
    assert list(first) == ["heat", "humidity", "cost", "yield"]
    assert first.humidity.isna().all() and first.cost.tolist() == pytest.approx(first.heat / 1000)
    return run(first)


@pytest.fixture(scope="module")
def step(runs):
    return credent.next_batch(runs, HUMID, goal="yield=max", limits="yield<=85", **QUICK)


def test_with_scatter_a_broad_peak_beats_a_higher_narrow_one():
    X = pd.DataFrame({"x": np.linspace(-1, 11, 60)})
    y = 1.3 * np.exp(-(((X.x - 2) / 0.5) ** 2)) + np.exp(-(((X.x - 7) / 2.5) ** 2))
    model = BNNRegressor(effort=0.1, random_state=0).fit(X, y)
    exact, scattered = (
        model.propose(Space({"x": (0, 10)}, scatter={"x": sd}), n=1).x[0] for sd in (0, 0.8)
    )
    assert (exact, scattered) == pytest.approx((2, 7), abs=0.5)


def test_a_limit_must_hold_in_most_of_the_variation(step):
    # The 95th percentile of the yield is heat / 2 + 1.645 * 8.
    best = step.batch.iloc[0]
    assert best.heat == pytest.approx(143.7, abs=2)
    assert best.p_in_limits == pytest.approx(0.95, abs=0.02)
    assert (best.yield_mean, best.yield_std) == pytest.approx((best.heat / 2, 8), abs=0.5)
    assert best.worth_mean == pytest.approx(500, rel=0.01)
    assert step.batch.humidity.isna().all()


def test_the_best_so_far_is_a_setting_and_not_a_lucky_run(runs, step):
    heat = runs.heat[runs.heat < 143].max()
    assert list(step.best.index) == ["heat", "yield", "yield (95th percentile)"]
    assert step.best.tolist() == pytest.approx([heat, heat / 2, heat / 2 + 13.2], abs=0.5)
    assert step.expected_gain == pytest.approx((143.7 - heat) / 2, abs=1)
    assert "predicted to average" in step._repr_html_()


def test_a_pasted_batch_reads_back_as_pending(runs, tmp_path):
    table, out = tmp_path / "runs.csv", tmp_path / "batch.csv"
    runs.to_csv(table, index=False)
    credent.next_batch(table, HUMID, goal="yield=max", out=out, **QUICK)
    table.write_text(table.read_text() + out.read_text() + "150,,0.15,failed\n")
    again = credent.next_batch(table, HUMID, goal="yield=max", out=out, **QUICK)
    assert again._status == "20 measured, 2 pending and 1 failed" and not again.notes
    assert again.batch.heat.max() < 200  # the first batch has that


def test_an_input_that_was_never_recorded_is_left_out_with_a_note(runs):
    unrecorded = runs.assign(**{"humidity": np.nan, "yield": runs.heat / 2})
    step = credent.next_batch(unrecorded, HUMID, goal="yield=max", **QUICK)
    assert step.batch.yield_std.max() < 1
    assert any("effect of humidity on them is unknown" in text for text in step.summary)


def test_derived_quantities_are_goals_and_limits(step):
    space = Space({"heat": (100, 200), "humidity": 45}, derived=HUMID._derived.formulas)
    limited = step.model.propose(space, n=1, goal="max", limits={"cost": (None, 0.16)})
    assert 159 < limited.heat[0] <= 160
    cheapest = step.model.propose(space, n=1, goal={"cost": "min"}, limits={"yield": (70, None)})
    assert cheapest.heat[0] == pytest.approx(140, abs=1.5)


def test_an_undefined_value_is_the_worst(step):
    space = Space({"heat": (100, 200), "humidity": 45}, derived={"z": "sqrt(80 - yield) - yield"})
    assert step.model.propose(space, n=1, goal={"z": "min"}).heat[0] == pytest.approx(160, abs=2)


def test_slopes_pass_through_the_variation_and_the_formula(step):
    model = campaign_state(step.model._fitted, {"yield": "max", "worth": "max"}, space=HUMID).model
    slopes = model.slopes(pd.DataFrame({"heat": [150.0]})).mean(axis=0)
    assert slopes.ravel() == pytest.approx([0.5, 0], abs=0.05)


def test_a_recorded_value_may_miss_the_space_by_its_scatter(runs):
    space = Space({"heat": (100, 200), "bar": 5}, scatter={"bar": 0.1})
    table = runs[["heat", "yield"]].assign(bar=[5.2, 4.9] * 9 + [5, 6])
    assert "1 of the 20" in credent.next_batch(table, space, goal="yield=max", **QUICK).summary[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": "cost=min"}, "only the inputs"),
        ({"goal": "yield=max", "costs": {"yield": 1}}, "Costs cannot be combined"),
    ],
)
def test_mistakes_are_named(runs, options, message):
    with pytest.raises(ValueError, match=message):
        credent.next_batch(runs, HUMID, **options, **QUICK)
