"""Laplace's approximation to any density."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from credent._inference.laplace.differences import axis_scales, differences, with_gradient
from credent._inference.laplace.gaussian import LaplaceFit, gaussian_with_prior
from credent._inference.laplace.optimise import MAX_ITERATIONS, Peak, climb, newton, unconverged
from credent._inference.laplace.roots import (
    SINGULAR_CURVATURE,
    DenseRoot,
    check_dense_fits,
    cholesky_root,
)
from credent._inference.sampling.any_density import as_points, check_gradient
from credent._messages import Fix
from credent._models.compiled.density import NetworkDensity
from credent._models.density import Density, as_density
from credent._models.reference import ReferenceDensity
from credent._types import Array

NEWTON_STEPS = 10  # few, since each needs a Hessian by finite differences


def laplace(density: Density | Callable[[Array], Any], init: ArrayLike) -> LaplaceFit:
    """Fit a Gaussian to a density at its mode: the Laplace approximation.

    Second derivatives come from finite differences, so the density should be smooth at its mode.
    For an estimator's `density` they are analytic.

    Parameters
    ----------
    density : Density or callable
        A function maps a position of shape (dim,) to its log density and gradient. It may have
        up to 10,000 dimensions. One from `Density.from_logp` needs no gradient.
    init : array-like of shape (dim,)
        Where the search for the nearest mode starts.

    Returns
    -------
    LaplaceFit
        The Gaussian, with the density's log integral as `log_evidence`.

    Warns
    -----
    RuntimeWarning
        For whatever had to be repaired or did not converge. It stays in the fit's `notes`.

    Examples
    --------
    The log of a Gamma(5) variable, whose density has the integral 4! = 24.

    >>> import numpy as np
    >>> import credent
    >>> fit = credent.laplace(lambda q: (5 * q[0] - np.exp(q[0]), 5 - np.exp(q)), [0.0])
    >>> fit.mean.round(2), fit.covariance.round(2)
    (array([1.61]), array([[0.2]]))
    >>> print(f"{np.exp(fit.log_evidence):.1f}")
    23.6
    """
    density = as_density(density)
    start = _checked_start(density, init)
    if isinstance(density, NetworkDensity):
        density = ReferenceDensity(density.model, density.data)
    gaussian_at = _network_gaussian if isinstance(density, ReferenceDensity) else _gaussian

    peak = climb(with_gradient(density, start), start, MAX_ITERATIONS)
    # A second search from close by escapes a saddle or a minimum that the first started on.
    nudge = 0.1 * axis_scales(density, peak.position) * np.cos(np.arange(len(start)))
    density = with_gradient(density, peak.position)
    again = climb(density, peak.position + nudge, MAX_ITERATIONS)
    peak = again if again.log_density > peak.log_density else peak
    peak = newton(
        density, peak.position, lambda q: gaussian_at(density, Peak(q, 0))._root, NEWTON_STEPS
    )

    fit = gaussian_at(density, peak)
    gain = climb(density, peak.position, MAX_ITERATIONS // 20).log_density - peak.log_density
    fit.notes += unconverged(gain, Fix("Check that the density has a mode, or start closer to it."))
    for note in fit.notes:
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    return fit


def _checked_start(density: Density, init: ArrayLike) -> Array:
    start = as_points("init", init, density)
    check_dense_fits(len(start), Fix("Use credent.sample instead."))
    if not all(np.isfinite(part).all() for part in density.logp_and_grad(start)):
        raise ValueError(
            "The log density or its gradient is not finite at init. "
            "Start inside the support and away from any cusp."
        )
    if density.has_gradient and not isinstance(density, NetworkDensity):
        check_gradient(density, start)
    return start


def _network_gaussian(density: Any, peak: Peak) -> LaplaceFit:
    """Use exact second derivatives, and the prior's variance where their curvature is negative."""
    prior = density.model.prior
    sd = np.concatenate([prior.sd, np.ones(len(prior.parent))])
    curvature = -density.hessian(peak.position) - np.diag(sd**-2.0)
    return gaussian_with_prior(peak.position, curvature, sd, peak.log_density, [])


def _gaussian(density: Density, peak: Peak) -> LaplaceFit:
    scales = axis_scales(density, peak.position)
    curvature = _curvature(density, peak.position, scales)
    if (root := cholesky_root(curvature)) is not None:
        return LaplaceFit(peak.position, root, peak.log_density)
    values, vectors = scipy.linalg.eigh(curvature * scales * scales[:, None])
    spread = np.maximum(np.abs(values), SINGULAR_CURVATURE) ** -0.5
    root = DenseRoot(scales[:, None] * vectors * spread, float(np.log(spread * scales).sum()))
    note = (
        f"The Hessian is not positive definite: it is flat or bends the wrong way in "
        f"{max(1, np.sum(values < SINGULAR_CURVATURE))} of {len(values)} directions. Negative "
        "eigenvalues were made positive, and flat directions were given a very large variance. "
        "A proper prior on every parameter, or another start, may help."
    )
    return LaplaceFit(peak.position, root, peak.log_density, [note], curvature)


def _curvature(density: Density, position: Array, scales: Array) -> Array:
    def gradient(point: Array) -> Array:
        value, slope = density.logp_and_grad(point)
        return np.array(slope) if np.isfinite(value) else np.full(len(point), np.nan)

    hessian = differences(gradient, position, scales)
    if not np.isfinite(hessian).all():
        raise ValueError(
            f"The density has no curvature at its highest point, {position}, which lies on the "
            "edge of its support or at infinity. Laplace needs a mode inside it: transform the "
            "parameters to be unbounded (a log for a scale), or use credent.sample."
        )
    return -(hessian + hessian.T) / 2
