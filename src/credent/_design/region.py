"""The points (point, axis) that meet a space's constraints and rules, and ways among them."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from scipy.stats import qmc

from credent._design.axes import Axis, Levels, Range, nearest_on, spread_over
from credent._design.polytope import Constraint, Polytope
from credent._design.projection import project
from credent._design.rules import ROUNDING, Junction, Rule, axes_of, landmarks
from credent._models.reference import row_chunks
from credent._types import Array

CORNERS, SWEEPS = 6, 10
SEEKERS = 512  # that look for the first points to meet the rules
# The chance of a jump to a landmark, for a point that meets the rules and for one that does not.
JUMPS = (0.2, 0.7)
ROUNDINGS = 50
NO_RULE = Junction((), needs_all=True)


class Region:
    """known: some points in it, if they need not be sought."""

    def __init__(
        self,
        axes: Sequence[Axis],
        conditions: Sequence[Constraint | Rule],
        known: Array | None = None,
    ) -> None:
        self.axes, self._conditions, self._known = axes, conditions, known
        self._polytope = Polytope(axes, [x for x in conditions if isinstance(x, Constraint)])
        self._rule = Junction(tuple(x for x in conditions if not isinstance(x, Constraint)), True)
        ruled = axes_of(*(side for x in self._rule.comparisons for side in (x.left, x.right)))
        self.is_tied = self._polytope.is_tied | np.isin(np.arange(len(axes)), ruled)
        self._landmarks = sorted(set(landmarks(self._rule)))

    @property
    def is_empty(self) -> bool:
        return bool(self._conditions) and not len(self._starts)

    @property
    def is_thin(self) -> bool:
        """Whether a rule puts its points on surfaces, where a random step would never land."""
        exact = [x for x in self._rule.comparisons if x.relation == "=="]
        axes = [i for x in exact for i in axes_of(x.left, x.right)]
        return any(isinstance(self.axes[i], Range) for i in [*axes, *dict(self._landmarks)])

    def holds(self, points: Array, slack: float = ROUNDING) -> Array:
        return self._polytope.holds(points, slack) & (self._rule.violation(points, slack) == 0)

    def fixed(self, indices: Sequence[int], point: Array) -> Self:
        """The part that agrees with one of its points on these axes."""
        axes = [Levels(point[[i]]) if i in indices else axis for i, axis in enumerate(self.axes)]
        return type(self)(axes, self._conditions, point[None])

    def pool(self, n: int, rng: np.random.Generator) -> Array:
        """All the points if they are few, and otherwise about `n` distinct ones, rounded."""
        if (every := self._every_point(2 * n)) is not None:
            return every
        return np.unique(self.rounded(self.scatter(n, rng)), axis=0)

    def scatter(self, n: int, rng: np.random.Generator) -> Array:
        points = self._anywhere(n, rng)
        if not self._conditions:
            return points
        found = self._seek(points, self._corners, SWEEPS, rng)
        # Those that found no way in start again from where others did.
        starts = np.vstack([found[is_in := self.holds(found)], self._starts])
        found = np.where(is_in[:, None], found, starts[rng.integers(len(starts), size=n)])
        return self._walk(np.where(self.is_tied, found, points), SWEEPS, rng)

    def near(self, points: Array, rng: np.random.Generator) -> Array:
        """Each point with a few inputs changed, by steps of all sizes."""
        reach = 10 ** rng.uniform(-2.5, -0.5, len(points))
        moved = self._walk(points, 1, rng, reach=reach)
        if self._rule.parts:  # steps out and back, which find the edges and follow a surface
            out = self._settled(self._walk(points[::4], 1, rng, NO_RULE, reach[::4]))
            moved[::4] = np.where(self.holds(out)[:, None], out, moved[::4])
        return moved

    def uphill(self, points: Array, slopes: Array, lengths: Array) -> Array:
        """(point, length, axis): steps up the slopes, by `lengths` in shares of a range."""
        each = map(self._polytope.uphill, points, slopes, self._stretch(points), lengths)
        moved = self._settled(np.concatenate(list(each)))
        stayed = points.repeat(lengths.shape[1], axis=0)
        return np.where(self.holds(moved)[:, None], moved, stayed).reshape(*lengths.shape, -1)

    def rounded(self, points: Array) -> Array:
        """To the digits that a laboratory could set, where a point so near is feasible."""
        scales = np.full(points.shape, np.nan)
        for index, axis in enumerate(self.axes):
            if isinstance(axis, Range):
                scales[:, index] = 10.0 ** axis.decimals(points[:, index])
        if (summed := self._polytope.is_tied & ~np.isnan(scales).any(axis=0)).any():
            scales[:, summed] = scales[:, summed].max(axis=1, keepdims=True)
        result, left = points.copy(), np.arange(len(points))
        for offsets in (0.5, *np.random.default_rng(0).random((ROUNDINGS, len(self.axes)))):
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
        for direction in np.random.default_rng(0).standard_normal((CORNERS, len(self.axes))):
            if (corner := self._polytope.corner(direction)) is None:
                break
            corners.append(corner)
        return np.array(corners)

    @cached_property
    def _starts(self) -> Array:
        """Some points in it, unless none can be found."""
        if self._known is not None or not self._rule.parts or not len(self._corners):
            return self._corners
        if (every := self._every_point(100 * SEEKERS)) is not None:
            return every[:: 1 + len(every) // SEEKERS]
        rng = np.random.default_rng(0)
        for sweeps in (SWEEPS, 10 * SWEEPS):
            found = self._seek(self._anywhere(SEEKERS, rng), self._corners, sweeps, rng)
            if len(found := found[self.holds(found)]):
                break
        return found

    def _every_point(self, most: int) -> Array | None:
        if math.prod(float(axis.size) for axis in self.axes) > most:
            return None
        points = np.zeros((1, 0))
        for axis in self.axes:
            values = np.tile(getattr(axis, "values", ()), len(points))
            points = np.column_stack([points.repeat(int(axis.size), axis=0), values])
        return points[self.holds(points)]

    def _anywhere(self, n: int, rng: np.random.Generator) -> Array:
        shares = qmc.Sobol(len(self.axes), rng=rng).random_base2(math.ceil(math.log2(n)))[:n]
        return spread_over(self.axes, shares)

    def _seek(self, points: Array, corners: Array, sweeps: int, rng: np.random.Generator) -> Array:
        """These points, spread over the polytope from its corners and then led to the rules."""
        starts = corners[rng.integers(len(corners), size=len(points))]
        points = np.where(self._polytope.is_tied, starts, points)
        points = self._walk(points, sweeps, rng, NO_RULE)
        return self._settled(self._walk(points, sweeps, rng))

    def _walk(
        self,
        points: Array,
        sweeps: int,
        rng: np.random.Generator,
        rule: Junction | None = None,
        reach: Array | None = None,
    ) -> Array:
        """Gibbs sampling of the tied axes: each is drawn afresh, and others make up for it.

        A move stands unless it violates the rules further. With a `reach`, all axes move a little.
        """
        rule, wanted = rule or self._rule, self.is_tied if reach is None else np.array(True)
        points = np.array(points, order="F")
        violations = rule.violation(points)
        for _ in range(sweeps):
            for index, direction in self._polytope.directions(wanted, rng):
                axis, own = self.axes[index], points[:, index]
                ends = self._polytope.chord(points, index, direction)
                if reach is None:
                    steps = axis.spread(rng.random(len(own)), *ends) - own
                else:
                    steps = axis.near(own, reach, rng).clip(*ends) - own
                if rule.parts:
                    steps = self._jumps(points, direction, steps, violations > 0, rng)
                moved = self._moved(points, direction, steps)
                after = rule.violation(moved)
                stands = self._polytope.holds(moved) & (after <= violations)
                changed = np.flatnonzero(direction)
                points[:, changed] = np.where(
                    stands[:, None], moved[:, changed], points[:, changed]
                )
                violations = np.where(stands, after, violations)
        return points

    def _moved(self, points: Array, direction: Array, steps: Array) -> Array:
        moved = points.copy(order="F")
        for index in np.flatnonzero(direction).tolist():
            moved[:, index] = self.axes[index].nearest(points[:, index] + steps * direction[index])
        for index, value in self._landmarks:
            if direction[index] and self.axes[index].nearest(np.array(value)) == value:
                is_there = np.abs(moved[:, index] - value) < ROUNDING * self._polytope.spans[index]
                moved[is_there, index] = value
        return moved

    def _jumps(
        self, points: Array, direction: Array, steps: Array, is_out: Array, rng: np.random.Generator
    ) -> Array:
        """The steps, with some replaced by those that would land on a landmark."""
        if not (marks := [mark for mark in self._landmarks if direction[mark[0]]]):
            return steps
        chosen = rng.integers(len(marks), size=len(points))
        indices, values = (np.array(each)[chosen] for each in zip(*marks, strict=True))
        jumps = (values - points[np.arange(len(points)), indices]) / direction[indices]
        return np.where(rng.random(len(points)) < np.take(JUMPS, is_out), jumps, steps)

    def _stretch(self, points: Array) -> Array:
        """The slope of each value in its share, or 0 for one that cannot or must not slide."""
        stretch = np.zeros(points.shape)
        for index, axis in enumerate(self.axes):
            if isinstance(axis, Range):
                stretch[:, index] = axis.stretch(points[:, index])
        for index, value in self._landmarks:
            stretch[points[:, index] == value, index] = 0
        return stretch

    def _settled(self, points: Array) -> Array:
        """Those that break a rule go to its nearest edge, if they can."""
        if not self._rule.parts:
            return points
        points, out = points.copy(), np.flatnonzero(~self.holds(points))
        for chunk in row_chunks(len(out), len(self.axes) ** 2):
            own = points[out[chunk]]
            points[out[chunk]] = project(
                own, self._stretch(own), self.axes, self._polytope, self._rule
            )
        return points
