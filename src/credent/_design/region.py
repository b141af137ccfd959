"""The points of some axes that meet linear constraints."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from scipy.linalg import block_diag, qr
from scipy.optimize import Bounds, LinearConstraint, milp, nnls

from credent._design.axes import SLACK, Axis, Levels, Range
from credent._design.constraints import Constraint
from credent._types import Array

TOLERANCE = 1e-12  # of the range of a constraint's sum, beyond its rounding
STRICT_MARGIN = 1e-5
SOLVER_SECONDS = 10
MOST_UNEVEN_LEVELS = 2000


class Region:
    """Points are (point, axis). Each constraint is scaled so that its sum has a range of 1."""

    def __init__(self, axes: Sequence[Axis], constraints: Sequence[Constraint]) -> None:
        self._axes = axes
        self._low, self._high = np.array([(axis.low, axis.high) for axis in axes]).T
        self._spans = np.where(self._high > self._low, self._high - self._low, 1)
        factors = np.reshape([each.factors for each in constraints], (-1, len(axes)))
        sizes = np.abs(factors) @ self._spans
        low, high, is_strict = np.reshape([each[1:] for each in constraints], (-1, 3)).T
        self._factors = factors / sizes[:, None]
        self._least = low / sizes + STRICT_MARGIN * is_strict
        self._most = high / sizes - STRICT_MARGIN * is_strict
        extent = np.maximum(np.abs(self._low), np.abs(self._high))
        self._tolerance = TOLERANCE + 1e-14 * np.abs(self._factors) @ extent
        self.is_tied = np.count_nonzero(factors, axis=0) > 0

    def holds(self, points: Array) -> Array:
        sums = points @ self._factors.T
        inside = (sums >= self._least - self._tolerance) & (sums <= self._most + self._tolerance)
        return inside.all(axis=1)

    def corner(self, direction: Array) -> Array | None:
        """The point that lies furthest against `direction`, or None if there is no point."""
        parts = [_variables(*each) for each in zip(self._axes, self.is_tied, strict=True)]
        steps, counts, wholes = zip(*parts, strict=True)
        to_point, choices = block_diag(*steps), block_diag(*(np.ones(len(x)) for x in steps))
        at_low = self._factors @ self._low
        found = milp(
            direction / self._spans @ to_point,
            integrality=np.repeat(wholes, list(map(len, steps))),
            bounds=Bounds(0, np.array(counts) @ choices),
            constraints=[
                LinearConstraint(
                    self._factors @ to_point, self._least - at_low, self._most - at_low
                ),
                LinearConstraint(choices, 0, counts),
            ],
            options={"time_limit": SOLVER_SECONDS, "mip_rel_gap": 0.5},
        )
        if found.x is None:
            return None
        point = self.nearest((self._low + to_point @ found.x)[None])
        return point[0] if self.holds(point)[0] else None

    def nearest(self, points: Array) -> Array:
        """On each axis alone."""
        return np.column_stack([a.nearest(x) for a, x in zip(self._axes, points.T, strict=True)])

    def walk(self, points: Array, sweeps: int, rng: np.random.Generator) -> Array:
        """Gibbs sampling of the tied axes: each is drawn afresh, and others make up for it."""
        points = points.copy()
        for _ in range(sweeps):
            for index, direction in self._directions(rng):
                ends = points[:, index] - self._room(points, -direction)
                ends = np.clip(
                    [ends, points[:, index] + self._room(points, direction)],
                    self._low[index],
                    self._high[index],
                )
                values = self._axes[index].spread(rng.random(len(points)), *ends)
                moved = self.nearest(points + np.outer(values - points[:, index], direction))
                points = np.where(self.holds(moved)[:, None], moved, points)
        return points

    def uphill(self, point: Array, slopes: Array, lengths: Array) -> Array:
        """Points along the steepest feasible direction, at `lengths` in shares of a range."""
        stretch = np.array(
            [
                axis.stretch(np.array([value]))[0] if isinstance(axis, Range) else 0.0
                for axis, value in zip(self._axes, point, strict=True)
            ]
        )
        direction = _unit(slopes * stretch)
        walls = np.vstack([self._factors, np.diag(1 / self._spans)])
        heights = walls @ point
        at_top = heights >= np.append(self._most, self._high / self._spans) - SLACK
        at_bottom = heights <= np.append(self._least, self._low / self._spans) + SLACK
        if len(outward := np.vstack([walls[at_top], -walls[at_bottom]]) * stretch):
            with suppress(RuntimeError):  # it gave up, and the steps will be refused below
                direction = _unit(direction - nnls(outward.T, direction)[0] @ outward)
        direction = direction * stretch
        tied = np.minimum(lengths, self._room(point[None], direction * self.is_tied))
        moved = self.nearest(
            point + np.where(self.is_tied, tied[:, None], lengths[:, None]) * direction
        )
        return np.where(self.holds(moved)[:, None], moved, point)

    def _room(self, points: Array, direction: Array) -> Array:
        """How far each point can go along a direction."""
        rates = np.append(self._factors @ direction, direction / self._spans)
        heights = np.hstack([points @ self._factors.T, points / self._spans])
        tops = np.append(self._most, self._high / self._spans)
        bottoms = np.append(self._least, self._low / self._spans)
        moving = np.abs(rates) > SLACK * np.abs(rates).max()
        rooms = (np.where(rates > 0, tops, bottoms) - heights)[:, moving] / rates[moving]
        return np.maximum(rooms.min(axis=1, initial=1e300), 0)

    def _directions(self, rng: np.random.Generator) -> Iterator[tuple[int, Array]]:
        """The edges of a random basis, in the simplex method's sense. Sums are variables too."""
        n_axes, n_sums = len(self._axes), len(self._factors)
        is_free = np.append(self.is_tied & (self._high > self._low), self._most > self._least)
        matrix = np.hstack([self._factors * self._spans, -np.eye(n_sums)]) * is_free
        # An axis that makes up for others would miss its steps, or lose its log spread.
        ease = [1e-4 if x.log else 0.1 if isinstance(x, Levels) else 1 for x in self._axes]
        weights = np.append(ease, np.ones(n_sums)) * rng.lognormal(size=len(is_free))
        order = qr(matrix * weights / np.linalg.norm(matrix, axis=0).clip(SLACK), pivoting=True)[2]
        basis = order[: np.linalg.matrix_rank(matrix)]
        for index in np.setdiff1d(np.flatnonzero(is_free[:n_axes]), basis).tolist():
            direction = 1.0 * (np.arange(len(is_free)) == index)
            direction[basis] = -np.linalg.lstsq(matrix[:, basis], matrix[:, index])[0]
            yield index, direction[:n_axes] * self._spans / self._spans[index]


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
