"""The curvature of a module's negative log likelihood, as a full matrix or its diagonal."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from credent._engines.reference import row_chunks
from credent._model import Likelihood
from credent._types import Array
from credent.torch._function import ROWS_AT_ONCE, ModuleFunction, batches, map_rows, to_array
from credent.torch._problem import Problem

DIRECTIONS_AT_ONCE = 16


def gauss_newton(
    function: ModuleFunction, weights: Array, inputs: Tensor, mixing: Array, *, diagonal: bool
) -> Array:
    """The sum over rows of (BJ)ᵀBJ, for each row's B in `mixing` (row, function, function)."""
    dim = len(weights)
    total = np.zeros(dim if diagonal else (dim, dim))
    for rows in row_chunks(len(inputs), mixing.shape[1] * dim, at_most=ROWS_AT_ONCE):
        jacobian = function.tensor(mixing[rows]) @ function.jacobian(weights, inputs[rows])
        if diagonal:
            total += to_array(jacobian.square_().sum(dim=(0, 1)))
        else:
            # In float64, or rounding would swamp the prior wherever the data say little.
            flat = to_array(jacobian).reshape(-1, dim)
            total += flat.T @ flat
    return total


@torch.enable_grad()
def hessian_remainder(
    problem: Problem, likelihood: Likelihood, weights: Array, *, diagonal: bool
) -> Array:
    """What the exact Hessian adds to the Gauss-Newton matrix: the outputs' own curvature."""
    function, dim = problem.function, len(weights)
    vector = function.tensor(weights).requires_grad_()
    total = np.zeros(dim if diagonal else (dim, dim))
    for rows in batches(len(problem.inputs)):
        with sdpa_kernel(SDPBackend.MATH):  # Fused attention has no second derivative.
            outputs = function(vector, problem.inputs[rows])
        pull = problem.terms(likelihood, weights, to_array(outputs), rows).gradient()
        (gradient,) = torch.autograd.grad(outputs, vector, function.tensor(pull), create_graph=True)
        if not gradient.requires_grad:  # The outputs are linear in these weights.
            continue

        def times(direction: Tensor, gradient: Tensor = gradient) -> Tensor:
            return torch.autograd.grad(gradient, vector, direction, retain_graph=True)[0]

        for start in range(0, dim, DIRECTIONS_AT_ONCE):
            directions = np.eye(min(DIRECTIONS_AT_ONCE, dim - start), dim, start)
            block = to_array(map_rows(times, function.tensor(directions)))
            total[start : start + len(block)] -= block.diagonal(start) if diagonal else block
    return total
