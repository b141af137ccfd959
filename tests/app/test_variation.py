"""Scatter, distributions and derived quantities on the space's page, and in a campaign."""

import numpy as np
import pytest
from support.app import QUICK, Tab

from credent import Space


@pytest.fixture
def tab(app):
    runs = Space({"heat": range(100, 201), "damp": range(30, 61)}).sample(16)
    runs["yield"] = runs.heat / 2 + runs.damp / 10 + np.resize([0.1, -0.1, 0], 16)
    tab = Tab.opening(app, runs.to_csv(index=False))
    tab.settings(effort=QUICK, batch_size="2")
    tab.state("heat", scatter="1,5")
    tab.state("damp", distribution="normal", mean="45", sd="5")
    tab.do("derived", name="cost", text="0,002 * heat")
    return tab


def test_the_page_states_the_space_and_follows_a_new_name(tab):
    tab.do("derived", name="worth", text="yield / cost")
    tab.state("heat", name="oven")
    tab.state("yield", name="yield (%)")
    inputs = {
        "oven": {"low": 100, "high": 200, "step": 1, "scatter": 1.5},
        "damp": {"distribution": "normal", "mean": 45, "sd": 5},
    }
    tab.state("oven", low="100", high="200")
    stated = Space(inputs, derived={"cost": "0.002 * oven", "worth": "`yield (%)` / cost"})
    assert Space._from_toml(tab.get("export/space").text) == stated


def test_mistakes_are_shown_where_they_were_made(tab):
    tab.do("derived", name="worth", text="yeild / cost")
    assert "uses 'yeild', which is no input" in tab.text("space", "#derived-2")
    assert "already called" in tab.send("derived", name="heat", text="damp")["error"]
    tab.do("remove/derived/2")
    tab.state("damp", distribution="weibull")
    assert "Give a number for “Shape”" in tab.text("space", f"#input-{tab.ids['damp']}")
    tab.state("damp", distribution="uniform")
    tab.state("yield", aim="boundary")
    assert "Give yield a limit" in tab.send("campaign")["error"]


def test_a_batch_keeps_to_a_derived_limit_and_leaves_an_uncontrolled_input_blank(tab):
    tab.do("edit", tab.edit("derived", 1, "at_most", "0,3"))
    tab.run("campaign")
    first = list(tab.rows().values())[-2]
    assert 144 <= float(first["heat"]) <= 147 and first["damp"] == ""  # 150 less 1.645 sds
    assert f"cost = {0.002 * float(first['heat']):.3f}." in tab.text("campaign", "#batch-rows")

    tab.state("yield", aim="boundary", at_least="70")
    tab.do("edit", tab.edit("derived", 1, "at_most", ""))
    tab.run("campaign")
    assert "4 pending" in tab.text("campaign", "#progress dl")
    assert "Out of specification" in tab.text("campaign", "#learned")
    picked = list(tab.rows().values())[-2]
    assert float(picked["heat"]) / 2 + float(picked["damp"]) / 10 == pytest.approx(70, abs=2)
