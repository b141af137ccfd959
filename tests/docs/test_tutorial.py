"""The tutorial's commands run as written, and what its text says of them is so."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pandas as pd

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text("utf-8")


def blocks(language):
    return [
        code
        for tag, code in re.findall(r"^```(\w*)\n(.*?)^```", PAGE, re.M | re.S)
        if tag == language
    ]


def test_the_commands_do_what_the_text_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    exec(blocks("python")[0], {})
    fit, evaluate, _, suggest = (
        subprocess.check_output(["sh", "-ec", block], text=True) for block in blocks("sh")
    )

    assert " ".join(blocks("")[0].split()) in " ".join(fit.split())
    assert "OK: the checks found nothing wrong" in fit
    assert "nothing wrong" in Path("alloy.html").read_text("utf-8")
    assert "Coverage" in evaluate
    assert "Hardness" in suggest

    predicted = pd.read_csv("predicted.csv")
    assert set(re.findall(r"`(Hardness_\w+)`", PAGE)) <= set(predicted)
    assert predicted.query("Copper > 6")["outside_range"].all()
    best = predicted.loc[predicted["Hardness_mean"].idxmax()]
    assert 3 <= best["Copper"] <= 5
    assert 150 <= best["Ageing"] <= 190
