"""The feasible region of a space: how to sample it, and how to move within it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from scipy.stats import qmc

from credent._design.axes import ROUND_OFF, Axis, Levels, Range, nearest_on, points_from_shares
from credent._design.polytope import Constraint, Polytope
from credent._design.projection import project
from credent._design.rules import Junction, Rule, axes_of, special_values
from credent._models.reference import row_chunks
from credent._types import Array

N_CORNERS = 6  # of the polytope, from which the random walks start
SWEEPS = 10  # of Gibbs sampling, after which a walk has forgotten its corner
N_SEEKERS = 512  # walks that look for the first feasible points, before a space is called empty
# The probability of a jump to a special value, for a feasible point and for an infeasible one.
JUMP_PROBABILITIES = (0.2, 0.7)
ROUNDING_TRIES = 50  # random ways to round a point, so that a mixture keeps its sum
NO_RULE = Junction((), needs_all=True)


class Region:
    """The points (point, axis) that meet some linear constraints and rules.

    known: some feasible points, which save the search for the first ones.
    """

    def __init__(
        self,
        axes: Sequence[Axis],
        conditions: Sequence[Constraint | Rule],
        known: Array | None = None,
    ) -> None:
        self.axes, self._conditions, self._known = axes, conditions, known
        self._polytope = Polytope(axes, [x for x in conditions if isinstance(x, Constraint)])
        self._rule = Junction(tuple(x for x in conditions if not isinstance(x, Constraint)), True)
        in_rules = axes_of(*(side for x in self._rule.comparisons for side in (x.left, x.right)))
        self.is_constrained = self._polytope.is_constrained | np.isin(
            np.arange(len(axes)), in_rules
        )
        self._special_values = sorted(set(special_values(self._rule)))

    @property
    def is_empty(self) -> bool:
        return bool(self._conditions) and not len(self._starts)

    @property
    def has_zero_volume(self) -> bool:
        """Whether a rule puts points on a surface, where a random step would never land."""
        exact = [x for x in self._rule.comparisons if x.relation == "=="]
        axes = [i for x in exact for i in axes_of(x.left, x.right)]
        return any(isinstance(self.axes[i], Range) for i in [*axes, *dict(self._special_values)])

    def holds(self, points: Array, tolerance: float = 0.0) -> Array:
        """Tell which points are feasible, each limit within `tolerance` as a share of itself."""
        meets_rules = self._rule.violation(points, tolerance) == 0
        return meets_rules & self._polytope.holds(points, tolerance)

    @property
    def equalities(self) -> Array:
        """The factors (constraint, axis) of the sums that must have an exact value."""
        return self._polytope.factors[self._polytope.is_equality]

    def violation(self, points: Array) -> Array:
        """Return by how much each point breaks the constraints, apart from the `equalities`."""
        gaps = self._polytope.gaps(points)[:, ~self._polytope.is_equality]
        return np.abs(gaps).sum(axis=1) + self._rule.violation(points)

    def fixed(self, indices: Sequence[int], point: Array) -> Self:
        """Return the part of the region that agrees with a feasible `point` on some axes."""
        return self.with_values({i: point[i] for i in indices}, known=point[None])

    def with_values(self, values: Mapping[int, float], known: Array | None = None) -> Self:
        """Return the part of the region with these values on some axes. It may be empty."""
        fixed = {i: Levels(np.array([value])) for i, value in values.items()}
        axes = [fixed.get(i, axis) for i, axis in enumerate(self.axes)]
        return type(self)(axes, self._conditions, known)

    def candidates(self, n: int, rng: np.random.Generator) -> Array:
        """Return all the points if they are few, and otherwise about `n` distinct, rounded ones."""
        if (every := self._every_point(2 * n)) is not None:
            return every
        return np.unique(self.rounded(self.draw(n, rng)), axis=0)

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """Return `n` points, spread about uniformly over the region."""
        points = self._unconstrained(n, rng)
        if not self._conditions:
            return points
        found = self._seek(points, self._corners, SWEEPS, rng)
        # Points that are still infeasible start again from feasible ones.
        is_feasible = self.holds(found)
        starts = np.vstack([found[is_feasible], self._starts])
        found = np.where(is_feasible[:, None], found, starts[rng.integers(len(starts), size=n)])
        return self._walk(np.where(self.is_constrained, found, points), SWEEPS, rng)

    def near(self, points: Array, rng: np.random.Generator) -> Array:
        """Change a few inputs of each point, by random steps of widely varying size."""
        step_size = 10 ** rng.uniform(-2.5, -0.5, len(points))
        moved = self._walk(points, 1, rng, step_size=step_size)
        if self._rule.parts:  # stepping outside and projecting back follows a rule's boundary
            out = self._projected(self._walk(points[::4], 1, rng, NO_RULE, step_size[::4]))
            moved[::4] = np.where(self.holds(out)[:, None], out, moved[::4])
        return moved

    def uphill(self, points: Array, slopes: Array, lengths: Array) -> Array:
        """Return (point, length, axis): steps up the slopes, by `lengths` in shares of a range."""
        each = map(self._polytope.uphill, points, slopes, self._scales(points), lengths)
        moved = self._projected(np.concatenate(list(each)))
        stayed = points.repeat(lengths.shape[1], axis=0)
        return np.where(self.holds(moved)[:, None], moved, stayed).reshape(*lengths.shape, -1)

    def rounded(self, points: Array) -> Array:
        """Round to the digits that a laboratory could set, where the result stays feasible."""
        scales = np.full(points.shape, np.nan)
        for index, axis in enumerate(self.axes):
            if isinstance(axis, Range):
                scales[:, index] = 10.0 ** axis.decimals(points[:, index])
        if (summed := self._polytope.is_constrained & ~np.isnan(scales).any(axis=0)).any():
            scales[:, summed] = scales[:, summed].max(axis=1, keepdims=True)
        result, left = points.copy(), np.arange(len(points))
        for offsets in (0.5, *np.random.default_rng(0).random((ROUNDING_TRIES, len(self.axes)))):
            whole = np.floor(points[left] * scales[left] + offsets) / scales[left]
            rounded = nearest_on(self.axes, np.where(np.isnan(whole), points[left], whole))
            fits = self.holds(rounded)
            result[left[fits]] = rounded[fits]
            if not len(left := left[~fits]):
                break
        return result

    @cached_property
    def _corners(self) -> Array:
        if self._known is not None:
            return self._known
        corners = []
        for direction in np.random.default_rng(0).standard_normal((N_CORNERS, len(self.axes))):
            if (corner := self._polytope.corner(direction)) is None:
                break
            corners.append(self._snapped(corner[None])[0])
        return np.array(corners)

    @cached_property
    def _starts(self) -> Array:
        """Some feasible points, or none if the search finds none."""
        if self._known is not None or not self._rule.parts or not len(self._corners):
            return self._corners
        if (every := self._every_point(100 * N_SEEKERS)) is not None:
            return every[:: 1 + len(every) // N_SEEKERS]
        rng = np.random.default_rng(0)
        for sweeps in (SWEEPS, 10 * SWEEPS):
            found = self._seek(self._unconstrained(N_SEEKERS, rng), self._corners, sweeps, rng)
            if len(found := found[self.holds(found)]):
                break
        return found

    def _every_point(self, max_points: int) -> Array | None:
        if math.prod(float(axis.size) for axis in self.axes) > max_points:
            return None
        points = np.zeros((1, 0))
        for axis in self.axes:
            values = np.tile(getattr(axis, "values", ()), len(points))
            points = np.column_stack([points.repeat(int(axis.size), axis=0), values])
        return points[self.holds(points)]

    def _unconstrained(self, n: int, rng: np.random.Generator) -> Array:
        shares = qmc.Sobol(len(self.axes), rng=rng).random_base2(math.ceil(math.log2(n)))[:n]
        return points_from_shares(self.axes, shares)

    def _seek(self, points: Array, corners: Array, sweeps: int, rng: np.random.Generator) -> Array:
        """Walk from the corners over the polytope, and then towards meeting the rules."""
        starts = corners[rng.integers(len(corners), size=len(points))]
        points = np.where(self._polytope.is_constrained, starts, points)
        points = self._walk(points, sweeps, rng, NO_RULE)
        return self._projected(self._walk(points, sweeps, rng))

    def _walk(
        self,
        points: Array,
        sweeps: int,
        rng: np.random.Generator,
        rule: Junction | None = None,
        step_size: Array | None = None,
    ) -> Array:
        """Gibbs sampling of the constrained axes: each is redrawn, and the others compensate.

        A move is accepted unless it increases the violation of the rules. With a `step_size`, all
        the axes move, by about that share of their range.
        """
        rule, wanted = (
            rule or self._rule,
            self.is_constrained if step_size is None else np.array(True),
        )
        points = np.array(points, order="F")
        violations = rule.violation(points)
        for _ in range(sweeps):
            for index, direction in self._polytope.directions(wanted, rng):
                axis, current = self.axes[index], points[:, index]
                ends = self._polytope.chord(points, index, direction)
                if step_size is None:
                    steps = axis.from_shares(rng.random(len(current)), *ends) - current
                else:
                    steps = axis.near(current, step_size, rng).clip(*ends) - current
                if rule.parts:
                    steps = self._jumps(points, direction, steps, violations > 0, rng)
                moved = self._moved(points, direction, steps)
                after = rule.violation(moved)
                is_accepted = self._polytope.holds(moved) & (after <= violations)
                changed = np.flatnonzero(direction)
                points[:, changed] = np.where(
                    is_accepted[:, None], moved[:, changed], points[:, changed]
                )
                violations = np.where(is_accepted, after, violations)
        return points

    def _moved(self, points: Array, direction: Array, steps: Array) -> Array:
        moved = points.copy(order="F")
        for index in np.flatnonzero(direction).tolist():
            moved[:, index] = self.axes[index].nearest(points[:, index] + steps * direction[index])
        return self._snapped(moved, np.flatnonzero(direction).tolist())

    def _snapped(self, points: Array, indices: Iterable[int] | None = None) -> Array:
        """Replace near misses of 0 and of the special values by those values, in place.

        Every step that computes points ends with this, on the axes that it has changed. Otherwise
        a residue such as 4e-17 would count as 0 in one rule and as nonzero in another.
        """
        for index in self._exact_values if indices is None else indices:
            for value, radius in self._exact_values.get(index, ()):
                points[np.abs(points[:, index] - value) < radius, index] = value
        return points

    @cached_property
    def _exact_values(self) -> dict[int, list[tuple[float, float]]]:
        """For each continuous axis, the values to snap to, each with its radius."""
        zeros = {(index, 0.0) for index in np.flatnonzero(self.is_constrained).tolist()}
        exact = defaultdict(list)
        for index, value in sorted(zeros.union(self._special_values)):
            axis = self.axes[index]
            if isinstance(axis, Range) and axis.low <= value <= axis.high:
                exact[index].append((value, ROUND_OFF * axis.scale_at(np.array([value]))[0]))
        return exact

    def _jumps(
        self,
        points: Array,
        direction: Array,
        steps: Array,
        is_infeasible: Array,
        rng: np.random.Generator,
    ) -> Array:
        """Replace some of the steps by ones that land on a special value."""
        if not (targets := [target for target in self._special_values if direction[target[0]]]):
            return steps
        chosen = rng.integers(len(targets), size=len(points))
        indices, values = (np.array(each)[chosen] for each in zip(*targets, strict=True))
        jumps = (values - points[np.arange(len(points)), indices]) / direction[indices]
        return np.where(
            rng.random(len(points)) < np.take(JUMP_PROBABILITIES, is_infeasible), jumps, steps
        )

    def _scales(self, points: Array) -> Array:
        """Return the derivative of each value in its share, or 0 if it must not slide."""
        scales = np.zeros(points.shape)
        for index, axis in enumerate(self.axes):
            if isinstance(axis, Range):
                scales[:, index] = axis.scale_at(points[:, index])
        for index, value in self._special_values:
            scales[points[:, index] == value, index] = 0
        return scales

    def _projected(self, points: Array) -> Array:
        """Project the points that break a rule onto its boundary, where that is possible."""
        points = self._snapped(points.copy())
        if not self._rule.parts:
            return points
        out = np.flatnonzero(~self.holds(points))
        for chunk in row_chunks(len(out), len(self.axes) ** 2):
            current = points[out[chunk]]
            points[out[chunk]] = project(
                current, self._scales(current), self.axes, self._polytope, self._rule
            )
        return self._snapped(points)
