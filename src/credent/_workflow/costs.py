"""What each result costs: as an option, in a first design, and in a round's summary."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from credent._messages import Fix, InputError, Option
from credent._option_types import POSITIVE, OptionType, as_list, write_value

MEASURE = "measure"  # the column of a batch that names the result to take


def read_costs(given: Any) -> dict[str, float]:
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        pairs = [str(text).rpartition("=")[::2] for text in as_list(given)]
    return cost_by_target((write_value(name).strip(), POSITIVE.read(cost)) for name, cost in pairs)


def cost_by_target(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    costs: dict[str, float] = {}
    for name, cost in pairs:
        if not name or name in costs:
            raise InputError(
                f"There are two costs for {name!r}." if name else "A cost names no target.",
                Fix("Name each target once in {}.", Option("costs")),
            )
        costs[name] = cost
    return costs


def describe_spending(measure: list[str], costs: Mapping[str, float], budget: float) -> str:
    """Say what a batch measures, and what it costs."""
    counts = ", ".join(f"{n:,} of {name}" for name, n in Counter(measure).items())
    total = sum(map(costs.__getitem__, measure))
    text = f"Measurements in the batch: {counts}. It costs {total:.6g}"
    return f"{text} of the budget of {budget:.6g}." if math.isfinite(budget) else f"{text}."


def budget_too_small(budget: float, name: str, cost: float) -> InputError:
    return InputError(
        f"The next result to measure is {name}, and it costs {cost:g}, which is more than the "
        f"budget of {budget:g}.",
        Fix("Raise {}.", Option("budget")),
    )


COSTS = OptionType(
    "dict of float by target",
    "TARGET=NUMBER",
    "a number above 0 for each target",
    read_costs,
    lambda costs: (f"{name}={write_value(cost)}" for name, cost in costs.items()),
    repeats=True,
)
