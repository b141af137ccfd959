"""The interface of an ensemble member, and the member that is a set of parameter draws."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np

from credent._data.problem import Problem
from credent._models import Model
from credent._models.gaussian_process import Kernel
from credent._models.posterior.base import DrawnPosterior, Posterior
from credent._models.posterior.chunks import some_rows, spread_out
from credent._models.posterior.function import NetworkFunction
from credent._models.table_sizes import MEDIUM_TABLE
from credent._types import Array

Kernels = Mapping[int, Kernel]
"""The kernel of each target that has a Gaussian process."""

MAX_PROCESS_TARGETS = 8  # each target's kernel takes a search of its own
SEARCH_DRAWS = 16  # of the network, over which a kernel's marginal likelihood is averaged


class Member(ABC):
    """A fitted model, which together with its training rows gives a posterior over functions."""

    kind: ClassVar[str]
    """Identifies the class in a saved record."""
    kernels: Kernels

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The numbers of chains and of draws per chain."""

    @abstractmethod
    def posterior(self, problem: Problem, draws: Array | None = None) -> Posterior:
        """Return the posterior, given the problem that the member was fitted to.

        draws: the indices of the draws to use, as one chain. They wrap around at the last draw.
        """

    @abstractmethod
    def to_record(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_record(cls, record: dict[str, Any]) -> Self: ...

    def thinned_posterior(self, problem: Problem) -> Posterior:
        """Return the posterior with just enough draws to fit a kernel."""
        return self.posterior(problem, spread_out(self.shape[0] * self.shape[1], SEARCH_DRAWS))

    def training_errors(self, problem: Problem) -> Array:
        """Return each target's mean squared error in the training rows, or in a sample of many."""
        data = problem.data[some_rows(len(problem.data), MEDIUM_TABLE)]
        functions = self.thinned_posterior(problem).functions(data.inputs).mean(axis=(0, 1))
        squares = (functions - data.targets) ** 2
        return np.nansum(squares, axis=0) / np.sum(~np.isnan(squares), axis=0).clip(1)


@dataclass(frozen=True, eq=False)
class ParametricMember(Member):
    """Posterior draws of a network or a linear model, as `positions` (chain, draw, dim)."""

    kind = "parametric"
    kernels = MappingProxyType({})

    model: Model
    positions: Array

    def __post_init__(self) -> None:
        if self.positions.shape[2:] != (self.model.prior.dim,):
            raise ValueError("a member's model and draws do not belong together")

    @property
    def shape(self) -> tuple[int, int]:
        return self.positions.shape[0], self.positions.shape[1]

    def posterior(self, problem: Problem, draws: Array | None = None) -> Posterior:
        parameters, model = self._parameters, self.model
        if draws is not None:
            flat = parameters.reshape(-1, parameters.shape[-1])
            parameters = flat[None, draws % len(flat)]
        function = NetworkFunction(model.network, embedding=model.embedding)
        return DrawnPosterior(model.family, function, parameters)

    @cached_property
    def _parameters(self) -> Array:
        return self.model.prior.parameters(self.positions).astype(np.float32)

    def to_record(self) -> dict[str, Any]:
        return {"kind": self.kind, "model": self.model.to_record(), "positions": self.positions}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(Model.from_record(record["model"]), record["positions"])


def member_from_record(record: dict[str, Any]) -> Member:
    return {each.kind: each for each in Member.__subclasses__()}[record["kind"]].from_record(record)


def kernels_to_record(kernels: Kernels) -> list[Any]:
    """Return (target, fields) pairs, since JSON has no integer keys."""
    return [(target, asdict(kernel)) for target, kernel in kernels.items()]


def kernels_from_record(record: list[Any]) -> Kernels:
    return {target: Kernel.from_record(fields) for target, fields in record}
