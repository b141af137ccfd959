"""The points that meet a set of linear constraints."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, qr
from scipy.optimize import Bounds, LinearConstraint, milp, nnls

from credent._design.axes import ROUND_OFF, Axis, Levels, Range, limit_scale, nearest_on
from credent._design.rules import FLOAT_ERROR, STRICT_MARGIN
from credent._types import Array

SOLVER_SECONDS = 10  # an integer program can take arbitrarily long to prove that it is infeasible
MAX_UNEVEN_LEVELS = 2000  # each is a binary variable of that program


class Constraint(NamedTuple):
    """low ≤ factors · values ≤ high. `low` is −inf or equals `high`, and `is_strict` means <."""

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
        self._limits, self._is_strict = high / sizes, is_strict > 0
        self._margins = STRICT_MARGIN * is_strict * limit_scale(self._limits, 1)
        self._lower, self._upper = low / sizes, self._limits - self._margins
        extent = np.maximum(np.abs(self._low), np.abs(self._high))
        self._rounding = 1e-14 * np.abs(self.factors) @ extent
        self.is_equality = low == high
        self.is_constrained = np.count_nonzero(factors, axis=0) > 0

    def gaps(self, points: Array) -> Array:
        """Return (point, constraint): how far each sum lies above or below its bounds."""
        sums = points @ self.factors.T
        return sums - sums.clip(self._lower, self._upper)

    def holds(self, points: Array, tolerance: float = 0.0) -> Array:
        """With a `tolerance`, a limit that is not strict may be missed by that share of itself."""
        allowed = np.where(self._is_strict, self._margins / 2, FLOAT_ERROR + self._rounding)
        if tolerance:
            # In a <= b, which is held as a - b <= 0, the limit is the size of the other side.
            sides = np.abs(points) @ np.abs(self.factors).T / 2
            limits = np.where(self._limits == 0, sides, np.abs(self._limits))
            allowed = allowed + tolerance * np.minimum(limits, 1) * ~self._is_strict
        return (np.abs(self.gaps(points)) <= allowed).all(axis=1)

    def corner(self, direction: Array) -> Array | None:
        """Return a point that roughly minimises `direction` · point, or None if there is none."""
        parts = [_variables(*each) for each in zip(self._axes, self.is_constrained, strict=True)]
        steps, counts, is_integer = zip(*parts, strict=True)
        to_point, choices = block_diag(*steps), block_diag(*(np.ones(len(x)) for x in steps))
        at_low = self.factors @ self._low
        # Enlarge a strict constraint until its margin exceeds the solver's own tolerance.
        sizes = np.where(self._is_strict, self._margins / STRICT_MARGIN, 1)
        found = milp(
            direction / self.spans @ to_point,
            integrality=np.repeat(is_integer, list(map(len, steps))),
            bounds=Bounds(0, np.array(counts) @ choices),
            constraints=[
                LinearConstraint(
                    self.factors @ to_point / sizes[:, None],
                    (self._lower - at_low) / sizes,
                    (self._upper - at_low) / sizes,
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
        """Return (2, point): the lowest and highest value of an axis, moving along `direction`."""
        if not self.is_constrained[index]:
            return np.array([[self._low[index]], [self._high[index]]])
        return np.clip(
            points[:, index] + self._step_limits(points, direction),
            self._low[index],
            self._high[index],
        )

    def directions(self, wanted: Array, rng: np.random.Generator) -> Iterator[tuple[int, Array]]:
        """For each `wanted` axis that can move, yield a unit step and the others' compensation.

        These are the edges of a random basis of the simplex method, with a slack for each sum.
        """
        n_axes, n_sums, can_move = len(self._axes), len(self.factors), self._high > self._low
        for index in rng.permutation(
            np.flatnonzero(wanted & can_move & ~self.is_constrained)
        ).tolist():
            yield index, 1.0 * (np.arange(n_axes) == index)
        if not n_sums:
            return
        is_free = np.append(self.is_constrained & can_move, ~self.is_equality)
        matrix = np.hstack([self.factors * self.spans, -np.eye(n_sums)]) * is_free
        # Prefer plain ranges in the basis: a compensating axis would miss its steps, or no longer
        # be uniform on its log scale.
        preference = [1e-4 if x.log else 0.1 if isinstance(x, Levels) else 1 for x in self._axes]
        weights = np.append(preference, np.ones(n_sums)) * rng.lognormal(size=len(is_free))
        order = qr(
            matrix * weights / np.linalg.norm(matrix, axis=0).clip(ROUND_OFF), pivoting=True
        )[2]
        basis = order[: np.linalg.matrix_rank(matrix)]
        others = rng.permutation(np.setdiff1d(np.flatnonzero(is_free[:n_axes]), basis))
        compensations = np.linalg.lstsq(matrix[:, basis], matrix[:, others])[0].T
        for index, compensation in zip(others.tolist(), compensations, strict=True):
            direction = 1.0 * (np.arange(len(is_free)) == index)
            direction[basis] = np.where(np.abs(compensation) > FLOAT_ERROR, -compensation, 0)
            yield index, direction[:n_axes] * self.spans / self.spans[index]

    def uphill(self, point: Array, slopes: Array, scales: Array, lengths: Array) -> Array:
        """Return points along the steepest feasible direction, at `lengths` in `scales`."""
        direction = _unit(slopes * scales)
        normals = np.vstack([self.factors, np.diag(1 / self.spans)])
        heights = normals @ point
        at_top = heights >= np.append(self._upper, self._high / self.spans) - ROUND_OFF
        at_bottom = heights <= np.append(self._lower, self._low / self.spans) + ROUND_OFF
        if len(outward := np.vstack([normals[at_top], -normals[at_bottom]]) * scales):
            with suppress(RuntimeError):  # nnls did not converge; the steps will be rejected
                direction = _unit(direction - nnls(outward.T, direction)[0] @ outward)
        direction = direction * scales
        constrained = np.minimum(
            lengths, self._step_limits(point[None], direction * self.is_constrained)[1]
        )
        steps = np.where(self.is_constrained, constrained[:, None], lengths[:, None]) * direction
        return nearest_on(self._axes, point + steps)

    def _step_limits(self, points: Array, direction: Array) -> Array:
        """Return (2, point): the longest feasible step backwards (at most 0) and forwards."""
        speeds = np.append(self.factors @ direction, direction / self.spans)
        moving = np.abs(speeds) > ROUND_OFF * np.abs(speeds).max()
        of_sums, of_axes = np.split(moving, [len(self.factors)])
        heights = np.vstack(
            [self.factors[of_sums] @ points.T, (points[:, of_axes] / self.spans[of_axes]).T]
        )
        tops = np.append(self._upper, self._high / self.spans)
        bottoms = np.append(self._lower, self._low / self.spans)
        ends = (np.array([tops, bottoms])[:, moving, None] - heights) / speeds[moving, None]
        backwards = ends.min(axis=0).max(axis=0, initial=-1e300).clip(max=0)
        return np.array([backwards, ends.max(axis=0).min(axis=0, initial=1e300).clip(0)])


def _variables(axis: Axis, is_constrained: bool) -> tuple[Array, int, bool]:
    """Return an axis's variables for the solver: their steps, upper bound and integrality."""
    if isinstance(axis, Range) or not is_constrained or axis.size == 1:
        return np.array([axis.high - axis.low]), 1, False
    steps = np.diff(axis.values.astype(float))
    if np.allclose(steps, steps[0], rtol=1e-6, atol=0):
        return steps.mean(keepdims=True), len(steps), True
    if len(steps) > MAX_UNEVEN_LEVELS:
        raise ValueError(
            f"An input in a constraint may have at most {MAX_UNEVEN_LEVELS:,} uneven values. "
            "Give it even steps, or a range."
        )
    return steps.cumsum(), 1, True


def _unit(direction: Array) -> Array:
    largest = np.abs(direction).max()
    return direction / largest if 0 < largest < np.inf else np.zeros(len(direction))
