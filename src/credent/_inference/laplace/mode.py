"""The most probable weights of a network whose prior and noise are fixed."""

from functools import partial

import numpy as np

from credent._inference.laplace.curvature import Structure
from credent._inference.laplace.optimise import Peak, climb, newton, unconverged
from credent._inference.laplace.roots import MAX_DENSE_DIM
from credent._models import Data, Model
from credent._models.blocks import start_sds
from credent._models.compiled.density import NetworkDensity
from credent._models.reference import ReferenceDensity
from credent._types import Array

STARTS = 4
ITERATIONS = 2000
FEWEST_ITERATIONS = 200
# Multiply-adds for one search. An optimiser's own work per weight is worth about 1,000 rows'.
WORK = 5e10
OVERHEAD_ROWS = 1000
NEWTON_STEPS = 50


def first_guess(model: Model, data: Data, rng: np.random.Generator) -> Array:
    """The best of a few short searches, since now and then one ends in a poor optimum."""
    if model.network.is_linear:
        return np.zeros(model.network.n_weights)
    density = NetworkDensity(model, data)
    spread = np.minimum(model.prior.sd, 2 * start_sds(model.blocks))
    starts = spread * rng.standard_normal((STARTS, len(spread)))
    peaks = [climb(density, start, _iterations(model, data) // STARTS) for start in starts]
    return max(peaks, key=lambda peak: peak.log_density).position


def approach(model: Model, data: Data, start: Array, share: float = 1.0) -> Array:
    """Spend a share of one search. A linear model goes all the way."""
    if model.network.is_linear and model.network.n_weights <= MAX_DENSE_DIM:
        return _gauss_newton(model, data, start).position
    iterations = round(share * _iterations(model, data))
    return climb(NetworkDensity(model, data), start, iterations).position


def find_mode(model: Model, data: Data, start: Array) -> tuple[Array, list[str]]:
    """A whole search with a float64 finish, and a note if that finish still gained much."""
    exact, near = ReferenceDensity(model, data), approach(model, data, start)
    peak = climb(exact, near, _iterations(model, data) // 20)
    if NEWTON_STEPS * model.network.n_weights**2 * (len(data.inputs) + OVERHEAD_ROWS) <= WORK / 10:
        peak = _gauss_newton(model, data, peak.position)  # L-BFGS crawls along narrow valleys
    gain = peak.log_density - exact.logp_and_grad(near)[0]
    cure = "A smaller network, more noise or a sampler avoids this."
    return peak.position, unconverged(gain, cure, len(data.inputs))


def _gauss_newton(model: Model, data: Data, start: Array) -> Peak:
    root_at = partial(Structure(model.network).gauss_newton_root, model, data)
    return newton(ReferenceDensity(model, data), start, root_at, NEWTON_STEPS)


def _iterations(model: Model, data: Data) -> int:
    affordable = WORK / (model.network.n_weights * (len(data.inputs) + OVERHEAD_ROWS))
    return int(np.clip(affordable, FEWEST_ITERATIONS, ITERATIONS))
