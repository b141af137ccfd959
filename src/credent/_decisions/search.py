"""An evolutionary search of the controlled inputs."""

from collections.abc import Callable

import numpy as np

from credent._decisions.process import Process
from credent._decisions.reliability import Moments, Reliability
from credent._design.evolution import children_of
from credent._design.space import Space
from credent._messages import Fix, InputError, Option
from credent._types import Array

FIRST_POINTS = 256
FIRST_POINTS_WITHOUT_VARIATION = 1024  # each then costs one row, and not a dozen
CHILDREN = 64


def controlled_inputs(process: Process) -> Space:
    if (controlled := process.space._controlled) is None:
        raise InputError(
            "Every input has a distribution, so there is nothing to set.",
            Fix("Give at least one input a range in {}.", Option("space")),
        )
    return controlled


class Search:
    """All the `points` that have been tried, with their `moments`."""

    def __init__(self, space: Space, reliability: Reliability, rng: np.random.Generator) -> None:
        self._space, self._reliability, self._rng = space, reliability, rng
        n = FIRST_POINTS if reliability.varies else FIRST_POINTS_WITHOUT_VARIATION
        self.points = space._region.candidates(n, rng)
        self.moments = reliability.moments(space._frame(self.points))
        self._tried = set(map(bytes, self.points))

    def evolve(self, order: Callable[[Moments], Array], generations: int) -> int:
        """Breed from the first points in this `order`, and return the position of the best."""
        for _ in range(generations):
            ranked = self.points[order(self.moments)]
            children = children_of(ranked, CHILDREN, self._space._region, self._rng)
            if len(children := children[[bytes(x) not in self._tried for x in children]]):
                self._tried.update(map(bytes, children))
                both = self.moments, self._reliability.moments(self._space._frame(children))
                self.moments = Moments(*map(np.vstack, zip(*both, strict=True)))
                self.points = np.vstack([self.points, children])
        return int(order(self.moments)[0])
