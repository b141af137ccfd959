"""The part of a module's Hessian that needs its second derivatives."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from credent._models import Family
from credent._types import Array
from credent.torch._function import batches, map_rows, to_array
from credent.torch._problem import ModuleProblem

DIRECTIONS_AT_ONCE = 16  # Hessian-vector products in one batch, which bounds the memory


@torch.enable_grad()
def hessian_remainder(
    problem: ModuleProblem, family: Family, weights: Array, *, diagonal: bool
) -> Array:
    """Return the exact Hessian minus the Gauss-Newton matrix."""
    function, dim = problem.function, len(weights)
    vector = function.tensor(weights).requires_grad_()
    total = np.zeros(dim if diagonal else (dim, dim))
    for rows in batches(len(problem.inputs)):
        with sdpa_kernel(SDPBackend.MATH):  # Fused attention has no second derivative.
            outputs = function(vector, problem.inputs[rows])
        cotangent = family.gradient(to_array(outputs), problem.data[rows])
        (gradient,) = torch.autograd.grad(
            outputs, vector, function.tensor(cotangent), create_graph=True
        )
        if not gradient.requires_grad:  # The outputs are linear in these weights.
            continue

        def times(direction: Tensor, gradient: Tensor = gradient) -> Tensor:
            return torch.autograd.grad(gradient, vector, direction, retain_graph=True)[0]

        for start in range(0, dim, DIRECTIONS_AT_ONCE):
            directions = np.eye(min(DIRECTIONS_AT_ONCE, dim - start), dim, start)
            block = to_array(map_rows(times, function.tensor(directions)))
            total[start : start + len(block)] -= block.diagonal(start) if diagonal else block
    return total
