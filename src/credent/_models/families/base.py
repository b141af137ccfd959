"""What a likelihood must supply, and what follows from that."""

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

DIFFERENCE_STEP = 1e-5


@dataclass(frozen=True)
class Family(ABC):
    """How targets scatter around a network's outputs.

    Its methods take raw values (..., row, raw): the network's outputs, of which the functions come
    first, and then the family's own parameters, which are the same in every row.
    """

    kind: ClassVar[str]
    has_laplace: ClassVar[bool] = True

    @property
    def name(self) -> str:
        """By which users and cpp/families.hpp know it."""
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
        """From outputs (..., row, output), and parameters (..., n) that end in the family's own."""
        if not self.n_parameters:
            return outputs
        own = parameters[..., None, -self.n_parameters :]
        return np.concatenate([outputs, own.repeat(outputs.shape[-2], axis=-2)], axis=-1)

    @abstractmethod
    def log_density(self, raw: Array, data: Data, ops: Operations = NUMPY) -> Array:
        """(..., row, target), unweighted, and 0 for a gap. It runs on tensors too."""

    @abstractmethod
    def _gradient(self, raw: Array, data: Data) -> Array:
        """(row, raw), unweighted."""

    def _information_root(self, raw: Array, data: Data) -> Array:
        """Unweighted. A family without Laplace's method need give only the right magnitude."""
        return diagonals(np.ones((len(raw), self.n_functions)))

    def log_likelihood(self, raw: Array, data: Data, ops: Operations = NUMPY) -> Array:
        """(..., row)."""
        terms = self.log_density(raw, data, ops)
        return (terms if data.weights is None else terms * data.weights).sum(-1)

    def gradient(self, raw: Array, data: Data) -> Array:
        """(row, raw), of each row's log likelihood."""
        gradient = self._gradient(raw, data)
        return gradient if data.weights is None else gradient * data.weights

    def information_root(self, raw: Array, data: Data) -> Array:
        """B (row, function, function), such that BᵀB is the Fisher information of the functions."""
        root = self._information_root(raw, data)
        return root if data.weights is None else root * np.sqrt(data.weights)[:, None]

    def hessian(self, raw: Array, data: Data) -> Array:
        """(row, raw, raw), by central differences of the gradient, good to about nine digits."""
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
    """A family of numbers, with a function and a noise for each target."""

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
        """The chances of a value below each observed one and of one up to it: (2, ..., target)."""

    @abstractmethod
    def scatter(self, raw: Array, data: Data) -> Array:
        """The variance of an observation, on the functions' scale: (..., row, target)."""

    @abstractmethod
    def distribution(
        self, raw: Array, variance: Array, target: int, scale: Scale, new: Data
    ) -> Distribution:
        """Of new measurements, from raw values (component, row, raw).

        variance: that of the functions within each component.
        new: what is known of those rows; its errors are in the target's own units.
        """

    def residuals(self, raw: Array, data: Data) -> Array:
        """In sds, with NaN for a gap: randomised quantile residuals (Dunn and Smyth 1996)."""
        below, up_to = self.cdf_range(raw, data)
        chance = below + np.random.default_rng(0).random(below.shape) * (up_to - below)
        return ndtri(np.clip(chance, 1e-15, 1 - 1e-15))

    def residual_sizes(self, residuals: Array) -> Array:
        """Scaled to have a mean of 1 under this family."""
        return np.abs(residuals) * np.sqrt(np.pi / 2)

    def _split(self, raw: Array) -> tuple[Array, Array]:
        """The functions, and the noise's raw values."""
        return raw[..., : self.n_functions], raw[..., self.n_functions :]

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        return cls(**{**fields, "noise": Noise.from_record(fields["noise"])})


@dataclass(frozen=True)
class ClassFamily(Family):
    n_classes: int

    @abstractmethod
    def log_probabilities(self, raw: Array) -> Array:
        """(..., row, class)."""

    def _indicators(self, data: Data, ops: Operations = NUMPY) -> Array:
        """(row, class)."""
        return data.targets == ops.constant(tuple(range(self.n_classes)))


def diagonals(values: Array) -> Array:
    """A diagonal matrix for each row of (row, n)."""
    return values[:, :, None] * np.eye(values.shape[1])


def by_row(values: Array, raw: Array, target: int) -> Array:
    """One target of what broadcasts to (component, row, target), as contiguous (row, component)."""
    values = np.atleast_1d(values)
    chosen = values[..., min(target, values.shape[-1] - 1)]
    return np.ascontiguousarray(np.broadcast_to(chosen, raw.shape[:2]).T)
