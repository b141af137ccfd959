"""Measure each term on every posterior draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credent._analysis.effects.adjustment import design_matrix, draw_coefficients
from credent._analysis.effects.aliasing import find_aliases
from credent._analysis.effects.effects import Effects
from credent._analysis.effects.factors import Factor, factor_of
from credent._analysis.effects.terms import Term, listed_terms
from credent._analysis.sample_sizes import (
    DRAWS_FOR_INTERVAL,
    MIN_DRAWS,
    SAMPLED_ROWS,
    VALUES_AT_ONCE,
)
from credent._analysis.unexplained import Unexplained
from credent._data.classes import Classes
from credent._data.problem import Problem
from credent._models.families import ClassFamily
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows, spread_out
from credent._types import Array

# An effect is averaged over as many rows as keep all the settings to about so many predictions.
PREDICTIONS, MIN_ROWS, MAX_ROWS = 8000, 32, 256
# With many targets fewer draws are used, so that a row costs about this many values.
VALUES_PER_ROW = 2000


def estimate_effects(
    problem: Problem, posterior: Posterior, strengths: Array, unexplained: Unexplained | None
) -> Effects:
    """strengths: (input,), a rough measure of how much the function varies with each.

    unexplained: None for a model of the user's own choice, whose draws are taken as they are.
    """
    rows, inputs = some_rows(len(problem.data), SAMPLED_ROWS), problem.inputs
    pairs = zip(inputs.columns, inputs.blocks.values(), strict=True)
    factors = [x for pair in pairs if (x := factor_of(*pair, problem.data.inputs, rows))]
    targets, titles, outputs = _outputs(problem)
    if not (terms := listed_terms(factors, strengths)):
        return Effects(targets, titles, [], {}, {}, {})
    aliases, data = find_aliases(terms, factors), problem.data[rows]

    n_draws = np.clip(VALUES_PER_ROW // len(targets), MIN_DRAWS, DRAWS_FOR_INTERVAL)
    draws, coefficients = spread_out(math.prod(posterior.shape), int(n_draws)), None
    if unexplained is not None:
        # The regression takes rows to be independent, and must see all that the posterior saw.
        fits_residuals = not problem.has_groups and len(rows) == len(problem.data)
        error = unexplained.mean_squared_error if fits_residuals else None
        raw = posterior.raw(data.inputs, draws)
        coefficients = draw_coefficients(terms, aliases, posterior.family, raw, data, error)
    surface = _Surface(problem, posterior, draws, terms, coefficients)
    means = {x: each[..., outputs] for x, each in surface.means(data.inputs).items()}
    n_left_out = len(factors) - len(surface.factors)
    return Effects(targets, titles, terms, aliases, means, inputs.directions, n_left_out)


def _outputs(problem: Problem) -> tuple[list[str], list[str], Array]:
    """Return the names and titles of the reported outputs, and their positions."""
    if not isinstance(targets := problem.targets, Classes):
        return list(targets.names), list(targets.names), np.arange(len(targets.names))
    outputs = np.arange(len(targets.labels))[int(len(targets.labels) == 2) :]
    name, labels = targets.names[0], targets.labels[outputs]
    return [f"{name}_p_{x}" for x in labels], [f"Probability of {x}" for x in labels], outputs


@dataclass(frozen=True, eq=False)
class _Surface:
    """Some draws of the posterior, each with any quadratic added."""

    problem: Problem
    posterior: Posterior
    draws: Array
    terms: Sequence[Term]
    coefficients: Array | None

    @cached_property
    def factors(self) -> list[Factor]:
        return [term.factors[0] for term in self.terms if term.order == 1]

    def means(self, inputs: Array) -> dict[tuple[Factor, ...], Array]:
        """Average the predictions over some of the rows that the factors have coded."""
        settings = {term.moved: term.settings for term in self.terms}
        n_rows = np.clip(PREDICTIONS // sum(map(len, settings.values())), MIN_ROWS, MAX_ROWS)
        rows = some_rows(len(inputs), int(n_rows))
        coded = {factor: factor.coded[rows] for factor in self.factors}
        encoded = {factor: factor.encoded_levels() for factor in self.factors}
        weights = _balancing_weights(np.hstack(list(coded.values())))
        means = {}
        for moved, levels in settings.items():
            kept, kept_weights = _distinct(inputs[rows], moved, weights)
            repeated = np.tile(kept, len(levels))
            new_inputs = inputs[rows[repeated]]
            new_coded = {factor: values[repeated] for factor, values in coded.items()}
            for factor, level in zip(moved, np.repeat(levels, len(kept), axis=0).T, strict=True):
                new_inputs[:, factor.block] = encoded[factor][level]
                new_coded[factor] = factor.contrasts.T[level]
            values = self._predict(new_inputs, design_matrix(self.terms, new_coded))
            means[moved] = kept_weights @ values.reshape(len(values), len(levels), len(kept), -1)
        return means

    def _predict(self, inputs: Array, matrix: Array) -> Array:
        """Return (draw, row, output), in the targets' units or as probabilities."""
        family, scales, parts = self.posterior.family, self.problem.targets.scales, []
        size = max(1, VALUES_AT_ONCE // (len(self.draws) * family.n_functions))
        for start in range(0, len(inputs), size):
            raw = self.posterior.raw(inputs[start : start + size], self.draws)
            if self.coefficients is not None:
                added = np.tensordot(self.coefficients, matrix[start : start + size], (1, 1))
                raw[..., : family.n_functions] += added.mT
            if isinstance(family, ClassFamily):
                parts.append(np.exp(family.log_probabilities(raw)))
            elif scales is not None:
                parts.append(scales.decode(raw))
        return np.concatenate(parts, axis=1)


def _balancing_weights(coded: Array) -> Array:
    """Weight the rows to centre every factor in its range, as far as no weight turns negative.

    Then a lost run or a random design does not mix interactions into the main effects. This is
    the linear calibration of survey sampling (Deville and Särndal 1992).
    """
    mean = coded.mean(axis=0)
    change = -mean @ np.linalg.pinv(coded - mean, rtol=1e-3)
    return 1 / len(coded) + change / max(1, -change.min() * len(coded))


def _distinct(inputs: Array, moved: Sequence[Factor], weights: Array) -> tuple[Array, Array]:
    """Merge the rows that differ only in the moved factors. Return their places and weights."""
    others = inputs.copy()
    others[:, [i for factor in moved for i in factor.block]] = 0
    keys = others.view(f"V{others[0].nbytes}").ravel()
    _, kept, places = np.unique(keys, return_index=True, return_inverse=True)
    return kept, np.bincount(places, weights)
