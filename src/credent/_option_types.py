"""The types of the commands' options: how a value is read, and how a flag writes it.

Each type reads both a Python value and the text of a flag, and reading its own result changes
nothing. This module imports no numerical library, so that `credent --help` stays quick.
"""

import csv
import io
import math
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class OptionType:
    """
    python: the type as a docstring names it.
    metavar: the placeholder in the command line's help.
    expected: what a valid value is, for the error message when `read` raises.
    write: gives one text for each repeat of the flag.
    """

    python: str
    metavar: str
    expected: str
    read: Callable[[Any], Any]
    write: Callable[[Any], Iterable[str]] = lambda value: [write_value(value)]
    repeats: bool = False


def write_value(value: Any) -> str:
    if value is None:
        return ""
    return repr(value).removesuffix(".0") if type(value) is float else str(value)


def as_list(value: Any) -> list[Any]:
    """Wrap a single value, so that a repeatable option can be given without a list."""
    is_single = isinstance(value, str) or not isinstance(value, Iterable)
    return [value] if is_single else list(value)


def require(condition: bool, value: Any) -> Any:
    if not condition:
        raise ValueError(value)
    return value


def choice(*words: str) -> OptionType:
    listed = ", ".join(map(repr, words))
    metavar = "|".join(words) if len(words) <= 3 else "NAME"
    return OptionType(
        f"{{{listed}}}", metavar, f"one of {listed}", lambda x: require(x in words, x)
    )


def integer(low: int, high: float = math.inf) -> OptionType:
    def read(value: Any) -> int:
        number = _read_integer(value)
        return require(low <= number <= high, number)

    span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    return OptionType("int", "N", f"a whole number {span}", read)


def repeated(single: OptionType) -> OptionType:
    return OptionType(
        f"{single.python} or list of {single.python}",
        single.metavar,
        f"{single.expected}, or several",
        lambda values: tuple(map(single.read, as_list(values))),
        lambda values: map(write_value, values),
        repeats=True,
    )


def _read_integer(value: Any) -> int:
    return int(value) if isinstance(value, str) else operator.index(value)


def _read_text(value: Any) -> str:
    """Accept a number too, as for a column's position or a missing-value code."""
    return write_value(require(isinstance(value, str | Real), value))


def _read_number(value: Any) -> float:
    return require(math.isfinite(float(value)), float(value))


def _read_positive(value: Any) -> float:
    return require(_read_number(value) > 0, float(value))


def _read_share(value: Any) -> float:
    return require(0 < float(value) < 1, float(value))


def _read_word_or_number(value: Any) -> Any:
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _read_table(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return Path(value)
    return require(hasattr(value, "columns"), value)


def _read_model(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return Path(value)
    return require(hasattr(value, "_table_record"), value)


def _read_observed(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{column}={_read_text(word)}" for column, word in value.items())
    return tuple(map(_read_text, as_list(value)))


def _read_set_values(value: Any) -> Any:
    """Keep a text as it is, since only the space knows whether it is a number or a label."""
    if hasattr(value, "items"):
        return value
    pairs = [require("=" in text, text).rpartition("=")[::2] for text in as_list(value)]
    values = {name.strip(): text.strip() for name, text in pairs}
    return require(len(values) == len(pairs), values)


def _read_descriptors(value: Any) -> dict[str, Any]:
    pairs = value.items() if isinstance(value, Mapping) else map(_split_at_file, as_list(value))
    return {_read_text(column): _read_table(table) for column, table in pairs}


def _split_at_file(text: str) -> tuple[str, str]:
    """Split COLUMN=TABLE. Either part may contain "=", so prefer a split that names a file."""
    splits = [(text[:i], text[i + 1 :]) for i, character in enumerate(text) if character == "="]
    return max(splits, key=lambda split: Path(split[1]).is_file())


def _read_bounds(value: Any) -> Any:
    """Return a dict of (low, high) by target, or a tuple of one such pair or one per target."""
    if isinstance(value, Mapping):
        return {_read_text(target): _read_pair(pair) for target, pair in value.items()}
    items = as_list(value)
    is_one_pair = not any(isinstance(item, Iterable) for item in items)
    return tuple(map(_read_pair, [items] if items and is_one_pair else items))


def _read_pair(pair: Any) -> tuple[float | None, ...]:
    low, high = pair.split(",") if isinstance(pair, str) else pair
    return tuple(None if str(x).strip().lower() in ("", "none") else float(x) for x in (low, high))


def _read_shares(value: Any) -> tuple[float, float]:
    content, confidence = value.split(",") if isinstance(value, str) else value
    return _read_share(content), _read_share(confidence)


def _read_labels(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        value = next(csv.reader([value], skipinitialspace=True), [])
    return tuple(map(_read_text, value))


def _read_widths(value: Any) -> Any:
    if not isinstance(value, str):
        return tuple(map(_read_integer, value))
    if value == "auto":
        return value
    return () if value == "none" else tuple(map(int, value.split(",")))


def _join(values: Iterable[Any]) -> str:
    cells = list(map(write_value, values))
    csv.writer(text := io.StringIO(), lineterminator="").writerow(cells)
    return text.getvalue()


TEXT = OptionType("str", "TEXT", "text", _read_text)
COLUMN = OptionType("str", "COLUMN", "a column's name, or its position from 1", _read_text)
COLUMNS = repeated(COLUMN)
SWITCH = OptionType("bool", "", "True or False", lambda x: bool(require(x in (True, False), x)))
NUMBER = OptionType("float", "X", "a finite number", _read_number)
POSITIVE = OptionType("float", "NUMBER", "a number above 0", _read_positive)
SHARE = OptionType("float", "SHARE", "between 0 and 1, such as 0.9", _read_share)
WORD_OR_NUMBER = OptionType("str or float", "TEXT", "a word or a number", _read_word_or_number)
PATH = OptionType("path", "FILE", "a file's path", Path)
TABLE = OptionType("path or data frame", "TABLE", "a file's path or a data frame", _read_table)
MODEL = OptionType(
    "path, BNNRegressor or BNNClassifier", "MODEL", "a fitted model or its file", _read_model
)
JOBS = OptionType(
    "int",
    "N",
    "a number of cores, or -1 for all",
    lambda value: require(_read_integer(value) != 0, _read_integer(value)),
)
OBSERVED = OptionType(
    "str, list of str or dict",
    "COLUMN[=WORD]",
    "a column, with or without the word that marks an exact value",
    _read_observed,
    list,
    repeats=True,
)
SET_VALUES = OptionType(
    "dict by input, or data frame of one row",
    "NAME=VALUE",
    "an input and its value, such as heat=160, with each input named once",
    _read_set_values,
    lambda values: [f"{name}={write_value(value)}" for name, value in values.items()],
    repeats=True,
)
DESCRIPTORS = OptionType(
    "dict of path or data frame, by column",
    "COLUMN=TABLE",
    "a column with its table of descriptors",
    _read_descriptors,
    lambda tables: [f"{column}={table}" for column, table in tables.items()],
    repeats=True,
)
BOUNDS = OptionType(
    "(low, high), or a list or dict of such",
    "LOW,HIGH",
    "a lowest and a highest value, such as 0,100, with decimal points; either may be left open",
    _read_bounds,
    lambda pairs: map(_join, pairs.values() if isinstance(pairs, dict) else pairs),
    repeats=True,
)
SHARES = OptionType(
    "(float, float)",
    "CONTENT,CONFIDENCE",
    "two shares, such as 0.9,0.95",
    _read_shares,
    lambda shares: [_join(shares)],
)
LABELS = OptionType(
    "list of str", "A,B,C", "a list of labels", _read_labels, lambda labels: [_join(labels)]
)
WIDTHS = OptionType(
    '"auto" or list of int',
    "WIDTHS",
    "auto, none, or widths such as 32,32",
    _read_widths,
    lambda widths: [widths if isinstance(widths, str) else _join(widths) or "none"],
)
