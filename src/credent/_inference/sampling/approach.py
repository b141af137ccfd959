"""Before warm-up: find each coordinate's scale, and bring a far start near the posterior's bulk.

A sampler gains only about dim/2 nats an iteration, and a start can be 1e100 nats down. An optimiser
covers that quickly, but would go on into a funnel's neck, where the density is high and the mass is
not. So a move counts only if it raises the mass nearby (compare Pathfinder, arXiv 2108.03782).
"""

import math
from itertools import count
from typing import NamedTuple

import numpy as np
import scipy

from credent._models.density import Density
from credent._types import Array

# The search uphill, which alternates runs of L-BFGS with new estimates of the scales.
MAX_CLIMBS = 30  # runs of L-BFGS
MIN_CLIMB_ITERATIONS = 20  # after these, a run that has gained enough stops to rescale
MAX_CLIMB_ITERATIONS = 100
STEEP = 1e6  # a log density this far below zero is far from the bulk, or has a large constant
MAX_POSITION = 1e100  # beyond this, the density is taken to be improper

# The estimate of the scales.
MAX_PROBE_ROUNDS = 25  # enough to change a scale by 25 orders of magnitude
PROBES = 4  # random steps in each round
MAX_FACTOR = 10.0  # by which one round may change a scale
CONVERGED_FACTOR = 2.0  # the rounds end once no scale changes by more than this


class ScaledPoint(NamedTuple):
    """A position, its log density, and roughly the conditional sds (dim,) around it."""

    position: Array
    logp: float
    scale: Array

    @property
    def log_mass(self) -> float:
        return self.logp + float(np.log(self.scale).sum())


def approach(density: Density, start: Array, rng: np.random.Generator) -> ScaledPoint:
    """Move `start` uphill, unless a sampler would soon reach the bulk from there."""
    slack, units = 10.0 + 3 * len(start), np.ones(len(start))
    with np.errstate(all="ignore"):  # overflow is expected far from the bulk
        point = _estimate_scales(density, start, units, rng)
        for _ in range(MAX_CLIMBS):
            # On an exponential slope the scales are too small to move by, so try unit scales first.
            for scale in (units, point.scale) if point.logp < -STEEP else (point.scale, units):
                if (position := _climb(density, point, scale, slack)) is not None:
                    higher = _estimate_scales(density, position, scale, rng)
                    if higher.log_mass - point.log_mass > (higher.logp + slack - point.logp) / 2:
                        # Once under way, go on to the typical set: dim/2 below the peak.
                        point, slack = higher, 2 + len(start) / 2
                        break
            else:
                break
    if np.abs(point.position).max() > MAX_POSITION:
        raise ValueError(
            f"The log density rises without limit along q[{np.abs(point.position).argmax()}], so "
            "there is no distribution to draw from. Check its sign, and give that parameter a "
            "proper prior."
        )
    return point


def _estimate_scales(
    density: Density, position: Array, scale: Array, rng: np.random.Generator
) -> ScaledPoint:
    """Rescale until a step of one scale changes each scaled gradient by about 1.

    All coordinates move at once, so the cost does not grow with their number (stochastic
    equilibration: Bradley and Murray, arXiv 1110.2805).
    """
    logp, gradient = density.logp_and_grad(position)
    if not _is_finite(logp, gradient):
        return ScaledPoint(position, logp, scale)
    ceiling = MAX_FACTOR
    for _ in range(MAX_PROBE_ROUNDS):
        steps = scale * rng.standard_normal((PROBES, len(scale)))
        found = [density.logp_and_grad(position + step) for step in steps]
        changes = np.array([scale * (each[1] - gradient) for each in found if _is_finite(*each)])
        if len(changes) <= PROBES // 2:  # the edge of the support, which gradients do not show
            scale, ceiling = scale / MAX_FACTOR**0.5, 1.0
            continue
        factor = np.clip(np.abs(changes).mean(axis=0) ** -0.5, 1 / MAX_FACTOR, ceiling)
        scale = scale * factor
        if np.abs(np.log(factor)).max() < math.log(CONVERGED_FACTOR):
            break
    return ScaledPoint(position, logp, scale)


def _climb(density: Density, point: ScaledPoint, scale: Array, slack: float) -> Array | None:
    """Run L-BFGS, and return its first point within `slack` of its best. None if the start is."""
    if not math.isfinite(point.logp):
        return None
    path = [(point.logp, point.position)]

    def objective(step: Array) -> tuple[float, Array]:
        position = point.position + scale * step
        logp, gradient = density.logp_and_grad(position)
        if not _is_finite(logp, gradient):
            # SciPy's line search gives up at infinity, but backs away from a finite rise.
            return _depth(point.logp) + slack, np.zeros_like(step)
        if logp > path[-1][0]:
            path.append((logp, position))
        return _depth(logp), -scale * (gradient / math.hypot(1, logp / STEEP))

    def stop_to_rescale(step: Array) -> None:
        if next(iterations) >= MIN_CLIMB_ITERATIONS and path[-1][0] > point.logp + 2 * slack:
            raise StopIteration

    iterations, options = count(1), {"maxiter": MAX_CLIMB_ITERATIONS, "ftol": 1e-13, "gtol": 1e-3}
    scipy.optimize.minimize(
        objective,
        np.zeros(len(scale)),
        jac=True,
        method="L-BFGS-B",
        callback=stop_to_rescale,
        options=options,
    )
    enough = path[-1][0] - slack
    return None if point.logp >= enough else next(q for logp, q in path if logp >= enough)


def _depth(logp: float) -> float:
    """−logp near the bulk, and its log far out, where a Newton step gains only a factor of e."""
    return -STEEP * math.asinh(logp / STEEP)


def _is_finite(logp: float, gradient: Array) -> bool:
    return math.isfinite(logp) and bool(np.isfinite(gradient).all())
