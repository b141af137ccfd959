"""The points of some axes that meet linear constraints."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, qr
from scipy.optimize import Bounds, LinearConstraint, milp, nnls

from credent._design.axes import SLACK, Axis, Levels, Range, nearest_on
from credent._design.rules import ROUNDING, STRICT_MARGIN
from credent._types import Array

SOLVER_SECONDS = 10
MOST_UNEVEN_LEVELS = 2000


class Constraint(NamedTuple):
    """low ≤ factors · values ≤ high, and without equality if `is_strict`."""

    factors: Array
    low: float
    high: float
    is_strict: bool


class Polytope:
    """Points are (point, axis). Each constraint is scaled so that its sum has a range of 1."""

    def __init__(self, axes: Sequence[Axis], constraints: Sequence[Constraint]) -> None:
        self._axes = axes
        self._low, self._high = np.array([(axis.low, axis.high) for axis in axes]).T
        self.spans = np.where(self._high > self._low, self._high - self._low, 1)
        factors = np.reshape([each.factors for each in constraints], (-1, len(axes)))
        sizes = np.abs(factors) @ self.spans
        low, high, is_strict = np.reshape([each[1:] for each in constraints], (-1, 3)).T
        self.factors = factors / sizes[:, None]
        self._least = low / sizes + STRICT_MARGIN * is_strict
        self._most = high / sizes - STRICT_MARGIN * is_strict
        extent = np.maximum(np.abs(self._low), np.abs(self._high))
        self._rounding = 1e-14 * np.abs(self.factors) @ extent
        self.is_equality = low == high
        self.is_tied = np.count_nonzero(factors, axis=0) > 0

    def gaps(self, points: Array) -> Array:
        """(point, constraint): how far each sum lies above or below its bounds."""
        sums = points @ self.factors.T
        return sums - sums.clip(self._least, self._most)

    def holds(self, points: Array, slack: float = ROUNDING) -> Array:
        return (np.abs(self.gaps(points)) <= slack + self._rounding).all(axis=1)

    def corner(self, direction: Array) -> Array | None:
        """The point that lies furthest against `direction`, or None if there is no point."""
        parts = [_variables(*each) for each in zip(self._axes, self.is_tied, strict=True)]
        steps, counts, wholes = zip(*parts, strict=True)
        to_point, choices = block_diag(*steps), block_diag(*(np.ones(len(x)) for x in steps))
        at_low = self.factors @ self._low
        found = milp(
            direction / self.spans @ to_point,
            integrality=np.repeat(wholes, list(map(len, steps))),
            bounds=Bounds(0, np.array(counts) @ choices),
            constraints=[
                LinearConstraint(
                    self.factors @ to_point, self._least - at_low, self._most - at_low
                ),
                LinearConstraint(choices, 0, counts),
            ],
            options={"time_limit": SOLVER_SECONDS, "mip_rel_gap": 0.5},
        )
        if found.x is None:
            return None
        point = nearest_on(self._axes, (self._low + to_point @ found.x)[None])
        return point[0] if self.holds(point)[0] else None

    def chord(self, points: Array, index: int, direction: Array) -> Array:
        """(2, point): the least and the most that an axis can be, along its direction."""
        if not self.is_tied[index]:
            return np.array([[self._low[index]], [self._high[index]]])
        return np.clip(
            points[:, index] + self._room(points, direction), self._low[index], self._high[index]
        )

    def directions(self, wanted: Array, rng: np.random.Generator) -> Iterator[tuple[int, Array]]:
        """For each `wanted` axis that can move, a step of 1 and what makes up for it on others.

        They are the edges of a random basis, in the simplex method's sense. Sums are variables too.
        """
        n_axes, n_sums, can_move = len(self._axes), len(self.factors), self._high > self._low
        for index in rng.permutation(np.flatnonzero(wanted & can_move & ~self.is_tied)).tolist():
            yield index, 1.0 * (np.arange(n_axes) == index)
        if not n_sums:
            return
        is_free = np.append(self.is_tied & can_move, ~self.is_equality)
        matrix = np.hstack([self.factors * self.spans, -np.eye(n_sums)]) * is_free
        # An axis that makes up for others would miss its steps, or lose its log spread.
        ease = [1e-4 if x.log else 0.1 if isinstance(x, Levels) else 1 for x in self._axes]
        weights = np.append(ease, np.ones(n_sums)) * rng.lognormal(size=len(is_free))
        order = qr(matrix * weights / np.linalg.norm(matrix, axis=0).clip(SLACK), pivoting=True)[2]
        basis = order[: np.linalg.matrix_rank(matrix)]
        others = rng.permutation(np.setdiff1d(np.flatnonzero(is_free[:n_axes]), basis))
        amends = np.linalg.lstsq(matrix[:, basis], matrix[:, others])[0].T
        for index, own in zip(others.tolist(), amends, strict=True):
            direction = 1.0 * (np.arange(len(is_free)) == index)
            direction[basis] = np.where(np.abs(own) > ROUNDING, -own, 0)
            yield index, direction[:n_axes] * self.spans / self.spans[index]

    def uphill(self, point: Array, slopes: Array, stretch: Array, lengths: Array) -> Array:
        """Points along the steepest feasible direction, at `lengths` in units of `stretch`."""
        direction = _unit(slopes * stretch)
        walls = np.vstack([self.factors, np.diag(1 / self.spans)])
        heights = walls @ point
        at_top = heights >= np.append(self._most, self._high / self.spans) - SLACK
        at_bottom = heights <= np.append(self._least, self._low / self.spans) + SLACK
        if len(outward := np.vstack([walls[at_top], -walls[at_bottom]]) * stretch):
            with suppress(RuntimeError):  # it gave up, and the steps will be refused
                direction = _unit(direction - nnls(outward.T, direction)[0] @ outward)
        direction = direction * stretch
        tied = np.minimum(lengths, self._room(point[None], direction * self.is_tied)[1])
        steps = np.where(self.is_tied, tied[:, None], lengths[:, None]) * direction
        return nearest_on(self._axes, point + steps)

    def _room(self, points: Array, direction: Array) -> Array:
        """(2, point): how far each can go along a direction, backwards (at most 0) and forwards."""
        rates = np.append(self.factors @ direction, direction / self.spans)
        moving = np.abs(rates) > SLACK * np.abs(rates).max()
        of_sums, of_axes = np.split(moving, [len(self.factors)])
        heights = np.vstack(
            [self.factors[of_sums] @ points.T, (points[:, of_axes] / self.spans[of_axes]).T]
        )
        tops = np.append(self._most, self._high / self.spans)
        bottoms = np.append(self._least, self._low / self.spans)
        ends = (np.array([tops, bottoms])[:, moving, None] - heights) / rates[moving, None]
        backwards = ends.min(axis=0).max(axis=0, initial=-1e300).clip(max=0)
        return np.array([backwards, ends.max(axis=0).min(axis=0, initial=1e300).clip(0)])


def _variables(axis: Axis, is_tied: bool) -> tuple[Array, int, bool]:
    """For the solver: steps up from the low end, how many may be taken, and whether only whole."""
    if isinstance(axis, Range) or not is_tied or axis.size == 1:
        return np.array([axis.high - axis.low]), 1, False
    steps = np.diff(axis.values.astype(float))
    if np.allclose(steps, steps[0], rtol=1e-6, atol=0):
        return steps.mean(keepdims=True), len(steps), True
    if len(steps) > MOST_UNEVEN_LEVELS:
        raise ValueError(
            f"An input in a constraint may have at most {MOST_UNEVEN_LEVELS:,} uneven values. "
            "Give it even steps, or a range."
        )
    return steps.cumsum(), 1, True


def _unit(direction: Array) -> Array:
    largest = np.abs(direction).max()
    return direction / largest if 0 < largest < np.inf else np.zeros(len(direction))
