"""The most probable weights of a network whose prior and noise are fixed."""

from functools import partial

import numpy as np

from credent._inference.laplace.curvature import Structure
from credent._inference.laplace.optimise import MAX_ITERATIONS, Peak, climb, newton, unconverged
from credent._inference.laplace.roots import MAX_DENSE_DIM
from credent._messages import Fix, Option
from credent._models import Data, Model
from credent._models.blocks import start_sds
from credent._models.compiled.density import NetworkDensity
from credent._models.reference import ReferenceDensity
from credent._types import Array

STARTS = 4  # random starts, which share the budget of one search
WORK = 5e10  # the budget of one search, in multiply-adds
OVERHEAD_ROWS = 1000  # the optimiser's cost for each weight, as a number of rows
MIN_ITERATIONS = 200  # of L-BFGS, however costly they are
NEWTON_STEPS = 50  # at most, where the Gauss-Newton matrix is affordable


def first_guess(model: Model, data: Data, rng: np.random.Generator) -> Array:
    """The best of a few short searches, since now and then one ends in a poor optimum."""
    if model.network.is_linear:
        return np.zeros(model.network.n_weights)
    density = NetworkDensity(model, data)
    spread = np.minimum(model.prior.sd, 2 * start_sds(model.blocks))
    starts = spread * rng.standard_normal((STARTS, len(spread)))
    peaks = [climb(density, start, _iterations(model, data) // STARTS) for start in starts]
    return max(peaks, key=lambda peak: peak.log_density).position


def search_for_mode(model: Model, data: Data, start: Array, share: float = 1.0) -> Array:
    """Optimise for a share of one search's budget. A linear model is solved exactly."""
    if model.network.is_linear and model.network.n_weights <= MAX_DENSE_DIM:
        return _gauss_newton(model, data, start).position
    iterations = round(share * _iterations(model, data))
    return climb(NetworkDensity(model, data), start, iterations).position


def find_mode(model: Model, data: Data, start: Array) -> tuple[Array, list[str]]:
    """Return the mode, refined in float64, and a note if the search had not converged."""
    exact, near = ReferenceDensity(model, data), search_for_mode(model, data, start)
    peak = climb(exact, near, _iterations(model, data) // 20)
    if NEWTON_STEPS * model.network.n_weights**2 * (len(data.inputs) + OVERHEAD_ROWS) <= WORK / 10:
        peak = _gauss_newton(model, data, peak.position)  # L-BFGS crawls along narrow valleys
    gain = peak.log_density - exact.logp_and_grad(near)[0]
    fix = Fix(
        "A smaller network, more noise or a sampler, such as {}, avoids this.",
        Option("method", "auto"),
    )
    return peak.position, unconverged(gain, fix, len(data.inputs))


def _gauss_newton(model: Model, data: Data, start: Array) -> Peak:
    root_at = partial(Structure(model.network).gauss_newton_root, model, data)
    return newton(ReferenceDensity(model, data), start, root_at, NEWTON_STEPS)


def _iterations(model: Model, data: Data) -> int:
    affordable = WORK / (model.network.n_weights * (len(data.inputs) + OVERHEAD_ROWS))
    return int(np.clip(affordable, MIN_ITERATIONS, MAX_ITERATIONS))
