"""A fit's predictions around one design point."""

import copy
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from credent._analysis.predictive import (
    PredictiveDistribution,
    class_probabilities,
    prediction_draws,
)
from credent._analysis.scores import LEVEL, central_interval
from credent._data.classes import Classes
from credent._design.mixtures import find_mixtures
from credent._fitting.fit import Fit
from credent._fitting.functions import predictive_distribution
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows, spread_out
from credent._models.scale import Scales
from credent._types import Array

# The sizes are chosen so that a drag redraws within 100 ms.
MAX_ROWS = 2000  # of the table, from which the ranges and the typical point are taken
MAX_LEVELS = 300  # offered for a category
LEVELS_DRAWN = 12  # in a category's plot
DRAWS, DRAFT_DRAWS = 400, 24  # behind a plot at rest, and during a drag
GRID_SIZE, DRAFT_GRID_SIZE = 25, 13  # along a curve, likewise
NOVEL = 0.99  # a point with a higher novelty counts as outside the data

DesignPoint = dict[str, float]
"""The value of each input: a number, or the position of a level."""


@dataclass(frozen=True)
class InputRange:
    """An input with a range, or with `levels`, the commonest first. Dates are levels."""

    name: str
    low: float
    high: float
    is_log: bool = False
    levels: Sequence[Any] = ()

    def grid(self, value: float, n_points: int) -> Array:
        """Return points over the range, extended to include `value`."""
        if self.levels:
            return np.union1d(np.arange(min(len(self.levels), LEVELS_DRAWN)), [value])
        low, high = min(self.low, value), max(self.high, value)
        return (np.geomspace if self.is_log and low > 0 else np.linspace)(low, high, n_points)


class WhatIf:
    """An `output` is the position of a target, or of a class."""

    def __init__(self, fit: Fit) -> None:
        self.fit, problem = fit, fit.problem
        self._encoded = problem.data.inputs[some_rows(len(problem.data), MAX_ROWS)]
        measured = problem.inputs.decode(self._encoded)
        self.ranges = {x.name: _input_range(x, measured[x.name]) for x in problem.inputs.columns}
        self.seen = pd.DataFrame(
            {x: _positions(input_range, measured[x]) for x, input_range in self.ranges.items()}
        )
        self.mixtures = find_mixtures(measured)
        self.outputs = list(map(str, getattr(problem.targets, "labels", problem.targets.names)))
        self._thinned, self._grid_size = _Thinned(fit.posterior, DRAWS), GRID_SIZE

    @property
    def is_of_classes(self) -> bool:
        return isinstance(self.fit.problem.targets, Classes)

    def as_draft(self) -> Self:
        """Return a copy with rougher plots, which are fast enough to follow a drag."""
        draft = copy.copy(self)
        draft._thinned, draft._grid_size = (
            _Thinned(self.fit.posterior, DRAFT_DRAWS),
            DRAFT_GRID_SIZE,
        )
        return draft

    def typical(self) -> DesignPoint:
        """Return the measured row that is nearest to the median of them all."""
        distances = np.abs(self._encoded - np.median(self._encoded, axis=0)).sum(axis=1)
        row = self.seen.iloc[int(distances.argmin())].fillna(self.seen.median()).fillna(0)
        point = {name: float(f"{value:.6g}") for name, value in row.items()}
        return self._varied(point, {}, ()).iloc[0].to_dict()

    def moved(
        self, point: DesignPoint, names: Sequence[str], locked: Collection[str]
    ) -> DesignPoint:
        """After these inputs have changed, adjust a mixture's other parts to keep its sum."""
        point, held = dict(point), set(locked)
        for name in names:
            for mixture in self.mixtures:
                if name in mixture.parts:
                    point[name] = np.clip(point[name], *mixture.feasible_range(point, name, held))
            held.add(name)
        changes = {name: np.array([point[name]]) for name in names}
        return self._varied(point, changes, locked).iloc[0].to_dict() if names else point

    def rows(self, points: pd.DataFrame) -> pd.DataFrame:
        """Convert design points to the model's input rows."""
        return pd.DataFrame(
            {
                name: pd.Series(input_range.levels).take(x.astype(int)).array
                if input_range.levels
                else x
                for (name, input_range), x in zip(
                    self.ranges.items(), points.to_numpy().T, strict=True
                )
            }
        )

    def row(self, point: DesignPoint) -> pd.DataFrame:
        return self.rows(pd.DataFrame([point])[list(self.ranges)])

    def curves(
        self, point: DesignPoint, names: Sequence[str], output: int, locked: Collection[str]
    ) -> dict[str, Array]:
        """For each input, (4, point): its values, and the median, lower and upper end there."""
        grids = {name: self.ranges[name].grid(point[name], self._grid_size) for name in names}
        each = [self._varied(point, {name: grid}, locked) for name, grid in grids.items()]
        bands = self._bands(pd.concat(each), output)
        parts = np.split(bands, np.cumsum(list(map(len, each)))[:-1], axis=1)
        return {x: np.vstack([grids[x], part]) for x, part in zip(grids, parts, strict=True)}

    def surface(
        self, point: DesignPoint, across: str, up: str, output: int, locked: Collection[str]
    ) -> dict[str, Array]:
        """Over a grid (up, across) of two inputs: the median, and whether it has left the data."""
        x, y = (self.ranges[name].grid(point[name], self._grid_size) for name in (across, up))
        points = self._varied(point, {across: np.tile(x, len(y)), up: y.repeat(len(x))}, locked)
        is_far = self.fit.novelty(self.fit.encode(self.rows(points.fillna(0)))) > NOVEL
        median = self._bands(points, output)[0].reshape(len(y), len(x))
        return {"x": x, "y": y, "median": median, "is_far": is_far.reshape(median.shape)}

    def prediction(self, point: DesignPoint, output: int) -> dict[str, Any]:
        """Predict from all the draws, with a histogram or the classes' probabilities."""
        row = self.row(point)
        if self.is_of_classes:
            chances = class_probabilities(self.fit.posterior, self.fit.encode(row))[0]
            _, lower, upper = self._bands(pd.DataFrame([point]), output)[:, 0]
            return {"mean": chances[output], "lower": lower, "upper": upper, "chances": chances}
        dist = self._distribution(row)
        lower, upper = np.reshape(dist.interval(LEVEL), (2, -1))[:, output]
        recording = cast(Scales, self.fit.problem.targets.scales)[output].recording
        ends = np.array([lower, upper]) + 0.6 * (upper - lower or 1) * np.array([-1, 1])
        ends = ends.clip(recording.low, recording.high)
        edges, n_steps = np.linspace(ends[0], ends[1], 2 * self._grid_size + 1), 2 * self._grid_size
        if self.fit.posterior.family.name == "count":
            edges = np.arange(
                max(round(ends[0]), 0) - 0.5, ends[1] + 1, np.ptp(ends) // n_steps + 1
            )
        edges[0] -= 1e-6 * np.ptp(edges)  # so that values at a bound are counted
        below = self._below(row, edges, output)
        summary = {"mean": np.ravel(dist.mean)[output], "lower": lower, "upper": upper}
        return summary | {"edges": edges, "chances": np.diff(below)}

    def chance_above(self, point: DesignPoint, limit: float, output: int) -> float:
        return 1 - float(np.ravel(self._distribution(self.row(point)).cdf(limit))[output])

    def extrapolation(self, point: DesignPoint) -> tuple[list[str], bool]:
        """Return the inputs that are out of range, and whether the point is far from all rows."""
        row, encoding = self.row(point), self.fit.problem.inputs
        beyond = [x.name for x in self.ranges.values() if not x.low <= point[x.name] <= x.high]
        return beyond, bool(self.fit.novelty(encoding.encode_new(row))[0] > NOVEL)

    def span(self, output: int) -> tuple[float, float]:
        """Return the lowest and the highest observed value."""
        if isinstance(targets := self.fit.problem.targets, Classes):
            return 0.0, 1.0
        values = targets.decode(self.fit.problem.data[: MAX_ROWS * 50]).values[:, output]
        return float(np.nanmin(values)), float(np.nanmax(values))

    def _varied(
        self, point: DesignPoint, changes: dict[str, Array], locked: Collection[str]
    ) -> pd.DataFrame:
        size, names = max(map(len, changes.values()), default=1), list(self.ranges)
        values = np.tile([float(point[name]) for name in names], (size, 1))
        for name, changed in changes.items():
            values[:, names.index(name)] = changed
        rows = pd.DataFrame(values, columns=names)
        for mixture in self.mixtures:
            if not changes or changes.keys() & set(mixture.parts):
                rows = mixture.balanced(rows, {*changes, *locked})
        return rows

    def _bands(self, points: pd.DataFrame, output: int) -> Array:
        """Return the median and interval (3, row), with NaN where a mixture is infeasible."""
        is_possible = points.notna().all(axis="columns").to_numpy()
        inputs = self.fit.encode(self.rows(points.fillna(0)))
        if (scales := self.fit.problem.targets.scales) is None:
            bands = central_interval(prediction_draws(self._thinned, inputs, DRAWS))
        else:
            dist = PredictiveDistribution(self._thinned, inputs, scales=scales)
            bands = dist.quantile([0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return np.where(is_possible, bands[..., output], np.nan)

    def _distribution(self, rows: pd.DataFrame) -> PredictiveDistribution:
        return predictive_distribution(self.fit, rows, None, None, n_jobs=1)

    def _below(self, row: pd.DataFrame, values: Array, output: int) -> Array:
        scales = cast(Scales, self.fit.problem.targets.scales)
        inputs = self.fit.encode(row.iloc[np.zeros(len(values), dtype=int)])
        dist = PredictiveDistribution(self._thinned, inputs, scales=scales)
        return dist.cdf(np.repeat(values[:, None], len(self.outputs), axis=1))[:, output]


class _Thinned(Posterior):
    """A subset of a posterior's draws, enough for a plot."""

    def __init__(self, whole: Posterior, n_draws: int) -> None:
        self.family, self._whole = whole.family, whole
        self._draws = spread_out(math.prod(whole.shape), n_draws)

    @property
    def shape(self) -> tuple[int, int]:
        return 1, len(self._draws)

    def raw(self, inputs: Any, draws: slice | Array = slice(None)) -> Array:
        return self._whole.raw(inputs, self._draws[draws])

    def gradients(self, inputs: Any, draws: slice | Array = slice(None)) -> Array:
        return self._whole.gradients(inputs, self._draws[draws])


def _input_range(column: Any, values: pd.Series) -> InputRange:
    if is_numeric_dtype(values) and values.notna().any():
        return InputRange(column.name, column.low, column.high, column.spans_decades)
    counts = values.astype(object).value_counts(dropna=False)
    levels = counts.index[:MAX_LEVELS].tolist()
    return InputRange(column.name, 0, len(levels) - 1, levels=levels)


def _positions(input_range: InputRange, values: pd.Series) -> Array:
    if not input_range.levels:
        return values.to_numpy(dtype=float)
    positions = pd.Index(input_range.levels, dtype=object).get_indexer(values.astype(object))
    return np.where(positions < 0, np.nan, positions)
