"""The goals of an optimisation, as one score for each setting."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from credent._decisions.process import Process
from credent._decisions.reliability import Moments
from credent._design.goals import CORRECT_GOAL, Goals
from credent._design.matching import by_point, joined_goals
from credent._io.tables.names import list_names
from credent._messages import Fix, InputError, Note, Option, describe_aims
from credent._types import Array

# For a value to hit, an sd over the variation costs as much as a miss of this many sds. That seldom
# moves the mean off the value, but chooses the steadiest of the settings that reach it.
SPREAD_WEIGHT = 0.5
NEAR_MISS = 1e-3  # of a result's range, by which a search may stop short of a value


class Objective:
    """results: the names of those that it needs, in the order in which `scores` takes them."""

    def __init__(self, process: Process, goal: Any) -> None:
        if not isinstance(goal, Mapping):
            goal = {_only_result(process): goal}
        goal = dict(by_point(goal, partial(_names_of, process)))
        self._aims, matches = joined_goals(goal)
        if any(aim in ("explore", "boundary") for aim in self._aims.values()):
            raise InputError("An optimum needs a goal of 'max', 'min' or a value.", CORRECT_GOAL)
        self._goals = Goals.of(dict(enumerate(self._aims.values())), {})
        self._matches, self.results = {match.name: match for match in matches}, list(goal)

    def __str__(self) -> str:
        return describe_aims(self._aims)

    def scores(self, moments: Moments, reference: Moments) -> Array:
        """Score each setting. Higher is better.

        Several goals are balanced by the product of their gains over the worst in the `reference`.
        That is the geometric mean of linear desirabilities (Derringer and Suich 1980).
        """
        utilities = self._utilities(moments)
        if utilities.shape[1] > 1:
            gains = utilities - np.fmin.reduce(self._utilities(reference))
            utilities = np.log(np.maximum(gains, np.finfo(float).tiny))
        return np.nan_to_num(utilities.sum(axis=1), nan=-np.inf)

    def notes_on_reach(self, moments: Moments) -> Iterator[Note]:
        """Warn of each value to hit that lies beyond the means of all these settings."""
        for name, aim in self._aims.items():
            if isinstance(aim, str):
                continue
            means = moments.means[:, self.results.index(name)]
            low, high = np.fmin.reduce(means), np.fmax.reduce(means)
            if abs((nearest := np.clip(aim, low, high)) - aim) > NEAR_MISS * (high - low):
                text = f"No setting brings {name} to {aim:g}. The nearest mean is {nearest:.4g}."
                yield Note(text, Fix("Widen {}.", Option("space")))

    def _utilities(self, moments: Moments) -> Array:
        values, spreads = np.zeros((2, len(moments.means), len(self._aims)))
        for i, (name, aim) in enumerate(self._aims.items()):
            if match := self._matches.get(name):
                places = list(map(self.results.index, match.points))
                values[:, i] = match.distances(moments.means[:, places])
            else:
                place = self.results.index(name)
                values[:, i] = moments.means[:, place]
                spreads[:, i] = 0 if isinstance(aim, str) else moments.spreads[:, place]
        return self._goals.utilities(values) - SPREAD_WEIGHT * spreads


def _names_of(process: Process, pattern: Any) -> list[str]:
    return [process.results[i] for i in process.positions_of(pattern, "goal")]


def _only_result(process: Process) -> str:
    """Return the target that a goal without a name is about."""
    derived, limited = process.space._derived.names, process.specification.limits
    targets = [name for name in process.results if name not in derived]
    without_limit = [name for name in targets if name not in limited]
    if len(choices := targets if len(targets) == 1 else without_limit) != 1:
        raise InputError(
            f"The goal must name one of the model's results, which are {list_names(targets)}.",
            Fix("For example, set {}.", Option("goal", {targets[-1]: "max"})),
        )
    return choices[0]
