"""The safe setting from which an operating window is grown.

The safest one may lie on a narrow peak, or in a corner. So boxes are peeled around several safe
settings until they hold no unsafe one (Friedman and Fisher 1999), and the fullest box is chosen.
"""

import numpy as np

from credent._decisions.reliability import Moments
from credent._decisions.search import Search
from credent._design.evolution import PARENTS
from credent._design.space import Space
from credent._types import Array

MAX_GENERATIONS = 12  # of the search for safe settings, where there are few
SPARE_INDEX = 0.3  # beyond the required one, since calibration may ask for more
SEEDS = 12


def find_anchor(search: Search, space: Space, is_label: Array, required: float) -> Array:
    """Return a point near the middle of the fullest box, or else the safest point."""

    def safest_first(moments: Moments) -> Array:
        return np.lexsort((-moments.indices, moments.shortfalls(required)))

    for _ in range(MAX_GENERATIONS):
        if np.sum(search.moments.indices >= required + SPARE_INDEX) >= PARENTS:
            break
        search.evolve(safest_first, 1)
    indices, pairs = search.moments.indices, zip(space._axes, search.points.T, strict=True)
    shares = np.transpose([axis.shares(values) for axis, values in pairs])
    is_safe, has_spare = indices >= required, indices >= required + SPARE_INDEX
    if not has_spare.any():
        return search.points[safest_first(search.moments)[0]]

    seeds = shares[has_spare][np.linspace(0, has_spare.sum() - 1, SEEDS).astype(int)]
    boxes = (_peeled(seed, shares, is_safe, is_label) for seed in np.unique(seeds, axis=0))
    is_inside = max(boxes, key=np.count_nonzero)
    middle = (shares[is_inside].min(axis=0) + shares[is_inside].max(axis=0)) / 2
    choices = np.flatnonzero(is_inside & has_spare)
    return search.points[choices[np.square(shares[choices] - middle).sum(axis=1).argmin()]]


def _peeled(seed: Array, shares: Array, is_safe: Array, is_label: Array) -> Array:
    """Mark the points in a box around `seed`. Each cut drops an unsafe point, and few safe ones."""
    offsets = shares - seed
    is_inside = np.count_nonzero(offsets[:, is_label], axis=1) == 0
    distances = np.abs(offsets).max(axis=1)
    while len(unsafe := np.flatnonzero(is_inside & ~is_safe)):
        nearest = offsets[unsafe[distances[unsafe].argmin()]]
        is_beyond = (offsets * nearest >= nearest**2)[:, nearest != 0]
        losses = np.sum(is_beyond[is_inside & is_safe], axis=0)
        is_inside &= ~is_beyond[:, losses.argmin()]
    return is_inside
