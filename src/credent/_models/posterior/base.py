"""What every method hands to the analysis: a posterior over a family's raw values."""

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
    """Methods take one chunk of rows, and give float64 on the model's scale.

    A row's result never depends on the others, so each draw is one fixed function.
    """

    family: Family

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """(chain, draw)."""

    @abstractmethod
    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        """(draw, row, raw), where the draws run chain by chain."""

    @abstractmethod
    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        """Of the functions in the inputs: (draw, row, function, input)."""

    @property
    def sampled(self) -> "Posterior":
        """The part whose draws have seen each training row, and cannot be told to forget one."""
        return self

    def left_out(self, data: Data, rows: Array) -> Components:
        """The components at training rows, where no row's own residual may shape a process."""
        return self.components(data.inputs[rows])

    def functions(self, inputs: Any) -> Array:
        """Noise-free values or logits, (chain, draw, row, function)."""
        values = self.raw(inputs)[..., : self.family.n_functions]
        return values.reshape(*self.shape, *values.shape[1:])

    def components(self, inputs: Any) -> Components:
        return Components(self.raw(inputs), np.zeros(()))

    def probabilities(self, inputs: Any) -> Array:
        """(row, class): the mean over draws of probabilities, which is not that of logits."""
        draws = np.exp(cast(ClassFamily, self.family).log_probabilities(self.raw(inputs)))
        return np.ascontiguousarray(np.moveaxis(draws, 0, -1)).mean(axis=-1)


@dataclass(frozen=True, eq=False)
class DrawnPosterior(Posterior):
    """The function itself, at each draw of `parameters` (chain, draw, parameter)."""

    family: Family
    function: Function
    parameters: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.parameters.shape[0], self.parameters.shape[1]

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        parameters = self.parameters.reshape(-1, self.parameters.shape[-1])[draws]
        outputs = self.function.outputs_of_draws(parameters, inputs)
        return self.family.raw_values(outputs, parameters).astype(np.float64)

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        parameters = self.parameters.reshape(-1, self.parameters.shape[-1])[draws]
        function = cast(NetworkFunction, self.function)
        return function.input_gradients(parameters, inputs, self.family.n_functions)
