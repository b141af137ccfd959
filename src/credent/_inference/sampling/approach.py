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

MAX_CLIMBS = 30
SHORT_CLIMB, LONG_CLIMB = 20, 100
STEEP = 1e6  # a log density this low is far from the bulk, or has a large constant
RUNAWAY = 1e100
MAX_PROBE_ROUNDS, PROBES = 25, 4
LARGEST_FACTOR, SETTLED_FACTOR = 10.0, 2.0


class Site(NamedTuple):
    """scale: (dim,), about the conditional sds around `position`."""

    position: Array
    logp: float
    scale: Array

    @property
    def log_mass(self) -> float:
        return self.logp + float(np.log(self.scale).sum())


def approach(density: Density, start: Array, rng: np.random.Generator) -> Site:
    """`start` itself, unless it is further down than a sampler would soon climb."""
    slack, units = 10.0 + 3 * len(start), np.ones(len(start))
    with np.errstate(all="ignore"):  # overflow is to be expected out here
        site = _survey(density, start, units, rng)
        for _ in range(MAX_CLIMBS):
            # On an exponential wall the scales are too fine to move by, and the user's units serve.
            for scale in (units, site.scale) if site.logp < -STEEP else (site.scale, units):
                if (position := _climb(density, site, scale, slack)) is not None:
                    higher = _survey(density, position, scale, rng)
                    if higher.log_mass - site.log_mass > (higher.logp + slack - site.logp) / 2:
                        # Once under way, go on to where draws lie: dim/2 below the peak.
                        site, slack = higher, 2 + len(start) / 2
                        break
            else:
                break
    if np.abs(site.position).max() > RUNAWAY:
        raise ValueError(
            f"The log density rises without limit along q[{np.abs(site.position).argmax()}], so "
            "there is no distribution to draw from. Check its sign, and give that parameter a "
            "proper prior."
        )
    return site


def _survey(density: Density, position: Array, scale: Array, rng: np.random.Generator) -> Site:
    """Rescale until a step of one scale changes each scaled gradient by about 1.

    All coordinates move at once, so the cost does not grow with their number (stochastic
    equilibration: Bradley and Murray, arXiv 1110.2805).
    """
    logp, gradient = density.logp_and_grad(position)
    if not _is_finite(logp, gradient):
        return Site(position, logp, scale)
    ceiling = LARGEST_FACTOR
    for _ in range(MAX_PROBE_ROUNDS):
        steps = scale * rng.standard_normal((PROBES, len(scale)))
        found = [density.logp_and_grad(position + step) for step in steps]
        changes = np.array([scale * (each[1] - gradient) for each in found if _is_finite(*each)])
        if len(changes) <= PROBES // 2:  # a wall, which the gradients know nothing of
            scale, ceiling = scale / LARGEST_FACTOR**0.5, 1.0
            continue
        factor = np.clip(np.abs(changes).mean(axis=0) ** -0.5, 1 / LARGEST_FACTOR, ceiling)
        scale = scale * factor
        if np.abs(np.log(factor)).max() < math.log(SETTLED_FACTOR):
            break
    return Site(position, logp, scale)


def _climb(density: Density, site: Site, scale: Array, slack: float) -> Array | None:
    """The first point of an L-BFGS run that is within `slack` of its best, if not the start."""
    if not math.isfinite(site.logp):
        return None
    path = [(site.logp, site.position)]

    def objective(step: Array) -> tuple[float, Array]:
        position = site.position + scale * step
        logp, gradient = density.logp_and_grad(position)
        if not _is_finite(logp, gradient):
            # SciPy's line search gives up at infinity, but backs away from a finite rise.
            return _depth(site.logp) + slack, np.zeros_like(step)
        if logp > path[-1][0]:
            path.append((logp, position))
        return _depth(logp), -scale * (gradient / math.hypot(1, logp / STEEP))

    def stop_for_a_survey(step: Array) -> None:
        if next(iterations) >= SHORT_CLIMB and path[-1][0] > site.logp + 2 * slack:
            raise StopIteration

    iterations, options = count(1), {"maxiter": LONG_CLIMB, "ftol": 1e-13, "gtol": 1e-3}
    scipy.optimize.minimize(
        objective,
        np.zeros(len(scale)),
        jac=True,
        method="L-BFGS-B",
        callback=stop_for_a_survey,
        options=options,
    )
    enough = path[-1][0] - slack
    return None if site.logp >= enough else next(q for logp, q in path if logp >= enough)


def _depth(logp: float) -> float:
    """−logp, but only its log far out. Newton's steps descend an exponential by just e each."""
    return -STEEP * math.asinh(logp / STEEP)


def _is_finite(logp: float, gradient: Array) -> bool:
    return math.isfinite(logp) and bool(np.isfinite(gradient).all())
