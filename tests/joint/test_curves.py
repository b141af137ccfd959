"""Targets that form a curve: their names, scale, verdict and report."""

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from support.tables import cure_curves

import credent
from credent._cli.parser import app as command_line
from credent._data.curves import abridged, find_curves, matching
from credent._estimators.planning import campaign_state

SPACE = {"heat": (100, 200), "catalyst": (0, 1)}


@pytest.fixture(scope="module")
def model():
    return credent.fit(cure_curves(), target="viscosity_*", effort=0.1, seed=0, jobs=1)


@pytest.mark.parametrize(
    ("form", "numbers", "pattern"),
    [
        ("viscosity_{}s", [11, 13, 101, 2, 5], "viscosity_*s"),
        ("CO2 at {} K", [1.5, 2, 2.5, 30, 40], "CO2 at * K"),
        ("G_{}", [-20, -10, 0, 10, 20], "G_*"),
        ("day-{}", [1, 2, 3, 4, 5], "day-*"),
        ("{}", [400, 410, 420, 430, 440], "*"),
    ],
)
def test_the_number_that_varies_is_the_axis(form, numbers, pattern):
    names = ["yield", *map(form.format, numbers)]
    (curve,) = find_curves(names)
    assert curve.axis.tolist() == sorted(numbers)
    assert curve.targets.tolist() == (1 + np.argsort(numbers)).tolist()
    assert abridged(names) == ["yield", pattern]
    assert not find_curves(names[:-1])


def test_only_a_star_is_special_in_a_pattern_and_a_name_comes_first():
    assert matching("G (Pa) [*]", ["G (Pa) [1]", "G (Pa) 1", "G (Pa) [2]"]) == [
        "G (Pa) [1]",
        "G (Pa) [2]",
    ]
    assert matching("L*", ["L*", "Length"]) == ["L*"]


def test_a_pattern_that_fits_nothing_is_refused():
    with pytest.raises(ValueError, match=r"No column fits the pattern 'modulus_\*'"):
        credent.fit(cure_curves(), target="modulus_*")


def test_a_curve_has_one_scale_and_a_short_verdict(model):
    assert len(model.target_names_) == 12
    assert all(scale.log for scale in model._fit.problem.targets.scales)
    verdict = str(model.diagnostics_)
    assert len(verdict.splitlines()) <= 12
    assert "all 12 were modelled on a log scale" in " ".join(verdict.split())


def test_the_start_of_a_curve_predicts_its_end(model):
    new = cure_curves(100, seed=1)
    started = new.drop(columns=new.columns[-6:])
    errors = [
        np.log(rows["viscosity_120s_median"] / new["viscosity_120s"]).std()
        for rows in (credent.predict(model, started, known=x) for x in ([], "viscosity_*"))
    ]
    assert errors[1] < errors[0] / 2
    assert "from viscosity_10s to viscosity_60s cut" in model.diagnostics_.summary[-1]


def test_the_report_draws_the_curve_and_three_of_its_points(model, tmp_path):
    model.report(tmp_path / "fit.html")
    page = BeautifulSoup((tmp_path / "fit.html").read_text("utf-8"), "html.parser")
    assert page.h1.text == "viscosity_*s"
    assert len(page.select("#curve-1 img")) == 4
    assert len(page.select("#accuracy h3")) == 3
    assert len(page.select("#table tr")) == 3


def test_evaluate_prints_one_table_for_a_curve(tmp_path, capsys):
    cure_curves(16).to_csv(path := tmp_path / "runs.csv", index=False)
    words = ["evaluate", str(path), "--target", "viscosity_*", "--folds", "2", "--effort", "0.05"]
    command_line([*words, "--jobs", "1"], standalone_mode=False)
    printed = capsys.readouterr().out
    assert printed.count("Coverage of 90% intervals") == 1
    assert "a curve of 12 points, from 10 to 120 s" in printed


def test_numbered_results_that_are_unalike_keep_their_own_scales():
    rng = np.random.default_rng(0)
    y = np.column_stack([rng.lognormal(0, 1.5, (60, 3)), rng.uniform(1, 9, (60, 3))])
    model = credent.BNNRegressor()
    problem = model._encode(model._read(pd.DataFrame(rng.random((60, 1))), y))
    assert [scale.log for scale in problem.targets.scales] == [True] * 3 + [False] * 3


def wanted_curve(heat, catalyst):
    times = np.arange(10, 130, 10)
    return pd.Series(np.exp(catalyst + heat / 4000 * times), [f"viscosity_{x}s" for x in times])


def test_a_goal_can_be_a_curve_to_match(model):
    space, wanted = credent.Space(SPACE), wanted_curve(170, 0.3)
    for curve in (wanted, wanted.tolist(), wanted.to_frame().T):
        pick = model.propose(space, n=1, goal={"viscosity_*": curve}).iloc[0]
        assert np.log(wanted_curve(*pick) / wanted).abs().max() < 0.3  # a run's own sd is up to 0.6
    with pytest.raises(ValueError, match="has 3 values, for 12 target"):
        model.propose(space, goal={"viscosity_*": [1, 2, 3]})


@pytest.mark.parametrize("wanted", [wanted_curve(170, 0.3), wanted_curve(100, 0.3)])
def test_the_distance_from_a_curve_has_its_gradient(model, wanted):
    surrogate = campaign_state(model._fitted, {"viscosity_*": wanted}).model.thinned(3)
    rows, step = pd.DataFrame({"heat": [120.0, 180], "catalyst": 0.5}), np.array([0, 0.003])
    change = surrogate.values(rows + step) - surrogate.values(rows - step)
    assert surrogate.slopes(rows)[..., 1] == pytest.approx(change / 0.006, rel=0.02, abs=0.01)


def test_a_round_matches_the_curve_in_a_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runs, wanted = cure_curves(16), wanted_curve(170, 0.3)
    runs.to_csv("runs.csv", index=False)
    wanted.to_frame().T.assign(name="reference").to_csv("wanted.csv", index=False)
    credent.Space(SPACE).write("space.toml")
    flags = "--space space.toml --goal viscosity_*=wanted.csv --n 2 --effort 0.1 --jobs 1"
    words = ["next", "runs.csv", *flags.split(), "--out", "batch.csv", "--report", "round.html"]
    command_line(words, standalone_mode=False)
    printed = " ".join(capsys.readouterr().out.split())
    distances = (np.log(runs[wanted.index] / wanted) ** 2).mean(axis="columns") ** 0.5
    assert "To minimise log distance from wanted viscosity_*s" in printed
    assert f"so far is {distances.min():.5g}, in row {distances.argmin() + 2}" in printed
    assert printed.count("s_mean") == 3
    assert pd.read_csv("batch.csv").filter(like="_mean").shape == (2, 12)


def test_holes_are_interpolated_only_where_they_are_not_missing_at_random():
    whole = cure_curves(60)
    points = ["viscosity_100s", "viscosity_110s"]
    is_hot, options = whole["heat"] > 150, {"effort": 0.1, "seed": 0, "jobs": 1}

    def fitted(lacking):
        runs = whole.copy()
        runs.loc[lacking, points] = np.nan
        return credent.fit(runs, target="viscosity_*", **options)

    model = fitted(is_hot)
    predicted = credent.predict(model, whole[is_hot])["viscosity_110s_median"]
    assert np.log(predicted.to_numpy() / whole[points[1]][is_hot]).mean() == pytest.approx(
        0, abs=0.15
    )
    assert f"{2 * is_hot.sum()} holes were interpolated" in " ".join(
        str(model.diagnostics_).split()
    )
    assert "interpolated" not in str(fitted(whole.index % 2 == 0).diagnostics_)
