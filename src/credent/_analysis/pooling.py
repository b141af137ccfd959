"""How much wider the pooled chains predict than one chain does, so that one can stand for all."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import scipy

from credent._models import Continuous, Data, Family
from credent._posterior.base import EVERY_DRAW, Components, Posterior
from credent._posterior.chunks import some_rows
from credent._types import Array

PROBES, CANDIDATES, NEIGHBOURS = 200, 5000, 8
# Two random points of a line differ as much as each does from a point within this reach of them.
REACH = 0.37


def between_chains(posterior: Posterior, data: Data, pools: list[int]) -> Array:
    """Per target, the variance between the chains over the predictive variance of one.

    Chains agree at the rows that they were fitted to, so it is measured among neighbouring rows.
    """
    rows = data[np.resize(some_rows(len(data), PROBES), PROBES)]
    others, rng = data.inputs[some_rows(len(data), CANDIDATES)], np.random.default_rng(0)
    nearest = np.argsort(scipy.spatial.distance.cdist(rows.inputs, others), axis=1)
    ranks = rng.integers(min(NEIGHBOURS, len(others) - 1), size=PROBES) + 1
    steps = others[nearest[np.arange(PROBES), ranks]] - rows.inputs
    is_number = np.repeat(np.equal(pools, 1), pools)
    probes = rows.inputs + is_number * rng.uniform(-REACH, 1 + REACH, steps.shape) * steps
    raw, variance = posterior.components(probes.clip(others.min(axis=0), others.max(axis=0)))
    family = cast(Continuous, posterior.family)
    functions = raw[..., : family.n_functions].reshape(*posterior.shape, PROBES, -1)
    noise = np.mean(family.scatter(raw, rows) + variance, axis=0)
    between = functions.mean(axis=1).var(axis=0)
    return np.mean(between / (functions.var(axis=1).mean(axis=0) + noise), axis=0)


@dataclass(frozen=True, eq=False)
class WidenedPosterior(Posterior):
    """One chain, with intervals that should cover as often as the pool's.

    The variance `between` chains (target,), as a share of its own, counts twice: the pool's
    intervals hold it, and the pool's errors lack it.
    """

    family: Family
    chain: Posterior
    between: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.chain.shape

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self.chain.raw(inputs, draws)

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self.chain.gradients(inputs, draws)

    def components(self, inputs: Any) -> Components:
        family, (raw, variance) = cast(Continuous, self.family), self.chain.components(inputs)
        functions, noise = np.split(raw, [family.n_functions], axis=-1)
        own = functions.var(axis=0) + np.mean(family.noise.variance(noise) + variance, axis=0)
        return Components(raw, variance + 2 * self.between * own)
