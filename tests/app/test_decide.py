"""Simulation, the optimum and the operating window, on a process whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from support.app import Tab, WhatIf, fitted

import credent

NOISE, SCATTER = 0.3, 4


def runs():
    """Purity peaks at a heat of 150, and rises with time."""
    table = credent.Space({"heat": (100, 200), "time": (1, 9)}).sample(50).round(1)
    purity = 95 - ((table.heat - 150) / 15) ** 2 + table.time / 4
    return table.assign(purity=(purity + np.random.default_rng(0).normal(0, NOISE, 50)).round(2))


@pytest.fixture(scope="module")
def exported(shared_app):
    return fitted(shared_app, runs(), heat={"scatter": str(SCATTER)}).get("export/project").data


@pytest.fixture
def tab(exported, app):
    return Tab.opening(app, exported, "process.credent-project")


def result(tab, kind):
    with tab.project.store.reading() as records:
        return tab.project.result_of(records.note(kind))


def test_a_simulation_is_the_python_calls_and_goes_out_of_date(tab, tmp_path, monkeypatch):
    tab.state("heat", at="170,0")
    tab.state("purity", at_least="94")
    tab.run("decide/simulate")
    rng = np.random.default_rng(0)
    means = 95 - (rng.normal(20, SCATTER, 10**5) / 15) ** 2 + rng.uniform(1, 9, 10**5) / 4
    value, lower, upper = result(tab, "simulate")["failure"]
    assert value == pytest.approx(norm.cdf(94, means, NOISE).mean(), abs=0.1)
    assert tab.text("decide", "#failure .value") == f"{value:.0%}"
    assert {x.text for x in tab.page("decide").select(".sobol th")} == {"heat", "time"}

    part = tab.page("decide").select_one("#simulate .command")
    for link in part.select("a"):
        (tmp_path / link.text).write_bytes(tab.get(link["href"]).data)
    monkeypatch.chdir(tmp_path)
    study = eval(part.select("code")[1].text)
    assert list(study.failure_probability) == [value, lower, upper]

    assert not tab.page("decide").select(".outdated")
    tab.state("heat", at="199")
    assert tab.page("decide").select(".outdated")
    tab.run("decide/simulate")
    assert "beyond the data: heat" in tab.text("decide", "#simulate")


def test_the_optimum_becomes_the_operating_point_and_the_window_is_on_the_map(tab, app):
    refusal = tab.send("decide/window")
    assert "“At least”" in refusal["error"]
    anchor = refusal["links"][0][1].partition("/decide#")[2]
    assert tab.page("decide").find(id=anchor)

    tab.state("purity", at_least="94")
    tab.run("decide/optimize")
    tab.run(tab.page("decide").find(id="take-optimum")["data-post"])
    box = tab.page("decide").find(id=f"column-{tab.ids['heat']}-at")
    assert float(box["value"]) == pytest.approx(150, abs=5)
    assert result(tab, "simulate")["failure"][0] < 0.01
    tab.undo()
    assert not tab.page("decide").find(id=box["id"])["value"]

    tab.run("decide/window")
    ranges = result(tab, "window")["ranges"]
    assert 125 < ranges["heat"][0] < 145 < 155 < ranges["heat"][1] < 175
    assert WhatIf(tab).ask("map")["ranges"] == ranges

    copy = Tab.opening(app, tab.get("export/project").data, "copy.credent-project")
    copy.state("heat", name="oven")
    assert copy.text("decide", "#ranges").startswith("oven")


def test_what_if_draws_the_window_only_while_the_other_inputs_lie_within_it(app):
    table = runs().assign(gas=["air", "argon"] * 25)
    table["purity"] = table.pop("purity") + 5 * (table.gas == "argon")
    tab = fitted(app, table)
    tab.state("purity", at_least="98")
    tab.run("decide/window")
    what_if = WhatIf(tab)
    levels = next(x["levels"] for x in what_if.model["inputs"] if x["name"] == "gas")
    for gas, is_drawn in [("argon", True), ("air", False)]:
        what_if.move({"gas": levels.index(gas)})
        assert bool(what_if.ask("map", across="heat", up="time")["ranges"]) == is_drawn


def test_a_derived_cost_can_be_the_goal_with_or_without_scatter(tab):
    tab.do("derived", name="cost", text="heat + time")
    tab.do("edit", tab.edit("derived", 1, "aim", "min"))
    tab.state("purity", at_least="94", aim="none")
    heats = []
    for ignores_scatter in ("yes", ""):
        tab.settings(ignores_scatter=ignores_scatter)
        tab.run("decide/optimize")
        heats.append(result(tab, "optimize")["setting"]["heat"])
    assert 120 < heats[0] < heats[1] - SCATTER / 2 < 150  # the scatter calls for a margin


def test_classes_with_a_date_have_an_optimum(app):
    table = runs().assign(day=pd.date_range("2025-01-01", periods=50).astype(str))
    table["grade"] = np.where(table.pop("purity") > 94, "pass", "reject")
    tab = fitted(app, table, day={"role": "use"})
    tab.settings(wanted_class="pass", least_chance="0.5", probability="0.8")
    tab.run("decide/optimize")
    assert result(tab, "optimize")["setting"]["heat"] == pytest.approx(150, abs=20)
    assert "Chance of pass" in tab.text("decide", "#optimize")


def test_the_fit_page_has_the_effects_under_todays_names(tab):
    tab.state("heat", name="<oven>")
    assert tab.page("effects").select_one(".effects [scope=row]").text.strip() == "<oven>^2"
    assert tab.get("effects.csv").text.startswith("target,term,effect,lower,upper,aliased")
