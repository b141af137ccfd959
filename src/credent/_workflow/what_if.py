"""A fit's predictions around one design point of a space."""

import copy
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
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
from credent._data.measurements import Measurements
from credent._data.observations import Observations
from credent._design.axes import Axis, Categories, Levels
from credent._design.distributions import Distributed, quantiles
from credent._design.mixtures import ConstantSum
from credent._design.region import Region
from credent._design.space import Space
from credent._fitting.fit import Fit
from credent._fitting.functions import predictive_distribution
from credent._models.posterior.base import Posterior
from credent._models.posterior.one_target import OneTarget
from credent._models.posterior.thinned import ThinnedPosterior
from credent._models.scale import Scales
from credent._types import Array

# The sizes are chosen so that a drag redraws within 100 ms.
MAX_LEVELS = 300  # offered for an input that the space lacks, such as a date
LEVELS_DRAWN = 20  # in a category's plot
DRAWS, DRAFT_DRAWS = 400, 24  # behind a plot at rest, and during a drag
GRID_SIZE, DRAFT_GRID_SIZE = 25, 13  # along a curve, likewise
MAX_SPAN_ROWS = 100_000
NOVEL = 0.99  # a point with a higher novelty counts as outside the data
ROUNDING = 1e-9  # relative to a mixture's total, or to a rule's limit

DesignPoint = dict[str, float]
"""The value of each input: a number, or the position of a level."""


@dataclass(frozen=True)
class InputRange:
    """An input with a range, which may have `steps`, or with `levels`. Dates are levels."""

    name: str
    low: float
    high: float
    is_log: bool = False
    levels: Sequence[Any] = ()
    steps: Levels | None = None

    def nearest(self, value: float) -> float:
        if self.steps is not None:
            return float(self.steps.nearest(np.array(value)))
        return float(np.clip(round(value) if self.levels else value, self.low, self.high))

    def grid(self, value: float, n_points: int) -> Array:
        if self.levels:
            return np.union1d(np.arange(min(len(self.levels), LEVELS_DRAWN)), [value])
        if self.steps is not None and self.steps.size <= n_points:
            return self.steps.values.astype(float)
        return (np.geomspace if self.is_log else np.linspace)(self.low, self.high, n_points)


class WhatIf:
    """Every prediction is the mean. An `output` is the position of a target, or of a class.

    Counts with an exposure are rates, with the scatter that they have over the median exposure.

    measured: some of the training rows, with the table's own values.
    space: the values and rules of some of the inputs. Any other keeps to its measured values.
    mixtures: the space's rules that fix a sum, which a move keeps by adjusting the other parts.
    """

    def __init__(
        self,
        fit: Fit,
        measured: pd.DataFrame,
        space: Space | None = None,
        mixtures: Sequence[ConstantSum] = (),
    ) -> None:
        self.fit, self.space, self.mixtures, problem = fit, space, mixtures, fit.problem
        axes = dict(zip(space._names, space._axes, strict=True)) if space else {}
        self.ranges = {
            column.name: _input_range(column, measured[column.name], axes.get(column.name))
            for column in problem.inputs.columns
        }
        self.seen = pd.DataFrame(
            {name: _positions(each, measured[name]) for name, each in self.ranges.items()},
            measured.index,
        )
        self.outputs = list(map(str, getattr(problem.targets, "labels", problem.targets.names)))
        self._measured = measured[list(self.ranges)]
        self._thinned, self._grid_size = ThinnedPosterior(fit.posterior, DRAWS), GRID_SIZE

    @property
    def is_of_classes(self) -> bool:
        return isinstance(self.fit.problem.targets, Classes)

    def as_draft(self, n_draws: int = DRAFT_DRAWS) -> Self:
        """Return a copy with rougher plots, which are fast enough to follow a drag."""
        draft = copy.copy(self)
        draft._thinned = ThinnedPosterior(self.fit.posterior, n_draws)
        draft._grid_size = DRAFT_GRID_SIZE
        return draft

    def typical(self) -> DesignPoint:
        """Return the measured row nearest to the median, among those that meet the rules."""
        rows = self.seen.fillna(self.seen.median()).fillna(0)
        distances = np.abs(self._encoded - np.median(self._encoded, axis=0)).sum(axis=1)
        is_allowed = self._are_allowed(rows)
        best = np.lexsort((distances, self.seen.isna().any(axis="columns"), ~is_allowed))[0]
        return self.moved(rows.iloc[best].to_dict(), {}, ())

    def moved(
        self, point: DesignPoint, changes: DesignPoint, locked: Collection[str]
    ) -> DesignPoint:
        """Make the changes as far as the space and the locks allow, and keep each mixture's sum."""
        point = {name: each.nearest(point[name]) for name, each in self.ranges.items()}
        held = set(locked)
        for name in changes:
            if name not in locked:
                point[name] = self.ranges[name].nearest(
                    float(np.clip(changes[name], *self._reach(point, name, held)))
                )
                held.add(name)
        for mixture in self.mixtures:
            point |= self._settled(mixture, point, held)
        return point

    def rows(self, points: pd.DataFrame) -> pd.DataFrame:
        """Convert design points to the model's input rows."""
        columns = zip(self.ranges.items(), points.to_numpy(dtype=float).T, strict=True)
        return pd.DataFrame(
            {
                name: pd.Series(each.levels).take(x.astype(int)).array if each.levels else x
                for (name, each), x in columns
            }
        )

    def row(self, point: DesignPoint) -> pd.DataFrame:
        return self.rows(self._frame(point))

    def curves(
        self, point: DesignPoint, names: Sequence[str], output: int, locked: Collection[str]
    ) -> dict[str, Array]:
        """For each input, (4, point): its values, and the mean, lower and upper end there."""
        grids = {name: self.ranges[name].grid(point[name], self._grid_size) for name in names}
        each = [self._varied(point, {name: grid}, locked) for name, grid in grids.items()]
        if not each:
            return {}
        bands = self._bands(pd.DataFrame(np.vstack(each), columns=list(self.ranges)), output)
        parts = np.split(bands, np.cumsum(list(map(len, each)))[:-1], axis=1)
        return {x: np.vstack([grids[x], part]) for x, part in zip(grids, parts, strict=True)}

    def by_effect(self, point: DesignPoint, names: Sequence[str], output: int) -> list[str]:
        """Order the inputs by how far each moves the prediction from this point, the most first."""
        curves = self.as_draft().curves(point, names, output, ())
        return sorted(names, key=lambda name: -np.nan_to_num(pd.Series(curves[name][1]).std()))

    def surface(
        self, point: DesignPoint, across: str, up: str, output: int, locked: Collection[str]
    ) -> dict[str, Array]:
        """Over a grid (up, across): the mean, or NaN against a rule, and where data are far."""
        x, y = (self.ranges[name].grid(point[name], self._grid_size) for name in (across, up))
        changes = {across: np.tile(x, len(y)), up: y.repeat(len(x))}
        points = pd.DataFrame(self._varied(point, changes, locked), columns=list(self.ranges))
        is_allowed = points.notna().all(axis="columns") & self._are_allowed(points.fillna(0))
        points = points.fillna(point)
        is_far = self.fit.novelty(self.fit.encode(self.rows(points))) > NOVEL
        mean = np.where(is_allowed, self._mean(points, output), np.nan).reshape(len(y), len(x))
        return {
            "x": x,
            "y": y,
            "mean": mean,
            "is_far": (is_far & is_allowed.to_numpy()).reshape(mean.shape),
        }

    def means(self, points: pd.DataFrame) -> Array:
        """Return (point, output), from as many draws as the plots use."""
        inputs = self.fit.encode(self.rows(points))
        if self.is_of_classes:
            return class_probabilities(self._thinned, inputs)
        return self._distribution(self._thinned, inputs).mean / self._exposure

    def prediction(self, point: DesignPoint) -> Array:
        """Return (3, output): the mean, lower and upper end, as `predict` gives them."""
        inputs = self.fit.encode(self.row(point))
        if self.is_of_classes:
            ends = central_interval(prediction_draws(self._thinned, inputs, DRAWS))[1:, 0]
            return np.vstack([class_probabilities(self.fit.posterior, inputs)[0], ends])
        dist = self._distribution(self.fit.posterior, inputs)
        return np.vstack([dist.mean, *dist.interval(LEVEL)]) / self._exposure

    def histogram(
        self, point: DesignPoint, output: int, lower: float, upper: float
    ) -> tuple[Array, Array]:
        """Return the edges of bins around this interval, and each bin's chance."""
        recording, n_bins = self._scales[output].recording, 2 * self._grid_size
        is_log, exposure = self.is_log(output) and lower > 0, self._exposure[output]
        ends = np.log([lower, upper]) if is_log else np.array([lower, upper]) * exposure
        ends = ends + 0.6 * (np.ptp(ends) or 1) * np.array([-1, 1])
        ends = (np.exp(ends) if is_log else ends).clip(recording.low, recording.high)
        edges = (np.geomspace if is_log else np.linspace)(ends[0], ends[1], n_bins + 1)
        if self.fit.posterior.family.name == "count":
            edges = np.arange(max(round(ends[0]), 0) - 0.5, ends[1] + 1, np.ptp(ends) // n_bins + 1)
        else:
            edges[0] -= 1e-6 * (edges[1] - edges[0])  # so that values at a bound are counted
        inputs = self.fit.encode(self.row(point).iloc[np.zeros(len(edges), dtype=int)])
        below = self._of_output(inputs, output).cdf(edges)
        return edges / exposure, np.diff(below)

    def chance_within(
        self, point: DesignPoint, limits: Mapping[int, tuple[float | None, float | None]]
    ) -> float:
        """Return the chance that a measurement meets all the `limits`, which are by output."""
        exposure = None if self._observed.exposure is None else self._exposure[None]
        dist = predictive_distribution(self.fit, self.row(point), None, exposure, n_jobs=1)
        scaled: Any = {
            self.outputs[i]: [None if end is None else end * self._exposure[i] for end in ends]
            for i, ends in limits.items()
        }
        return float(dist.probability(scaled)[0])

    def extrapolation(self, point: DesignPoint) -> tuple[list[str], bool]:
        """Return the inputs whose values the data lack, and whether all rows are far away."""
        row, encoding = self.row(point), self.fit.problem.inputs
        beyond = [x.name for x in encoding.columns if np.any(x.outside_range(row[x.name]))]
        return beyond, bool(self.fit.novelty(encoding.encode_new(row))[0] > NOVEL)

    def broken_rules(self, point: DesignPoint) -> list[str]:
        if not self._rules:
            return []
        values = self._in_space(self._frame(point))
        return [text for text, x in self._rules.items() if not x.holds(values, ROUNDING)[0]]

    def nearest_rows(self, point: DesignPoint, n: int) -> list[int]:
        """Return the index of the measured rows that are most like the point."""
        distances = np.square(self._encoded - self._encode(self.row(point))).sum(axis=1)
        return self.seen.index[np.argsort(distances, kind="stable")[:n]].tolist()

    def span(self, output: int) -> tuple[float, float]:
        """Return the lowest and the highest observed value, per unit of any exposure."""
        if self.is_of_classes:
            return 0.0, 1.0
        exposure = self._observed.exposure
        values = (self._observed.values / (1 if exposure is None else exposure))[:, output]
        return float(np.nanmin(values)), float(np.nanmax(values))

    def is_log(self, output: int) -> bool:
        """Whether the output is best seen on a log axis."""
        low, high = self.span(output)
        is_count = self.fit.posterior.family.name == "count"
        return 0 < 10 * low < high and not is_count and self._scales[output].log

    @property
    def _scales(self) -> Scales:
        return cast(Scales, self.fit.problem.targets.scales)

    @cached_property
    def _observed(self) -> Observations:
        problem = self.fit.problem
        return cast(Measurements, problem.targets).decode(problem.data[:MAX_SPAN_ROWS])

    @cached_property
    def _exposure(self) -> Array:
        if self.is_of_classes:
            return np.ones(len(self.outputs))
        return self._observed.typical_exposures

    @cached_property
    def _encoded(self) -> Array:
        return self._encode(self._measured)

    @cached_property
    def _rules(self) -> dict[str, Region]:
        if (space := self.space) is None:
            return {}
        return {text: Region(space._axes, space._parse(text)) for text in space._texts}

    def _encode(self, rows: pd.DataFrame) -> Array:
        inputs = self.fit.encode(rows)
        return np.nan_to_num(getattr(inputs, "matrix", inputs))

    def _frame(self, point: DesignPoint) -> pd.DataFrame:
        return pd.DataFrame([[point[name] for name in self.ranges]], columns=list(self.ranges))

    def _in_space(self, points: pd.DataFrame) -> Array:
        """A blank level, which no space has, counts as the last."""
        space = cast(Space, self.space)
        highs = [axis.high if isinstance(axis, Categories) else np.inf for axis in space._axes]
        return np.minimum(points[space._names].to_numpy(dtype=float), highs)

    def _are_allowed(self, points: pd.DataFrame) -> Array:
        if self.space is None:
            return np.ones(len(points), dtype=bool)
        return self.space._region.holds(self._in_space(points), ROUNDING)

    def _reach(self, point: DesignPoint, name: str, held: Collection[str]) -> tuple[float, float]:
        """Return how far a mixture's part can go before the others cannot make up for it."""
        for mixture in self.mixtures:
            if name in mixture.parts:
                others = [self.ranges[x] for x in mixture.parts if x != name]
                ends = [(point[x.name],) * 2 if x.name in held else (x.low, x.high) for x in others]
                least, most = np.sum(ends, axis=0)
                return mixture.total - most, mixture.total - least
        return -math.inf, math.inf

    def _settled(
        self, mixture: ConstantSum, point: DesignPoint, held: Collection[str]
    ) -> DesignPoint:
        """Return parts that make up the total, on their steps if that is possible."""
        values = self._balanced(mixture, np.array([[point[x] for x in mixture.parts]]), held)[0]
        if np.isnan(values).any():
            return {}
        exact = {x: float(f"{value:.12g}") for x, value in zip(mixture.parts, values, strict=True)}
        rounded = {name: self.ranges[name].nearest(value) for name, value in exact.items()}
        rest = mixture.total - sum(rounded.values())
        for name in sorted(exact.keys() - set(held), key=lambda x: (-exact[x], x)):
            value = self.ranges[name].nearest(float(f"{rounded[name] + rest:.12g}"))
            if abs(value - rounded[name] - rest) <= ROUNDING * mixture.total:
                return rounded | {name: value}
        return exact

    def _balanced(self, mixture: ConstantSum, parts: Array, held: Collection[str]) -> Array:
        """Scale the free parts (row, part) within their ranges. A row that cannot is NaN."""
        lows, highs = np.transpose(
            [(self.ranges[x].low, self.ranges[x].high) for x in mixture.parts]
        )
        is_free = np.array([name not in held for name in mixture.parts])
        for _ in range(is_free.sum() + 1):
            gap = mixture.total - parts.sum(axis=1, keepdims=True)
            if np.abs(gap).max() <= ROUNDING * mixture.total:
                break
            room = np.where(gap > 0, highs - parts, parts - lows) * is_free
            shares = np.abs(parts) * (room > 0)
            shares = np.where(shares.any(axis=1, keepdims=True), shares, room)
            moved = parts + gap * shares / shares.sum(axis=1, keepdims=True).clip(1e-300)
            parts = np.where(is_free, moved.clip(lows, highs), parts)
        is_met = np.abs(mixture.total - parts.sum(axis=1)) <= ROUNDING * mixture.total
        return np.where(is_met[:, None], parts, np.nan)

    def _varied(
        self, point: DesignPoint, changes: dict[str, Array], locked: Collection[str]
    ) -> Array:
        size, names = max(map(len, changes.values())), list(self.ranges)
        values = np.tile([float(point[name]) for name in names], (size, 1))
        for name, changed in changes.items():
            values[:, names.index(name)] = changed
        for mixture in self.mixtures:
            if changes.keys() & set(mixture.parts):
                places = list(map(names.index, mixture.parts))
                values[:, places] = self._balanced(mixture, values[:, places], {*changes, *locked})
        return values

    def _bands(self, points: pd.DataFrame, output: int) -> Array:
        """Return the mean and interval (3, row), with NaN where a mixture is infeasible."""
        is_possible = points.notna().all(axis="columns").to_numpy()
        inputs = self.fit.encode(self.rows(points.fillna(self.seen.max()).fillna(0)))
        if self.is_of_classes:
            draws = prediction_draws(self._thinned, inputs, DRAWS)[..., output]
            bands = np.vstack([draws.mean(axis=0), central_interval(draws)[1:]])
        else:
            dist = self._of_output(inputs, output)
            bands = np.vstack([dist.mean, *dist.interval(LEVEL)]) / self._exposure[output]
        return np.where(is_possible, bands, np.nan)

    def _mean(self, points: pd.DataFrame, output: int) -> Array:
        if self.is_of_classes:
            return self.means(points)[:, output]
        inputs = self.fit.encode(self.rows(points))
        return self._of_output(inputs, output).mean / self._exposure[output]

    def _of_output(self, inputs: Any, output: int) -> PredictiveDistribution:
        """Predict one target for a plot, which spares the work on a curve's many others."""
        is_rate = self._observed.exposure is not None
        return PredictiveDistribution(
            OneTarget(self._thinned, output),
            inputs,
            scales=Scales((self._scales[output],)),
            exposure=np.full((len(inputs), 1), self._exposure[output]) if is_rate else None,
            flat=True,
        )

    def _distribution(self, posterior: Posterior, inputs: Any) -> PredictiveDistribution:
        is_rate = self._observed.exposure is not None
        exposure = np.tile(self._exposure, (len(inputs), 1)) if is_rate else None
        return PredictiveDistribution(posterior, inputs, scales=self._scales, exposure=exposure)


def _input_range(column: Any, values: pd.Series, axis: Axis | None) -> InputRange:
    is_numeric = is_numeric_dtype(values) and values.notna().any()
    if isinstance(axis, Categories):
        levels = [*axis.labels, *[None] * bool(values.isna().any())]
    elif isinstance(axis, Distributed):
        low, high = quantiles(axis.frozen, np.array([-3.0, 3.0])).tolist()
        return InputRange(column.name, low, high)
    elif axis is not None:
        is_log = axis.log or (column.spans_decades and axis.low > 0)
        steps = axis if isinstance(axis, Levels) else None
        return InputRange(column.name, axis.low, axis.high, is_log, steps=steps)
    elif is_numeric:
        return InputRange(
            column.name, float(values.min()), float(values.max()), column.spans_decades
        )
    else:
        levels = values.astype(object).value_counts(dropna=False).index[:MAX_LEVELS].tolist()
    return InputRange(column.name, 0, len(levels) - 1, levels=levels)


def _positions(input_range: InputRange, values: pd.Series) -> Array:
    if not input_range.levels:
        return values.to_numpy(dtype=float)
    places = {None if pd.isna(x) else x: place for place, x in enumerate(input_range.levels)}
    return np.array([places.get(None if pd.isna(x) else x, np.nan) for x in values], dtype=float)
