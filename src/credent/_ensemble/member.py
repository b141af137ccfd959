"""What a member is given, and what it returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from credent._data.problem import Problem
from credent._inference.job import Job
from credent._inference.sampling.trace import Trace
from credent._models import Data, Model
from credent._models.gaussian_process import (
    Kernel,
    ProcessMixture,
    ProcessPosterior,
    Residuals,
    draw_kernels,
    refit,
)
from credent._models.posterior.base import DrawnPosterior, Posterior
from credent._models.posterior.chunks import some_rows, spread_out
from credent._models.posterior.function import NetworkFunction
from credent._types import Array

RESIDUAL_DRAWS = 16
MOST_SEEN = 100_000  # by a fold's Gaussian process


@dataclass(frozen=True, eq=False)
class Member:
    """Draws (chain, draw, dim) of a network or a line, and by target any Gaussian process.

    drawn_kernels: if any, they share out the draws in place of the best `kernels`.
    """

    model: Model
    positions: Array
    kernels: Mapping[int, Kernel] = field(default_factory=dict)
    drawn_kernels: Sequence[Mapping[int, Kernel]] = ()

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
        if self.drawn_kernels:
            return ProcessMixture(drawn, problem.data, problem.clusters, self.drawn_kernels)
        return ProcessPosterior(drawn, problem.data, problem.clusters, self.kernels)

    def residuals(self, problem: Problem, target: int, replaces_network: bool) -> Residuals:
        """Those of a few draws, without any process."""
        assert problem.clusters is not None
        draws = spread_out(self.positions[..., 0].size, RESIDUAL_DRAWS)
        network = replace(self, kernels={}).posterior(problem, draws)
        # The network has seen these rows, and calls noise what it cannot fit. Trust it by half.
        contrast = 0.5 if replaces_network else 1.0
        residuals = Residuals.of(
            network, problem.data, problem.clusters, target, replaces_network, contrast
        )
        # A process ignores a constant input, and so cannot undo a monotonic one's direction.
        if problem.inputs.directions:
            return replace(residuals, inputs=residuals.inputs * (problem.inputs.signs == 0))
        return residuals

    def to_record(self) -> dict[str, Any]:
        each = (self.kernels, *self.drawn_kernels)
        kernels, *drawn = ([(target, asdict(x)) for target, x in own.items()] for own in each)
        record = {"model": self.model.to_record(), "positions": self.positions}
        return record | {"kernels": kernels, "drawn_kernels": drawn}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        each = (record["kernels"], *record["drawn_kernels"])
        kernels, *drawn = ({target: Kernel(**x) for target, x in own} for own in each)
        return cls(Model.from_record(record["model"]), record["positions"], kernels, drawn)

    def with_kernels(
        self, kernels: Mapping[int, Kernel], problem: Problem, n_drawn: int, *, refits: bool
    ) -> Self:
        """`refits` adapts them to the problem's rows, which are fewer than they were fitted to."""
        pools, own, drawn = problem.inputs.pools, dict(kernels), {}
        for target, kernel in kernels.items() if refits or n_drawn else ():
            residuals = self.residuals(problem, target, kernel.replaces_network)
            own[target] = refit(residuals, pools, kernel) if refits else kernel
            drawn[target] = draw_kernels(residuals, pools, own[target], n_drawn) if n_drawn else []
        by_draw = [dict(zip(drawn, x, strict=True)) for x in zip(*drawn.values(), strict=True)]
        return replace(self, kernels=own, drawn_kernels=by_draw)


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

    def with_kernels(
        self, kernels: Mapping[int, Kernel], problem: Problem, n_drawn: int = 0
    ) -> Self:
        """Each fold's are fitted again without it."""
        without = [
            member.with_kernels(
                kernels,
                without_fold(problem, fold) if kernels else problem,
                n_drawn // 2,
                refits=True,
            )
            for fold, member in enumerate(self.without)
        ]
        return type(self)(self.whole.with_kernels(kernels, problem, n_drawn, refits=False), without)


Learner = Callable[[Problem, Job, Mapping[str, CrossFit]], CrossFit | None]
"""It may build on the members before it, and returns None for a problem that it does not suit."""


def fold_weightings(problem: Problem) -> Data:
    """The data, with a weighting for each fold that leaves it out."""
    if (folds := problem.folds) is None:
        return problem.data
    return replace(problem.data, weightings=folds[:, None] != np.arange(folds.max() + 1))


def without_fold(problem: Problem, fold: int) -> Problem:
    assert problem.folds is not None and problem.clusters is not None
    seen = np.flatnonzero(problem.folds != fold)
    seen = seen[some_rows(len(seen), MOST_SEEN)]
    return replace(problem, data=problem.data[seen], clusters=problem.clusters[seen], folds=None)
