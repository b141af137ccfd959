"""A goal that is a curve to match. Its many points make one objective: the distance from it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from credent._data.curves import LOG_SPAN, find_curves, matching
from credent._design.goals import CORRECT_GOAL
from credent._messages import InputError
from credent._types import Array

MIN_MEASURED = 0.75  # of the wanted points, for a row to have a distance
LEAST_RATIO = 1e-3  # in logarithms, a smaller value counts as this share of the wanted one


@dataclass(frozen=True, eq=False)
class CurveMatch:
    """The root mean square distance from the `wanted` values of the targets named `points`.

    If those span decades, it is between logarithms, so that the largest do not decide it.
    """

    pattern: str
    points: list[str]
    wanted: Array

    @property
    def name(self) -> str:
        return f"{'log ' * self._is_in_logs}distance from wanted {self.pattern}"

    def distances(self, values: Array) -> Array:
        """Reduce (..., point) to (...). It is NaN where too many points are missing."""
        squares = self._gaps(values) ** 2
        counts = np.sum(~np.isnan(squares), axis=-1)
        counts = np.where(counts >= MIN_MEASURED * len(self.points), counts, np.nan)
        return np.sqrt(np.nansum(squares, axis=-1) / counts)

    def slopes(self, values: Array) -> Array:
        """Return the derivative of `distances` in each point."""
        scale = len(self.points) * self.distances(values).clip(np.finfo(float).tiny)
        slopes, least = self._gaps(values) / scale[..., None], LEAST_RATIO * self.wanted
        return slopes * (values > least) / np.maximum(values, least) if self._is_in_logs else slopes

    def of_rows(self, results: pd.DataFrame) -> pd.Series:
        distances = self.distances(results[self.points].to_numpy(dtype=float))
        return pd.Series(distances, results.index, name=self.name)

    @property
    def _is_in_logs(self) -> bool:
        return bool(0 < LOG_SPAN * self.wanted.min() < self.wanted.max())

    def _gaps(self, values: Array) -> Array:
        if self._is_in_logs:
            return np.log(np.maximum(values / self.wanted, LEAST_RATIO))
        return values - self.wanted


def by_point(
    goals: Mapping[Any, Any], find: Callable[[Any], list[Any]]
) -> Iterator[tuple[Any, Any]]:
    """Yield each target and its aim. `find` gives the targets that a name or a pattern stands for.

    A pattern's aim may be a curve: values by target, or a list in the targets' order.
    """
    for pattern, aim in goals.items():
        if isinstance(aim, pd.DataFrame) and len(aim) == 1:
            aim = aim.iloc[0]
        if isinstance(aim, Mapping | pd.Series):
            points = {x: y for x, y in aim.items() if matching(str(pattern), [str(x)])}
            if not points:
                raise InputError(
                    f"The wanted curve has no point that fits {pattern!r}.", CORRECT_GOAL
                )
            yield from ((find(x)[0], y) for x, y in points.items() if not pd.isna(y))
        elif np.ndim(aim) == 1:
            if len(aim) != len(names := find(pattern)):
                raise InputError(
                    f"The goal for {pattern!r} has {len(aim):,} values, for {len(names):,} "
                    "target(s).",
                    CORRECT_GOAL,
                )
            yield from ((x, y) for x, y in zip(names, aim, strict=True) if not pd.isna(y))
        else:
            yield from ((name, aim) for name in find(pattern))


def joined_goals(goals: Mapping[str, Any]) -> tuple[dict[str, Any], list[CurveMatch]]:
    """Replace the values to hit along each curve by one goal, to minimise the distance."""
    names = [x for x, aim in goals.items() if isinstance(aim, Real) and np.isfinite(float(aim))]
    matches = []
    for curve in find_curves(names):
        points = [names[i] for i in curve.targets]
        matches.append(
            CurveMatch(curve.pattern, points, np.array([goals[x] for x in points], float))
        )
    distances = {point: match.name for match in matches for point in match.points}
    return {distances.get(x, x): "min" if x in distances else goals[x] for x in goals}, matches
