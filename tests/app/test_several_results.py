"""Holes, known results, several limits and curves in the app."""

import io

import numpy as np
import pandas as pd
import pytest
from support.app import Tab, WhatIf, fitted, upload
from support.tables import assays, cure_curves

TARGET = {"role": "target"}


def downloaded(tab):
    return pd.read_csv(
        io.BytesIO(tab.get(tab.page("predict").select_one("a.primary")["href"]).data)
    )


@pytest.fixture(scope="module")
def exported(shared_app):
    table = assays().round(3)
    table.loc[:9, "slow"], table.loc[9:10, "quick"] = np.nan, np.nan
    return fitted(shared_app, table, slow=TARGET, quick=TARGET).get("export/project").data


@pytest.fixture
def tab(exported, app):
    return Tab.opening(app, exported, "assays.credent-project")


def test_holes_are_filled_with_marked_predictions_and_the_table_is_unchanged(tab, app):
    assert "cut the held-out error" in tab.text("fit", "#known-gains")
    tab.state("quick", name="fast")
    before = tab.rows()
    assert "lacks 12 results" in tab.text("predict", "#holes")
    tab.run("predict/holes")
    cells = tab.page("predict").select("#filled td.predicted")
    assert len(cells) == 12 and all(x.text.startswith("≈") and " to " in x.text for x in cells)
    assert tab.rows() == before
    rows = downloaded(tab)[:9]
    assert rows["slow"].isna().all()
    assert rows["slow_mean"].to_numpy() == pytest.approx(2 * rows["quick"], abs=0.5)

    copy = Tab.opening(app, tab.get("export/project").data, "copy.credent-project")
    assert copy.text("predict", "#filled") == tab.text("predict", "#filled")
    tab.type(min(before), "slow", "15")
    assert "has changed since" in tab.text("predict")


def test_a_files_results_and_the_limits_are_used_on_request(tab):
    new = upload("heat,quick\n150,9.5\n150,\n", "new.csv")
    tab.state("slow", at_least="17")
    tab.run("predict", **new)
    assert downloaded(tab)["slow_mean"].nunique() == 1 and "p_in_limits" not in downloaded(tab)
    for switch in ("known", "limits"):
        tab.do("edit", tab.edit("predict", 1, switch, "yes"))
    tab.run("predict")
    informed, alone = downloaded(tab)["p_in_limits"]
    assert informed > 0.9 and alone < 0.3


def test_what_if_gives_the_chance_of_all_the_limits_together(tab):
    tab.state("quick", at_most="7.5")
    tab.state("slow", at_least="15")
    answer = WhatIf(tab).move({"heat": 150})
    title, chance, _ = answer["others"][0]
    assert title == "Within all limits"
    assert int(chance.strip("<%")) < 12  # each alone is about a half


def test_a_curve_is_chosen_at_once_and_drawn_under_what_if(app):
    tab = Tab.opening(app, cure_curves(20).to_csv(index=False))
    choice = tab.page("data").select_one("#target option")
    assert choice.text == "viscosity_*s, a curve of 12 points, from 10 to 120 s"
    tab.do("target", column=choice["value"])
    tab.settings(effort="0.3")
    tab.run("fit")
    assert len(tab.page("fit").select("[data-plot]")) == 3
    what_if = WhatIf(tab)
    assert what_if.model["curves"][0]["x"]["values"] == list(range(10, 130, 10))
    cool, hot = (np.array(what_if.move({"heat": x})["target_curves"][0]) for x in (110, 190))
    assert (hot[1] < hot[0]).all() and (hot[0] < hot[2]).all() and hot[0, -1] > 3 * cool[0, -1]
    assert what_if.ask("why")["titles"]


def test_a_campaign_matches_a_pasted_curve(app):
    runs = cure_curves(12).round(3)
    tab = Tab.opening(app, runs.to_csv(index=False))
    tab.do("target", column=tab.page("data").select_one("#target option")["value"])
    tab.settings(effort="0.3", batch_size="2")
    address = tab.page("campaign").select_one("#curve-1 form")["data-post"]
    assert "there are 3 values" in tab.send(address, values="1 2 3")["error"]
    tab.do(address, values="\t".join(runs.iloc[4, 2:].astype(str)))
    assert "distance from wanted viscosity_*s 0.00 In row 6" in tab.text(
        "campaign", "#progress *:is(dt, dd)"
    )
    tab.run("campaign")
    assert len(tab.rows()) == 14
    assert "Over the best before batch 1" in tab.text("campaign", "#progress")
