"""Printing in which users' text stays text: no markup, and no escape codes for the terminal."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

# Control characters but the line end, and those that reverse the direction of text.
_INVISIBLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LOG_WIDTH = 10_000
ROWS_ACROSS = 5


def say(message: str = "") -> None:
    _console(sys.stdout).print(_text(message), soft_wrap=True)


def note(messages: Iterable[str]) -> None:
    """Remarks on the work go to standard error, so that standard output holds only results."""
    for message in messages:
        _console(sys.stderr).print(_text(message), soft_wrap=True)


def warn(message: str) -> None:
    _console(sys.stderr).print(Text("Warning:", "yellow"), _text(message), soft_wrap=True)


def fail(message: str) -> None:
    _console(sys.stderr).print(Text("Error:", "bold red"), _text(message), soft_wrap=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(_text(name), overflow="fold")
    for row in rows:
        table.add_row(*(_text(_cell(value)) for value in row))
    console = _console(sys.stdout)
    console.print(table)
    console.print()


def show_columns(columns: Mapping[str, Sequence[object]]) -> None:
    show_table(list(columns), zip(*columns.values(), strict=True))


def show_across(frame: "pd.DataFrame") -> None:
    """A row per column, because a table's own columns seldom fit across a terminal."""
    for start in range(0, len(frame), ROWS_ACROSS):
        rows = frame.iloc[start : start + ROWS_ACROSS]
        show_table(["", *rows.index], ([name, *values] for name, values in rows.items()))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return str(value).replace("\n", " ")


def _text(message: str) -> Text:
    visible = _INVISIBLE.sub(lambda match: repr(match[0])[1:-1], message)
    encoding = sys.stdout.encoding or "utf-8"
    return Text(visible.encode(encoding, "backslashreplace").decode(encoding))


def _console(stream: TextIO) -> Console:
    return Console(file=stream, width=None if stream.isatty() else LOG_WIDTH)
