"""The report's figures for targets that form a curve."""

from typing import Any

import numpy as np
import pandas as pd

from credent._analysis.local_effects import LocalEffect
from credent._analysis.scores import ValuePredictions
from credent._data.curves import LOG_SPAN, Curve, find_curves, outlined
from credent._models.posterior.chunks import spread_out
from credent._report.axes import Axis, LogAxis
from credent._report.chart import BLUE, COLOURS, GREY, RING, Chart
from credent._report.figures import LARGE
from credent._report.limits import MAX_CURVES, MAX_LINES, MAX_SHOWN
from credent._types import Array

MEDIUM = 225, 200  # the width and height of an effect's figure, with room for its legend


def shown_targets(names: list[str]) -> list[int]:
    """Choose the targets that get panels."""
    return outlined(names)[:MAX_SHOWN]


def curve_panels(
    names: list[str], predictions: ValuePredictions, effects: list[LocalEffect]
) -> list[dict[str, Any]]:
    panels = []
    for curve in find_curves(names)[:MAX_CURVES]:
        observed = pd.DataFrame(predictions.observed[:, curve.targets]).dropna(how="all")
        if len(observed):
            on_log = bool(0 < LOG_SPAN * observed.min(axis=None) < observed.max(axis=None))
            panels.append(
                {
                    "name": curve.pattern,
                    "examples": _examples(curve, predictions, observed, on_log),
                    "errors": _errors(curve, predictions, observed, on_log),
                    "effects": {
                        x.column.name: _effect(curve, x, observed, on_log) for x in effects
                    },
                }
            )
    return panels


def _examples(
    curve: Curve, predictions: ValuePredictions, observed: pd.DataFrame, on_log: bool
) -> str:
    """Draw a low, a middle and a high row, among those nearly complete, with their predictions."""
    counts = observed.count(axis="columns")
    values = (np.log(observed) if on_log else observed)[counts >= 0.75 * counts.max()]
    ranked = (values - values.mean()).mean(axis="columns").sort_values()
    rows = ranked.index[
        np.round(np.array([0.1, 0.5, 0.9]) * (len(ranked) - 1)).astype(int)
    ].unique()
    chart = Chart(*LARGE, _along(curve), _values(curve.name, observed, on_log))
    for row, colour in zip(rows, COLOURS, strict=False):
        median, lower, upper = (
            x[row, curve.targets]
            for x in (predictions.median, predictions.lower, predictions.upper)
        )
        chart.band(curve.axis, lower, upper, colour, opacity=0.12)
        chart.line(curve.axis, median, colour)
        chart.points(curve.axis, observed.loc[row], colour, marker=RING, opacity=0.6)
    return chart.image()


def _errors(
    curve: Curve, predictions: ValuePredictions, observed: pd.DataFrame, on_log: bool
) -> str:
    predicted = predictions.median[observed.index][:, curve.targets]
    if on_log:
        observed, predicted = np.log(observed), np.log(predicted.clip(observed.min(axis=None)))
    own, spread = ((observed - predicted) ** 2).mean() ** 0.5, observed.std(ddof=0)
    y_axis = LogAxis("Typical error, as a factor") if on_log else Axis("Typical error")
    chart, shown = Chart(*LARGE, _along(curve), y_axis), np.exp if on_log else np.asarray
    chart.line(curve.axis, shown(spread), GREY, dashed=True, label="the plain mean")
    chart.line(curve.axis, shown(own), BLUE, width=2, label="this model")
    return chart.image()


def _effect(curve: Curve, effect: LocalEffect, observed: pd.DataFrame, on_log: bool) -> str:
    """Draw the curve at a few values of one input."""
    chart = Chart(*MEDIUM, _along(curve), _values("", observed, on_log))
    places = np.flatnonzero(np.isfinite(effect.bands[0, :, 0]))
    for place, colour in zip(places[spread_out(len(places), MAX_LINES)], COLOURS, strict=False):
        centre, lower, upper = effect.bands[:, place, curve.targets]
        chart.band(curve.axis, lower, upper, colour)
        chart.line(curve.axis, centre, colour, label=_label(effect.grid.iloc[place]))
    return chart.image()


def _along(curve: Curve) -> Axis:
    return (LogAxis if curve.is_logarithmic else Axis)(curve.unit)


def _values(title: str, observed: pd.DataFrame, on_log: bool) -> Axis:
    """The measured values set the limits, so that a wide band cannot squash them."""
    ends: Array = np.array([observed.min(axis=None), observed.max(axis=None)], dtype=float)
    ends = np.log(ends) if on_log else ends
    low, high = ends + (0.08 * np.ptp(ends) or 0.5) * np.array([-1, 1])
    return LogAxis(title, (np.exp(low), np.exp(high))) if on_log else Axis(title, (low, high))


def _label(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3g}"
    return "(blank)" if value is None else str(value).removesuffix(" 00:00:00")[:20]
