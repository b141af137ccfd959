"""How the prediction changes with one column, among the rows that really have those values."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from credent._analysis.predictive import prediction_draws
from credent._analysis.sample_sizes import DRAWS_FOR_INTERVAL, ROWS_PER_POINT, SAMPLED_ROWS
from credent._analysis.scores import central_interval
from credent._data.columns import Column
from credent._data.columns.category import Category
from credent._data.columns.described import Described
from credent._data.columns.quantity import Quantity
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows, spread_out
from credent._models.scale import Scales
from credent._types import Array

# Each step of a curve averages over at least this many rows, taking in neighbours if needed.
MIN_ROWS_PER_STEP = 24
# Evenly spaced points on a curve. A third as many more lie at quantiles.
GRID_POINTS = 49
# Only the commonest categories are shown, so that their labels fit.
MAX_CATEGORIES = 8
# A range without rows is left blank if it is wider than this share of the axis.
MAX_GAP = 0.15


@dataclass(frozen=True, eq=False)
class LocalEffect:
    """A curve with the posterior's central 90% band.

    grid: the column's values, as numbers, dates, durations or labels.
    bands: the centre, lower and upper, each (grid, target or class); NaN in a gap in the data.
    seen: some of the column's training values; none for categories.
    is_logarithmic: whether the grid spans decades.
    """

    column: Column
    grid: pd.Series
    bands: Array
    seen: pd.Series
    is_logarithmic: bool = False


def local_effect(
    posterior: Posterior, inputs: Array, column: Column, block: list[int], scales: Scales | None
) -> LocalEffect:
    """Compute a column's effect. `block` lists its positions in the encoded training `inputs`."""
    inputs = inputs[some_rows(len(inputs), SAMPLED_ROWS)]

    def mean_at(value: pd.Series, rows: Array) -> Array:
        """Return the mean prediction (draw, output) of these rows, with the column at `value`."""
        encoded, moved = np.empty((1, len(block))), inputs[rows]
        column.encode(value, encoded)
        moved[:, block] = encoded
        return prediction_draws(posterior, moved, DRAWS_FOR_INTERVAL).mean(axis=1)

    def bands(curves: Array) -> Array:
        return central_interval(np.clip(curves, 0, 1) if scales is None else scales.decode(curves))

    if isinstance(column, Category | Described):
        labels = column.labels if isinstance(column, Category) else column.spellings
        shares = column.shares if isinstance(column, Category) else column.levels.shares
        commonest = np.sort(np.argsort(shares)[::-1][:MAX_CATEGORIES])
        grid = pd.Series([labels[i] for i in commonest], dtype=object)
        rows = some_rows(len(inputs), ROWS_PER_POINT)
        means = np.stack([mean_at(grid[[i]], rows) for i in grid.index], axis=1)
        return LocalEffect(column, grid, bands(means), seen=pd.Series([]))

    assert isinstance(column, Quantity)
    inputs = inputs[usual_rows(column, inputs[:, block])]
    inputs = inputs[np.argsort(inputs[:, block[0]], kind="stable")]
    values = column.decode(inputs[:, block[0]])
    values = np.clip(values, column.low, column.high)
    edges, gaps = _edges(np.log(values) if column.spans_decades else values)
    grid = as_kind(values[edges], column.kind)

    # Accumulated local effects (Apley and Zhu, arXiv 1612.08468) move each row only a little.
    level = prediction_draws(posterior, inputs, DRAWS_FOR_INTERVAL).mean(axis=1)
    curves = [np.zeros_like(level)]
    for step, (start, stop) in enumerate(pairwise(values[edges])):
        rows = _rows_around(values, start, stop)
        curves.append(curves[-1] + mean_at(grid[[step + 1]], rows) - mean_at(grid[[step]], rows))
    counts = np.bincount(np.searchsorted(values[edges], values), minlength=len(edges))
    weights = counts / len(values)
    centred = np.stack(curves, axis=1) + (level - np.tensordot(weights, curves, 1))[:, None]

    blanked = np.insert(bands(centred), gaps, np.nan, axis=1)
    grid = as_kind(np.insert(values[edges], gaps, values[edges][gaps]), column.kind)
    seen = as_kind(values[spread_out(len(values), 200)], column.kind)
    return LocalEffect(column, grid, blanked, seen, column.spans_decades)


def usual_rows(column: Quantity, encoded: Array) -> Array:
    """Mask the rows whose value is neither missing nor outlying, or all if there are none."""
    usual = (np.abs(encoded[:, 0]) <= column.knee) | column.spans_decades
    if column.has_gaps:
        usual &= encoded[:, 1] == 0
    return usual | ~usual.any()


def _edges(axis: Array) -> tuple[Array, Array]:
    """Return positions in the sorted `axis` to draw the curve through, and those after a gap."""
    after_gaps = 1 + np.flatnonzero(np.diff(axis) > MAX_GAP * np.ptp(axis))
    even = np.searchsorted(axis, np.linspace(axis[0], axis[-1], GRID_POINTS))
    edges = np.concatenate(
        [even, spread_out(len(axis), GRID_POINTS // 3), after_gaps, after_gaps - 1]
    )
    edges = np.unique(np.searchsorted(axis, axis[edges]))
    return edges, np.searchsorted(edges, after_gaps)


def _rows_around(values: Array, start: float, stop: float) -> Array:
    """Return rows from `start` to `stop` in the sorted `values`, and neighbours if they are few."""
    first, last = int(values.searchsorted(start)), int(values.searchsorted(stop, side="right"))
    margin = max(0, MIN_ROWS_PER_STEP - (last - first)) // 2
    rows = np.arange(max(first - margin, 0), min(last + margin, len(values)))
    return rows[some_rows(len(rows), ROWS_PER_POINT)]


def as_kind(magnitudes: Array, kind: str) -> pd.Series:
    convert = {"date": pd.to_datetime, "duration": pd.to_timedelta}.get(kind)
    return pd.Series(convert(magnitudes, unit="s") if convert else magnitudes)
