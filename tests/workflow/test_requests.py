"""A request reads the same from keywords and from flags, and can be written back as either."""

import ast
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from credent._cli.parser import app
from credent._workflow import equivalents
from credent._workflow.goals import read_goals, read_limits
from credent._workflow.requests import COMMANDS, FitRequest, NextRequest, PredictRequest

SOURCE = Path(__file__).parents[2] / "src/credent"
REQUESTS = [
    FitRequest(
        "my runs.csv",
        target=["a=b", "y (%)"],
        bounds=[(-1.5, None), (None, 100)],
        observed={"end": "broke"},
        descriptors={"solvent": "about.csv"},
        ordered=["so, so", "good"],
        hidden=[],
        missing=-999,
        noise=0,
        header=0,
        out="m",
    ),
    PredictRequest("m", "new.csv", above=[-1, 2.5], explain=True, allowable=(0.9, 0.95), out="p"),
    NextRequest(
        None, "s.toml", goal={"<r>": "max", "pH": 7}, limits={"<r>": (-1, 1e-7)}, n=3, out="b"
    ),
]


@pytest.mark.parametrize("asked", REQUESTS, ids=lambda asked: asked.command)
def test_a_request_survives_being_written_out(asked):
    _, name, *words = shlex.split(equivalents.as_command(equivalents.command_words(asked)))
    parsed = get_command(app).commands[name].make_context(name, words).params
    parsed.pop("verbose", None)
    assert type(asked)(**parsed) == asked
    library = type("credent", (), {asked.function: type(asked)})
    assert eval(equivalents.python_call(asked), {"credent": library}) == asked


def test_windows_gets_quotes_around_redirections(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    words = ["--limit", "y>=1", "--target", "Cu(%)", "a.csv"]
    assert equivalents.quote_for_shell(words) == '--limit "y>=1" --target "Cu(%)" a.csv'


def test_goals_and_limits_read_the_same_from_text():
    assert read_goals(["y=MAX", "pH = 7.4"]) == read_goals({"y": "max", "pH": 7.4})
    assert read_limits(["1<y<=2", "y<3"]) == read_limits({"y": (1, 2)})
    with pytest.raises(ValueError, match="use `limits`"):
        read_goals("y>=5")


def test_only_the_command_line_speaks_of_flags():
    flags = {f"--{x.name.replace('_', '-')}" for command in COMMANDS for x in command.options()}
    for path in SOURCE.rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        texts = [x.value for x in nodes if isinstance(x, ast.Constant) and isinstance(x.value, str)]
        found = {flag for flag in flags for text in texts if flag in text}
        assert not found or path.parent.name == "_cli", (path, found)
