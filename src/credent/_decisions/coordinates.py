"""The coordinates of an operating window: the inputs that can range, as shares of their ranges."""

import numpy as np
import pandas as pd
from scipy.linalg import qr

from credent._data.columns.quantity import Quantity
from credent._decisions.box import Box
from credent._decisions.process import Process
from credent._design.axes import ROUND_OFF, Categories, Levels, Range
from credent._design.space import Space
from credent._types import Array

NUDGE = 1e-5  # of a range
DIGITS = 3  # of a range's width, to which its ends are rounded inwards


class Coordinates:
    """Categories are held as they are at `anchor`, a feasible point of the controlled `space`.

    Under each equality, such as a mixture's, the input with the widest range makes up the balance.

    free: the range of each coordinate, by name.
    balances: the names of the inputs that make up a balance.
    inside: the anchor in these coordinates.
    """

    def __init__(self, process: Process, space: Space, anchor: Array) -> None:
        self._space, self._anchor, region = space, anchor, space._region
        self._low, self._high = np.array([(axis.low, axis.high) for axis in space._axes]).T
        can_range = ~are_labels(process, space) & (self._low < self._high)
        # A rule such as "nonzero(a, b, c) <= 2" can leave an input no room on either side.
        nudges = NUDGE * np.diag(self._high - self._low)
        violations = [region.violation(anchor + sign * nudges) for sign in (1, -1)]
        can_range &= np.min(violations, axis=0) <= ROUND_OFF
        self._can_range, places = can_range, np.flatnonzero(can_range)

        factors = region.equalities[:, places]
        n_balances = np.linalg.matrix_rank(factors) if factors.size else 0
        spans = (self._high - self._low)[places]
        order = qr(factors * spans, pivoting=True)[2] if n_balances else np.arange(len(places))
        balances, free = order[:n_balances], np.sort(order[n_balances:])
        self._balances, self._free = places[balances], places[free]
        self.balances = [space._names[i] for i in self._balances]
        self._compensation = -np.linalg.pinv(factors[:, balances]) @ factors[:, free]

        axes = [space._axes[i] for i in self._free]
        self._ranges = [Range(axis.low, axis.high, axis.log) for axis in axes]
        self.free = {space._names[i]: x for i, x in zip(self._free, self._ranges, strict=True)}
        pairs = zip(self._ranges, axes, strict=True)
        self.steps = [x.shares(y.values) if isinstance(y, Levels) else None for x, y in pairs]
        self.inside = self.shares(anchor[None])[0]

    def shares(self, points: Array) -> Array:
        pairs = zip(self._ranges, points.T[self._free], strict=True)
        return np.reshape([x.shares(values) for x, values in pairs], (-1, len(points))).T

    def points(self, shares: Array) -> Array:
        points = np.tile(self._anchor, (len(shares), 1))
        for place, axis, own in zip(self._free, self._ranges, shares.T, strict=True):
            points[:, place] = axis.from_shares(own, axis.low, axis.high)
        points[:, self._balances] += (points - self._anchor)[:, self._free] @ self._compensation.T
        return points

    def settings(self, shares: Array) -> pd.DataFrame:
        """Return rows of the controlled inputs, which may lie between an input's steps."""
        points = self.points(shares).clip(self._low, self._high)
        between = zip(self._space._names, points.T, self._can_range, strict=True)
        ranging = {name: values for name, values, can_range in between if can_range}
        return pd.DataFrame(self._space._columns(points) | ranging)

    def violation(self, shares: Array) -> Array:
        """Return by how much each point breaks the space's constraints, or a balance's range."""
        points = self.points(shares)
        excess = np.abs(points - points.clip(self._low, self._high))[:, self._balances]
        spans = (self._high - self._low)[self._balances]
        return self._space._region.violation(points) + np.sum(excess / spans, axis=1)

    def agree_with(self, points: Array) -> Array:
        """Tell which of the space's points have the anchor's values of the inputs that are held."""
        return np.all((points == self._anchor) | self._can_range, axis=1)

    def ranges(self, box: Box) -> pd.DataFrame:
        """Return the `low` and `high` of every controlled input."""
        ends = self.points(np.array(box))
        for place in self._free:
            ends[:, place] = _rounded_inwards(self._space._axes[place], *ends[:, place])
        changes = (ends - self._anchor)[:, None, self._free] * self._compensation
        extremes = [changes.min(axis=0).sum(axis=1), changes.max(axis=0).sum(axis=1)]
        ends[:, self._balances] = self._anchor[self._balances] + extremes
        for place in self._balances:
            ends[:, place] = _without_round_off(
                ends[:, place], self._high[place] - self._low[place]
            )
        columns = self._space._columns(ends.clip(self._low, self._high))
        rows = [list(values) for values in columns.values()]
        return pd.DataFrame(rows, pd.Index(list(columns), name="input"), ["low", "high"])


def are_labels(process: Process, space: Space) -> Array:
    """Mark the controlled inputs that have no values in between, in the space or in the model."""
    columns = dict(zip(process.columns, process.fit.problem.inputs.columns, strict=True))
    labelled = {name for name, column in columns.items() if not isinstance(column, Quantity)}
    pairs = zip(space._names, space._axes, strict=True)
    return np.array([isinstance(axis, Categories) or name in labelled for name, axis in pairs])


def _without_round_off(values: Array, span: float) -> Array:
    return values.round(9 - int(np.log10(span))) + 0.0


def _rounded_inwards(axis: Range | Levels, low: float, high: float) -> Array:
    ends = np.array([low, high])
    if isinstance(axis, Levels) or low == high:
        return axis.nearest(ends)
    sizes = np.minimum(high - low, ends) if axis.log else np.full(2, high - low)
    decimals = (DIGITS - np.ceil(np.log10(sizes))).astype(int).tolist()
    signs, scales = np.array([-1, 1]), 10.0 ** np.array(decimals)
    rounded = signs * np.floor(signs * ends * scales + 1e-3) / scales
    rounded = np.array(list(map(round, rounded.tolist(), decimals)))
    is_at_end = np.abs(axis.shares(ends) - [0, 1]) < 1e-6
    return np.where(is_at_end, [axis.low, axis.high], rounded)
