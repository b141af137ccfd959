"""The interface of a likelihood, and the methods that are derived from it."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import ndtri

from credent._models.blocks import ParameterBlock, size_of
from credent._models.data import Data
from credent._models.distributions import Distribution
from credent._models.noise import Noise
from credent._models.operations import NUMPY, Operations
from credent._models.scale import Scale
from credent._types import Array

DIFFERENCE_STEP = (
    1e-5  # near the cube root of float64's precision, the best for central differences
)


@dataclass(frozen=True)
class Family(ABC):
    """A likelihood: the distribution of the targets, given a network's outputs.

    Its methods take raw values (..., row, raw): the network's outputs, of which the functions come
    first, and then the likelihood's parameters, which are the same in every row.
    """

    kind: ClassVar[str]
    has_laplace: ClassVar[bool] = True

    @property
    def name(self) -> str:
        """The likelihood's name, for users and in cpp/families.hpp."""
        return self.kind

    @property
    @abstractmethod
    def n_functions(self) -> int: ...

    @property
    def n_outputs(self) -> int:
        return self.n_functions

    @property
    def blocks(self) -> list[ParameterBlock]:
        return []

    @property
    def n_parameters(self) -> int:
        return size_of(self.blocks)

    def raw_values(self, outputs: Array, parameters: Array) -> Array:
        """Append the likelihood's parameters, the last of `parameters`, to each row's outputs."""
        if not self.n_parameters:
            return outputs
        of_family = parameters[..., -self.n_parameters :, None].repeat(outputs.shape[-2], axis=-1)
        return np.concatenate([outputs.mT, of_family], axis=-2).mT

    @abstractmethod
    def log_density(self, raw: Array, data: Data, ops: Operations = NUMPY) -> Array:
        """Return the unweighted log density (..., row, target), with 0 for a missing target."""

    @abstractmethod
    def _gradient(self, raw: Array, data: Data) -> Array:
        """Return the gradient (row, raw) of each row's unweighted log density."""

    def _information_root(self, raw: Array, data: Data) -> Array:
        """Return the unweighted root. Without Laplace's method, only its magnitude matters."""
        return diagonals(np.ones((len(raw), self.n_functions)))

    def log_likelihood(self, raw: Array, data: Data, ops: Operations = NUMPY) -> Array:
        """Return each row's weighted log likelihood (..., row)."""
        terms = self.log_density(raw, data, ops)
        return (terms if data.weights is None else terms * data.weights).sum(-1)

    def gradient(self, raw: Array, data: Data) -> Array:
        """Return the gradient (row, raw) of each row's log likelihood."""
        gradient = self._gradient(raw, data)
        return gradient if data.weights is None else gradient * data.weights

    def information_root(self, raw: Array, data: Data) -> Array:
        """Return B (row, function, function), where BᵀB is the functions' Fisher information."""
        root = self._information_root(raw, data)
        return root if data.weights is None else root * np.sqrt(data.weights)[:, None]

    def hessian(self, raw: Array, data: Data) -> Array:
        """Return the Hessian (row, raw, raw) by central differences, to about nine digits."""
        steps, columns = np.full(raw.shape, DIFFERENCE_STEP), []
        information = np.square(self._information_root(raw, data)).sum(axis=1)
        steps[:, : self.n_functions] /= np.sqrt(np.maximum(information, 1))
        for index, direction in enumerate(np.eye(raw.shape[1])):
            ahead, behind = raw + steps * direction, raw - steps * direction
            change = self.gradient(ahead, data) - self.gradient(behind, data)
            columns.append(change / (ahead - behind)[:, index, None])
        hessian = np.stack(columns, axis=1)
        return (hessian + hessian.mT) / 2

    def to_record(self) -> dict[str, Any]:
        return {"kind": self.kind, **asdict(self)}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return cls(**fields)


@dataclass(frozen=True)
class ValueFamily(Family):
    """A likelihood of numeric targets, with a function and a noise for each target."""

    noise: Noise

    @property
    def n_functions(self) -> int:
        return len(self.noise.unit)

    @property
    def n_outputs(self) -> int:
        return self.n_functions + self.noise.n_outputs

    @property
    def blocks(self) -> list[ParameterBlock]:
        return self.noise.blocks

    @abstractmethod
    def cdf_range(self, raw: Array, data: Data) -> Array:
        """Return P(Y < y) and P(Y ≤ y) at the observed targets, stacked as (2, ..., target)."""

    @abstractmethod
    def scatter(self, raw: Array, data: Data) -> Array:
        """Return an observation's variance (..., row, target), on the functions' scale."""

    @abstractmethod
    def distribution(
        self, raw: Array, variance: Array, target: int, scale: Scale, new: Data
    ) -> Distribution:
        """Return the distribution of new measurements, from raw values (component, row, raw).

        variance: of the functions within each component.
        new: the new rows' known errors, in the target's units, and their exposures.
        """

    def residuals(self, raw: Array, data: Data) -> Array:
        """Return randomised quantile residuals (Dunn and Smyth 1996), with NaN where missing."""
        below, up_to = self.cdf_range(raw, data)
        probability = below + np.random.default_rng(0).random(below.shape) * (up_to - below)
        return ndtri(np.clip(probability, 1e-15, 1 - 1e-15))

    def residual_sizes(self, residuals: Array) -> Array:
        """Return absolute residuals, scaled to have a mean of 1 under this likelihood."""
        return np.abs(residuals) * np.sqrt(np.pi / 2)

    def _split(self, raw: Array) -> tuple[Array, Array]:
        """Return the functions and the noise's raw values."""
        return raw[..., : self.n_functions], raw[..., self.n_functions :]

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return cls(**{**fields, "noise": Noise.from_record(fields["noise"])})


@dataclass(frozen=True)
class ClassFamily(Family):
    n_classes: int

    @abstractmethod
    def log_probabilities(self, raw: Array) -> Array:
        """Return each class's log probability (..., row, class)."""

    def _indicators(self, data: Data, ops: Operations = NUMPY) -> Array:
        """Return the observed classes, one-hot encoded as (row, class)."""
        return data.targets == ops.constant(tuple(range(self.n_classes)))


def diagonals(values: Array) -> Array:
    """Return a diagonal matrix for each row of (row, n)."""
    return values[:, :, None] * np.eye(values.shape[1])


def by_row(values: Array, raw: Array, target: int) -> Array:
    """Select a target of values that broadcast to (component, row, target), as (row, component)."""
    values = np.atleast_1d(values)
    chosen = values[..., min(target, values.shape[-1] - 1)]
    return np.ascontiguousarray(np.broadcast_to(chosen, raw.shape[:2]).T)
