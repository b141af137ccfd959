"""`simulate` and `optimize` give what Python gives, and their pages keep users' text as text."""

from pathlib import Path

import pandas as pd
import pytest
from scipy import stats
from support.decisions import plane

from credent import Space, optimize, simulate

NAME = "<b>heat</b>"
SPACE = Space(
    {NAME: (0, 1), "time": (0, 1), "damp": stats.norm(0.5, 0.1)},
    scatter={NAME: 0.02},
    derived={"cost": "2 * time"},
)
LIMITS = {"y": (1.0, None), "cost": (None, 1.5)}
FLAGS = "model --space space.toml --limit y>=1 --limit cost<=1.5 --out out.csv --report page.html"


@pytest.fixture
def model(credent):
    model = plane(**{NAME: 1, "time": 2, "damp": 0.5})
    model.save("model")
    SPACE.write("space.toml")
    return model


def read_page():
    page = Path("page.html").read_text("utf-8")
    assert NAME not in page and "&lt;b&gt;heat" in page
    return page


def test_simulate(credent, model):
    printed = credent(f"simulate {FLAGS} --at {NAME}=0.5 --at time=0.3").out
    study = model.simulate(SPACE, {NAME: 0.5, "time": 0.3}, LIMITS)
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), study.samples)
    assert (sentence := repr(study).splitlines()[0]) in printed and sentence in read_page()
    assert "Sobol indices" in printed and NAME not in study._repr_html_()
    again = simulate("model", "space.toml", at={NAME: 0.5, "time": 0.3}, limits=LIMITS)
    assert again.failure_probability == study.failure_probability


def test_optimize(credent, model):
    printed = credent(f"optimize {FLAGS} --goal y=max --window 0.95").out
    best = model.optimize(SPACE, {"y": "max"}, LIMITS, probability=0.95)
    window, written = model.operating_window(SPACE, LIMITS), pd.read_csv("out.csv")
    pd.testing.assert_frame_equal(written[list(best)], best, check_dtype=False)
    assert written[["time_low", "time_high"]].iloc[0].tolist() == window.loc["time"].tolist()
    assert "at least 95% of runs have y at least 1 and cost at most 1.5" in printed
    assert "The share of runs within limits, over" in read_page()
    alone = optimize(model, SPACE, limits=LIMITS, window=0.95)
    assert alone.best is None and alone.window.equals(window) and "Window" in repr(alone)


def test_no_window_is_an_answer(credent, model):
    printed = credent(f"optimize {FLAGS} --limit y>=9 --window 0.95").out
    assert "There is no window" in printed and "Widen --limit" in printed
    assert "There is no window" in read_page()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate --at time", "--at must be an input and its value"),
        ("simulate --at time=1 --at time=2", "named once"),
        ("simulate --at time=0,5", "finite number; got '0,5'. Correct --at"),
        ("simulate --out space.toml", "one of this command's inputs"),
        ("optimize", "Give --goal, or ask for a window with --window 0.95"),
        ("optimize --window 0.95", "needs limits"),
        ("optimize --window 0.99999", "--window must be at most 0.999"),
    ],
)
def test_bad_flags_are_named(credent, model, line, message):
    assert message in credent(f"{line} model --space space.toml", code=2).err
