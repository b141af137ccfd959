"""Optimisers that find the mode of a density."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from credent._inference.laplace.roots import Root
from credent._messages import Fix, Note
from credent._models.density import Density
from credent._types import Array

MAX_ITERATIONS = 2000  # of L-BFGS, in one search
MAX_HALVINGS = 30  # of a Newton step, to a billionth of its length

# A network's log density keeps rising by amounts that no prediction shows. A search has converged
# if its last part gained less than the sum of these, in nats.
NEGLIGIBLE_GAIN = 1.0
NEGLIGIBLE_GAIN_PER_ROW = 0.005


class Peak(NamedTuple):
    position: Array
    log_density: float


def climb(density: Density, start: Array, iterations: int) -> Peak:
    """L-BFGS, which stops on the objective alone: on a ReLU's kink the gradient never vanishes."""
    best = Peak(start, density.logp_and_grad(start)[0])
    # Measured from the start, so that a large constant does not look like convergence.
    level = best.log_density

    def objective(position: Array) -> tuple[float, Array]:
        nonlocal best
        value, gradient = density.logp_and_grad(position)
        if not (math.isfinite(value) and np.isfinite(gradient).all()):
            # SciPy's line search gives up at infinity, but backs away from a finite rise.
            return 1.0, np.zeros_like(position)
        if not value <= best.log_density:
            best = Peak(position.copy(), value)
        return level - value, -np.asarray(gradient, dtype=float)

    options = {"maxiter": iterations, "maxfun": 2 * iterations + 50, "ftol": 1e-13, "gtol": 0}
    scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return best


def newton(density: Density, start: Array, root_at: Callable[[Array], Root], steps: int) -> Peak:
    """Newton's method with step halving. `root_at` gives the inverse curvature's square root."""
    position = start
    value, gradient = density.logp_and_grad(position)
    for _ in range(steps):
        root = root_at(position)
        whitened = root.project(gradient)
        step = root.colour(whitened)
        for halvings in range(MAX_HALVINGS):
            trial = position + step / 2**halvings
            trial_value, trial_gradient = density.logp_and_grad(trial)
            if value <= trial_value < math.inf and np.isfinite(trial_gradient).all():
                break
        else:
            break
        stalled = trial_value == value
        position, value, gradient = trial, trial_value, trial_gradient
        # Convergence is quadratic, so after a step of 1e-5 sd the rest is rounding.
        if stalled or whitened @ whitened < 1e-10:
            break
    return Peak(position, value)


def unconverged(gain: float, fix: Fix, n_rows: int = 0) -> list[str]:
    """A note, if the log density was still rising by `gain` when the search ended."""
    if gain <= NEGLIGIBLE_GAIN + NEGLIGIBLE_GAIN_PER_ROW * n_rows:
        return []
    text = (
        f"The search for the mode stopped while the log density was still rising (by {gain:.3g}), "
        "so the best point found is used instead."
    )
    return [Note(text, fix)]
