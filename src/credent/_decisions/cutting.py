"""The largest box in which every point has a given reliability index, by cutting planes.

The box starts as the whole space. Where it pokes out of the safe region, a ray from a safe point
finds the region's boundary, and the tangent plane there cuts the box back (Veinott 1967).
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from credent._decisions.box import Box, largest_box
from credent._decisions.coordinates import Coordinates
from credent._decisions.reliability import Reliability
from credent._decisions.specification import ROUND_OFF
from credent._design.scores import sobol_points
from credent._types import Array

MAX_ITERATIONS = 24  # after which the box is simply shrunk until it is safe
TOLERANCE = 0.08  # by which a box's index may fall short; the box is then checked by simulation
SHRINKAGE = 0.985
ITERATIONS_FOR_RETRIES = 8  # beyond which no cut is made again, to bound the time
GROWTH, LEAST_GAIN = 1.6, 0.02  # of a box's sides in such a retry, and of its log volume
CLEAR_SHARE = 0.02  # of a slack's range over the box, from which a corner is well inside
MAX_SIDES_FOR_ALL_CORNERS = 8  # a box with more has as many of its corners checked
OTHER_POINTS = 32  # on the faces and inside, where a peak could pass a limit
KEPT_POINTS = 8  # the least safe, which are checked again, and so are their neighbours
CUTS_AT_ONCE = 4
RAY = np.linspace(0, 1, 6)
# Finite differences must exceed float32's rounding for the model, and not straddle a constraint.
MODEL_STEP, CONSTRAINT_STEP = 1e-3, 1e-7
CLEARANCE = 1e-5  # from a cut, so that the solver's tolerance cannot carry the box across it

Slacks = Callable[[Array], tuple[Array, Array]]
"""Maps points to their distances inside some bounds, and the sds of those: (point, bound)."""


class Cut(NamedTuple):
    """The half-space normal @ x ≤ offset − index × retreat, for any required index."""

    normal: Array
    offset: float
    retreat: float = 0.0


class Checked(NamedTuple):
    """A box, with the points at which it was checked, the least safe first."""

    box: Box
    points: Array
    indices: Array
    distances: Array
    sds: Array


class CuttingPlanes:
    """`least_safe` are points that are known to be unsafe, or nearly so, with the worst first."""

    def __init__(
        self,
        coordinates: Coordinates,
        reliability: Reliability,
        least_safe: Array,
        rng: np.random.Generator,
    ) -> None:
        self._coordinates, self._reliability, self._rng = coordinates, reliability, rng
        self._inside, self._least_safe, n = coordinates.inside, least_safe, len(coordinates.inside)
        if n <= MAX_SIDES_FOR_ALL_CORNERS:
            self._corners = np.array(list(product((0.0, 1.0), repeat=n))).reshape(2**n, n)
        else:
            self._corners = sobol_points(2**MAX_SIDES_FOR_ALL_CORNERS, n, rng).round()
        self._others = (2 * sobol_points(OTHER_POINTS, n, rng) - 0.5).clip(0, 1)
        self._worst, self._cuts, self._constraints = np.empty((0, n)), list[Cut](), list[Cut]()
        self._anchor = self._check(Box(self._inside, self._inside), self._corners[:1])
        self._iterations = 0

    def largest(self, required: float) -> Checked:
        """Return a box whose index is about `required`, or just the anchor if that has less."""
        if self._anchor.indices[0] < required or not len(self._inside):
            return self._anchor
        best = self._converge(required)
        # Where the safe region is not convex, a tangent also cuts off safe points far from where it
        # touches. So such cuts are made again, around a box that is only a little larger.
        while self._iterations < ITERATIONS_FOR_RETRIES:
            cuts = self._cuts
            needed = [cut for cut in cuts if not _is_needless(cut, best, required)]
            if len(needed) == len(cuts):
                break
            self._cuts = needed + _faces_of(best.box.scaled(np.mean(best.box, axis=0), GROWTH))
            found = self._converge(required)
            if found.box.log_volume < best.box.log_volume + LEAST_GAIN:
                self._cuts = cuts
                break
            best = found
        self._iterations = ITERATIONS_FOR_RETRIES  # later calls only shift the cuts a little
        return best

    def _converge(self, required: float) -> Checked:
        for _ in range(MAX_ITERATIONS):
            box = self._solve(required)
            positions = self._positions(box)
            if len(outside := self._outside(box.at(positions))):
                self._constraints += self._tangents(
                    outside, self._constraint_slacks, 0, CONSTRAINT_STEP
                )
                continue
            checked, self._iterations = self._check(box, positions), self._iterations + 1
            if not len(unsafe := checked.points[checked.indices < required - TOLERANCE]):
                return checked
            self._cuts = self._cuts + self._tangents(
                unsafe, self._model_slacks, required, MODEL_STEP
            )
        return self._shrink(box, required) or self._anchor

    def _solve(self, required: float) -> Box:
        cuts = self._constraints + self._cuts
        normals = np.reshape([cut.normal for cut in cuts], (-1, len(self._inside)))
        offsets = np.array([cut.offset - required * cut.retreat for cut in cuts])
        return largest_box(normals, offsets - CLEARANCE, self._inside, self._coordinates.steps)

    def _shrink(self, box: Box, required: float) -> Checked | None:
        for step in range(1, MAX_ITERATIONS):
            box = box.scaled(self._inside, SHRINKAGE**step)
            if not len(self._outside(box.at(positions := self._positions(box)))):
                checked = self._check(box, positions)
                if checked.indices[0] >= required - TOLERANCE:
                    return checked
        return None

    def _positions(self, box: Box) -> Array:
        """Return where to check a box, as positions along its sides."""
        near = self._worst.repeat(2, axis=0)
        near = (near + self._rng.normal(0, 0.25, near.shape)).clip(0, 1)
        facing = [cut.normal > 0 for cut in self._constraints + self._cuts]
        least_safe = (self._least_safe - box.low) / np.maximum(box.high - box.low, CLEARANCE)
        least_safe = least_safe[(np.abs(least_safe - 0.5) <= 0.5).all(axis=1)][:KEPT_POINTS]
        every = np.vstack([self._corners, self._others, self._worst, near, least_safe, *facing])
        return np.unique(every, axis=0)

    def _outside(self, points: Array) -> Array:
        violations = self._coordinates.violation(points)
        return points[np.argsort(-violations)[: np.count_nonzero(violations > ROUND_OFF)]]

    def _check(self, box: Box, positions: Array) -> Checked:
        distances, sds = self._model_slacks(box.at(positions))
        indices = np.min(distances / sds, axis=1, initial=1 / ROUND_OFF**2)
        order = np.argsort(indices, kind="stable")
        if len(positions) > 1:
            # A plane through each bound's distances points to a corner that may not be among them.
            slopes = np.linalg.lstsq(positions - positions.mean(axis=0), distances)[0]
            nearest = np.argsort(np.min(distances / sds, axis=0))[:KEPT_POINTS]
            self._worst = np.vstack([positions[order[:KEPT_POINTS]], slopes.T[nearest] < 0])
        return Checked(box, box.at(positions[order]), indices[order], distances[order], sds[order])

    def _model_slacks(self, points: Array) -> tuple[Array, Array]:
        moments = self._reliability.moments(self._coordinates.settings(points))
        return moments.distances, moments.sds

    def _constraint_slacks(self, points: Array) -> tuple[Array, Array]:
        distances = ROUND_OFF - self._coordinates.violation(points)[:, None]
        return distances, np.full(distances.shape, ROUND_OFF**2)

    def _tangents(self, unsafe: Array, slacks: Slacks, required: float, step: float) -> list[Cut]:
        """Return the tangent planes where the rays to some of the `unsafe` points first fail."""
        ends, n = _far_apart(unsafe), len(self._inside)
        rays = self._inside + RAY[:, None] * (ends[:, None] - self._inside)
        distances, sds = (x.reshape(len(ends), len(RAY), -1) for x in slacks(np.concatenate(rays)))
        firsts = 1 + np.argmax(np.any(distances < required * sds, axis=2)[:, 1:], axis=1)
        failing, last_safe = ((np.arange(len(ends)), x) for x in (firsts, firsts - 1))
        points, bounds = rays[failing], np.argmin((distances / sds)[failing], axis=1)
        before = (distances - required * sds)[last_safe]

        steps = np.where(points > 0.5, -step, step)
        moved = points[:, None] + steps[:, None] * np.eye(n + 1, n, -1)
        distances, sds = (x.reshape(len(ends), n + 1, -1) for x in slacks(np.concatenate(moved)))
        cuts = []
        for ray, (point, bound) in enumerate(zip(points, bounds, strict=True)):
            slack = distances[ray, :, bound] - required * sds[ray, :, bound]
            downhill, stride = (slack[0] - slack[1:]) / steps[ray], point - rays[last_safe][ray]
            # Where the result levels off, or jumps, its slope would put the boundary too far back.
            # The fall since the last safe point then sets the steepness.
            fall = before[ray, bound] - slack[0]
            downhill = downhill if downhill @ stride > 0 else ROUND_OFF * fall * stride
            downhill = downhill * max(1, fall / (downhill @ stride))
            size, sd = np.linalg.norm(downhill), sds[ray, 0, bound]
            offset = downhill @ point + distances[ray, 0, bound]
            cuts.append(Cut(downhill / size, offset / size, sd / size))
        return cuts


def _is_needless(cut: Cut, checked: Checked, required: float) -> bool:
    """Tell whether a cut holds the box back at a corner that is well inside every bound."""
    corner = checked.box.at(cut.normal > 0)
    if cut.normal @ corner < cut.offset - required * cut.retreat - 100 * CLEARANCE:
        return False
    slacks = checked.distances - required * checked.sds
    own = slacks[np.abs(checked.points - corner).sum(axis=1).argmin()]
    return bool(np.all(own > CLEAR_SHARE * np.ptp(slacks, axis=0)))


def _faces_of(box: Box) -> list[Cut]:
    normals = np.vstack([np.eye(len(box.low)), -np.eye(len(box.low))])
    return list(map(Cut, normals, np.r_[box.high, -box.low] + CLEARANCE))


def _far_apart(points: Array) -> Array:
    """Pick the first point, and others from the first half that are far from those picked."""
    points = points[: max(CUTS_AT_ONCE, len(points) // 2)]
    picked, gaps = list[Array](), np.full(len(points), np.inf)
    while len(picked) < CUTS_AT_ONCE and gaps.max() > 0:
        picked.append(points[gaps.argmax()])
        gaps = np.minimum(gaps, np.abs(points - picked[-1]).sum(axis=1))
    return np.array(picked)
