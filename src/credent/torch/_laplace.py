"""Laplace's approximation around a module's trained weights."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, xlogy

from credent._engines.reference import JointDensity, Terms
from credent._engines.reference.likelihood import RegressionTerms
from credent._inference.laplace.evidence import FIRST_NOISE
from credent._inference.laplace.gaussian import LaplaceFit, gaussian_with_prior, log_normal
from credent._inference.laplace.optimise import climb, unconverged
from credent._inference.laplace.roots import check_dense_fits
from credent._inference.methods import Laplace
from credent._model import Likelihood, Prior
from credent._model.likelihood import NOISE_FLOOR
from credent._types import Array
from credent.torch._curvature import gauss_newton, hessian_remainder
from credent.torch._kronecker import Basis, KroneckerRoot, kronecker_curvature
from credent.torch._problem import Problem

ITERATIONS = 500
TUNING_ROUNDS = 3
LOG_PRIOR_BOUNDS = (-10.0, 10.0)
LOG_NOISE_BOUNDS = (0.0, 10.0)


@dataclass(frozen=True, eq=False)
class Approximation:
    """The Gaussian, with the known noise and the prior sd that it ended up with."""

    fit: LaplaceFit
    likelihood: Likelihood
    prior_sd: float


def check_settings(settings: Laplace, dim: int) -> None:
    if settings.covariance == "kronecker" and settings.curvature == "hessian":
        raise ValueError(
            "Only the Gauss-Newton matrix has Kronecker factors. Use curvature='gauss-newton', "
            "or covariance='full' or 'diagonal'."
        )
    if settings.covariance in ("full", "last-layer"):
        check_dense_fits(dim, "Use Laplace(covariance='kronecker'), or fewer `parameters`.")


def approximate(
    problem: Problem,
    likelihood: Likelihood,
    prior_sd: float | None,
    settings: Laplace,
    *,
    optimise: bool,
) -> Approximation:
    """A `prior_sd` of None, and a noise that is not known, are tuned by the evidence."""
    at = partial(_approximate_at, problem, likelihood, prior_sd, settings)
    weights = problem.function.weights
    if not optimise:
        result = at(weights)
        result.fit.notes += _untrained(problem, likelihood)
        return result

    fixed, sd = _known(likelihood, FIRST_NOISE * np.array(likelihood.noise_unit)), prior_sd or 1.0
    for _ in range(TUNING_ROUNDS if prior_sd is None or likelihood.noise == "constant" else 1):
        prior = Prior.fixed(np.full(len(weights), sd))
        density = JointDensity(prior, partial(problem.log_likelihood, fixed))
        near = climb(density, weights, ITERATIONS)
        weights, peak = climb(density, near.position, ITERATIONS // 20)
        result = at(weights)
        fixed, sd = result.likelihood, result.prior_sd
    result.fit.notes += unconverged(
        peak - near.log_density, "Train the module further first.", len(problem.inputs)
    )
    return result


@dataclass(frozen=True, eq=False)
class _Curvature:
    """A matrix, or its eigenvalues along the axes or in Kronecker `bases`."""

    values: Array
    bases: list[Basis] | None = None

    @classmethod
    def measure(cls, problem: Problem, weights: Array, terms: Terms, covariance: str) -> Self:
        arguments = (problem.function, weights, problem.inputs, terms.information_root())
        if covariance == "kronecker":
            return cls(*kronecker_curvature(*arguments))
        return cls(gauss_newton(*arguments, diagonal=covariance == "diagonal"))

    def eigenvalues(self) -> Array:
        return self.values if self.values.ndim == 1 else np.linalg.eigvalsh(self.values)


def _approximate_at(
    problem: Problem, given: Likelihood, prior_sd: float | None, settings: Laplace, weights: Array
) -> Approximation:
    outputs = problem.function.outputs(weights, problem.inputs)
    likelihood, learns_noise = given, given.noise == "constant"
    if learns_noise:
        residual = np.sqrt(np.nanmean((problem.targets - outputs) ** 2, axis=0))
        likelihood = _known(given, residual + NOISE_FLOOR * np.array(given.noise_unit))
    terms = problem.terms(likelihood, weights, outputs)
    curvature = _Curvature.measure(problem, weights, terms, settings.covariance)
    values = curvature.values

    if prior_sd is None or learns_noise:
        noisy = terms if learns_noise and isinstance(terms, RegressionTerms) else None
        prior_sd, factor = _tune(curvature.eigenvalues(), weights, prior_sd, noisy)
        likelihood = replace(
            likelihood, noise_unit=tuple(factor * x for x in likelihood.noise_unit)
        )
        values, terms = values / factor**2, problem.terms(likelihood, weights, outputs)
    if settings.curvature == "hessian":
        values = values + hessian_remainder(problem, likelihood, weights, diagonal=values.ndim == 1)

    sd = np.full(len(weights), prior_sd)
    log_peak = terms.log_likelihood.sum() + log_normal(weights, sd)
    if curvature.bases is None:
        fit = gaussian_with_prior(weights, values, sd, log_peak, [])
    else:
        fit = LaplaceFit(
            weights, KroneckerRoot(curvature.bases, (values + sd**-2) ** -0.5), log_peak
        )
    return Approximation(fit, likelihood, prior_sd)


def _tune(
    eigenvalues: Array, weights: Array, prior_sd: float | None, terms: RegressionTerms | None
) -> tuple[float, float]:
    """The prior sd, and the factor on the noise in `terms`, that give the greatest evidence.

    The weights stay where they are, so the curvature only scales and is never measured again.
    """
    log_values = np.log(np.maximum(eigenvalues, np.finfo(float).tiny))
    squares, count = (0, 0) if terms is None else (terms.square.sum(), terms.observed.sum())

    def loss(logs: Array) -> tuple[float, Array]:
        log_sd, log_factor = logs
        log_ratios = log_values + 2 * (log_sd - log_factor)
        penalty, misfit = weights @ weights * np.exp(-2 * log_sd), squares * np.exp(-2 * log_factor)
        value = (penalty + misfit + np.logaddexp(0, log_ratios).sum()) / 2 + count * log_factor
        determined = expit(log_ratios).sum()
        return value, np.array([determined - penalty, count - determined - misfit])

    bounds = [
        LOG_PRIOR_BOUNDS if prior_sd is None else (np.log(prior_sd),) * 2,
        (0.0, 0.0) if terms is None else LOG_NOISE_BOUNDS,
    ]
    best = minimize(loss, np.zeros(2), jac=True, bounds=bounds, options={"ftol": 1e-13})
    tuned_sd, factor = np.exp(best.x).tolist()
    return prior_sd or tuned_sd, factor


def _known(likelihood: Likelihood, sd: Array) -> Likelihood:
    """The likelihood with `sd` in place of a noise that was to be learned."""
    if likelihood.noise != "constant":
        return likelihood
    return replace(likelihood, noise="known", noise_unit=tuple(sd.tolist()))


def _untrained(problem: Problem, likelihood: Likelihood) -> list[str]:
    """A note, if the module explains next to none of what a constant leaves unexplained."""
    weights, targets = problem.function.weights, problem.targets
    outputs = problem.function.outputs(weights, problem.inputs)
    if likelihood.is_regression:
        loss, baseline = np.nanmean((targets - outputs) ** 2), np.nanvar(targets, axis=0).mean()
    else:
        shares = np.bincount(targets[:, 0].astype(int)) / len(targets)
        loss = -problem.terms(likelihood, weights, outputs).log_likelihood.mean()
        baseline = -xlogy(shares, shares).sum()
    if loss < 0.95 * baseline or baseline == 0:
        return []
    return [
        "The module fits these rows hardly better than a constant would, and Laplace's method "
        "takes its weights as the mode. Train it first, or pass optimise=True."
    ]
