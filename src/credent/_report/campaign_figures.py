"""The figures of a campaign. `observed` are the results (row, output), with NaN for gaps."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from credent._design.goals import Goals
from credent._design.outlook import Outlook
from credent._models.posterior.chunks import some_rows
from credent._report.figures import BLUE, GREY, MAX_POINTS, ORANGE, image, printable
from credent._types import Array

BAND = (0.05, 0.5, 0.95)
GRID = 120
LEGEND_BELOW: Any = {
    "loc": "outside lower center",
    "ncols": 3,
    "handletextpad": 0.4,
    "columnspacing": 1.2,
}


@image(5.2, 3.6)
def progress(ax: Axes, outlook: Outlook, observed: Array, output: int) -> None:
    goals, numbers = outlook.goals, np.arange(1, len(observed) + 1)
    _results(ax, goals, observed, numbers, observed[:, output])
    if output < len(goals.aims) and not goals.explores:
        utility = _utility(goals, observed, output)
        utility = np.where(goals.are_met(observed) & ~np.isnan(utility), utility, -np.inf)
        improvements = np.flatnonzero(utility > np.maximum.accumulate([-np.inf, *utility[:-1]]))
        if len(improvements):
            steps = (
                np.append(numbers[improvements], len(numbers)),
                observed[[*improvements, improvements[-1]], output],
            )
            ax.step(*steps, where="post", color=BLUE, lw=1.3, label="best so far")
    places = len(observed) + 1 + np.arange(len(outlook.choice.picks))
    middle, errors = _median_and_errors(outlook.pick_draws[..., output])
    ax.errorbar(places, middle, errors, fmt="D", ms=3.5, lw=1, color=ORANGE, label="next batch")
    _mark_goal_and_limits(ax.axhline, goals, output)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Experiment", ylabel=printable(outlook.names[output]))
    ax.figure.legend(**LEGEND_BELOW)


@image(5.2, 4.2)
def front(ax: Axes, outlook: Outlook, observed: Array, x: int, y: int) -> None:
    """Plot, for each x, the best y among the rows whose x is no worse.

    The limits on x and y themselves are drawn but not applied.
    """
    goals = outlook.goals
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
        ax.fill_between(grid[shown], lower, upper, color=BLUE, alpha=0.15, lw=0, label="90% band")
        ax.plot(grid[shown], middle, color=BLUE, lw=1.6, label="Pareto front")
    _results(ax, goals, observed, observed[:, x], observed[:, y])
    (across, x_errors), (up, y_errors) = (
        _median_and_errors(outlook.pick_draws[..., i]) for i in (x, y)
    )
    ax.errorbar(across, up, y_errors, x_errors, "D", ms=3.5, lw=1, color=ORANGE, label="next batch")
    _mark_goal_and_limits(ax.axvline, goals, x)
    _mark_goal_and_limits(ax.axhline, goals, y)
    ax.set(xlabel=printable(outlook.names[x]), ylabel=printable(outlook.names[y]))
    ax.figure.legend(**LEGEND_BELOW)


def _utility(goals: Goals, values: Array, output: int) -> Array:
    """For a target with only a limit, the utility is its distance inside that limit."""
    if output < len(goals.aims):
        return goals.utilities(values)[..., output]
    (low, high), own = goals.limits[output], values[..., output]
    return np.minimum(own - low, high - own)


def _results(ax: Axes, goals: Goals, observed: Array, x: Array, y: Array) -> None:
    rows = some_rows(len(observed), MAX_POINTS)
    met = goals.are_met(observed[rows])
    style: Any
    for part, style in (
        (rows[met], {"color": BLUE, "label": "within limits" if goals.limits else "measured"}),
        (rows[~met], {"color": GREY, "fillstyle": "none", "label": "not within limits"}),
    ):
        if len(part):
            ax.plot(x[part], y[part], "o", ms=3.5, **style)


def _mark_goal_and_limits(line: Callable[..., Any], goals: Goals, output: int) -> None:
    for value in [*goals.limits.get(output, ()), *goals.aims[output : output + 1]]:
        if not isinstance(value, str) and np.isfinite(value):
            line(value, color=GREY, lw=0.9, ls="--")


def _median_and_errors(draws: Array) -> tuple[Array, Array]:
    lower, middle, upper = np.quantile(draws, BAND, axis=0)
    return middle, np.array([middle - lower, upper - middle])
