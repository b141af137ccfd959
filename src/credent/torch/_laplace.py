"""Laplace's approximation around a module's trained weights."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import xlogy

from credent._inference.laplace.curvature import gauss_newton
from credent._inference.laplace.evidence import first_noise, learns_noise, with_known_noise
from credent._inference.laplace.gaussian import LaplaceFit, gaussian_with_prior, log_normal
from credent._inference.laplace.optimise import climb, unconverged
from credent._inference.laplace.rescaling import best_scales
from credent._inference.laplace.roots import KroneckerRoot, check_dense_fits
from credent._inference.sampling.methods import Laplace
from credent._messages import Fix
from credent._models import Continuous, Family, Prior
from credent._models.noise import MIN_SD
from credent._models.reference import JointDensity
from credent._types import Array
from credent.torch._curvature import hessian_remainder
from credent.torch._kronecker import kronecker_curvature
from credent.torch._problem import ModuleProblem

MAX_ITERATIONS = 500  # of L-BFGS; few, since the module is already trained
TUNING_ROUNDS = 3  # of tuning the scales and searching for the mode again


@dataclass(frozen=True, eq=False)
class Approximation:
    """The Gaussian, with the noise and the prior sd after tuning."""

    fit: LaplaceFit
    family: Family
    prior_sd: float


def check_settings(settings: Laplace, dim: int) -> None:
    if settings.covariance == "kronecker" and settings.curvature == "hessian":
        raise ValueError(
            "Only the Gauss-Newton matrix has Kronecker factors. Use curvature='gauss-newton', "
            "or covariance='full' or 'diagonal'."
        )
    if settings.covariance in ("full", "last-layer"):
        check_dense_fits(dim, Fix("Use Laplace(covariance='kronecker'), or fewer `parameters`."))


def approximate(
    problem: ModuleProblem,
    family: Family,
    prior_sd: float | None,
    settings: Laplace,
    *,
    optimise: bool,
) -> Approximation:
    """A `prior_sd` of None, and a noise that is not known, are tuned by the evidence."""
    at = partial(_approximate_at, problem, family, prior_sd, settings)
    weights = problem.function.weights
    if not optimise:
        result = at(weights)
        result.fit.notes += _untrained(problem, family)
        return result

    fixed, sd = first_noise(family), prior_sd or 1.0
    for _ in range(TUNING_ROUNDS if prior_sd is None or learns_noise(family) else 1):
        prior = Prior.fixed(np.full(len(weights), sd))
        density = JointDensity(prior, partial(problem.log_likelihood, fixed))
        near = climb(density, weights, MAX_ITERATIONS)
        weights, peak = climb(density, near.position, MAX_ITERATIONS // 20)
        result = at(weights)
        fixed, sd = result.family, result.prior_sd
    result.fit.notes += unconverged(
        peak - near.log_density, Fix("Train the module further first."), len(problem.inputs)
    )
    return result


def _approximate_at(
    problem: ModuleProblem, given: Family, prior_sd: float | None, settings: Laplace, weights: Array
) -> Approximation:
    function, data, family = problem.function, problem.data, given
    outputs, diagonal = function.outputs(weights, problem.inputs), settings.covariance == "diagonal"
    noise, residuals = np.ones(1), np.empty(0)
    if learns_noise(given):
        noise = np.sqrt(np.nanmean((problem.targets - outputs) ** 2, axis=0))
        noise += MIN_SD * np.array(given.noise.unit)
        family = with_known_noise(given, noise)
        residuals = family.residuals(outputs, data)[~np.isnan(problem.targets)]
    if settings.covariance == "kronecker":
        curvature, bases = kronecker_curvature(function, family, data, weights)
    else:
        curvature, bases = gauss_newton(function, family, data, weights, diagonal=diagonal), None

    if prior_sd is None or learns_noise(given):
        eigenvalues = curvature if curvature.ndim == 1 else np.linalg.eigvalsh(curvature)
        prior_sd, factor = best_scales(eigenvalues, weights, prior_sd, residuals)
        if learns_noise(given):
            family, curvature = with_known_noise(given, factor * noise), curvature / factor**2
    if settings.curvature == "hessian":
        curvature = curvature + hessian_remainder(problem, family, weights, diagonal=diagonal)

    sd = np.full(len(weights), prior_sd)
    log_peak = family.log_likelihood(outputs, data).sum() + log_normal(weights, sd)
    if bases is None:
        fit = gaussian_with_prior(weights, curvature, sd, log_peak, [])
    else:
        fit = LaplaceFit(weights, KroneckerRoot(bases, (curvature + sd**-2) ** -0.5), log_peak)
    return Approximation(fit, family, prior_sd)


def _untrained(problem: ModuleProblem, family: Family) -> list[str]:
    """Return a note if the module fits the data hardly better than a constant does."""
    weights, targets = problem.function.weights, problem.targets
    outputs = problem.function.outputs(weights, problem.inputs)
    if isinstance(family, Continuous):
        loss, baseline = np.nanmean((targets - outputs) ** 2), np.nanvar(targets, axis=0).mean()
    else:
        shares = np.bincount(targets[:, 0].astype(int)) / len(targets)
        loss = -family.log_likelihood(outputs, problem.data).mean()
        baseline = -xlogy(shares, shares).sum()
    if loss < 0.95 * baseline or baseline == 0:
        return []
    return [
        "The module fits these rows hardly better than a constant would, and Laplace's method "
        "takes its weights as the mode. Train it first, or pass optimise=True."
    ]
