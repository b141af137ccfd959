"""The figures of a campaign. `observed` are the results (row, output), with NaN for gaps."""

from dataclasses import replace

import numpy as np

from credent._design.goals import Goals
from credent._design.outlook import Outlook
from credent._models.posterior.chunks import some_rows
from credent._report.axes import Axis, WholeAxis
from credent._report.chart import DIAMOND, GREY, ORANGE, RING, Chart
from credent._report.figures import MAX_POINTS
from credent._types import Array

BAND = (0.05, 0.5, 0.95)
GRID = 120
EDGES = (-np.inf, np.inf)


def progress(outlook: Outlook, observed: Array, output: int) -> str:
    chart = Chart(375, 260, WholeAxis("Experiment"), Axis(outlook.names[output]))
    goals, numbers = outlook.goals, np.arange(1, len(observed) + 1)
    _results(chart, outlook, observed, numbers, observed[:, output])
    if output < len(goals.aims) and not goals.explores:
        utility = _utility(goals, observed, output)
        utility = np.where(goals.are_met(observed) & ~np.isnan(utility), utility, -np.inf)
        improvements = np.flatnonzero(utility > np.maximum.accumulate([-np.inf, *utility[:-1]]))
        if len(improvements):
            corners = np.repeat([*numbers[improvements], len(numbers)], 2)[1:-1]
            bests = np.repeat(observed[improvements, output], 2)
            chart.line(corners, bests, width=1.3, label="best so far")
    places = len(observed) + 1 + np.arange(len(outlook.choice.picks))
    lower, middle, upper = np.quantile(outlook.pick_draws[..., output], BAND, axis=0)
    chart.ranges(places, lower, upper, ORANGE)
    chart.points(places, middle, ORANGE, marker=DIAMOND, label="next batch")
    for value in _goal_and_limits(goals, output):
        chart.line(EDGES, value, GREY, width=0.9, dashed=True)
    return chart.image()


def front(outlook: Outlook, observed: Array, x: int, y: int) -> str:
    """Plot, for each x, the best y among the rows whose x is no worse.

    The limits on x and y themselves are drawn but not applied.
    """
    chart, goals = Chart(375, 300, Axis(outlook.names[x]), Axis(outlook.names[y])), outlook.goals
    values = np.concatenate([outlook.candidate_draws, outlook.measured_draws], axis=1)
    others = replace(goals, limits={i: ends for i, ends in goals.limits.items() if i not in (x, y)})
    along, height = (_utility(goals, values, output) for output in (x, y))
    height = np.where(others.are_met(values), height, -np.inf)
    ends = np.append(np.quantile(values[..., x].mean(axis=0), [0, 1]), observed[:, x])
    grid, rows = np.linspace(np.nanmin(ends), np.nanmax(ends), GRID), np.arange(len(values))
    thresholds = _utility(goals, np.repeat(grid[:, None], values.shape[2], axis=1), x)
    bests = np.full((GRID, len(values)), np.nan)
    for place, threshold in enumerate(thresholds):
        allowed = np.where(along >= threshold, height, -np.inf)
        best = rows, allowed.argmax(axis=1)
        if (exists := allowed[best] > -np.inf).mean() >= 0.5:
            bests[place] = np.where(exists, values[..., y][best], np.nan)
    shown = ~np.isnan(bests).all(axis=1)
    if shown.any():
        lower, middle, upper = np.nanquantile(bests[shown], BAND, axis=1)
        chart.band(grid[shown], lower, upper, opacity=0.15, label="90% band")
        chart.line(grid[shown], middle, label="Pareto front")
    _results(chart, outlook, observed, observed[:, x], observed[:, y])
    (left, across, right), (lower, up, upper) = (
        np.quantile(outlook.pick_draws[..., i], BAND, axis=0) for i in (x, y)
    )
    chart.ranges(across, lower, upper, ORANGE)
    chart.ranges(up, left, right, ORANGE, horizontal=True)
    chart.points(across, up, ORANGE, marker=DIAMOND, label="next batch")
    for value in _goal_and_limits(goals, x):
        chart.line(value, EDGES, GREY, width=0.9, dashed=True)
    for value in _goal_and_limits(goals, y):
        chart.line(EDGES, value, GREY, width=0.9, dashed=True)
    return chart.image()


def _utility(goals: Goals, values: Array, output: int) -> Array:
    """For a target with only a limit, the utility is its distance inside that limit."""
    if output < len(goals.aims):
        return goals.utilities(values)[..., output]
    (low, high), own = goals.limits[output], values[..., output]
    return np.minimum(own - low, high - own)


def _results(chart: Chart, outlook: Outlook, observed: Array, x: Array, y: Array) -> None:
    rows = some_rows(len(observed), MAX_POINTS)
    are_met = outlook.goals.are_met(observed[rows])
    label = "predicted" if outlook.averages else "measured"
    within, beyond = rows[are_met], rows[~are_met]
    chart.points(x[within], y[within], label="within limits" if outlook.goals.limits else label)
    chart.points(x[beyond], y[beyond], GREY, marker=RING, label="not within limits")


def _goal_and_limits(goals: Goals, output: int) -> list[float]:
    values = [*goals.limits.get(output, ()), *goals.aims[output : output + 1]]
    return [value for value in values if not isinstance(value, str) and np.isfinite(value)]
