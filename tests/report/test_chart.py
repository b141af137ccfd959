import base64
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from credent._report.axes import Axis, CategoryAxis, DateAxis, LogAxis, PercentAxis, WholeAxis
from credent._report.chart import Chart
from credent._report.figures import _by_chance

NEW_YEAR, DAY = pd.Timestamp("2024-01-01").timestamp(), 86_400


def parsed(chart):
    return ElementTree.fromstring(base64.b64decode(chart.image().partition(",")[2]))


def marks(svg):
    return [path.get("d") for path in svg.find("{*}g")]


def points(path):
    return np.array(re.findall(r"[ML](-?[\d.]+) (-?[\d.]+)", path), dtype=float)


@pytest.mark.parametrize(
    ("axis", "ends", "labels"),
    [
        (Axis(), (-0.2, 0.4), ["−0.2", "0.0", "0.2", "0.4"]),
        (Axis(), (1e-9, 3e-9), ["1e−09", "2e−09", "3e−09"]),
        (Axis(), (1e6, 1e6 + 0.01), ["1,000,000.00", "1,000,000.01"]),
        (Axis(), (0, 0), ["−0.05", "0.00", "0.05"]),
        (WholeAxis(), (1, 3), ["1", "2", "3"]),
        (PercentAxis(), (0.2, 0.3), ["0%", "50%", "100%"]),
        (LogAxis(), (0.1, 1000), ["0.1", "10", "1,000"]),
        (LogAxis(), (1, 10), ["1", "2", "5", "10"]),
        (DateAxis(), (NEW_YEAR, NEW_YEAR + 1000 * DAY), ["2024", "2025", "2026"]),
        (DateAxis(), (NEW_YEAR, NEW_YEAR + DAY), ["2024-01-01", "2024-01-02"]),
        (CategoryAxis(labels=[None, "a" * 20]), (0, 1), ["(missing)", "a" * 13 + "…"]),
    ],
)
def test_ticks_are_round_and_as_many_as_fit(axis, ends, labels):
    chart = Chart(170, 100, axis, CategoryAxis(labels=[""]))
    chart.points(ends, 0)
    assert list(parsed(chart).itertext()) == labels


@pytest.mark.parametrize("axis", [Axis, LogAxis])
def test_a_point_lies_at_its_ticks(axis):
    chart = Chart(400, 300, axis(limits=(0.5, 110)), axis(limits=(0.005, 1.1)))
    chart.points(100, 0.2)
    svg = parsed(chart)
    places = {x.text: re.findall(r"[\d.]+", x.get("transform")) for x in svg.findall("{*}text")}
    ((across, down),) = points(marks(svg)[0])
    assert across == float(places["100"][0])
    assert down == pytest.approx(float(places["0.2"][1]), abs=4)  # a baseline is below the middle


def test_nan_breaks_lines_and_bands_and_infinity_is_the_edge():
    chart, y = Chart(400, 300, Axis(), Axis()), np.array([1, 2, np.nan, 2, 1])
    chart.line(range(5), y)
    chart.band(range(5), y - 1, y + 1)
    chart.line([-np.inf, np.inf], 1)
    svg = parsed(chart)
    line, band, rule = marks(svg)
    assert re.findall("[ML]", line) == list("MLML")
    assert re.findall("[ML]", band) == list("MLLLMLLL")
    edges = re.match(r"M([\d.]+) .*H(\d+)", svg.find("{*}clipPath")[0].get("d")).groups()
    assert points(rule)[:, 0].tolist() == list(map(float, edges))


@pytest.mark.parametrize("n", [1, 30, 3000])
def test_the_band_of_chance_is_binomial(n):
    p = np.linspace(0, 1, 51)
    np.testing.assert_array_equal(_by_chance(n, p), np.divide(binom.interval(0.95, n, p), n))
