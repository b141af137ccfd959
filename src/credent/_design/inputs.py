"""The forms in which a user declares an input, and the axis that each form stands for.

Every form is first checked and rewritten as a declaration: a dict of plain values that TOML can
hold. It has either `values`, or `low`, `high` and an optional `step`, with `log` only if it is true
and `scatter` only if it is above 0. Or it has a `distribution` and that one's parameters.
"""

import math
from collections.abc import Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from credent._design.axes import Axis, Categories, Levels, Range
from credent._design.distributions import Distributed, fields_of, frozen_of, is_frozen

MAX_LEVELS = 1_000_000  # every level of an input is held in memory
EXAMPLE = 'heat = {low = 100, high = 200, step = 20} or gas = ["air", "argon"]'

Declaration = dict[str, Any]


def declare(name: str, given: Any, log: bool, scatter: Any = None) -> Declaration:
    """Check an input in any accepted form, and return its declaration."""
    if isinstance(given, Mapping):
        fields = dict(given)
        is_log = fields.pop("log", False)
        if not isinstance(is_log, bool):
            raise ValueError(f"`log` of input {name!r} must be true or false.")
        own_scatter = fields.pop("scatter", None)
        log, scatter = log or is_log, own_scatter if scatter is None else scatter
    else:
        fields = _as_fields(name, given)

    if "distribution" in fields:
        if log or scatter is not None:
            raise ValueError(
                f"Input {name!r} has a distribution, so it cannot also have `log` or `scatter`."
            )
        return _checked_distribution(name, fields)
    if fields.keys() == {"values"}:
        declaration: Declaration = {"values": _checked_values(name, fields["values"])}
    elif fields.keys() - {"step"} == {"low", "high"}:
        declaration = _checked_range(name, fields)
    else:
        raise ValueError(
            f"Input {name!r} must be a list, or have a `low` and a `high`, and optionally a "
            f"`step`, `scatter` or `log = true`, or have a `distribution`, as in {EXAMPLE}."
        )
    values = declaration.get("values") or [declaration["low"]]
    if log:
        if not all(_is_number(value) and value > 0 for value in values):
            raise ValueError(f"Input {name!r} is on a log scale, so it must hold numbers above 0.")
        declaration["log"] = True
    if scatter is not None:
        if not all(map(_is_number, values)):
            raise ValueError(f"Input {name!r} holds categories, so it cannot have `scatter`.")
        if not _is_finite_number(scatter) or scatter < 0:
            raise ValueError(f"`scatter` of input {name!r} is an sd: a finite number, 0 or more.")
        declaration |= {"scatter": _plain_number(scatter)} if scatter else {}
    return declaration


def build_axis(name: str, declaration: Declaration) -> Axis:
    log = "log" in declaration
    match declaration:
        case {"distribution": _}:
            return Distributed.of(frozen_of(name, declaration))
        case {"values": values} if all(map(_is_number, values)):
            return Levels(np.array(values), log)
        case {"values": labels}:
            return Categories(labels)
        case {"low": low, "high": high, "step": step}:
            # Decimal arithmetic makes three steps of 0.1 equal 0.3.
            first, last, stride = (Decimal(repr(x)) for x in (low, high, step))
            kind = int if isinstance(low + step, int) and math.ulp(high) <= 1 else float
            count = int((last - first) / stride) + 1
            return Levels(np.unique([kind(first + i * stride) for i in range(count)]), log)
    return Range(float(declaration["low"]), float(declaration["high"]), log)


def describe(declaration: Declaration) -> str:
    """Say in a few words which values an input may take."""
    if "distribution" in declaration:
        (_, kind), *parameters = declaration.items()
        return ", ".join([f"not controlled: {kind}", *(f"{x} {y:g}" for x, y in parameters)])
    if "values" in declaration:
        values = declaration["values"]
        text = ", ".join(map(str, values[:12]))
        if len(values) > 12:
            text += f", … ({len(values):,} in all)"
    else:
        text = f"{declaration['low']} to {declaration['high']}"
    if "step" in declaration:
        text += f" in steps of {declaration['step']}"
    if "log" in declaration:
        text += ", on a log scale"
    if "scatter" in declaration:
        text += f", with a scatter (sd) of {declaration['scatter']}"
    return text


def _as_fields(name: str, given: Any) -> dict[str, Any]:
    """Rewrite the short forms: a single value, a pair of ends, a `range`, a list, and so on."""
    if is_frozen(given):
        return fields_of(name, given)
    if isinstance(given, str | Real):
        return {"values": [given]}
    if isinstance(given, range) and given:
        low, high = sorted((given[0], given[-1]))
        return {"low": low, "high": high, "step": abs(given.step)}
    if isinstance(given, tuple) and all(map(_is_number, given)) and len(set(given)) > 1:
        if len(given) != 2:
            raise ValueError(
                f"Input {name!r} is a tuple of {len(given)} numbers, but a range is (low, high), "
                "with the lower end first. Give separate values as a list."
            )
        return {"low": given[0], "high": given[1]}
    return {"values": given}


def _checked_numbers(name: str, fields: dict[str, Any]) -> dict[str, int | float]:
    for key, value in fields.items():
        if not _is_finite_number(value):
            raise ValueError(f"`{key}` of input {name!r} must be a finite number, below 1e308.")
    return {key: _plain_number(value) for key, value in fields.items()}


def _checked_distribution(name: str, fields: dict[str, Any]) -> Declaration:
    kind = fields.pop("distribution")
    frozen_of(name, declaration := {"distribution": kind} | _checked_numbers(name, fields))
    return declaration


def _checked_range(name: str, fields: dict[str, Any]) -> Declaration:
    fields = _checked_numbers(name, fields)
    low, high = fields["low"], fields["high"]
    if low > high:
        raise ValueError(
            f"Input {name!r} runs from {low} to {high}. Give the lower end first, or give "
            "separate values as a list."
        )
    if math.isinf(high - low):
        raise ValueError(f"Input {name!r} is too wide: its width must be a finite number.")
    if "step" not in fields:
        return {"low": low, "high": high} if low < high else {"values": [low]}
    step = fields["step"]
    if step <= 0:
        raise ValueError(f"`step` of input {name!r} must be above 0; got {step}.")
    if (high - low) / step >= MAX_LEVELS:
        raise ValueError(
            f"Input {name!r} must have 1 to {MAX_LEVELS:,} steps. Give only its low and high ends."
        )
    return {"low": low, "high": high, "step": step}


def _checked_values(name: str, given: Any) -> list[Any]:
    """Return the distinct values: numbers in ascending order, or labels in the order given."""
    is_listed = isinstance(given, tuple | list | range | np.ndarray | pd.Series | pd.Index)
    if not is_listed or getattr(given, "ndim", 1) != 1:
        raise ValueError(
            f"Input {name!r} must be (low, high), a range of steps, a list of values or a single "
            f"value, or a frozen distribution of scipy.stats; got a {type(given).__name__}."
        )
    values = list(given[: MAX_LEVELS + 1])
    if len(values) > MAX_LEVELS:
        raise ValueError(f"Input {name!r} has over {MAX_LEVELS:,} steps. Give it as (low, high).")
    if not values or any(pd.isna(value) is True for value in values):
        raise ValueError(f"Input {name!r} is empty or has a gap. Give the values that it may take.")
    if not all(map(np.isscalar, values)):
        raise ValueError(f"Input {name!r} must hold only numbers or labels. Write a date as text.")
    if not all(_is_finite_number(value) for value in values if _is_number(value)):
        raise ValueError(f"Input {name!r} needs finite values, below 1e308.")
    if all(map(_is_number, values)):
        return np.unique([_plain_number(value) for value in values]).tolist()
    return list({str(label): _plain_label(label) for label in values}.values())


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_finite_number(value: Any) -> bool:
    try:
        return _is_number(value) and math.isfinite(value)
    except OverflowError:  # an integer beyond the range of floats
        return False


def _plain_number(value: Any) -> int | float:
    """Convert to a built-in number. An integer stays one only if a float holds it exactly."""
    is_exact_integer = isinstance(value, Integral) and math.ulp(float(value)) <= 1
    return int(value) if is_exact_integer else float(value)


def _plain_label(value: Any) -> bool | int | float | str:
    """Convert to a type that TOML has."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    return _plain_number(value) if _is_number(value) else str(value)
