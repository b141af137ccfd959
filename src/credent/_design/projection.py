"""From points that break a condition to its nearest edge, by Gauss-Newton steps."""

from collections.abc import Sequence

import numpy as np

from credent._design.axes import SLACK, Axis, nearest_on
from credent._design.polytope import Polytope
from credent._design.rules import ROUNDING, Junction
from credent._types import Array

STEPS, DIFFERENCE = 8, 1e-7


def project(
    points: Array, stretch: Array, axes: Sequence[Axis], polytope: Polytope, rule: Junction
) -> Array:
    """Some may not arrive. `stretch` (point, axis) is the unit of distance, or 0 for no move."""
    comparisons = rule.comparisons
    needed = np.transpose(list(rule.needed(points, np.ones(len(points), dtype=bool))))
    is_exact = np.array([each.relation == "==" for each in comparisons])
    binds = np.pad(polytope.is_equality, (len(comparisons), 0))
    shifts = DIFFERENCE * np.eye(len(axes) + 1, len(axes), k=-1)
    for _ in range(STEPS):
        around = (points[:, None] + shifts * stretch[:, None]).reshape(-1, len(axes))
        gaps = np.array([each.gap(around) for each in comparisons]).T
        gaps = np.nan_to_num(gaps.reshape(len(points), len(shifts), -1))
        ruled = needed * np.where(is_exact, gaps[:, 0], gaps[:, 0].clip(0))
        if np.abs(misses := np.hstack([ruled, polytope.gaps(points)])).max() < ROUNDING:
            break
        binds = binds | (np.abs(misses) > ROUNDING)  # once met, it is kept at its level
        of_rules = (gaps[:, 1:] - gaps[:, :1]).mT / DIFFERENCE
        slopes = np.hstack([of_rules, polytope.factors * stretch[:, None]]) * binds[..., None]
        steps = np.linalg.pinv(slopes, rtol=SLACK) @ misses[..., None]
        points = nearest_on(axes, aimed := points - stretch * steps[..., 0])
        stretch = stretch * (points == aimed)
    return points
