"""The figures of the report on a fit. Each function returns a picture, as a data URL."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from scipy.special import bdtr

from credent._analysis.local_effects import LocalEffect
from credent._analysis.scores import ClassPredictions, ValuePredictions
from credent._data.columns.quantity import Quantity
from credent._models.posterior.chunks import some_rows, spread_out
from credent._report.axes import Axis, CategoryAxis, DateAxis, LogAxis, PercentAxis, WholeAxis
from credent._report.chart import BLUE, CIRCLE, COLOURS, GREY, LEFT, ORANGE, PALE, RIGHT, RUG, Chart
from credent._types import Array

# More points would hide each other, and make the page large.
MAX_POINTS = 400
# Widths and heights, in points.
LARGE, LOW, SMALL = (330, 300), (330, 190), (225, 165)


def predicted_against_observed(predictions: ValuePredictions, target: int, on_log: bool) -> str:
    rows = np.flatnonzero(~np.isnan(predictions.observed[:, target]))
    rows = rows[some_rows(len(rows), MAX_POINTS)]
    columns = (predictions.observed, predictions.mean, predictions.lower, predictions.upper)
    observed, mean, lower, upper = (column[rows, target] for column in columns)
    sides = predictions.censored[rows, target]
    # A few very wide intervals, or those of censored values, must not set the axis limits.
    low = min(observed.min(), np.quantile(np.where(sides < 0, observed, lower), 0.02))
    high = max(observed.max(), np.quantile(np.where(sides > 0, observed, upper), 0.98))
    limits = (low - 0.03 * (high - low), high + 0.03 * (high - low))
    if on_log:
        limits = (max(low, observed.min() / 3) / 1.2, high * 1.2)
    axis = LogAxis if on_log else Axis
    chart = Chart(*LARGE, axis("Observed", limits), axis("Predicted", limits))
    chart.line(limits, limits, GREY, width=0.8)
    inside = (lower <= observed) & (observed <= upper)
    for part, marker, colour, label in (
        (inside & (sides == 0), CIRCLE, BLUE, "inside its interval"),
        (~inside & (sides == 0), CIRCLE, ORANGE, "outside its interval"),
        (sides < 0, LEFT, GREY, "truly below this limit"),
        (sides > 0, RIGHT, GREY, "truly above this limit"),
    ):
        chart.ranges(observed[part], lower[part], upper[part], colour, opacity=0.25)
        chart.points(observed[part], mean[part], colour, marker=marker, label=label)
    return chart.image()


def calibration(predictions: ValuePredictions, target: int) -> str:
    levels, n = np.linspace(0, 1, 51), np.count_nonzero(~np.isnan(predictions.observed[:, target]))
    titles = "Level of the central interval", "Share of values inside"
    chart = Chart(*LARGE, *map(PercentAxis, titles))
    lower, upper = _by_chance(int(n), levels)
    chart.band(levels, lower, upper, PALE, opacity=1, label="expected by chance")
    chart.line([0, 1], [0, 1], GREY, width=0.8)
    shares = [predictions.coverage(target, level) for level in levels]
    chart.line(levels, shares, width=2, label="this model")
    return chart.image()


def reliability(predictions: ClassPredictions) -> str:
    """Bin the probabilities of all the classes. With two, use only the second's."""
    stated = predictions.probabilities
    happened = predictions.observed[:, None] == np.arange(stated.shape[1])
    first = int(stated.shape[1] == 2)
    cases = pd.DataFrame({"p": stated[:, first:].ravel(), "share": happened[:, first:].ravel()})
    n_bins = 10 if len(stated) >= 500 else 5
    bins = cases.groupby(np.minimum(cases["p"] * n_bins, n_bins - 1).astype(int))
    (p, shares), counts = bins.mean().to_numpy().T, bins.size().to_numpy()
    chart = Chart(*LARGE, PercentAxis("Stated probability"), PercentAxis("How often it came true"))
    lower, upper = _by_chance(counts, p)
    chart.ranges(p, lower, upper, PALE, width=11, label="expected by chance")
    chart.line([0, 1], [0, 1], GREY, width=0.8)
    chart.line(p, shares, label="this model")
    chart.points(p, shares)
    return chart.image()


def effect_curves(
    effect: LocalEffect, outputs: Sequence[int], limits: tuple[float, float], on_log: bool
) -> str:
    """Draw a curve with its band for each of `outputs`."""
    low, high = limits
    margin = 0.07 * (high - low) or 0.5
    y_axis = Axis("", (low - margin, high + margin))
    if on_log and low > 0:
        y_axis = LogAxis("", (low / 1.2, high * 1.2))
    chart = Chart(*SMALL, _axis_of(effect), y_axis)
    for order, (output, colour) in enumerate(zip(outputs, COLOURS, strict=False)):
        centre, lower, upper = effect.bands[..., output]
        if isinstance(effect.column, Quantity):
            x, known = _as_numbers(effect.grid), np.pad(np.isfinite(centre), 1)
            chart.band(x, lower, upper, colour)
            chart.line(x, centre, colour, width=1.8)
            alone = known[1:-1] & ~known[:-2] & ~known[2:]
        else:
            x = np.arange(len(centre)) + 0.08 * (order - (len(outputs) - 1) / 2)
            alone = np.full(len(x), True)
        chart.ranges(x[alone], lower[alone], upper[alone], colour, width=6, opacity=0.3)
        chart.points(x[alone], centre[alone], colour)
    chart.points(_as_numbers(effect.seen), -np.inf, GREY, marker=RUG, opacity=0.4)
    return chart.image()


def traces(values: Array, meaning: str) -> str:
    """values: (chain, draw)."""
    chart = Chart(*LOW, WholeAxis("Draw"), Axis(meaning))
    draws = spread_out(values.shape[1], MAX_POINTS)
    for chain, colour in zip(values[spread_out(len(values), 16)], cycle(COLOURS)):
        if len(draws) == 1:
            chart.points(1, chain, colour)
        else:
            chart.line(draws + 1, chain[draws], colour, width=0.9, opacity=0.8)
    return chart.image()


def _by_chance(n: Array | int, p: Array) -> Array:
    """Return the central 95% interval of the share of n trials that succeed, as (2, len(p))."""
    tails = np.array([[0.025], [0.975]])
    low, high = np.full((2, len(p)), -1), np.broadcast_to(n, (2, len(p)))
    while np.any(high - low > 1):
        middle = (low + high + 1) // 2
        is_reached = bdtr(middle, n, p) >= tails
        low, high = np.where(is_reached, low, middle), np.where(is_reached, middle, high)
    return high / n


def _axis_of(effect: LocalEffect) -> Axis:
    if not isinstance(effect.column, Quantity):
        return CategoryAxis(labels=effect.grid.tolist())
    if effect.column.kind == "date":
        return DateAxis()
    title = "hours" if effect.column.kind == "duration" else ""
    return LogAxis(title) if effect.is_logarithmic else Axis(title)


def _as_numbers(values: pd.Series) -> Array:
    """Convert dates to seconds since 1970, and durations to hours."""
    array = values.to_numpy()
    if array.dtype.kind == "M":
        return (array - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return array / np.timedelta64(1, "h") if array.dtype.kind == "m" else array.astype(float)
