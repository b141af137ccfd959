"""The interface of every fitted model: a posterior over a likelihood's raw values."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from credent._models import Data, Family
from credent._models.families import ClassFamily
from credent._models.posterior.function import Function, NetworkFunction
from credent._types import Array

EVERY_DRAW = slice(None)


class Components(NamedTuple):
    """An equally weighted mixture. A Gaussian posterior over functions may have one component.

    raw: (component, row, raw).
    variance: of the functions within a component; it broadcasts to (component, row, function).
    """

    raw: Array
    variance: Array


class Posterior(ABC):
    """A posterior over functions. Methods take a chunk of rows, and work on the model's scale.

    A row's result never depends on the others, so each draw is one fixed function.
    """

    family: Family

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The numbers of chains and of draws per chain."""

    @abstractmethod
    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        """Return float64 raw values (draw, row, raw), with the draws ordered chain by chain."""

    @abstractmethod
    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        """Return the functions' gradients in the inputs, (draw, row, function, input)."""

    @property
    def sampled(self) -> "Posterior":
        """The part that was fitted by sampling, which leave-one-out scores must reweight."""
        return self

    def left_out(self, data: Data, rows: Array) -> Components:
        """Return the components at training rows, each left out of any Gaussian process."""
        return self.components(data.inputs[rows])

    def functions(self, inputs: Any) -> Array:
        """Return noise-free values or logits, (chain, draw, row, function)."""
        values = self.raw(inputs)[..., : self.family.n_functions]
        return values.reshape(*self.shape, *values.shape[1:])

    def components(self, inputs: Any) -> Components:
        return Components(self.raw(inputs), np.zeros(()))

    def probabilities(self, inputs: Any) -> Array:
        """Return the class probabilities (row, class), averaged over the draws."""
        draws = np.exp(cast(ClassFamily, self.family).log_probabilities(self.raw(inputs)))
        return np.ascontiguousarray(np.moveaxis(draws, 0, -1)).mean(axis=-1)


@dataclass(frozen=True, eq=False)
class DrawnPosterior(Posterior):
    """Evaluates a function at each draw of `parameters` (chain, draw, parameter)."""

    family: Family
    function: Function
    parameters: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.parameters.shape[0], self.parameters.shape[1]

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        parameters = self.parameters.reshape(-1, self.parameters.shape[-1])[draws]
        outputs = self.function.outputs_of_draws(parameters, inputs)
        # NumPy is slow along a short axis, so the rows are made the innermost one in memory.
        return self.family.raw_values(outputs, parameters).mT.astype(np.float64, order="C").mT

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        parameters = self.parameters.reshape(-1, self.parameters.shape[-1])[draws]
        function = cast(NetworkFunction, self.function)
        return function.input_gradients(parameters, inputs, self.family.n_functions)
