"""`sample` and `leapfrog`, which work on any density."""

import secrets
import warnings
from dataclasses import asdict, replace
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from credent._checks import check_count, check_positive
from credent._inference.engines.chain import Tuning
from credent._inference.engines.compiled import CompiledEngine
from credent._inference.sampling.approach import approach
from credent._inference.sampling.checkpoint import Checkpoint
from credent._inference.sampling.driver import Options, chain_generator, check_size, run_chains
from credent._inference.sampling.methods import Sampler, as_sampler
from credent._inference.sampling.plan import DEFAULT_CHAINS, Plan
from credent._inference.sampling.problems import sampling_problems
from credent._inference.sampling.trace import Interrupted, Trace
from credent._inference.sampling.tuning.windowed import windowed_tuner
from credent._models.compiled.density import NetworkDensity
from credent._models.density import Density, as_density
from credent._types import Array

MAX_AUTO_DENSE_DIM = 64  # the dimensions up to which metric="auto" may become dense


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
    """Draw from a density by Markov chain Monte Carlo (MCMC).

    Parameters
    ----------
    density : Density or callable
        A function maps a position of shape (dim,) to its log density and gradient.
    init : array-like of shape (dim,) or (chain, dim)
        Where the chains start. Starts that lie apart let R-hat notice separate modes. If the step
        size is tuned, a start far below the bulk is first moved uphill, except for a random walk.
    method : str or settings object, default "nuts"
        "nuts", "hmc", "mams", "mclmc" or "random-walk"; or `NUTS`, `HMC`, `MAMS`, `MCLMC` or
        `RandomWalk` with settings.
    chains : int, optional
        By default one for each row of `init`, or 4.
    warmup : int, default 1000
        Iterations of tuning, for each chain. With 0, nothing is tuned.
    draws : int, default 1000
        Iterations kept, for each chain. One of MCLMC is a block of `n_steps` steps.
    seed : int or None, default 0
        None picks a random seed. A chain's draws depend on the seed and its index, not on `n_jobs`.
    n_jobs : int, optional
        The cores to use: by default all for a network's density, and one for a Python function.
    progress : bool or "auto", default "auto"
        Whether to show a bar with the acceptance rate; "auto" does in terminals and notebooks.
    checkpoint : path, optional
        A file to save the run to, and to resume it from.

    Returns
    -------
    Trace
        The draws, of shape (chain, draw, dim), and their statistics.

    Raises
    ------
    KeyboardInterrupt
        On Ctrl-C. Its `trace` attribute holds the draws so far.

    Warns
    -----
    RuntimeWarning
        On a gradient that looks wrong, a trapped chain, divergences, a high R-hat or a low
        effective sample size. The message gives the likely cause and a remedy.

    Examples
    --------
    >>> import credent
    >>> def density(q):
    ...     return -q @ q / 2, -q
    >>> trace = credent.sample(density, [1.0, -1.0], warmup=200, draws=500)
    >>> trace.draws.shape
    (4, 500, 2)
    >>> print(f"{trace.draws.std():.0f}")
    1
    """
    density, sampler = as_density(density), as_sampler(method)
    starts = as_points("init", init, density, max_ndim=2)
    if chains is None:
        chains = len(starts) if starts.ndim == 2 else DEFAULT_CHAINS
    plan = Plan(sampler, chains, warmup, draws)
    if starts.ndim == 2 and len(starts) != chains:
        raise ValueError(f"init has {len(starts)} rows for {chains} chains; give one row for each.")
    dim = starts.shape[-1]
    starts = np.broadcast_to(starts, (chains, dim))
    if isinstance(density, NetworkDensity):
        n_jobs = -1 if n_jobs is None else n_jobs
    elif not sampler._uses_gradient:
        density = _without_gradient(density)
    else:
        _require_gradient(density, sampler.name)
        check_gradient(density, starts[0])
    file = Checkpoint.open(checkpoint)
    saved = file and file.saved
    if seed is None and saved:
        seed = saved["seed"]
    options = Options(secrets.randbits(63) if seed is None else seed, n_jobs, progress, file)
    trace = _run(density, starts, plan, options, resuming=saved is not None)
    if trace.partial:
        raise Interrupted(trace)
    # Hidden units can swap places, so a network's weights never agree between chains.
    symmetric = isinstance(density, NetworkDensity) and len(density.model.network.widths) > 2
    if problems := list(sampling_problems(trace, sampler, by_coordinate=not symmetric)):
        warnings.warn(" ".join(problems), RuntimeWarning, stacklevel=2)
    return trace


def _run(density: Density, starts: Array, plan: Plan, options: Options, *, resuming: bool) -> Trace:
    """Move the starts uphill, warm up and sample. After Ctrl-C the trace is partial."""
    sampler, dim, warmup = plan.sampler, starts.shape[1], plan.warmup
    engine, tuner = CompiledEngine(density, dim), windowed_tuner(sampler, dim, warmup)
    tunes = warmup > 0 and sampler._uses_gradient and sampler.step_size is None
    if tunes and sampler.metric == "auto" and sampler.inverse_mass is None:
        tuner = replace(tuner, may_become_dense=dim <= MAX_AUTO_DENSE_DIM)
    # A function has no contents to compare, so a checkpoint identifies it by a value.
    identity: dict[str, Any] = {"starts": starts}
    identity["data"] = options.checkpoint and density.logp_and_grad(starts[0])
    identity["settings, or another seed"] = [
        sampler.name,
        asdict(plan),
        options.seed,
        engine.batched,
    ]
    trace, tunings = Trace(starts[:, None].copy(), {}, sampler.name, partial=True), None
    try:
        if tunes and not resuming:
            check_size(engine, tuner, plan, dim, stored=warmup + plan.draws)
            starts, tunings = _initialise(density, starts, tuner.initial(None), options.seed)
        trace = run_chains(
            engine,
            tuner,
            starts,
            plan,
            options,
            identity=identity,
            kept_warmup=warmup,
            previous=tunings,
        )
    except KeyboardInterrupt as interrupt:
        trace = getattr(interrupt, "trace", trace)
    masses = trace.settings.get("inverse_mass")
    if tuner.may_become_dense and masses is not None and masses.ndim == 3:
        # Its shape must not depend on what "auto" chose.
        trace.settings["inverse_mass"] = np.array([mass.diagonal() for mass in masses])
    return trace


def _initialise(
    density: Density, starts: Array, unit: Tuning, seed: int
) -> tuple[Array, list[Tuning]]:
    """Return each chain's position and metric at the start of warm-up."""
    points = [
        approach(density, start, chain_generator(seed, index, purpose=1))
        for index, start in enumerate(starts)
    ]
    tunings = [replace(unit, scale=point.scale * unit.scale) for point in points]
    return np.array([point.position for point in points]), tunings


def leapfrog(
    density: Any, q: ArrayLike, p: ArrayLike, step_size: float, n_steps: int
) -> tuple[Array, Array]:
    """Follow one Hamiltonian trajectory with unit mass, with no randomness and no accept test.

    Parameters
    ----------
    density : Density or callable
        A function maps a position of shape (dim,) to its log density and gradient.
    q : array-like of shape (dim,)
        The first position.
    p : array-like of shape (dim,)
        The first momentum.
    step_size : float
        The time that a step takes. A negative one runs backward.
    n_steps : int
        The number of leapfrog steps.

    Returns
    -------
    q : array of shape (dim,)
        The last position.
    p : array of shape (dim,)
        The last momentum.

    Examples
    --------
    A quarter period of an oscillator turns all position into momentum.

    >>> import credent
    >>> def density(q):
    ...     return -q @ q / 2, -q
    >>> q, p = credent.leapfrog(density, [1.0], [0.0], step_size=0.01, n_steps=157)
    >>> q.round(2), p.round(2)
    (array([0.]), array([-1.]))
    """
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
        shapes = f"({dim},) or (chain, {dim})" if max_ndim == 2 else f"({dim},)"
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


@np.errstate(all="ignore")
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
        stacklevel=4,
    )
