"""Predictions, and whole functions from the prior or the posterior, in the user's units."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from credent._analysis.predictive import PredictiveDistribution, function_draws
from credent._analysis.tails import Tails
from credent._checks import check_count
from credent._data.known import read_known, with_large_errors_as_ranges
from credent._data.measurements import Measurements
from credent._data.observations import read_errors, read_exposure
from credent._data.problem import Targets
from credent._fitting.fit import Fit
from credent._fitting.informed import InformedPosterior
from credent._messages import Fix, InputError, Option
from credent._models import Model
from credent._models.limits import check_draws, check_function_values
from credent._models.posterior.base import DrawnPosterior, Posterior
from credent._models.posterior.chunks import map_chunks
from credent._models.posterior.function import NetworkFunction
from credent._models.scale import Scale
from credent._types import Array


def predictive_distribution(
    fit: Fit, X: Any, y_err: Any, exposure: Any, n_jobs: int | None, known: Any = None
) -> PredictiveDistribution:
    """known: what `read_known` takes, or the `Observations` that a table's cells were read as."""
    inputs, targets = fit.encode(X), cast(Measurements, fit.problem.targets)
    if (y_err if targets.are_counts else exposure) is not None:
        if targets.are_counts:
            option = Option("error_column", parameter="y_err")
            raise InputError("Counts take no known errors.", Fix("Leave out {}.", option))
        raise InputError("Only counts have an exposure.", Fix("Leave out {}.", Option("exposure")))
    no_gaps = np.zeros((len(inputs), len(targets.names)), dtype=bool)
    groups = fit.problem.clusters if fit.problem.has_groups else None
    learns_tails = fit.ensemble is not None and not targets.are_counts
    errors = None if y_err is None else read_errors(y_err, targets.names, no_gaps)
    exposure = None if exposure is None else read_exposure(exposure, targets.names, no_gaps)
    posterior, relations = fit.posterior, fit.relations
    if known is not None:
        known = read_known(known, X, targets)
        if known.errors is not None:
            known = with_large_errors_as_ranges(known, targets.decode(fit.problem.data))
        own_errors = errors if known.errors is None else known.errors
        if relations is not None:
            posterior = InformedPosterior(relations)
            inputs = targets.encode(inputs, replace(known, errors=own_errors, exposure=exposure))
    return PredictiveDistribution(
        posterior,
        inputs,
        scales=targets.scales,
        errors=errors,
        exposure=exposure,
        names=targets.names,
        flat=targets.flat,
        tails=Tails(fit.posterior, fit.problem.data, groups) if learns_tails else None,
        copula=partial(getattr, relations, "copula") if relations else None,
        known=known,
        n_jobs=n_jobs,
    )


def predictive_mean(fit: Fit, X: Any, n_jobs: int | None) -> Array:
    """Return the predictive mean, without building the whole distribution where possible."""
    targets, posterior = cast(Measurements, fit.problem.targets), fit.posterior
    if targets.are_counts or not all(scale.is_plain for scale in targets.scales):
        return predictive_distribution(fit, X, None, None, n_jobs).mean
    inputs = fit.encode(X)

    def evaluate(rows: slice) -> Array:
        functions = posterior.components(inputs[rows]).raw.T
        pairs = zip(targets.scales, functions, strict=False)
        return np.array([scale.unscale(x.copy()).mean(axis=1) for scale, x in pairs]).T

    means = map_chunks(evaluate, posterior, len(inputs), n_jobs=n_jobs)
    return means[:, 0] if targets.flat else means


def posterior_functions(fit: Fit, X: Any) -> Array:
    """Return each draw's noise-free values, as (chain, draw, row[, output])."""
    return _evaluate(fit.posterior, fit.encode(X), fit.problem.targets)


def posterior_gradients(fit: Fit, X: Any) -> Array:
    """Return each draw's slopes, as (chain, draw, row, column[, output])."""
    encoding, targets, posterior = fit.problem.inputs, fit.problem.targets, fit.posterior
    inputs, frame = fit.encode(X), encoding.in_order(X)
    n_values = len(encoding.columns) * posterior.family.n_functions
    check_function_values(math.prod(posterior.shape), len(inputs), n_values)

    def evaluate(rows: slice) -> Array:
        gradients = encoding.in_columns(posterior.gradients(inputs[rows]), frame.iloc[rows])
        if targets.scales is not None:
            values = posterior.raw(inputs[rows])
            gradients *= targets.scales.map(Scale.decoding_slope, values)[..., None]
        return gradients.mT

    gradients = map_chunks(evaluate, posterior, len(inputs), axis=1)
    gradients = gradients.reshape(*posterior.shape, *gradients.shape[1:])
    return gradients[..., 0] if targets.flat else gradients


def prior_functions(model: Model, inputs: Array, targets: Targets, n: int, seed: int) -> Array:
    """Return the values of `n` functions from the prior, as (n, row[, output])."""
    check_draws(check_count("n", n), model.prior.dim)
    positions = model.prior.sample(np.random.default_rng(seed), n)
    prior = DrawnPosterior(
        model.family,
        NetworkFunction(model.network, embedding=model.embedding),
        model.prior.parameters(positions)[None],
    )
    return _evaluate(prior, inputs, targets)[0]


def _evaluate(posterior: Posterior, inputs: Array, targets: Targets) -> Array:
    check_function_values(math.prod(posterior.shape), len(inputs), posterior.family.n_functions)
    values = function_draws(posterior, inputs, targets.scales)
    return values[..., 0] if targets.flat else values
