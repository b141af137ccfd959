"""How the prediction changes as one column varies and the others keep their values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from credent._analysis.chunks import some_rows
from credent._analysis.predictive import prediction_draws
from credent._analysis.scores import central_interval
from credent._encoding.category import Category
from credent._encoding.columns import Column
from credent._inference.posterior import Posterior
from credent._model.scale import Scales
from credent._types import Array

BACKGROUND_ROWS = 64
GRID_POINTS = 33
MAX_CATEGORIES = 8
MAX_DRAWS = 400


@dataclass(frozen=True, eq=False)
class Effect:
    """Partial dependence (Friedman 2001) with the posterior's central 90% band.

    grid: the column's values, as numbers, dates, durations or labels.
    centre, lower, upper: (grid, target or class).
    seen: some of the column's training values; none for categories.
    """

    column: Column
    grid: pd.Series
    centre: Array
    lower: Array
    upper: Array
    seen: pd.Series


def effect(
    posterior: Posterior, inputs: Array, column: Column, block: list[int], scales: Scales | None
) -> Effect:
    """`block` lists the columns of the encoded training rows `inputs` that `column` became."""
    grid, seen = _grid(column, inputs[:, block])
    encoded = np.empty((len(grid), len(block)))
    column.encode(grid, encoded)

    background = inputs[some_rows(len(inputs), BACKGROUND_ROWS)]
    curves = []
    for value in encoded:
        background[:, block] = value
        draws = prediction_draws(posterior, background, MAX_DRAWS)
        curves.append((draws if scales is None else scales.decode(draws)).mean(axis=1))
    centre, lower, upper = central_interval(np.stack(curves, axis=1))
    return Effect(column, grid, centre, lower, upper, seen)


def _grid(column: Column, encoded: Array) -> tuple[pd.Series, pd.Series]:
    if isinstance(column, Category):
        commonest = np.sort(np.argsort(column.shares)[::-1][:MAX_CATEGORIES])
        return pd.Series([column.labels[i] for i in commonest], dtype=object), pd.Series([])
    present = encoded[encoded[:, 1] == 0, 0] if column.has_gaps else encoded[:, 0]
    seen = column.decode(present[some_rows(len(present), 200)])
    grid = np.linspace(column.low, column.high, GRID_POINTS)
    return _as_kind(grid, column.kind), _as_kind(seen, column.kind)


def _as_kind(magnitudes: Array, kind: str) -> pd.Series:
    convert = {"date": pd.to_datetime, "duration": pd.to_timedelta}.get(kind)
    return pd.Series(convert(magnitudes, unit="s") if convert else magnitudes)
