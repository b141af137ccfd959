"""The prior's scales and the noise, tuned by the evidence.

These are MacKay's fixed-point updates ("A practical Bayesian framework for backpropagation
networks", 1992), which alternate with the search for the mode. Each variance is multiplied by the
sum of squares that it explains, divided by its effective degrees of freedom.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from operator import attrgetter
from typing import Any, NamedTuple, TypeGuard, cast

import numpy as np

from credent._inference.laplace.curvature import Structure, whitened_jacobians
from credent._inference.laplace.mode import first_guess, search_for_mode
from credent._inference.laplace.roots import DenseRoot, DiagonalRoot
from credent._models import Continuous, Data, Family, Model, Prior
from credent._models.blocks import start_sds
from credent._models.noise import MAX_SD, MIN_SD
from credent._types import Array

# From much less noise a network fits the noise, and from more it can settle for a constant.
INITIAL_NOISE = 0.5
MAX_FACTOR = 3.0  # by which one round may change a scale

# A linear model's updates run until the scales change by less than a relative tolerance.
MAX_LINEAR_ROUNDS = 200
GAUSSIAN_TOLERANCE = 1e-7  # only this likelihood's evidence is exact, and worth many digits
TOLERANCE = 1e-2

# A network's updates run while the evidence rises.
MAX_NETWORK_ROUNDS = 12
PATIENCE = 3  # the rounds that a search is given to raise the evidence


class _Round(NamedTuple):
    model: Model
    weights: Array
    evidence: float  # The log, up to a constant.


def learns_noise(family: Family) -> TypeGuard[Continuous]:
    return isinstance(family, Continuous) and family.noise.is_learned


def with_known_noise(family: Any, sd: Array) -> Continuous:
    return replace(family, noise=replace(family.noise, kind="known", unit=tuple(sd.tolist())))


def first_noise(family: Family) -> Family:
    """The family with a first guess in place of a noise that is to be learned."""
    if not learns_noise(family):
        return family
    return with_known_noise(family, INITIAL_NOISE * np.array(family.noise.unit))


def fix_model(model: Model) -> Model:
    """The model with a fixed prior and known noise, at first guesses where they are to be learned.

    Noise that varies with the inputs becomes one sd per target, and loses its outputs.
    """
    n_functions = model.family.n_functions
    *hidden, last = model.network.layers(model.prior.sd)
    sd = np.concatenate([layer.ravel() for layer in (*hidden, last[:, :n_functions])])
    prior = Prior.fixed(np.ones_like(sd) if _learns_prior(model) else sd)
    return Model(model.network.with_outputs(n_functions), first_noise(model.family), prior)


def tune(
    given: Model, data: Data, structure: Structure, rng: np.random.Generator
) -> tuple[Model, Array]:
    """The fixed model whose evidence is greatest, and weights near its mode."""
    model = fix_model(given)
    if not (_learns_prior(given) or learns_noise(given.family)):
        return model, first_guess(model, data, rng)
    search = partial(_rounds, given, data=data, structure=structure, rng=rng)
    if model.network.is_linear:
        best = _converged(search(model))
    elif _learns_prior(given):
        # A wide prior can trap a network in fitting noise, and a narrow one in staying linear.
        narrow = replace(model, prior=Prior.fixed(start_sds(model.blocks)))
        best = _best([search(model), search(narrow)])
    else:
        best = _best([search(model)])
    return best.model, best.weights


def _rounds(
    given: Model, model: Model, data: Data, structure: Structure, rng: np.random.Generator
) -> Iterator[_Round]:
    weights = first_guess(model, data, rng)
    while True:
        weights = search_for_mode(model, data, weights, share=0.25)
        root = structure.gauss_newton_root(model, data, weights)
        yield _Round(model, weights, structure.log_peak(model, data, weights) + root.log_det)
        if learns_noise(given.family):
            unit = np.asarray(given.family.noise.unit)
            noise = _next_noise(cast(Continuous, model.family), data, weights, structure, root)
            noise = np.clip(noise, MIN_SD * unit, MAX_SD * unit)
            model = replace(model, family=with_known_noise(model.family, noise))
        if _learns_prior(given):
            model = replace(model, prior=Prior.fixed(_next_prior(model, weights, structure, root)))


def _converged(rounds: Iterator[_Round]) -> _Round:
    """Run the updates until the scales stop changing."""
    for before, after in pairwise(islice(rounds, MAX_LINEAR_ROUNDS)):
        tolerance = GAUSSIAN_TOLERANCE if after.model.family.name == "gaussian" else TOLERANCE
        if np.allclose(_scales(after.model), _scales(before.model), rtol=tolerance, atol=0):
            break
    return after


def _best(searches: list[Iterator[_Round]]) -> _Round:
    """Follow the search that starts best, for as long as the evidence rises.

    The updates ignore how a network's curvature moves, so left alone they drift into overfitting.
    """
    evidence = attrgetter("evidence")
    trials = [(list(islice(search, PATIENCE)), search) for search in searches]
    rounds, search = max(trials, key=lambda trial: max(map(evidence, trial[0])))
    while (
        len(rounds) < MAX_NETWORK_ROUNDS
        and np.argmax(list(map(evidence, rounds))) >= len(rounds) - PATIENCE
    ):
        rounds.append(next(search))
    return max(rounds, key=evidence)


def _next_prior(
    model: Model, weights: Array, structure: Structure, root: DenseRoot | DiagonalRoot
) -> Array:
    """One sd for each uncertain layer, its biases included."""
    network, sd = model.network, model.prior.sd.copy()
    first = structure.n_fixed
    determined = np.concatenate([np.zeros(first), 1 - root.variances() / sd[first:] ** 2])
    layers = zip(*map(network.layers, (sd, (weights / sd) ** 2, determined)), strict=True)
    for layer, squares, freedom in list(layers)[structure.first_layer :]:
        layer *= _factor(squares.sum(), freedom.sum())
    return sd


def _next_noise(
    family: Continuous,
    data: Data,
    weights: Array,
    structure: Structure,
    root: DenseRoot | DiagonalRoot,
) -> Array:
    """One sd per target. A row counts by the share of its variance that is not a known error."""
    sd = np.asarray(family.noise.unit)
    squares, freedom = np.zeros((2, len(sd)))
    for rows, jacobian in whitened_jacobians(structure, family, data, weights):
        part, raw = data[rows], structure.outputs(weights, data.inputs[rows])
        share = ~np.isnan(part.targets) * sd**2 / family.scatter(raw, part)
        z, counts = np.nan_to_num(family.residuals(raw, part)), part.fields.get("weights", 1)
        leverage = np.square(root.project(jacobian)).sum(axis=-1)
        squares += (share * counts * -z * family.shape.score(z)).sum(axis=0)
        freedom += (share * (counts - leverage)).sum(axis=0)
    return sd * _factor(squares, freedom)


def _factor(squares: Array, freedom: Array) -> Array:
    # The sum of squares counts as at least 1. Otherwise a scale with nothing to explain would
    # shrink to zero, and so would the predictive intervals.
    ratio = np.maximum(squares, 1) / np.maximum(freedom, 1e-12)
    return np.clip(np.sqrt(ratio), 1 / MAX_FACTOR, MAX_FACTOR)


def _scales(model: Model) -> Array:
    noise = model.family.noise.unit if isinstance(model.family, Continuous) else ()
    return np.concatenate([model.prior.sd, noise])


def _learns_prior(model: Model) -> bool:
    return len(model.prior.parent) > 0
