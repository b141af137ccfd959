"""Fit, What if, Predict and Campaign, which all work on the project's one table and space."""

import io
import json
import shlex

import numpy as np
import pandas as pd
import pytest
from support.app import COATING, QUICK, Tab, WhatIf, fitted, upload

import credent
from credent._analysis.predictive import PredictiveDistribution
from credent._analysis.scores import ValuePredictions
from credent._app.digits import percent
from credent._app.pages.shared import links, message
from credent._app.results import _of_values
from credent._cli.parser import app as command_line
from credent._messages import Fix, Note, Option
from credent._models import Continuous, Noise
from credent._models.posterior.base import Components
from credent._models.posterior.mixture import Tabulated, common_family
from credent._models.scale import Scale, Scales
from credent._workflow.requests import COMMANDS

PARTS = RESIN, HARDENER, FILLER = ["Resin (%)", "Hardener (%)", "Filler (%)"]
CURE, HARDNESS = "Cure (°C)", "Hardness (MPa)"


@pytest.fixture(scope="module")
def exported_coating(shared_app):
    return fitted(shared_app, COATING).get("export/project").data


@pytest.fixture
def coating(exported_coating, app):
    return Tab.opening(app, exported_coating, "coating.credent-project")


def model_of(tab, folder):
    link = tab.page("export").select_one("a[href$='model.credent']")["href"]
    (folder / "own.credent").write_bytes(tab.get(link).data)
    return credent.load(folder / "own.credent")


def repeat(tab, page, folder, monkeypatch):
    """Run the command that a page shows, on the files that it links to. Return its output."""
    part = tab.page(page).select_one(".command")
    for link in part.select("a"):
        (folder / link.text).write_bytes(tab.get(link["href"]).data)
    monkeypatch.chdir(folder)
    command_line(words := shlex.split(part.code.text)[1:], standalone_mode=False)
    return folder / words[-1]


def test_the_commands_that_are_shown_give_the_same_results(coating, tmp_path, monkeypatch):
    X = pd.read_csv(io.BytesIO(COATING))
    again = credent.load(repeat(coating, "fit", tmp_path, monkeypatch))
    assert (again.predict(X) == model_of(coating, tmp_path).predict(X)).all()
    coating.state(HARDNESS, above="80,5")
    coating.run("predict", **upload(COATING, "new.csv"))
    own = coating.get(coating.page("predict").select_one("a.primary")["href"]).data
    output = repeat(coating, "predict", tmp_path, monkeypatch)
    assert output.read_bytes() == own
    output.unlink()
    call = coating.page("predict").select(".command code")[1].text
    eval(call, {"credent": credent})
    assert "above=80.5" in call and output.read_bytes() == own
    assert "Which columns matter" in coating.get("export/report").text


def test_what_if_shows_the_models_one_prediction(coating, tmp_path):
    coating.state(HARDNESS, at_least="100,5")
    what_if = WhatIf(coating)
    what_if.move({RESIN: 60, HARDENER: 15, CURE: "130,0"})
    answer = what_if.move({})
    dist = model_of(coating, tmp_path).predict_dist(pd.DataFrame([answer["point"]]))
    mean, lower, upper = answer["prediction"]
    assert [mean, lower, upper] == pytest.approx(np.ravel([dist.mean, *dist.interval()]))
    assert answer["chance"] == percent(1 - dist.cdf(100.5)[0])
    assert sum(answer["histogram"][1]) == pytest.approx(1, abs=0.02)
    heats, *band = answer["curves"][CURE]
    on_curve = [np.interp(130, heats, line) for line in band]
    assert on_curve == pytest.approx(answer["prediction"], abs=0.15 * (upper - lower))
    why = what_if.ask("why")
    assert why["base"] + sum(why["values"]) == pytest.approx(mean)


def test_what_if_keeps_to_the_space_and_the_locks(coating):
    coating.state(CURE, low="100", high="150", step="5")
    coating.do("rules/text", text=f"{CURE} * {FILLER} <= 3000")
    what_if = WhatIf(coating)
    answer = what_if.move({CURE: "171", FILLER: 24.37}, is_typed=True)
    point = answer["point"]
    assert (point[CURE], point[FILLER]) == (150, 24.4) and "nearest" in answer["message"]
    assert sum(float(answer["texts"][name]) for name in PARTS) == pytest.approx(100, abs=1e-9)
    assert "Against the rule" in answer["cautions"][0]
    surface = what_if.ask("map", across=CURE, up=FILLER)
    is_broken = np.outer(surface["y"], surface["x"]) > 3000
    assert np.isnan(np.array(surface["mean"], float))[is_broken].all() and not is_broken.all()

    what_if.view["locked"] = [HARDENER, CURE]
    moved = what_if.move({FILLER: 5, CURE: 100}, saves=True)["point"]
    assert (moved[HARDENER], moved[CURE]) == (point[HARDENER], 150)
    assert sum(moved[name] for name in PARTS) == pytest.approx(100)
    assert WhatIf(coating).view["point"] == moved  # as after Reload, or in another tab
    coating.state(CURE, name="Oven")
    assert "has changed" in what_if.ask("point")["error"]
    assert WhatIf(coating).view["locked"] == [HARDENER, CURE]


def test_optimising_keeps_to_the_space_and_says_what_it_did(coating):
    coating.state(CURE, low="80", step="10")
    coating.do("rules/sum", column=[coating.ids[HARDENER]], sign="<=", value="25")
    what_if = WhatIf(coating)
    what_if.move({FILLER: 10, HARDENER: 24, CURE: 90})
    found = what_if.ask("optimise", locked=[FILLER], aim="max")
    best = found["point"]
    assert (best[FILLER], sum(best[name] for name in PARTS)) == pytest.approx((10, 100))
    assert best[HARDENER] / best[RESIN] == pytest.approx(0.27, abs=0.06)  # as it was simulated
    assert best[CURE] in (140, 150, 160, 170) and best[RESIN] == round(best[RESIN], 1)
    assert [title for title, *_ in found["moves"]] == [RESIN, HARDENER, CURE]
    assert found["misses"] == []
    what_if.ask("batch", point=best)
    added = list(coating.rows().values())[-1]
    assert {name: float(added[name]) for name in best} == best
    assert "No point reaches" in what_if.ask("optimise", aim="value", value="500,5")["misses"][0]
    assert "Unlock" in what_if.ask("optimise", locked=list(best), aim="max")["error"]


def test_a_second_fit_replaces_the_first_and_cancelling_keeps_the_model(coating, tmp_path):
    before = coating.text("fit", ".figures")
    assert not coating.page("fit").find(id="stale")
    coating.type(2, HARDNESS, "95")
    assert coating.page("fit").find(id="stale")
    coating.settings(effort="3")
    coating.do("fit")
    first = coating.app.config["JOBS"].of(coating.project)["fit"]
    coating.do("fit")
    assert first.state == "cancelled" and coating.page("fit").find(id="job-fit")
    coating.do("cancel/fit")
    coating.wait()
    assert coating.text("fit", ".figures") == before


def test_an_outlier_leads_to_its_row_and_messages_name_controls(app):
    rows = pd.read_csv(io.BytesIO(COATING))
    rows.loc[17, HARDNESS] *= 10
    tab = fitted(app, rows)
    page = tab.page("fit")
    assert page.select_one("#outliers tbody")["data-row"] == "19"
    assert page.select_one("#outliers #row-19-5")["value"] == str(rows[HARDNESS][17])
    tab.state(HARDNESS, ceiling="200")
    refusal = tab.send("fit")
    assert "“Highest possible”" in refusal["error"] and "Go to row 19" in dict(refusal["links"])


def test_a_stray_chain_cannot_hide_an_outlier_but_a_limit_is_spared():
    rng = np.random.default_rng(0)
    observed, censored = rng.normal(size=(40, 1)), np.zeros((40, 1), dtype=int)
    observed[:3], censored[1] = [[12], [-12], [12]], 1
    raw = np.tile([0.0, 1.0], (16, 40, 1))
    raw[:2, 0, 0] = 13  # an eighth of the draws stray towards the typo
    raw[:, 2, 1] = 30**2  # this row is as far out, but known to be uncertain
    family = common_family(Continuous(Noise("constant", (1.0,))))
    posterior = Tabulated(family, Components(raw, np.zeros((16, 40, 1))))
    dist = PredictiveDistribution(posterior, np.arange(40), scales=Scales((Scale(),)))
    points, surprise = _of_values(ValuePredictions.of(dist, observed, censored), 0, is_log=False)
    assert points["upper"][0] > 12 and np.flatnonzero(surprise).tolist() == [0]


def test_every_option_that_the_workflow_names_is_a_control_or_goes_unmentioned(app):
    tab = Tab.blank(app)
    with app.test_request_context(f"/{tab.key}/data"):
        app.preprocess_request()
        for option in {each.name for request in COMMANDS for each in request.options()}:
            said = message(Note("Wrong.", Fix("Set {}.", Option(option))))
            assert (said["text"] == "Wrong.") == (not links(said))
            assert said["text"] == "Wrong." or "“" in said["text"]
        said = message(Note("Wrong.", Fix("Set {}.", Option("bounds", (0, 100)))))
    assert said["text"] == "Wrong. Set “Lowest possible” to 0 and “Highest possible” to 100."


def test_classes_have_one_chance_everywhere(app):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.uniform(0, 4, 40).round(2), "z": rng.integers(0, 5, 40) / 2})
    tab = fitted(app, rows.assign(state=np.where(rows.x + rows.z > 3, "failed", "held")))
    what_if = WhatIf(tab)
    surface = what_if.ask("map", across="x", up="z")
    chance = what_if.move({"x": surface["x"][12], "z": surface["y"][2]})["prediction"][0]
    assert surface["mean"][2][12] == pytest.approx(chance, abs=0.08)
    assert "holds categories" in tab.send("campaign")["error"]


def test_counts_are_drawn_per_unit_of_exposure(app):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.uniform(0, 2, 30).round(2), "hours": rng.integers(500, 900, 30)})
    rows["faults"] = rng.poisson(rows.hours * 0.02 * np.exp(rows.x))
    what_if = WhatIf(fitted(app, rows, hours={"role": "exposure"}))
    (output,) = what_if.model["outputs"]
    assert output["title"] == "faults per unit of hours"
    mean, lower, upper = what_if.move({})["prediction"]
    assert output["span"][0] < mean < output["span"][1] < 1
    assert mean / 2 < lower < mean < upper < 2 * mean


def test_a_campaign_from_nothing(app, tmp_path, monkeypatch):
    tab = Tab.blank(app, ",")
    tab.do("columns", name="heat", role="use", kind="number")
    tab.do("columns", name="solvent", role="use", kind="categorical")
    tab.do("columns", name="yield", role="target")
    assert "Go to Space" in dict(tab.send("campaign")["links"])
    tab.state("heat", low="90,5", high="190,5")
    tab.state("solvent", values="1,4-dioxane, water")
    tab.do("rules/forbidden", column=[2, 1], sign=["=", ">"], value=["water", "150"])
    tab.settings(effort=QUICK, batch_size="7")
    tab.run("campaign")
    rows = tab.rows()
    assert set(tab.column("solvent")) == {"1,4-dioxane", "water"}
    assert all(float(x["heat"]) % 1 == 0.5 for x in rows.values())
    assert all(float(x["heat"]) <= 150 for x in rows.values() if x["solvent"] == "water")
    for id, row in rows.items():
        result = f"{80 - (float(row['heat']) - 160) ** 2 / 100:.2f}".replace(".", ",")
        tab.type(id, "yield", {6: "failed", 7: "pending"}.get(id, result))

    # New columns do not set the past aside.
    tab.do("columns", name="purity", role="target")
    tab.state("purity", at_least="99")
    tab.do("columns", name="flow", role="use", kind="number")
    tab.state("flow", low="1", high="3")
    assert "blank in every measured row" in tab.send("campaign")["error"]
    tab.do(f"columns/{tab.ids['flow']}/fill", text="2")
    tab.state("heat", name="Heat")
    tab.settings(batch_size="2")
    tab.run("campaign")
    said = tab.text("campaign")
    assert "Expected" in said and "1 failed" in said and "outside the space" not in said
    assert "purity needs 5 results" in said
    assert [x["data-row"] for x in tab.page("campaign").select(".results tbody")] == ["8", "9", "7"]
    again = pd.read_csv(repeat(tab, "campaign", tmp_path, monkeypatch))
    assert again["Heat"].tolist() == list(map(float, tab.column("Heat")[7:]))

    # Only a batch without results can be discarded, and only its own rows go.
    stale = Tab(app, tab.key)
    tab.type(8, "yield", "79,5")
    assert "kept" in stale.send("batches/2/discard")["error"]
    assert "Discard" not in tab.text("campaign")
    tab.undo()
    tab.do("batches/2/discard")
    assert list(tab.rows()) == [1, 2, 3, 4, 5, 6, 7]
    tab.undo()
    assert "Batch 2" in tab.text("campaign")
    tab.run("fit")


def test_the_front_is_live_and_its_points_can_join_the_batch(app):
    heat = np.arange(100, 200, 9)
    rows = pd.DataFrame({"heat": heat, "cost": heat / 10})
    rows["yield"] = [f"{90 - (x - 200) ** 2 / 200:.1f}%" for x in heat]
    tab = Tab.opening(app, rows.to_csv(index=False))
    tab.state("yield", aim="max", ceiling="100")
    tab.state("cost", role="target", aim="min")
    tab.settings(effort=QUICK, batch_size="1")
    tab.run("campaign")

    def front():
        return json.loads(tab.page("campaign").select_one("[data-front]")["data-front"])

    choice = tab.page(f"campaign?run={front()['run']}&choice=0").find(id="inspected")
    assert "%" in choice.select(".expected")[1].dd.text
    tab.do(choice.button["data-post"])
    assert tab.rows()[15]["heat"] == choice.dd.text
    tab.do("paste", tab.block("9\t95", [15], ["cost", "yield"]))
    assert tab.rows()[15]["yield"] == "95%"
    assert np.array(front()["rows"])[front()["is_on_front"]].tolist() == [15]
    assert "Best yield 95%" in tab.text("campaign", ".figures dt, .figures .value")
