"""Integrals as averages over random points, with their standard errors."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import ArrayLike
from scipy.stats import qmc

from credent._checks import check_choice, check_count
from credent._types import Array
from credent.mc._arguments import (
    Function,
    Seed,
    check_finite,
    check_limits,
    check_proposal,
    evaluate,
    open_uniform,
)

MIN_SCRAMBLES = 8  # independent Sobol sequences, whose spread gives the standard error
SOBOL_BITS = 30  # SciPy's default resolution
MIN_POINTS_FOR_TAIL = 100  # fewer cannot tell a heavy tail from chance
# A Pareto tail has a variance only below this shape (Vehtari et al., arXiv 1507.02646).
MAX_PARETO_K = 0.5


@dataclass(frozen=True)
class Integral:
    """An estimate of an integral, as `integrate` returns it.

    Attributes
    ----------
    value, stderr : float
        The estimate and its standard error.
    n : int
        The number of points used.

    Examples
    --------
    >>> from credent import mc
    >>> area = mc.integrate(lambda x: 3 * x**2, 0, 1, seed=0)
    >>> round(area.value, 1), round(area.stderr, 2), area.n
    (1.0, 0.01, 10000)
    """

    value: float
    stderr: float
    n: int


def integrate(
    f: Function,
    low: ArrayLike,
    high: ArrayLike,
    *,
    n: int = 10_000,
    method: str = "uniform",
    proposal: Any = None,
    seed: Seed = None,
) -> Integral:
    """Estimate the integral of a function by Monte Carlo, with a standard error.

    Parameters
    ----------
    f : callable
        Maps points (n,), or (n, dim) when the limits are vectors, to values (n,).
    low, high : float or array of shape (dim,)
        The limits, which may be infinite.
    n : int, default 10,000
        The number of points.
    method : {"uniform", "sobol"}, default "uniform"
        Independent points, whose error falls as 1/√n, or scrambled Sobol points, which are far more
        accurate on smooth functions. Their standard error comes from 8 to 16 independent
        scrambles, so `n` is rounded up by at most an eighth.
    proposal : frozen SciPy distribution, optional
        What to draw from, for importance sampling. A univariate one must cover the limits, serves
        each coordinate independently and works with Sobol points. A multivariate one draws whole
        points.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same result.

    Returns
    -------
    Integral
        The `value` and its `stderr`.

    Warns
    -----
    RuntimeWarning
        When the standard error is unreliable: the terms of the average have a Pareto tail with k
        above 0.5, one point carries most of the estimate, or `f` was 0 at every point.

    Examples
    --------
    >>> import numpy as np
    >>> from credent import mc
    >>> round(mc.integrate(np.sin, 0, np.pi, method="sobol", seed=0).value, 3)
    2.0
    """
    low, high = check_limits(low, high)
    n = check_count("n", n, minimum=2)
    check_choice("method", method, ("uniform", "sobol"))
    rng = np.random.default_rng(seed)

    if proposal is not None and not hasattr(proposal, "ppf"):
        points, weights = _draw_jointly(proposal, method, n, low.size, rng)
        n_groups = n
    else:
        cube = (
            _sobol(n, low.size, rng) if method == "sobol" else open_uniform(rng, (n, 1, low.size))
        )
        n_groups, cube = len(cube), cube.reshape(-1, low.size)
        points, weights = (
            _stretch(cube, low, high) if proposal is None else _transport(cube, proposal, low, high)
        )

    inside = np.all((low <= points) & (points <= high), axis=1)
    terms = np.zeros(len(points))
    if inside.any():
        used = points[inside].reshape(-1, *low.shape)
        values = evaluate("f", f, used)
        check_finite("f", values, used, "Narrow the limits, or rewrite f so that it is finite.")
        with np.errstate(over="ignore", invalid="ignore"):
            terms[inside] = np.where(values == 0, 0, values * weights[inside])
        check_finite("f divided by the points' density", terms, points, "Rescale the problem.")
    _warn_if_unreliable(terms)

    # Squaring terms such as 1e-200 would round the standard error to zero.
    unit = np.abs(terms).max() or 1.0
    estimates = (terms / unit).reshape(n_groups, -1).mean(axis=1)
    stderr = estimates.std(ddof=1) / math.sqrt(n_groups)
    return Integral(float(unit * estimates.mean()), float(unit * stderr), len(terms))


def _sobol(n: int, dim: int, rng: np.random.Generator) -> Array:
    """Return points (scramble, point, dim). Only the scrambles are independent of each other."""
    power = max(0, (n // MIN_SCRAMBLES).bit_length() - 1)
    scrambles = [
        qmc.Sobol(dim, bits=SOBOL_BITS, rng=rng).random_base2(power)
        for _ in range(math.ceil(n / 2**power))
    ]
    return np.stack(scrambles) + 0.5 / 2**SOBOL_BITS


def _stretch(cube: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Map the unit cube (n, dim) onto the limits. Returns the points and the Jacobians (n,)."""
    points, slopes = np.empty_like(cube), np.empty_like(cube)
    for axis, (u, start, stop) in enumerate(zip(cube.T, low.flat, high.flat, strict=True)):
        if np.isfinite(start) and np.isfinite(stop):
            x, slope = start + (stop - start) * u, stop - start
        elif np.isfinite(start):
            x, slope = start + u / (1 - u), (1 - u) ** -2
        elif np.isfinite(stop):
            x, slope = stop - (1 - u) / u, u**-2
        else:
            x = np.tan(np.pi * (u - 0.5))
            slope = np.pi * (1 + x**2)
        points[:, axis], slopes[:, axis] = x, slope
    return points, slopes.prod(axis=1)


def _transport(cube: Array, proposal: Any, low: Array, high: Array) -> tuple[Array, Array]:
    """Map the unit cube (n, dim) through quantiles. Returns the points and 1 / density (n,)."""
    check_proposal(proposal, "logpdf", "support")
    start, stop = proposal.support()
    if np.shape(start) not in [(), low.shape]:
        raise ValueError(f"proposal has {np.size(start)} dimensions, but the limits {low.size}.")
    if not np.all((start <= low) & (high <= stop)):
        raise ValueError(
            f"proposal covers only ({start}, {stop}), so it would miss part of the integral. "
            "Widen the proposal, or narrow the limits."
        )
    points = proposal.ppf(cube)
    return points, np.exp(-proposal.logpdf(points).sum(axis=1))


def _draw_jointly(
    proposal: Any, method: str, n: int, dim: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Points (n, dim) from a multivariate proposal, and 1 / density (n,)."""
    check_proposal(proposal, "rvs", "logpdf")
    if method == "sobol":
        raise ValueError(
            "Sobol points need a proposal with a quantile function. Use a univariate one, whose "
            'parameters may be vectors, or method="uniform".'
        )
    points = np.reshape(proposal.rvs(size=n, random_state=rng), (n, -1))
    if points.shape[1] != dim:
        raise ValueError(f"proposal has {points.shape[1]} dimensions, but the limits {dim}.")
    return points, np.exp(-proposal.logpdf(points))


def _warn_if_unreliable(terms: Array) -> None:
    # Ties, as from an indicator function, are not a tail and would break the Pareto fit.
    sizes = np.unique(np.abs(terms))
    if sizes[-1] == 0:
        problem = "f was 0 at every point, so they may have missed where it matters"
    elif len(terms) < MIN_POINTS_FOR_TAIL:
        return
    elif sizes[-1] > np.abs(terms).sum() / 2:
        problem = "The weights' tail is too heavy: one point carries most of the estimate"
    elif len(sizes) >= MIN_POINTS_FOR_TAIL and (k := _pareto_k(sizes)) > MAX_PARETO_K:
        problem = f"The weights' tail is too heavy (Pareto k = {k:.2f})"
    else:
        return
    warnings.warn(
        f"{problem}. Trust neither the value nor its standard error. Use a proposal that follows "
        "f and has heavier tails, narrower limits, or more points.",
        RuntimeWarning,
        stacklevel=3,
    )


def _pareto_k(sizes: Array) -> float:
    with np.errstate(all="ignore"):
        return float(array_stats.pareto_khat(sizes[None] / sizes[-1], r_eff=1, tail="right"))
