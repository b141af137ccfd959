"""Each command from end to end."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.tables import alloys

from credent import BNNRegressor, load

LINEAR = "--hidden none --method exact --noise constant"


def predictions(credent, frame, flags="", **options):
    frame.to_csv("new.csv", index=False, **options)
    credent(f"predict model new.csv --out out.csv {flags}")
    return pd.read_csv("out.csv")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "credent", "fit", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "--target" in result.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "matplotlib", "pyarrow"}


def test_fit_gives_an_account_and_predict_matches_python(credent, fit):
    said = fit().out
    model = load("model")
    assert "left out: an id or name" in said
    assert "Task: regression" in said
    assert str(model.diagnostics_) in said

    new = alloys(200, seed=1)
    result = predictions(credent, new, "--level 0.8 --above 120")
    dist = model.predict_dist(new)
    assert result["Sample"].tolist() == new["Sample"].tolist()
    expected = {part: getattr(dist, part) for part in ("mean", "std", "model_std", "noise_std")}
    expected["lower"], expected["upper"] = dist.interval(0.8)
    expected["p_above"] = 1 - dist.cdf(120)
    for part, values in expected.items():
        np.testing.assert_allclose(result[f"Hardness_{part}"], values, atol=1e-9)
    assert np.std(dist.mean - new["Hardness"]) < new["Hardness"].std() / 2


def test_predict_copes_with_another_shape_of_table(credent, fit):
    fit(f"--target Hardness --missing -999 {LINEAR}")
    new = alloys().drop(columns="Hardness")
    expected = predictions(credent, new)
    assert not expected["outside_range"].any()
    shuffled = new.iloc[:, ::-1].rename(columns=str.upper).assign(extra="x")
    for result in (
        predictions(credent, shuffled, sep=";", decimal=","),
        predictions(credent, new, header=False),
        predictions(credent, alloys(), header=False),
        predictions(credent, new.iloc[:, 1:], header=False),
    ):
        np.testing.assert_allclose(result["Hardness_mean"], expected["Hardness_mean"])

    new.loc[0, "Quench"], new.loc[1, "Cu (%)"], new.loc[2:3, "Cu (%)"] = "brine", 50, [np.nan, -999]
    new.loc[3] = new.loc[2].copy().fillna(-999)
    result = predictions(credent, new)
    assert result["outside_range"].tolist() == [True] * 4 + [False] * 36
    assert result["Hardness_mean"][3] == pytest.approx(result["Hardness_mean"][2])


def test_classes(credent, fit):
    fit("--target Quench")
    result = predictions(credent, alloys())
    probabilities = result[["Quench_p_air", "Quench_p_oil", "Quench_p_water"]]
    np.testing.assert_allclose(probabilities, load("model").predict_proba(alloys()))
    assert (probabilities.idxmax(axis=1) == "Quench_p_" + result["Quench_predicted"]).all()
    assert "--target: 'air', 'oil', 'water'" in credent("suggest model alloys.csv", code=2).err
    credent("suggest model alloys.csv --n 3 --target water --out picks.csv")
    assert pd.read_csv("picks.csv")["Quench_p_water"][0] > probabilities["Quench_p_water"].median()


def test_several_targets_with_gaps_and_known_errors(credent, fit):
    table = alloys().assign(Wear=lambda t: 1000 + t["Cu (%)"], a=1.0, b=0.5)
    table.loc[:4, "Wear"] = np.nan
    table.loc[7, ["Hardness", "a"]] = 400, 1e4
    table.to_csv("alloys.csv", index=False)
    errors = "--error-column a --error-column b"
    fit(f"--target Hardness --target Wear {errors} {LINEAR}")
    result = predictions(credent, table, "--above 0 --above 2000")
    assert result["Hardness_mean"][7] == pytest.approx(alloys()["Hardness"][7], abs=10)
    assert result["Hardness_p_above"].min() > 0.99 > 0.01 > result["Wear_p_above"].max()
    assert predictions(credent, table, errors)["Hardness_std"][7] >= 1e4


def test_model_flags_reach_the_estimator(fit):
    fit("--target Hardness --likelihood student --noise 2.5 --method hmc --hidden 4,3")
    wanted = {"likelihood": "student", "noise": 2.5, "method": "hmc", "hidden": [4, 3]}
    assert wanted.items() <= load("model").get_params().items()


def test_models_fitted_in_python(credent):
    X = pd.DataFrame(
        {"x": np.linspace(0, 1, 12), "on": [True, False] * 6, "k": ["NA", "a  b", "c"] * 4}
    )
    model = BNNRegressor(hidden=[], method="exact", noise="constant", random_state=0)
    y = np.arange(12) ** 1.5
    model.fit(X, y).save("model")
    np.testing.assert_allclose(predictions(credent, X)["y_mean"], model.predict(X))
    model.fit(X[["x"]].to_numpy(), y).save("model")
    result = predictions(credent, X[["x"]], header=False)
    np.testing.assert_allclose(result["y_mean"], model.predict(X[["x"]].to_numpy()))


@pytest.mark.parametrize(("goal", "copper"), [("max", 4), ("min", 0), ("116", 2)])
def test_suggest(goal, copper, credent, fit):
    fit(f"--target Hardness --ignore Cast --ignore 4 {LINEAR}")
    pd.DataFrame({"Cu (%)": [0, 2, 4], "Quench": "air"}).to_csv("new.csv", index=False)
    said = credent(f"suggest model new.csv --n 2 --goal {goal} --target 6 --out picks.csv").out
    picks = pd.read_csv("picks.csv")
    assert picks["row"].nunique() == 2
    assert (picks["Cu (%)"][0], picks["row"][0]) == (copper, copper / 2 + 2)
    assert "Hardness_mean" in said


def test_evaluate_keeps_replicates_in_one_fold(credent):
    rng = np.random.default_rng(0)
    lots = pd.DataFrame(rng.normal(size=(12, 11))).add_prefix("x").assign(lot=list("abcdefghijkl"))
    table = pd.concat([lots] * 4).assign(
        y=np.tile(rng.normal(size=12), 4) + rng.normal(0, 0.01, 48)
    )
    table.to_csv("lots.csv", index=False)

    def rmse(flags):
        said = credent(f"evaluate lots.csv --target y --folds 3 --json {LINEAR} {flags}").out
        scores = json.loads(said)["scores"]["y"]
        assert set(scores["linear"]) == {"rmse", "log_likelihood", "crps", "coverage"}
        return scores["credent"]["rmse"]

    assert rmse("--group lot") == rmse("--ignore lot") > table.y.std() / 2


def test_evaluate_classes(credent):
    said = credent("evaluate alloys.csv --target Quench --folds 2 --hidden 4 --effort 0.05").out
    assert all(word in said for word in ("classification", "Accuracy", "Log loss", "Linear"))


def test_names_and_cells_stay_text(credent, fit):
    name = "=[bold]y[/]\x1b[2J:smile:<b>$_$"
    table = alloys().rename(columns={"Hardness": name}).assign(Sample="=cmd()\x1b]0;x\x07")
    table.to_csv("alloys.csv", index=False)
    said = fit(f"--target 6 --report page.html {LINEAR}").out
    said += credent("suggest model alloys.csv").out
    said += fit("--target nothing", code=2).err
    assert r"=[bold]y[/]\x1b[2J:smile:<b>" in said
    assert not set(said) & {"\x1b", "\x07"}
    page = Path("page.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;$_$" in page
    assert "<b>$_$" not in page
    result = predictions(credent, table)
    assert f"'{name}_mean" in result
    assert result["Sample"].str.startswith("'=").all()
