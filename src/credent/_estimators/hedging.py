"""The draws that a campaign searches by. On a few rows it is unwise to trust one model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from credent._estimators.fit import Fit
from credent._gaussian_process import Residuals, hidden_detail, whole_process
from credent._models import Continuous, Family
from credent._posterior.base import EVERY_DRAW, Posterior
from credent._posterior.chunks import spread_out
from credent._types import Array

MOST_ROWS = 500
RESIDUAL_DRAWS = 16


def hedged(fit: Fit, targets: Sequence[int]) -> Posterior:
    """For these targets, the mean of the fit and of a Gaussian process in its place.

    The fit itself takes most of its noise for detail, which would be worth searching.
    """
    problem, network = fit.problem, fit.posterior.network
    is_open = problem.recipe.folds and len(problem.data) <= MOST_ROWS
    if not is_open or not isinstance(network.family, Continuous):
        return fit.posterior
    own, other, pools = dict(fit.details), dict(fit.details), problem.inputs.pools
    draws = spread_out(network.shape[0] * network.shape[1], RESIDUAL_DRAWS)
    for target in targets:
        left, whole = (Residuals.of(network, problem.data, target, x, draws) for x in (False, True))
        if np.ptp(whole.values):
            own.setdefault(target, hidden_detail(left, pools))
            other[target] = whole_process(whole, pools)
    return _Mean(network.family, fit.posterior_with(own), fit.posterior_with(other))


@dataclass(frozen=True, eq=False)
class _Mean(Posterior):
    """Draw by draw."""

    family: Family
    first: Posterior
    second: Posterior

    @property
    def shape(self) -> tuple[int, int]:
        return self.first.shape

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return (self.first.raw(inputs, draws) + self.second.raw(inputs, draws)) / 2

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return (self.first.gradients(inputs, draws) + self.second.gradients(inputs, draws)) / 2
