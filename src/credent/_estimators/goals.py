"""Read the goals and limits of `suggest` and `propose` against a fit's targets."""

from collections.abc import Mapping, Sequence
from typing import Any

from credent._data.curves import matching
from credent._data.limits import read_limits
from credent._data.problem import Targets, output_names
from credent._design.goals import CORRECT_GOAL, Goals
from credent._design.matching import CurveMatch, by_point, joined_goals
from credent._messages import Fix, InputError, Option

NO_RESULT_IN_GOALS = "The goals and limits concern only the inputs, so there is nothing to measure."


def read_goals(
    targets: Targets, goal: Any, target: Any, limits: Any, derived: Sequence[str]
) -> tuple[Goals, dict[int, CurveMatch], dict[int, str]]:
    """Return the goals, the curves to match by their outputs, and the outputs' names.

    The distances from curves follow the targets. Derived quantities have negative outputs.
    """
    extra = {name: -place for place, name in enumerate(derived, 1)}

    def find(pattern: Any) -> list[Any]:
        return (targets.scales and matching(str(pattern), targets.names)) or [pattern]

    def position(name: Any, what: str) -> int:
        return extra.get(name) or next(iter(by_position(targets, {name: None}, what)))

    limited = {position(x, "limits"): ends for x, ends in _limits(targets, limits, derived).items()}
    matches: dict[int, CurveMatch] = {}
    without_limit = set(range(len(targets.names))) - set(limited)
    if isinstance(goal, Mapping):
        if target is not None:
            raise InputError(
                "A dict of goals names its own targets.", Fix("Leave out {}.", Option("target"))
            )
        goal = dict(by_point(goal, find))
        for name in goal:
            position(name, "goal")  # refuses an unknown name
        goal, found = (goal, []) if targets.scales is None else joined_goals(goal)
        matches = dict(enumerate(found, len(targets.names)))
        extra |= {match.name: output for output, match in matches.items()}
        aims = {position(name, "goal"): aim for name, aim in goal.items()}
    elif target is None and isinstance(goal, str) and goal == "boundary":
        aims = dict.fromkeys(limited or [0], goal)
    elif target is None and len(targets.names) > 1 and len(without_limit) == 1:
        aims = {without_limit.pop(): goal}
    else:
        aims = {_position(targets, target): goal}
    goals = Goals.of(aims, limited)
    for output, aim in zip(goals.outputs, goals.aims, strict=False):
        if output >= 0 and not isinstance(aim, str):
            _check_is_attainable(targets, output, aim)
    names = dict(enumerate(output_names(targets)))
    return goals, matches, names | {output: name for name, output in extra.items()}


def by_position(targets: Targets, by_name: Mapping[Any, Any], what: str) -> dict[int, Any]:
    try:
        return {_position(targets, name): value for name, value in by_name.items()}
    except ValueError as error:
        raise ValueError(f"In {what}, each {error}") from None


def _limits(
    targets: Targets, limits: Any, derived: Sequence[str]
) -> dict[Any, tuple[float, float]]:
    """Return (low, high) by the name of a target or a derived quantity, or by a class."""
    if limits is None or (isinstance(limits, Mapping) and not limits):
        return {}
    is_of_classes = targets.scales is None and isinstance(limits, Mapping)
    names = list(limits) if is_of_classes else [*targets.names, *derived]
    return {names[i]: ends for i, ends in read_limits(limits, list(map(str, names))).items()}


def _position(targets: Targets, name: Any) -> int:
    """Find a target or a class. A column's label, such as the number 600, is kept as text."""
    return targets.position(name if name is None or targets.scales is None else str(name))


def _check_is_attainable(targets: Targets, output: int, aim: float) -> None:
    if targets.scales is None and not 0 <= aim <= 1:
        raise InputError(
            f"For classes, a numeric goal is a probability from 0 to 1; got {aim:g}.", CORRECT_GOAL
        )
    if targets.scales and (link := targets.scales[output].link) and aim < link.lowest:
        raise InputError(
            f"The target is always above {link.lowest:g}, so its goal cannot be {aim:g}.",
            CORRECT_GOAL,
        )
