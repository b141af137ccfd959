"""A module together with the rows that it is conditioned on."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from credent._engines.reference import Terms, likelihood_terms
from credent._model import Likelihood
from credent._types import Array
from credent.torch._function import ModuleFunction, batches, to_array

EVERY_ROW = slice(None)


@dataclass(frozen=True, eq=False)
class Problem:
    """targets: (row, target), or (row, 1) class indices. flat: whether y came as (row,)."""

    function: ModuleFunction
    inputs: Tensor
    targets: Array
    flat: bool

    def terms(
        self, likelihood: Likelihood, parameters: Array, outputs: Array, rows: slice = EVERY_ROW
    ) -> Terms:
        """`parameters` are the module's weights, then the raw values of a learned noise."""
        raw = np.tile(parameters[len(self.function.weights) :], (len(outputs), 1))
        return likelihood_terms(likelihood, np.hstack([outputs, raw]), self.targets[rows])

    @torch.enable_grad()
    def log_likelihood(self, likelihood: Likelihood, parameters: Array) -> tuple[float, Array]:
        """With its gradient in the parameters."""
        function, n_weights = self.function, len(self.function.weights)
        weights = function.tensor(parameters[:n_weights]).requires_grad_()
        total, gradient = 0.0, np.zeros(len(parameters))
        for rows in batches(len(self.inputs)):
            outputs = function(weights, self.inputs[rows])
            terms = self.terms(likelihood, parameters, to_array(outputs), rows)
            pull, on_noise = np.split(terms.gradient(), [outputs.shape[1]], axis=1)
            (on_weights,) = torch.autograd.grad(outputs, weights, function.tensor(pull))
            total += terms.log_likelihood.sum()
            gradient += np.concatenate([on_weights.numpy(), on_noise.sum(axis=0)])
        return total, gradient
