"""The text of --goal and --limit."""

import math
import re
from collections.abc import Callable, Sequence

from credent._design.goals import WORDS
from credent._io.tables.notation import parse_number

Resolver = Callable[[str, str], str]
"""From a name as it was typed, and its flag, to the target's own."""


def read_goals(
    texts: Sequence[str], targets: Sequence[str], resolve: Resolver
) -> dict[str, str | float]:
    """`targets` are those of --target. If there is just one, a goal need not name it."""
    goals: dict[str, str | float] = {}
    for text in texts:
        name, _, aim = (part.strip() for part in text.rpartition("="))
        name = name or (targets[0] if len(targets) == 1 else "")
        value = aim.lower() if aim.lower() in WORDS else _number(aim)
        if not name or value is None or name.endswith(("<", ">", "=")):
            raise ValueError(
                f"Cannot read --goal {text!r}. Write a target and what is wanted of it, such as "
                "yield=max, cost=min or pH=7.4. For at most or at least, use --limit."
            )
        if (name := resolve(name, "--goal")) in goals:
            raise ValueError(f"--goal names {name!r} twice. Give each target one goal.")
        goals[name] = value
    return goals


def read_limits(texts: Sequence[str], resolve: Resolver) -> dict[str, tuple[float, float]]:
    limits: dict[str, tuple[float, float]] = {}
    for text in texts:
        name, *ends = _comparison(text)
        earlier = limits.get(name := resolve(name, "--limit"), (-math.inf, math.inf))
        low, high = limits[name] = max(earlier[0], ends[0]), min(earlier[1], ends[1])
        if low >= high:
            raise ValueError(
                f"--limit leaves {name!r} no values. To hit one, use --goal {name}=VALUE."
            )
    return limits


def describe_aims(goals: dict[str, str | float], limits: dict[str, tuple[float, float]]) -> str:
    verbs = {"max": "maximise", "min": "minimise", "explore": "explore"}
    wanted = [
        f"{verbs[x]} {name}" if isinstance(x, str) else f"bring {name} to {x:g}"
        for name, x in goals.items()
    ]
    kept = [
        f"{name} {side} {end:g}"
        for name, ends in limits.items()
        for side, end in zip(("at least", "at most"), ends, strict=True)
        if math.isfinite(end)
    ]
    return " and ".join(wanted) + ", with " * bool(kept) + " and ".join(kept)


def _comparison(text: str) -> tuple[str, float, float]:
    """The name, and its lowest and highest value."""
    parts = [part.strip() for part in re.split("([<>]=?|[≤≥])", text)]
    terms, is_rising = parts[::2], {sign[0] in "<≤" for sign in parts[1::2]}
    if is_rising == {False}:
        terms.reverse()
    match [term if (value := _number(term)) is None else value for term in terms]:
        case _ if len(is_rising) != 1 or not all(terms):
            pass
        case [str(name), float(high)]:
            return name, -math.inf, high
        case [float(low), str(name)]:
            return name, low, math.inf
        case [float(low), str(name), float(high)]:
            return name, low, high
    raise ValueError(
        f"Cannot read --limit {text!r}. Compare one target with a number, in quotes, such as "
        '"cost<=0.06" or "6.8<=pH<=7.4".'
    )


def _number(text: str) -> float | None:
    value = None if "," in text else parse_number(text, ".")
    return value if value is not None and math.isfinite(value) else None
