"""Holes in a curve that are not missing at random, as when some runs are logged less often.

Each point is a target of its own. One that a kind of row always lacks would be predicted there from
the other rows alone, and could lie far from its neighbours on the curve.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from credent._data.curves import find_curves
from credent._data.findings import Finding
from credent._data.observations import Observations
from credent._types import Array

MIN_ROWS = 4  # that lack a point, and that have it, for the two to be compared
# They must differ by this many standard errors, and by as many times the interpolation's error.
MIN_DIFFERENCE = 5.0


def with_holes_interpolated(observed: Observations) -> tuple[Observations, list[Finding]]:
    """Fill such holes from each row's nearest points on both sides. Other holes stay."""
    findings = []
    for curve in find_curves(observed.names) if np.isnan(observed.values).any() else ():
        points = observed.values[:, curve.targets]
        exact = np.where(observed.is_exact[:, curve.targets], points, np.nan)
        is_in_logs = np.nanmin(points) > 0
        found = _interpolated(np.log(exact) if is_in_logs else exact, np.isnan(points), curve.axis)
        filled = observed.values.copy()
        for rows, point, values in found:
            filled[rows, curve.targets[point]] = np.exp(values) if is_in_logs else values
        if count := int(np.sum(np.isnan(observed.values) & ~np.isnan(filled))):
            observed = replace(observed, values=filled)
            findings.append(Finding("interpolated", curve=curve.pattern, count=count))
    return observed, findings


def _interpolated(values: Array, is_hole: Array, axis: Array) -> Iterator[tuple[Array, int, Array]]:
    """Yield the rows, the point and the values of each set of holes that has to be filled."""
    places = pd.DataFrame(np.where(np.isnan(values), np.nan, np.arange(len(axis))))
    before, after = places.ffill(axis="columns"), places.bfill(axis="columns")
    rows, points = np.nonzero(is_hole)
    neighbours = [x.to_numpy()[is_hole] for x in (before, after)]
    for key, lacking in pd.Series(rows).groupby([points, *neighbours]):
        point, left, right = map(int, key)
        if len(lacking) < MIN_ROWS:
            continue
        share = (axis[point] - axis[left]) / (axis[right] - axis[left])
        line = (1 - share) * values[:, left] + share * values[:, right]
        has_all = ~np.isnan(line + values[:, point])
        if _are_unlike(line[lacking], line[has_all], values[has_all, point]):
            yield lacking.to_numpy(), point, line[lacking]


def _are_unlike(in_holes: Array, elsewhere: Array, measured: Array) -> bool:
    """Compare interpolated values in the holes with those in rows where the point is `measured`."""
    if len(measured) < MIN_ROWS:
        return False
    by_chance = elsewhere.std(ddof=1) * math.sqrt(1 / len(in_holes) + 1 / len(measured))
    error = math.sqrt(np.mean((elsewhere - measured) ** 2))
    return bool(abs(in_holes.mean() - elsewhere.mean()) > MIN_DIFFERENCE * max(by_chance, error))
