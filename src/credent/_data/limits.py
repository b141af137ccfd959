"""Limits on a model's targets, as `probability` takes them."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from credent._data.curves import matching
from credent._messages import Fix, InputError, Option

MAX_NAMES_SHOWN = 8


def read_limits(limits: Any, names: Sequence[str]) -> dict[int, tuple[float, float]]:
    """Return (low, high) by a target's position. Several limits on one target all apply."""
    if not isinstance(limits, Mapping) or not limits:
        raise ValueError(f"limits must be a dict of (low, high) by target; got {limits!r}.")
    ranges: dict[int, tuple[float, float]] = {}
    for key, ends in limits.items():
        low, high = _read_ends(key, ends)
        for target in positions_of(key, names, "limits"):
            earlier = ranges.get(target, (low, high))
            ranges[target] = max(low, earlier[0]), min(high, earlier[1])
    return ranges


def positions_of(pattern: Any, names: Sequence[str], option: str) -> list[int]:
    """Find the targets that a name or a pattern stands for, which an `option` gave."""
    if found := matching(str(pattern), names):
        return [names.index(name) for name in found]
    shown = ", ".join(map(repr, names[:MAX_NAMES_SHOWN]))
    more = f" and {len(names) - MAX_NAMES_SHOWN:,} more" if len(names) > MAX_NAMES_SHOWN else ""
    raise InputError(
        f"The model has no target {str(pattern)!r}. Its targets are {shown}{more}.",
        Fix("Correct {}.", Option(option)),
    )


def _read_ends(key: Any, ends: Any) -> tuple[float, float]:
    if isinstance(ends, tuple | list) and len(ends) == 2:
        low = -math.inf if ends[0] is None else ends[0]
        high = math.inf if ends[1] is None else ends[1]
        if isinstance(low, Real) and isinstance(high, Real) and float(low) <= float(high):
            return float(low), float(high)
    raise InputError(
        f"The limit on {str(key)!r} must be (low, high), with low at most high and None for an "
        f"open end; got {ends!r}.",
        Fix("Correct {}.", Option("limits")),
    )
