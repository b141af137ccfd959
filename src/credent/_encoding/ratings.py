"""Targets that repeat a few whole numbers, as ratings and small counts do.

A deep network can put a plateau on each number and shrink the noise to nothing, so the chains
never settle. Spreading each value over the interval that rounds to it bounds the likelihood.
"""

import numpy as np

from credent._encoding.targets import TargetScale
from credent._types import Array

GRADES = range(3, 13)
LEAST_ROWS_PER_GRADE = 5


def find_ratings(values: Array, scale: TargetScale) -> Array:
    """Whether each target of `values` (row, target), on the model's scale, is a rating."""
    return np.array([_is_rating(y[~np.isnan(y)], scale.log) for y in scale.decode(values).T])


def unround(values: Array, scale: TargetScale, ratings: Array) -> Array:
    """Move each rating by up to a half. A row moves alike in every fit, and if rows are added."""
    shifts = np.random.default_rng(0).uniform(-0.5, 0.5, values.shape)
    return np.where(ratings, scale.encode(scale.decode(values) + shifts * ratings), values)


def _is_rating(y: Array, positive: bool) -> bool:
    grades = np.unique(y.round())
    return bool(
        len(grades) in GRADES
        and len(y) >= LEAST_ROWS_PER_GRADE * len(grades)
        and np.median(np.diff(grades)) == 1
        and np.abs(y - y.round()).max() < 1e-6
        and not (positive and grades[0] == 0)  # zeros that were nudged up for the logarithm
    )
