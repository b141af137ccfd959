"""The prior's scales and the noise, tuned by the evidence.

These are MacKay's fixed-point updates ("A practical Bayesian framework for backpropagation
networks", 1992), which alternate with the search for the mode. A variance is multiplied by the
squares that it has to explain over the degrees of freedom that are left to it.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from credent._engines.reference.likelihood import RegressionTerms
from credent._inference.laplace.curvature import (
    Structure,
    gauss_newton_root,
    linearisations,
    log_peak,
)
from credent._inference.laplace.mode import approach, fan_in_sd, first_guess, is_linear
from credent._inference.laplace.roots import DenseRoot, DiagonalRoot
from credent._model import Data, Model, Prior
from credent._model.likelihood import NOISE_CEILING, NOISE_FLOOR
from credent._types import Array

# From much less noise a network fits the noise, and from more it can settle for a constant.
FIRST_NOISE = 0.5
LARGEST_FACTOR = 3.0
LINEAR_ROUNDS = 200
# Only a Gaussian likelihood's evidence is exact, and worth many digits.
GAUSSIAN_TOLERANCE = 1e-7
TOLERANCE = 1e-2
TRIAL_ROUNDS = 3
NETWORK_ROUNDS = 12
PATIENCE = 3


class _Round(NamedTuple):
    model: Model
    weights: Array
    evidence: float  # The log, up to a constant.


def fix_model(model: Model) -> Model:
    """The model with a fixed prior and known noise, at first guesses where they are to be learned.

    Noise that varies with the inputs becomes one sd per target, and loses its outputs.
    """
    likelihood = model.likelihood
    network = replace(model.network, widths=(*model.network.widths[:-1], likelihood.n_functions))
    *hidden, last = model.network.layers(model.prior.sd)
    sd = np.concatenate([layer.ravel() for layer in (*hidden, last[:, : likelihood.n_functions])])
    if _learns_noise(model):
        noise = tuple(FIRST_NOISE * unit for unit in likelihood.noise_unit)
        likelihood = replace(likelihood, noise="known", noise_unit=noise)
    return Model(network, likelihood, Prior.fixed(np.ones_like(sd) if _learns_prior(model) else sd))


def tune(
    given: Model, data: Data, structure: Structure, rng: np.random.Generator
) -> tuple[Model, Array]:
    """The fixed model whose evidence is greatest, and weights near its mode."""
    model = fix_model(given)
    if not (_learns_prior(given) or _learns_noise(given)):
        return model, first_guess(model, data, rng)
    search = partial(_rounds, given, data=data, structure=structure, rng=rng)
    if is_linear(model):
        best = _settled(search(model))
    elif _learns_prior(given):
        # A wide prior can trap a network in fitting noise, and a narrow one in staying linear.
        narrow = replace(model, prior=Prior.fixed(fan_in_sd(model.network)))
        best = _best([search(model), search(narrow)])
    else:
        best = _best([search(model)])
    return best.model, best.weights


def _rounds(
    given: Model, model: Model, data: Data, structure: Structure, rng: np.random.Generator
) -> Iterator[_Round]:
    weights = first_guess(model, data, rng)
    while True:
        weights = approach(model, data, weights, share=0.25)
        root = gauss_newton_root(model, data, weights, structure)
        yield _Round(model, weights, log_peak(model, data, weights, structure) + root.log_det)
        if _learns_noise(given):
            unit = np.asarray(given.likelihood.noise_unit)
            noise = _next_noise(model, data, weights, structure, root)
            noise = np.clip(noise, NOISE_FLOOR * unit, NOISE_CEILING * unit)
            likelihood = replace(model.likelihood, noise_unit=tuple(noise.tolist()))
            model = replace(model, likelihood=likelihood)
        if _learns_prior(given):
            model = replace(model, prior=Prior.fixed(_next_prior(model, weights, structure, root)))


def _settled(rounds: Iterator[_Round]) -> _Round:
    for before, after in pairwise(islice(rounds, LINEAR_ROUNDS)):
        tolerance = GAUSSIAN_TOLERANCE if after.model.likelihood.family == "gaussian" else TOLERANCE
        if np.allclose(_scales(after.model), _scales(before.model), rtol=tolerance, atol=0):
            break
    return after


def _best(searches: list[Iterator[_Round]]) -> _Round:
    """Follow the search that starts best, for as long as the evidence rises.

    The updates ignore how a network's curvature moves, so left alone they drift into overfitting.
    """
    evidence = attrgetter("evidence")
    trials = [(list(islice(search, TRIAL_ROUNDS)), search) for search in searches]
    rounds, search = max(trials, key=lambda trial: max(map(evidence, trial[0])))
    while (
        len(rounds) < NETWORK_ROUNDS
        and np.argmax(list(map(evidence, rounds))) >= len(rounds) - PATIENCE
    ):
        rounds.append(next(search))
    return max(rounds, key=evidence)


def _next_prior(
    model: Model, weights: Array, structure: Structure, root: DenseRoot | DiagonalRoot
) -> Array:
    """One sd for each uncertain layer, its biases included."""
    network, sd = model.network, model.prior.sd.copy()
    first = structure.first_weight(network)
    determined = np.concatenate([np.zeros(first), 1 - root.variances() / sd[first:] ** 2])
    layers = zip(*map(network.layers, (sd, (weights / sd) ** 2, determined)), strict=True)
    for layer, squares, freedom in list(layers)[structure.first_layer :]:
        layer *= _factor(squares.sum(), freedom.sum())
    return sd


def _next_noise(
    model: Model, data: Data, weights: Array, structure: Structure, root: DenseRoot | DiagonalRoot
) -> Array:
    """One sd per target. A row counts by the share of its variance that is not a known error."""
    sd = np.asarray(model.likelihood.noise_unit)
    squares, freedom = np.zeros((2, len(sd)))
    for terms, jacobian in linearisations(model, data, weights, structure):
        assert isinstance(terms, RegressionTerms)
        share = terms.observed * sd**2 / terms.variance
        leverage = np.square(root.project(jacobian)).sum(axis=-1)
        squares += (share * terms.weight * terms.square).sum(axis=0)
        freedom += (share * (1 - leverage)).sum(axis=0)
    return sd * _factor(squares, freedom)


def _factor(squares: Array, freedom: Array) -> Array:
    # At least one square is claimed, or a scale with nothing to explain would shrink to zero
    # and take the error bars with it.
    ratio = np.maximum(squares, 1) / np.maximum(freedom, 1e-12)
    return np.clip(np.sqrt(ratio), 1 / LARGEST_FACTOR, LARGEST_FACTOR)


def _scales(model: Model) -> Array:
    return np.concatenate([model.prior.sd, model.likelihood.noise_unit])


def _learns_prior(model: Model) -> bool:
    return len(model.prior.parent) > 0


def _learns_noise(model: Model) -> bool:
    return model.likelihood.noise in ("constant", "varying")
