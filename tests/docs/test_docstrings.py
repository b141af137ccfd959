"""Every public name, method and property has a numpydoc docstring that matches its code."""

import dataclasses
import re
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate
from support.public import MEMBERS, NAMES

# An extended summary, a "See Also" section, and a summary that opens with a verb.
OPTIONAL = {"ES01", "SA01", "SS05"}
NO_EXAMPLES, NO_PARAMETERS = "EX01", "PR01"
# Credent builds these, so their attributes matter, and their constructors do not.
RESULTS = [
    "credent.Diagnostics",
    "credent.Estimate",
    "credent.Explanation",
    "credent.HeldOut",
    "credent.LaplaceFit",
    "credent.LeaveOneOut",
    "credent.Optimum",
    "credent.PredictiveDistribution",
    "credent.Round",
    "credent.Study",
    "credent.Trace",
    "credent.mc.Integral",
    "credent.mc.Inverse",
    "credent.mc.RejectionSample",
    "credent.torch.ModulePosterior",
]


def faults(name, allowed):
    return [text for code, text in validate(name)["errors"] if code not in OPTIONAL | allowed]


@pytest.mark.parametrize("name", NAMES)
def test_a_public_name_is_described_with_an_example(name):
    assert not faults(name, {NO_PARAMETERS} if name in RESULTS else set())


@pytest.mark.parametrize("name", MEMBERS)
def test_a_method_or_property_is_described(name):
    assert not faults(name, {NO_EXAMPLES})


@pytest.mark.parametrize("name", [x for x in RESULTS if dataclasses.is_dataclass(NAMES[x])])
def test_a_result_lists_its_fields(name):
    entries = NumpyDocString(NAMES[name].__doc__)["Attributes"]
    listed = {each for entry in entries for each in entry.name.split(", ")}
    assert {field.name for field in dataclasses.fields(NAMES[name])} <= listed


def test_a_missing_parameter_would_be_found(monkeypatch):
    load = NAMES["credent.load"]
    monkeypatch.setattr(load, "__doc__", load.__doc__.replace("path : ", "file : "))
    assert "Parameters {'path'} not documented" in faults("credent.load", set())


def test_the_api_page_shows_every_public_name():
    page = (Path(__file__).parents[2] / "docs/api.md").read_text("utf-8")
    shown = set(re.findall(r"^\.\. auto\w+:: ([\w.]+)", page, re.M))
    assert not [name for name in NAMES if not {name, name.rpartition(".")[0]} & shown]
