"""What a member is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from credent._gaussian_process import Kernel, ProcessPosterior, Residuals, refit
from credent._inference.job import Job
from credent._models import Data, Model
from credent._posterior.base import DrawnPosterior, Posterior
from credent._posterior.chunks import some_rows, spread_out
from credent._posterior.function import NetworkFunction
from credent._problem.problem import Problem
from credent._sampling.trace import Trace
from credent._types import Array

RESIDUAL_DRAWS = 16
MOST_SEEN = 100_000  # by a fold's Gaussian process


@dataclass(frozen=True, eq=False)
class Member:
    """Draws (chain, draw, dim) of a network or a line, and by target any Gaussian process."""

    model: Model
    positions: Array
    kernels: Mapping[int, Kernel] = field(default_factory=dict)

    def posterior(self, problem: Problem, draws: Array | None = None) -> Posterior:
        """Given the rows that it was fitted to. `draws` picks some, going round if they run out."""
        positions, model = self.positions, self.model
        if draws is not None:
            every = positions.reshape(-1, positions.shape[-1])
            positions = every[None, draws % len(every)]
        parameters = model.prior.parameters(positions).astype(np.float32)
        function = NetworkFunction(model.network, embedding=model.embedding)
        drawn = DrawnPosterior(model.family, function, parameters)
        if not self.kernels:
            return drawn
        assert problem.clusters is not None
        return ProcessPosterior(drawn, problem.data, problem.clusters, self.kernels)

    def residuals(self, problem: Problem, target: int, replaces_network: bool) -> Residuals:
        """Those of a few draws, without any process."""
        assert problem.clusters is not None
        draws = spread_out(self.positions[..., 0].size, RESIDUAL_DRAWS)
        network = replace(self, kernels={}).posterior(problem, draws)
        return Residuals.of(network, problem.data, problem.clusters, target, replaces_network)

    def to_record(self) -> dict[str, Any]:
        kernels = [(target, asdict(kernel)) for target, kernel in self.kernels.items()]
        return {"model": self.model.to_record(), "positions": self.positions, "kernels": kernels}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        kernels = {target: Kernel(**fields) for target, fields in record["kernels"]}
        return cls(Model.from_record(record["model"]), record["positions"], kernels)


class CrossFit(NamedTuple):
    """A member fitted to all the rows, and once more `without` each fold."""

    whole: Member
    without: list[Member]

    @classmethod
    def of_chains(cls, model: Model, trace: Trace, problem: Problem) -> Self:
        """From chains that ran under `fold_weightings`."""
        if problem.folds is None or (held := trace.warmup_draws) is None:
            return cls(Member(model, trace.draws), [])
        n_folds = int(problem.folds.max()) + 1
        without = [Member(model, held[fold::n_folds]) for fold in range(n_folds)]
        return cls(Member(model, trace.draws), without)

    def with_kernels(self, kernels: Mapping[int, Kernel], problem: Problem) -> Self:
        """Each fold's are fitted again without it."""
        without = []
        for fold, member in enumerate(self.without):
            seen = without_fold(problem, fold) if kernels else problem
            own = {
                target: refit(
                    member.residuals(seen, target, x.replaces_network), problem.inputs.pools, x
                )
                for target, x in kernels.items()
            }
            without.append(replace(member, kernels=own))
        return type(self)(replace(self.whole, kernels=kernels), without)


Learner = Callable[[Problem, Job, Mapping[str, CrossFit]], CrossFit | None]
"""It may build on the members before it, and returns None for a problem that it does not suit."""


def fold_weightings(problem: Problem) -> Data:
    """The data, with a weighting for each fold that leaves it out."""
    if (folds := problem.folds) is None:
        return problem.data
    return replace(
        problem.data, weightings=(folds[:, None] != np.arange(folds.max() + 1)).astype(np.float32)
    )


def without_fold(problem: Problem, fold: int) -> Problem:
    assert problem.folds is not None and problem.clusters is not None
    seen = np.flatnonzero(problem.folds != fold)
    seen = seen[some_rows(len(seen), MOST_SEEN)]
    return replace(problem, data=problem.data[seen], clusters=problem.clusters[seen], folds=None)
