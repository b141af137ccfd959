"""A campaign's goals and limits: from a dict or from text such as "yield=max" and "cost<=0.06"."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from credent._messages import VERBS, Fix, InputError, Option, describe_aims, describe_limits
from credent._option_types import OptionType, as_list, write_value
from credent._options import FileOptions

Aim = str | float | tuple[float, ...] | dict[str, float]
"""A word or a value; or for a pattern, a curve, in order or by target."""
Goals = dict[str, Aim]
Limits = dict[str, tuple[float | None, float | None]]

WORDS = (*VERBS, "boundary")
UNNAMED = ""  # the key of a goal that leaves its target to be inferred


def read_goals(given: Any) -> Goals:
    pairs = given.items() if isinstance(given, Mapping) else map(_split_goal, as_list(given))
    return by_target((write_value(name), _read_aim(name, aim)) for name, aim in pairs)


def by_target(pairs: Iterable[tuple[str, Aim]]) -> Goals:
    goals: Goals = {}
    for name, aim in pairs:
        if name in goals:
            raise InputError(
                f"There are two goals for {name!r}.",
                Fix("Name each target once in {}.", Option("goal")),
            )
        goals[name] = aim
    return goals


def read_limits(given: Any) -> Limits:
    pairs = given.items() if isinstance(given, Mapping) else map(_split_limit, as_list(given))
    return intersection((write_value(name), ends) for name, ends in pairs)


def intersection(pairs: Iterable[tuple[str, Any]]) -> Limits:
    """Combine the limits that name the same target."""
    limits: Limits = {}
    for name, (low, high) in pairs:
        lows, highs = zip((low, high), limits.get(name, (None, None)), strict=True)
        low = max((float(x) for x in lows if x not in (None, -math.inf)), default=None)
        high = min((float(x) for x in highs if x not in (None, math.inf)), default=None)
        if low is not None and high is not None and low >= high:
            fix = Fix("Correct {}.", Option("limits"))
            if low == high:
                fix = Fix("To aim for one value, give it in {}.", Option("goal"))
            raise InputError(f"The limits on {name!r} leave it no values.", fix)
        limits[name] = low, high
    return limits


def describe_goals(goals: Goals, limits: Limits) -> str:
    """Return a phrase such as "maximise yield, with cost at most 0.06"."""
    conditions = describe_limits(limits)
    if "boundary" in goals.values():
        return f"find the boundary of the region with {conditions}"
    aims = describe_aims(goals)
    return f"{aims}, with {conditions}" if conditions else aims


def _split_goal(given: Any) -> tuple[str, Any]:
    if not isinstance(given, str):
        return UNNAMED, given
    name, _, aim = (part.strip() for part in given.rpartition("="))
    is_comparison = name.endswith(("<", ">", "=")) and name.count("<") != name.count(">")
    return name, given if is_comparison else aim


def _read_aim(name: Any, aim: Any) -> Aim:
    if "*" in str(name) and (curve := _read_curve(aim)) is not None:
        return curve
    if isinstance(aim, str) and aim.lower() in WORDS:
        return aim.lower()
    if (value := _finite_number(write_value(aim))) is None:
        raise InputError(
            f"Cannot read the goal {aim!r}. It must be max, min, explore, boundary or a value to "
            "aim for.",
            Fix("For example, set {}.", Option("goal", {"yield": "max"})),
            Fix("For at most or at least, use {}.", Option("limits")),
            column=name or None,
        )
    return value


def _read_curve(aim: Any) -> Aim | None:
    """Read values in order or by target, or a table with one row. Return None for other aims."""
    if isinstance(aim, str) and (aim.lower() in WORDS or _finite_number(aim) is not None):
        return None
    if isinstance(aim, str) and re.fullmatch(r"([-+.\deE ]+,|nan,)+([-+.\deE ]+|nan)", aim):
        return tuple(map(float, aim.split(",")))
    if isinstance(aim, str | os.PathLike) or hasattr(aim, "columns"):
        aim = _only_row(aim)
    if hasattr(aim, "items"):
        return {str(x): float(y) for x, y in aim.items() if isinstance(y, Real)}
    return (
        tuple(math.nan if x is None else float(x) for x in aim)
        if isinstance(aim, Iterable)
        else None
    )


def _only_row(source: Any) -> Any:
    from credent._io.tables.table import Table  # it imports pandas, which help does not
    from credent._io.tables.values import as_values

    table = Table(Path(source) if isinstance(source, str) else source, FileOptions(header=1))
    if len(rows := as_values(table, table.read())) != 1:
        raise InputError(
            f"A wanted curve is a table with one row, and {table.name} has {len(rows):,}.",
            Fix("Correct {}.", Option("goal")),
        )
    return rows.astype(object).iloc[0]


def _split_limit(text: str) -> tuple[str, tuple[float | None, float | None]]:
    """Read "name <= 1", "1 < name" or "1 <= name <= 2", or the same with the signs reversed."""
    sign = r"\s*(<=?|>=?|[≤≥])\s*"
    before = re.fullmatch(rf"([^<>≤≥]+?){sign}(.+)", text.strip())
    first = _finite_number(before[1]) if before else None
    rest = before[3] if before and first is not None else text.strip()
    after = re.fullmatch(rf"(.+?){sign}([^<>≤≥=]+)", rest)
    last = _finite_number(after[3]) if after else None
    name = after[1] if after and last is not None else rest

    # Whether each number is the lower end.
    ends = {before[2][0] in "<≤": first} if before and first is not None else {}
    if after and last is not None:
        ends[after[2][0] in ">≥"] = last
    if not ends or len(ends) < (first is not None) + (last is not None):
        raise InputError(
            f"Cannot read the limit {text!r}. Compare one target with a number.",
            Fix("For example, set {}.", Option("limits", {"cost": (None, 0.06)})),
        )
    return name, (ends.get(True), ends.get(False))


def _finite_number(text: str) -> float | None:
    from credent._io.tables.notation import parse_number  # it imports pandas, which help does not

    value = None if "," in text else parse_number(text, ".")
    return value if value is not None and math.isfinite(value) else None


def _write_goals(goals: Goals) -> Iterator[str]:
    for name, aim in goals.items():
        if isinstance(aim, dict):
            yield from _write_goals({x: y for x, y in aim.items() if not math.isnan(y)})
        else:
            text = ",".join(map(write_value, aim if isinstance(aim, tuple) else [aim]))
            yield f"{name}={text}" if name else text


def _write_limits(limits: Limits) -> Iterator[str]:
    for name, ends in limits.items():
        for sign, end in zip((">=", "<="), ends, strict=True):
            if end is not None:
                yield f"{name}{sign}{write_value(end)}"


GOALS = OptionType(
    "dict by target", "TARGET=AIM", "a goal for each target", read_goals, _write_goals, repeats=True
)
LIMITS = OptionType(
    "dict of (low, high) by target",
    "TEXT",
    "a lowest and a highest value for each target, of which one may be open",
    read_limits,
    _write_limits,
    repeats=True,
)
