"""A module together with the rows that it is conditioned on."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import Tensor

from credent._models import Data, Family
from credent._types import Array
from credent.torch._function import ModuleFunction, batches, to_array


@dataclass(frozen=True, eq=False)
class ModuleProblem:
    """A module and its training data.

    targets: values (row, target), or class indices (row, 1).
    flat: whether y was given with shape (row,).
    """

    function: ModuleFunction
    inputs: Tensor
    targets: Array
    flat: bool

    @property
    def data(self) -> Data:
        return Data(cast(Array, self.inputs), self.targets)

    @torch.enable_grad()
    def log_likelihood(self, family: Family, parameters: Array) -> tuple[float, Array]:
        """Return it with its gradient in `parameters`: the module's weights, then the family's."""
        function, n_weights = self.function, len(self.function.weights)
        weights = function.tensor(parameters[:n_weights]).requires_grad_()
        total, gradient = 0.0, np.zeros(len(parameters))
        for rows in batches(len(self.inputs)):
            outputs, part = function(weights, self.inputs[rows]), self.data[rows]
            raw = family.raw_values(to_array(outputs), parameters)
            on_outputs, on_own = np.split(family.gradient(raw, part), [family.n_outputs], axis=1)
            (on_weights,) = torch.autograd.grad(outputs, weights, function.tensor(on_outputs))
            total += family.log_likelihood(raw, part).sum()
            gradient += np.concatenate([on_weights.numpy(), on_own.sum(axis=0)])
        return total, gradient
