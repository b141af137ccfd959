"""Project points that break a condition onto its boundary, by Gauss-Newton steps."""

from collections.abc import Sequence

import numpy as np

from credent._design.axes import ROUND_OFF, Axis, nearest_on
from credent._design.polytope import Polytope
from credent._design.rules import FLOAT_ERROR, Junction
from credent._types import Array

MAX_STEPS = 8  # convergence is quadratic, so a point that needs more will not arrive
DIFFERENCE = 1e-7  # the finite-difference step, as a share of a range


def project(
    points: Array, scales: Array, axes: Sequence[Axis], polytope: Polytope, rule: Junction
) -> Array:
    """Return the projected points, of which some may still be infeasible.

    scales: (point, axis), the unit of distance along each axis, or 0 where it must not move.
    """
    comparisons = rule.comparisons
    needed = np.transpose(list(rule.needed(points, np.ones(len(points), dtype=bool))))
    is_exact = np.array([each.relation == "==" for each in comparisons])
    is_active = np.pad(polytope.is_equality, (len(comparisons), 0))
    shifts = DIFFERENCE * np.eye(len(axes) + 1, len(axes), k=-1)
    for _ in range(MAX_STEPS):
        around = (points[:, None] + shifts * scales[:, None]).reshape(-1, len(axes))
        gaps = np.array([each.gap(around) for each in comparisons]).T
        gaps = np.nan_to_num(gaps.reshape(len(points), len(shifts), -1))
        rule_gaps = needed * np.where(is_exact, gaps[:, 0], gaps[:, 0].clip(0))
        residuals = np.hstack([rule_gaps, polytope.gaps(points)])
        if np.abs(residuals).max() < FLOAT_ERROR:
            break
        is_active = is_active | (
            np.abs(residuals) > FLOAT_ERROR
        )  # an active condition stays active
        of_rules = (gaps[:, 1:] - gaps[:, :1]).mT / DIFFERENCE
        slopes = np.hstack([of_rules, polytope.factors * scales[:, None]]) * is_active[..., None]
        steps = np.linalg.pinv(slopes, rtol=ROUND_OFF) @ residuals[..., None]
        unclipped = points - scales * steps[..., 0]
        points = nearest_on(axes, unclipped)
        scales = scales * (points == unclipped)
    return points
