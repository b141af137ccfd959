"""The tutorial's commands run as written, and what its text says of them is so."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pandas as pd

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text("utf-8")


def blocks(language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", PAGE, re.M | re.S)
    return [code for tag, code in found if tag == language]


def test_the_campaign_reaches_the_optimum(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    Path("space.toml").write_text(blocks("toml")[0], "utf-8")
    Path("lab.py").write_text(blocks("py")[0], "utf-8")
    design, _, rounds, fit = (
        subprocess.check_output(["sh", "-ec", block], text=True) for block in blocks("sh")
    )
    assert "first design" in design
    assert rounds.count("Left to gain over the results so far") == 4
    assert "The trade-off front" in Path("campaign.html").read_text("utf-8")
    assert "of 4 inputs" in fit

    runs = pd.read_csv("runs.csv", na_values="failed")
    assert set(re.findall(r"`(\w+_\w+|why)`", PAGE)) <= set(runs)
    assert runs.query("cost <= 0.06")["yield"].max() > 68
    has_failed = runs["yield"].isna()
    assert has_failed[12:].mean() < has_failed[:12].mean() / 2
