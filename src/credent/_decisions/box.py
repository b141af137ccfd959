"""The box of greatest volume within some half-spaces of the unit cube."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from credent._types import Array

LEAST_WIDTH = 1e-7
STEP_ERROR = 2e-6  # by which the solver may miss a step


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
    box, is_stepped = _solve(normals, offsets, inside), np.array([x is not None for x in steps])
    if not is_stepped.any():
        return box
    fitted = _on_steps(box, steps)
    if fitted is None:
        fitted = Box(inside.copy(), inside.copy())
    # The other sides take up the room that rounding to the steps has freed.
    if (rest := ~is_stepped).any():
        used = np.maximum(normals * fitted.low, normals * fitted.high)[:, is_stepped].sum(axis=1)
        middle = np.mean(fitted, axis=0)[rest]
        fitted.low[rest], fitted.high[rest] = _solve(normals[:, rest], offsets - used, middle)
    return fitted


def _on_steps(box: Box, steps: Sequence[Array | None]) -> Box | None:
    """Move the ends inwards to steps. Return None if a side has none."""
    low, high = np.array(box)
    for side, values in enumerate(steps):
        if values is not None:
            within = values[
                (low[side] - STEP_ERROR <= values) & (values <= high[side] + STEP_ERROR)
            ]
            if not len(within):
                return None
            low[side], high[side] = within[0], within[-1]
    return Box(low, high)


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
