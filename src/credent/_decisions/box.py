"""The box of greatest volume within some half-spaces of the unit cube."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from credent._types import Array

LEAST_WIDTH = 1e-7
STEP_ERROR = 2e-5  # by which a step may pass a half-space, so that one on its boundary is kept


class Box(NamedTuple):
    low: Array
    high: Array

    def at(self, positions: Array) -> Array:
        """Return the points at positions from 0 to 1 along each side."""
        return self.low + positions * (self.high - self.low)

    @property
    def log_volume(self) -> float:
        return float(np.log(self.high - self.low + LEAST_WIDTH).sum())

    def scaled(self, centre: Array, factor: float) -> "Box":
        return Box(*(centre + factor * (end - centre) for end in self))


def largest_box(
    normals: Array, offsets: Array, inside: Array, steps: Sequence[Array | None]
) -> Box:
    """Maximise the volume of a box in which every point x has normals @ x ≤ offsets.

    inside: a point that lies in the half-spaces, and on the steps.
    steps: for each side, the values that its ends may take, or None for any.
    """
    low, high, is_open = inside.copy(), inside.copy(), np.ones(len(inside), dtype=bool)
    box = _solve(normals, offsets, inside)
    # The stepped sides are rounded one at a time, and the open ones adapt to each rounding.
    for side, values in ((i, x) for i, x in enumerate(steps) if x is not None):
        is_open[side], options = False, []
        for ends in _roundings(box.low[side], box.high[side], inside[side], values):
            low[side], high[side] = ends
            if found := _completed(normals, offsets, Box(low, high), is_open, box, inside):
                options.append(found)
        if not options:
            return Box(inside, inside)
        box = max(options, key=lambda each: _log_volume_with_steps(each, steps))
        low[side], high[side] = box.low[side], box.high[side]
    return box


def _roundings(low: float, high: float, inside: float, values: Array) -> list[tuple[float, float]]:
    """Move each end to the step on either side of it, or both ends to the step `inside`."""
    lows, highs = (
        values[(values.searchsorted(x) - np.arange(2)).clip(0, len(values) - 1)]
        for x in (low, high)
    )
    return sorted({(x, y) for x in lows for y in highs if x <= y} | {(inside, inside)})


def _completed(
    normals: Array, offsets: Array, fixed: Box, is_open: Array, earlier: Box, inside: Array
) -> Box | None:
    """Solve for the open sides, given the others, if a known point leaves them room."""
    used = np.maximum(normals * fixed.low, normals * fixed.high)[:, ~is_open].sum(axis=1)
    for point in (np.mean(earlier, axis=0), inside, *earlier):
        if np.all(normals[:, is_open] @ point[is_open] + used <= offsets + STEP_ERROR):
            low, high = np.array(fixed)
            if is_open.any():
                low[is_open], high[is_open] = _solve(
                    normals[:, is_open], offsets - used, point[is_open]
                )
            return Box(low, high)
    return None


def _log_volume_with_steps(box: Box, steps: Sequence[Array | None]) -> float:
    """A stepped side counts its steps, so that one step is a width too."""
    cells = np.array([0 if values is None else 1 / len(values) for values in steps])
    return Box(box.low, box.high + cells).log_volume


def _solve(normals: Array, offsets: Array, inside: Array) -> Box:
    """The variables are the lower ends, from `inside`, and the logarithms of the widths."""
    n, unit = len(inside), np.eye(len(inside))
    room = np.maximum(offsets - normals @ inside, LEAST_WIDTH)
    reach = np.min(room / np.abs(normals).sum(axis=1).clip(1e-12), initial=1)
    start = Box((inside - reach).clip(0), (inside + reach).clip(max=1))
    on_low, on_width = np.vstack([normals, unit]), np.vstack([normals.clip(0), unit])
    room = np.concatenate([room, 1 - inside])
    found = minimize(
        lambda x: (-x[n:].sum(), np.repeat([0.0, -1.0], n)),
        np.r_[start.low - inside, np.log(start.high - start.low)],
        jac=True,
        method="SLSQP",
        bounds=[*zip(-inside, 1 - inside, strict=True), *[(np.log(LEAST_WIDTH / n), 0)] * n],
        constraints={
            "type": "ineq",
            "fun": lambda x: room - on_low @ x[:n] - on_width @ np.exp(x[n:]),
            "jac": lambda x: -np.hstack([on_low, on_width * np.exp(x[n:])]),
        },
    )
    low = inside + found.x[:n]
    return Box(low.clip(0, 1), (low + np.exp(found.x[n:])).clip(0, 1)) if found.success else start
