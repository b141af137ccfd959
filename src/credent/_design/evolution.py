"""The next generation of an evolutionary search, for where steps and rules leave no gradient."""

import numpy as np

from credent._design.axes import nearest_on
from credent._design.region import Region
from credent._types import Array

PARENTS = 12


def children_of(ranked: Array, n: int, region: Region, rng: np.random.Generator) -> Array:
    """Breed up to `n` distinct points from the first few of the `ranked` ones.

    Half are random neighbours. The rest add the difference of two parents to a good one. Those
    steps shrink as the parents converge, and follow a ridge or a constraint along which the
    parents lie (Storn and Price 1997).
    """
    parents, half = ranked[:PARENTS], n // 2
    good = parents[(len(parents) * rng.random((2, half)) ** 3).astype(int)]
    first, second = rng.choice(parents, (2, half))
    stepped = nearest_on(region.axes, good[0] + rng.uniform(0.3, 1.2, (half, 1)) * (first - second))
    children = np.vstack([region.near(good[1], rng), stepped[region.holds(stepped)]])
    return np.unique(region.rounded(children), axis=0)
