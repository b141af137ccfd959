"""The samplers' public face, for any density."""

import secrets
import warnings
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from credent._checks import check_count, check_positive
from credent._engines.compiled import CompiledEngine, NetworkDensity
from credent._engines.density import Density, as_density
from credent._inference.checkpoint import saved_run
from credent._inference.driver import Options, run_chains
from credent._inference.methods import Sampler, as_sampler
from credent._inference.plan import Plan
from credent._inference.trace import Trace
from credent._types import Array


def sample(
    density: Any,
    init: ArrayLike,
    method: str | Sampler = "nuts",
    *,
    chains: int | None = None,
    warmup: int = 1000,
    draws: int = 1000,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool | str = "auto",
    checkpoint: str | PathLike[str] | None = None,
) -> Trace:
    """Draw from a density by Markov chain Monte Carlo.

    density: a Density, or a function q -> (logp, grad).
    init: (dim,) or (chain, dim), used as given.
    method: "nuts", "hmc", "mams", "mclmc", "random-walk", or a settings object such as HMC(…).
    chains: by default one per row of `init`, or 4.
    n_jobs: by default every core for a network, and one for a Python function.
    checkpoint: a file to save the run to, and to resume it from.

    Ctrl-C raises a KeyboardInterrupt whose `trace` holds the draws so far.
    """
    density, sampler = as_density(density), as_sampler(method)
    starts = as_points("init", init, density, max_ndim=2)
    if chains is None:
        chains = len(starts) if starts.ndim == 2 else 4
    plan = Plan(sampler, chains, warmup, draws)
    if starts.ndim == 2 and len(starts) != chains:
        raise ValueError(f"init has {len(starts)} rows for {chains} chains; give one row a chain.")
    dim = starts.shape[-1]
    starts = np.broadcast_to(starts, (chains, dim))
    if isinstance(density, NetworkDensity):
        n_jobs = -1 if n_jobs is None else n_jobs
    elif not sampler._uses_gradient:
        density = _without_gradient(density)
    else:
        _require_gradient(density, sampler.name)
        check_gradient(density, starts[0])
    if seed is None and (saved := saved_run(checkpoint)):
        seed = saved["seed"]
    options = Options(secrets.randbits(63) if seed is None else seed, n_jobs, progress, checkpoint)
    # A function has no contents to compare, so a checkpoint knows it by its value at a start.
    identity = {"starts": starts, "data": checkpoint and density.logp_and_grad(starts[0])}
    engine, tuner = CompiledEngine(density, dim), sampler._tuner(dim, warmup)
    return run_chains(engine, tuner, starts, plan, options, identity=identity, kept_warmup=warmup)


def leapfrog(
    density: Any, q: ArrayLike, p: ArrayLike, step_size: float, n_steps: int
) -> tuple[Array, Array]:
    """The position and momentum after one Hamiltonian trajectory with unit mass."""
    density = as_density(density)
    _require_gradient(density, "leapfrog")
    position, momentum = as_points("q", q, density), as_points("p", p, density)
    if position.shape != momentum.shape:
        raise ValueError(f"q and p must have one shape; got {position.shape} and {momentum.shape}.")
    size = abs(step_size) if isinstance(step_size, Real) else step_size
    check_positive("The size of step_size", size)
    check_count("n_steps", n_steps, minimum=0)
    engine = CompiledEngine(density, len(position))
    if not np.isfinite(engine.integrate("hamiltonian", position, momentum, step_size, n_steps)):
        raise ValueError(
            "The trajectory reached a point where the density or its gradient is not finite. "
            "Take a smaller step_size or fewer steps."
        )
    return position, momentum


def as_points(name: str, values: ArrayLike, density: Density, max_ndim: int = 1) -> Array:
    points = np.array(values, dtype=np.float64, ndmin=1, order="C")
    if points.ndim > max_ndim or points.size == 0 or density.dim not in (None, points.shape[-1]):
        dim = density.dim or "dim"
        shapes = f"({dim},)" + (f" or (chain, {dim})" if max_ndim == 2 else "")
        raise ValueError(f"{name} must have shape {shapes}; got {points.shape}.")
    if not np.isfinite(points).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity.")
    return points


def _without_gradient(density: Density) -> Density:
    if not density.has_gradient:
        return density
    return Density.from_logp(lambda q: density.logp_and_grad(q)[0], density.dim)


def _require_gradient(density: Density, method: str) -> None:
    if not density.has_gradient:
        raise ValueError(
            f'{method} needs a gradient, and this density has none. Use method="random-walk", '
            "return (logp, grad), or let Density.from_torch or Density.from_jax derive it."
        )


def check_gradient(density: Density, start: Array) -> None:
    """Warn if the slope along a random line matches no finite difference, fine or coarse."""
    offset, direction = np.random.default_rng(0).standard_normal((2, len(start)))
    size = np.where(start == 0, 1.0, np.abs(start))
    # Just off the start, which is often a mode or a kink, where any gradient would pass or fail.
    point, direction = start + 1e-3 * size * offset, size * direction
    logp, gradient = density.logp_and_grad(point)
    claimed = float(gradient @ direction)
    for step in (1e-3, 1e-7, 1e-5):
        ahead, behind = (density.logp_and_grad(point + h * direction)[0] for h in (step, -step))
        measured = (ahead - behind) / (2 * step)
        precision = np.float32 if float(np.float32(logp)) == logp else np.float64
        rounding = 8 * float(np.finfo(precision).eps) * abs(logp) / step
        if not abs(measured - claimed) > 0.02 * abs(measured) + rounding:  # NaN proves nothing
            return
    warnings.warn(
        f"The gradient looks wrong: near the start it gives a slope of {claimed:.4g} where the log "
        f"density changes at {measured:.4g}. Check its sign and terms, or let Density.from_torch "
        "or Density.from_jax derive it.",
        RuntimeWarning,
        stacklevel=3,
    )
