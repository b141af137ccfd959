"""The tutorials' commands run as written, and what their text says of them is so."""

import os
import re
import runpy
import shutil
import subprocess
import sysconfig
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from credent._cli import main

ROOT = Path(__file__).parents[2]
CAMPAIGN, PREDICTING = (
    (ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("tutorial", "predicting")
)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page, re.M | re.S)
    return [code for tag, code in found if tag == language]


def run(commands):
    return subprocess.check_output(["sh", "-ec", commands], text=True)


def run_in_this_process(commands, capsys):
    """The shell only lists each command's words, since starting Python takes most of the time."""
    listing = 'list() { printf "%s\\t" "$@"; echo; }; credent() { list credent "$@"; }; '
    for line in run(listing + 'python() { list "$@"; }\n' + commands).splitlines():
        with patch("sys.argv", words := line.split("\t")[:-1]):
            if words[0] != "credent":
                runpy.run_path(words[0])
                continue
            with pytest.raises(SystemExit, match="0"):
                main()
    return capsys.readouterr().out


def test_the_campaign_reaches_the_optimum(capsys):
    Path("space.toml").write_text(blocks(CAMPAIGN, "toml")[0], "utf-8")
    Path("lab.py").write_text(blocks(CAMPAIGN, "py")[0], "utf-8")
    design, _, rounds, fit = (run_in_this_process(x, capsys) for x in blocks(CAMPAIGN, "sh"))
    assert "first design" in design
    assert rounds.count("Left to gain over the results so far") == 4
    assert "The trade-off front" in Path("campaign.html").read_text("utf-8")
    assert "of 4 inputs" in fit

    runs = pd.read_csv("runs.csv", na_values="failed")
    assert set(re.findall(r"`(\w+_\w+|why)`", CAMPAIGN)) <= set(runs)
    assert runs.query("cost <= 0.06")["yield"].max() > 68
    has_failed = runs["yield"].isna()
    assert has_failed[12:].mean() < has_failed[:12].mean() / 2


def test_the_campaign_in_python_reaches_the_optimum():
    page, namespace = (ROOT / "docs/tutorial-python.md").read_text("utf-8"), {}
    for block in blocks(page, "python"):
        exec(block.replace('ignore="cost"', 'ignore="cost", seed=0'), namespace)
    runs, predicted = namespace["runs"], namespace["predicted"].iloc[0]
    assert runs.query("cost <= 0.06 and `yield` != 'failed'")["yield"].max() > 68
    assert predicted["yield_lower"] < 70 < predicted["yield_upper"] < predicted["yield_lower"] + 10
    assert all(hasattr(namespace["step"], name) for name in re.findall(r"`step\.(\w+)", page))


def test_the_first_predictions_are_as_the_page_shows():
    shutil.copytree(ROOT / "examples", "examples")
    fit, predict = blocks(PREDICTING, "sh")
    printed = run(f"{fit.strip()} --seed 0")
    run(predict)
    assert "OK: the checks found nothing wrong" in printed

    rows = pd.read_csv("predicted.csv")
    assert set(re.findall(r"`(yield_\w+)`", PREDICTING)) <= set(rows)
    assert rows["outside_range"].tolist() == [False, True, True]
    widths = rows["yield_upper"] - rows["yield_lower"]
    assert widths[1:].min() > 1.5 * widths[0]
    assert rows["yield_lower"][0] < 85 < rows["yield_upper"][0]

    namespace = {}
    exec(blocks(PREDICTING, "py")[0].replace("(0, 100)", "(0, 100), random_state=0"), namespace)
    assert namespace["dist"].interval(0.9)[0].min() >= 0


@pytest.mark.filterwarnings("ignore:In part of the window")
def test_the_designed_experiment_leads_to_the_window_that_the_page_shows(capsys):
    page, namespace = (ROOT / "docs/tutorial-window.md").read_text("utf-8"), {}
    shutil.copytree(ROOT / "examples", "examples")
    Path("grass.toml").write_text(blocks(page, "toml")[0], "utf-8")
    fit, *others = blocks(page, "sh")
    assert "OK: the checks" in run_in_this_process(f"{fit.strip()} --seed 0", capsys)
    assert "Anywhere in the window" in run_in_this_process("".join(others), capsys)
    effects = pd.read_csv("effects.csv", index_col="term")["effect"]
    shown = dict(re.findall(r"^\| `(\S+)` \| (\S+) \|", page.replace("−", "-"), re.M))
    assert effects[list(shown)].tolist() == pytest.approx(list(map(float, shown.values())), abs=0.2)

    exec(blocks(page, "py")[0].replace('target="yield"', 'target="yield", seed=0'), namespace)
    assert 0.05 < namespace["today"].failure_probability.value < 0.2
    assert namespace["best"]["profit_mean"].item() == pytest.approx(113, abs=3)
    ranges = re.findall(r"^\| \w+ \| (\d+) to (\d+) \|", page, re.M)
    assert namespace["window"].to_numpy() == pytest.approx(np.array(ranges, float), rel=0.3)


def test_forty_runs_of_the_simulator_give_its_failure_probability(capsys):
    page, namespace = (ROOT / "docs/tutorial-reliability.md").read_text("utf-8"), {}
    with pytest.warns(UserWarning, match="beyond the data"):
        exec("".join(blocks(page, "python")).replace("noise=0", "noise=0, seed=0"), namespace)
    first, study = namespace["first"], namespace["study"]
    assert first.sobol["total"].iloc[:2].tolist() == pytest.approx([0.35, 0.35], abs=0.05)
    assert first.failure_probability.upper > 5 * first.failure_probability.lower
    assert namespace["direct"] == pytest.approx(5e-4, rel=0.1)
    assert list(study.failure_probability) == pytest.approx([namespace["direct"]] * 3, rel=0.2)

    namespace["space"].write("beam.toml")
    namespace["runs"].to_csv("runs.csv", index=False)
    printed = run_in_this_process(blocks(page, "sh")[0], capsys)
    assert "first design" in printed and "Out of specification: 0.0" in printed
