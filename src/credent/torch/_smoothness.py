"""Checking that a module is one differentiable function of its uncertain parameters."""

import numpy as np
import torch
from torch import Tensor

from credent._types import Array
from credent.torch._data import agree
from credent.torch._function import ModuleFunction, to_array

# The check compares autograd with finite differences, along a random direction for each group.
ROWS = 32
COTANGENTS = 4  # random weighted sums of the outputs
MAX_GROUPS = 16  # of parameters, so that the error can name the ones at fault
# Relative to a parameter's size. A long step crosses kinks, and a short one is lost in rounding.
STEPS = (1e-3, 1e-2, 1e-4, 1e-5, 1e-6)
TOLERANCE = 0.1  # relative; loose, since a wrong gradient is usually wrong by far more

ADVICE = "Take that out of the forward pass, or leave the parameters behind it out of `parameters`."


def check_differentiable(function: ModuleFunction, inputs: Tensor) -> None:
    """Refuse a module whose autograd disagrees with how its outputs really change."""
    rng, rows = np.random.default_rng(0), inputs[:: max(1, len(inputs) // ROWS)][:ROWS]
    direction = rng.standard_normal(len(function.weights))
    for at in function.positions.values():
        direction[at] *= max(np.sqrt(np.mean(function.weights[at] ** 2)), 0.01)
    # Perturb the weights, since a stale copy of them would pass at their original values.
    weights = function.weights + 0.02 * rng.choice([-1, 1], len(direction)) * direction
    outputs, cotangents, gradients = _pull_back(function, weights, rows, rng)
    if not np.isfinite(outputs).all():
        return  # these weights are outside its domain, which proves nothing
    if not agree(function.outputs(weights, rows), outputs, outputs):
        raise ValueError(
            "The module gives other outputs with gradients than without, so it has no one "
            "posterior. Remove what depends on torch.is_grad_enabled() or requires_grad."
        )
    rounding = 1e-3 * np.linalg.norm(outputs)

    def matches(move: Array, step: float) -> bool:
        ahead, behind = (function.outputs(weights + h * move, rows) for h in (step, -step))
        measured = cotangents @ (ahead - behind).ravel() / (2 * step)
        error = np.linalg.norm(measured - gradients @ move)
        return not error > TOLERANCE * np.linalg.norm(measured) + rounding

    for names in np.array_split(function.names, min(MAX_GROUPS, len(function.names))):
        move = np.zeros(len(weights))
        for name in names:
            move[function.positions[name]] = direction[function.positions[name]]
        if not any(matches(move, step) for step in STEPS):
            raise ValueError(
                f"PyTorch's gradient for {', '.join(names)} is not the slope of the module's "
                "outputs. The usual causes are torch.utils.checkpoint, detach(), no_grad(), a "
                f"custom backward pass, and F.embedding's padding_idx. {ADVICE}"
            )


@torch.enable_grad()
def _pull_back(
    function: ModuleFunction, weights: Array, rows: Tensor, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The outputs, some random sums of them (sum, output), and their gradients (sum, weight)."""
    vector = function.tensor(weights).requires_grad_()
    try:
        outputs = function(vector, rows)
        cotangents = rng.standard_normal((COTANGENTS, outputs.numel()))
        gradients = [
            torch.autograd.grad(outputs.flatten(), vector, cotangent, retain_graph=True)[0]
            for cotangent in function.tensor(cotangents)
        ]
    except RuntimeError as error:
        raise ValueError(
            "PyTorch cannot differentiate the module in its uncertain parameters. The usual causes "
            "are torch.utils.checkpoint, no_grad(), a detour through NumPy, and weights that are "
            f"changed in place, as by max_norm. {ADVICE}"
        ) from error
    return to_array(outputs), cotangents, to_array(torch.stack(gradients))
