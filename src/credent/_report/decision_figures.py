"""The figures about a simulation and an operating window."""

from itertools import combinations

import numpy as np
from contourpy import FillType, contour_generator

from credent._analysis.display import percent
from credent._decisions.optimum import Optimisation
from credent._decisions.simulation import Simulation
from credent._decisions.window import Window
from credent._report.axes import Axis, LogAxis, PercentAxis
from credent._report.chart import BLUE, DIAMOND, GREY, INK, ORANGE, Chart
from credent._types import Array

BINS = 40
TAIL = 0.001  # of the samples at each end, which a histogram leaves out
MAX_MAPPED_INPUTS = 3  # the narrowest ranges of a window, which are mapped in pairs
EDGES = (-np.inf, np.inf)


def bins(simulation: Simulation, name: str) -> tuple[Array, Array, Array]:
    """Return a histogram's edges, and each bin's share of the runs: within limits, and in all."""
    values = simulation.samples[name].dropna().to_numpy()
    low, high = simulation.process.specification.limits.get(name, EDGES)
    start, stop = np.quantile(values, [TAIL, 1 - TAIL]) if len(values) else (0, 1)
    distinct = np.unique(values[(start <= values) & (values <= stop)])
    if 1 < len(distinct) <= BINS:  # counts or ratings get a bar each
        step = np.diff(distinct).min()
        step = max(step, (stop - start) / (2 * BINS))
        edges = np.arange(start - step / 2, stop + step, step)
    else:
        width = (stop - start or abs(stop) or 1) / BINS
        first = next((x for x in (low, high) if start < x < stop), start)  # a limit is an edge
        edges = first + width * np.arange(
            np.floor((start - first) / width), (stop - first) / width + 1.001
        )
    is_within = (low <= values) & (values <= high)
    within, every = (
        np.histogram(x, edges)[0] / max(len(values), 1) for x in (values[is_within], values)
    )
    return edges, within, every


def histogram(simulation: Simulation, name: str) -> str:
    """Draw a result's samples, with those out of limits in orange."""
    edges, within, every = bins(simulation, name)
    chart = Chart(300, 190, Axis(name), PercentAxis("Share of runs", (0, 1.08 * every.max())))
    steps = np.repeat(edges, 2)[1:-1]
    chart.band(steps, 0, np.repeat(within, 2), BLUE, opacity=0.6)
    chart.band(steps, np.repeat(within, 2), np.repeat(every, 2), ORANGE, opacity=0.8)
    for end in simulation.process.specification.limits.get(name, ()):
        if abs(end - edges.mean()) <= 2 * np.ptp(edges):  # a distant one would crush the bars
            chart.line(end, EDGES, GREY, width=0.9, dashed=True)
    return chart.image()


def window_maps(window: Window, optimisation: Optimisation | None) -> dict[str, str]:
    """Draw the window over the probability of meeting the limits, for pairs of inputs."""
    names = window.narrowest_inputs[:MAX_MAPPED_INPUTS]
    if len(names) == 1:
        return {names[0]: _profile(window, names[0])}
    return {f"{x} and {y}": _map(window, optimisation, x, y) for x, y in combinations(names, 2)}


def _map(window: Window, optimisation: Optimisation | None, x: str, y: str) -> str:
    (across, up), probabilities = window.map([x, y])
    chart = Chart(330, 310, _axis(window, x), _axis(window, y))
    contours = contour_generator(across, up, probabilities.T, fill_type=FillType.OuterOffset)
    for level, opacity in zip(sorted({0.5, window.probability}), (0.12, 0.36), strict=False):
        polygons = zip(*contours.filled(level, 2), strict=True)
        rings = [np.insert(points, ends[1:], np.nan, axis=0) for points, ends in polygons]
        xs, ys = np.vstack([np.empty((0, 2)), *rings]).T
        chart.area(xs, ys, BLUE, opacity=opacity, label=f"{percent(level)} or more")
    if len(window.ranges):
        (left, right), (bottom, top) = window.ranges.loc[[x, y]].to_numpy()
        corners = [left, right, right, left, left], [bottom, bottom, top, top, bottom]
        chart.line(*corners, INK, width=1.6, label="window")
    # The map holds the other inputs within the window, so it cannot show an optimum beyond that.
    if optimisation is not None and set(window.excluded(optimisation.setting)) <= {x, y}:
        setting = optimisation.setting
        chart.points(setting[x], setting[y], ORANGE, marker=DIAMOND, label="optimum")
    return chart.image()


def _profile(window: Window, name: str) -> str:
    (values,), probabilities = window.map([name])
    chart = Chart(330, 240, _axis(window, name), PercentAxis("Runs within limits"))
    if len(window.ranges):
        chart.band(window.ranges.loc[name].tolist(), *EDGES, label="window")
    chart.line(EDGES, window.probability, GREY, width=0.9, dashed=True)
    chart.line(values, probabilities)
    return chart.image()


def _axis(window: Window, name: str) -> Axis:
    axis = window.range_of(name)
    return (LogAxis if axis.log else Axis)(name, (axis.low, axis.high))
