"""A fit's predictions around one setting of its inputs."""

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

MOST_ROWS, MOST_LEVELS, LEVELS_DRAWN = 2000, 300, 12
DRAWS, POINTS = 400, 25  # of a picture, and of a curve
DRAFT_DRAWS, DRAFT_POINTS = 24, 13
NOVEL = 0.99  # the share of the table's settings that are less isolated

Setting = dict[str, float]
"""By input, a number or the position of a level."""


@dataclass(frozen=True)
class Dial:
    """An input with a range, or with `levels`, the commonest first. Dates are levels."""

    name: str
    low: float
    high: float
    is_log: bool = False
    levels: Sequence[Any] = ()

    def grid(self, value: float, n_points: int) -> Array:
        """It reaches to `value`, wherever that lies."""
        if self.levels:
            return np.union1d(np.arange(min(len(self.levels), LEVELS_DRAWN)), [value])
        low, high = min(self.low, value), max(self.high, value)
        return (np.geomspace if self.is_log and low > 0 else np.linspace)(low, high, n_points)


class WhatIf:
    """An `output` is the position of a target, or of a class."""

    def __init__(self, fit: Fit) -> None:
        self.fit, problem = fit, fit.problem
        self._encoded = problem.data.inputs[some_rows(len(problem.data), MOST_ROWS)]
        measured = problem.inputs.decode(self._encoded)
        self.dials = {x.name: _dial(x, measured[x.name]) for x in problem.inputs.columns}
        self.seen = pd.DataFrame(
            {x: _positions(dial, measured[x]) for x, dial in self.dials.items()}
        )
        self.mixtures = find_mixtures(measured)
        self.outputs = list(map(str, getattr(problem.targets, "labels", problem.targets.names)))
        self._thinned, self._points = _Thinned(fit.posterior, DRAWS), POINTS

    @property
    def is_of_classes(self) -> bool:
        return isinstance(self.fit.problem.targets, Classes)

    def as_draft(self) -> Self:
        """The same with rougher pictures, which keep up with a moving hand."""
        draft = copy.copy(self)
        draft._thinned, draft._points = _Thinned(self.fit.posterior, DRAFT_DRAWS), DRAFT_POINTS
        return draft

    def typical(self) -> Setting:
        """The measured row that lies nearest to the middle of them all."""
        distances = np.abs(self._encoded - np.median(self._encoded, axis=0)).sum(axis=1)
        row = self.seen.iloc[int(distances.argmin())].fillna(self.seen.median()).fillna(0)
        setting = {name: float(f"{value:.6g}") for name, value in row.items()}
        return self._varied(setting, {}, ()).iloc[0].to_dict()

    def moved(self, setting: Setting, names: Sequence[str], locked: Collection[str]) -> Setting:
        """After these inputs have changed, a mixture's other parts make up for them if they can."""
        setting, held = dict(setting), set(locked)
        for name in names:
            for mixture in self.mixtures:
                if name in mixture.parts:
                    setting[name] = np.clip(setting[name], *mixture.room(setting, name, held))
            held.add(name)
        changes = {name: np.array([setting[name]]) for name in names}
        return self._varied(setting, changes, locked).iloc[0].to_dict() if names else setting

    def rows(self, settings: pd.DataFrame) -> pd.DataFrame:
        """As the model takes them."""
        return pd.DataFrame(
            {
                name: pd.Series(dial.levels).take(x.astype(int)).array if dial.levels else x
                for (name, dial), x in zip(self.dials.items(), settings.to_numpy().T, strict=True)
            }
        )

    def row(self, setting: Setting) -> pd.DataFrame:
        return self.rows(pd.DataFrame([setting])[list(self.dials)])

    def curves(
        self, setting: Setting, names: Sequence[str], output: int, locked: Collection[str]
    ) -> dict[str, Array]:
        """For each input, (4, point): its values, and the median, lower and upper end there."""
        grids = {name: self.dials[name].grid(setting[name], self._points) for name in names}
        each = [self._varied(setting, {name: grid}, locked) for name, grid in grids.items()]
        bands = self._bands(pd.concat(each), output)
        parts = np.split(bands, np.cumsum(list(map(len, each)))[:-1], axis=1)
        return {x: np.vstack([grids[x], part]) for x, part in zip(grids, parts, strict=True)}

    def surface(
        self, setting: Setting, across: str, up: str, output: int, locked: Collection[str]
    ) -> dict[str, Array]:
        """Over a grid (up, across) of two inputs: the median, and whether it has left the data."""
        x, y = (self.dials[name].grid(setting[name], self._points) for name in (across, up))
        settings = self._varied(setting, {across: np.tile(x, len(y)), up: y.repeat(len(x))}, locked)
        is_far = self.fit.novelty(self.fit.encode(self.rows(settings.fillna(0)))) > NOVEL
        median = self._bands(settings, output)[0].reshape(len(y), len(x))
        return {"x": x, "y": y, "median": median, "is_far": is_far.reshape(median.shape)}

    def prediction(self, setting: Setting, output: int) -> dict[str, Any]:
        """By all the draws, as `predict` gives it, with the chances of even steps or of classes."""
        row = self.row(setting)
        if self.is_of_classes:
            chances = class_probabilities(self.fit.posterior, self.fit.encode(row))[0]
            _, lower, upper = self._bands(pd.DataFrame([setting]), output)[:, 0]
            return {"mean": chances[output], "lower": lower, "upper": upper, "chances": chances}
        dist, tail = self._distribution(row), (1 - LEVEL) / 2
        lower, upper = dist.quantile([tail, 1 - tail]).reshape(2, -1)[:, output]
        recording = cast(Scales, self.fit.problem.targets.scales)[output].recording
        ends = np.array([lower, upper]) + 0.6 * (upper - lower or 1) * np.array([-1, 1])
        ends = ends.clip(recording.low, recording.high)
        edges, n_steps = np.linspace(ends[0], ends[1], 2 * self._points + 1), 2 * self._points
        if self.fit.posterior.family.name == "count":
            edges = np.arange(
                max(round(ends[0]), 0) - 0.5, ends[1] + 1, np.ptp(ends) // n_steps + 1
            )
        edges[0] -= 1e-6 * np.ptp(edges)  # so that values at a bound are counted
        below = self._below(row, edges, output)
        told = {"mean": np.ravel(dist.mean)[output], "lower": lower, "upper": upper}
        return told | {"edges": edges, "chances": np.diff(below)}

    def chance_above(self, setting: Setting, limit: float, output: int) -> float:
        return 1 - float(np.ravel(self._distribution(self.row(setting)).cdf(limit))[output])

    def strangeness(self, setting: Setting) -> tuple[list[str], bool]:
        """The inputs that lie beyond their data, and whether the whole lies far from every row."""
        row, encoding = self.row(setting), self.fit.problem.inputs
        beyond = [x.name for x in self.dials.values() if not x.low <= setting[x.name] <= x.high]
        return beyond, bool(self.fit.novelty(encoding.encode_new(row))[0] > NOVEL)

    def span(self, output: int) -> tuple[float, float]:
        """Of what was observed."""
        if isinstance(targets := self.fit.problem.targets, Classes):
            return 0.0, 1.0
        values = targets.decode(self.fit.problem.data[: MOST_ROWS * 50]).values[:, output]
        return float(np.nanmin(values)), float(np.nanmax(values))

    def _varied(
        self, setting: Setting, changes: dict[str, Array], locked: Collection[str]
    ) -> pd.DataFrame:
        size, names = max(map(len, changes.values()), default=1), list(self.dials)
        values = np.tile([float(setting[name]) for name in names], (size, 1))
        for name, own in changes.items():
            values[:, names.index(name)] = own
        rows = pd.DataFrame(values, columns=names)
        for mixture in self.mixtures:
            if not changes or changes.keys() & set(mixture.parts):
                rows = mixture.balanced(rows, {*changes, *locked})
        return rows

    def _bands(self, settings: pd.DataFrame, output: int) -> Array:
        """(3, row), by some of the draws, and NaN where a mixture cannot be made."""
        is_possible = settings.notna().all(axis="columns").to_numpy()
        inputs = self.fit.encode(self.rows(settings.fillna(0)))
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
    """Enough of the draws for a picture."""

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


def _dial(column: Any, values: pd.Series) -> Dial:
    if is_numeric_dtype(values) and values.notna().any():
        return Dial(column.name, column.low, column.high, column.spans_decades)
    counts = values.astype(object).value_counts(dropna=False)
    levels = counts.index[:MOST_LEVELS].tolist()
    return Dial(column.name, 0, len(levels) - 1, levels=levels)


def _positions(dial: Dial, values: pd.Series) -> Array:
    if not dial.levels:
        return values.to_numpy(dtype=float)
    positions = pd.Index(dial.levels, dtype=object).get_indexer(values.astype(object))
    return np.where(positions < 0, np.nan, positions)
