"""The manual speaks of the flags that exist, and in the words that people search for."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from credent._cli.parser import app

DOCS = Path(__file__).parents[2] / "docs"
# A search ranks a page first if the words are in one of its headings.
SEARCHES = {
    "measurements": ["censored", "detection limit", "ordinal", "outliers", "poisson"],
    "next-experiment": ["multi-objective", "surrogate model", "design of experiments"],
    "verdict": ["cross-validation", "extrapolation", "feature importance"],
    "predicting": ["error bars", "prediction interval"],
    "data": ["missing values", "multi-output"],
    "knowledge": ["smiles", "monotonic", "shapley", "b-basis", "calibration"],
    "several-results": ["multi-fidelity", "specifications", "spectra"],
    "decisions": ["sobol", "failure probability", "robust", "operating window", "design space"],
    "files": ["excel"],
}


def read(*pages):
    return "\n".join((DOCS / f"{page}.md").read_text("utf-8") for page in pages)


def flags_in(*pages):
    return set(re.findall(r"--[a-z][a-z-]*", read(*pages)))


def test_the_manual_names_every_flag_and_no_other():
    commands = get_command(app).commands.values()
    options = {name for command in commands for each in command.params for name in each.opts}
    flags = {name for name in options if name.startswith("--")}
    assert flags_in("command-line", "files") == flags
    assert flags_in("tutorial", *SEARCHES) <= flags


@pytest.mark.parametrize("page", SEARCHES)
def test_the_usual_words_are_in_a_heading(page):
    headings = " ".join(re.findall(r"^#+ .*", read(page), re.M)).lower()
    assert not [words for words in SEARCHES[page] if words not in headings]
