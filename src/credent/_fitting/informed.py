"""The posterior of a row's targets, given those of them that are already measured."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from credent._analysis.copula import MIN_VARIANCE, patterns, truncated_quantiles
from credent._analysis.moments import Moments, on_functions_scale
from credent._fitting.relations import Relations
from credent._models import Count, Data
from credent._models.distributions import Grid
from credent._models.posterior.base import EVERY_DRAW, Components, Posterior
from credent._models.posterior.mixture import assign_draws, common_components, common_family
from credent._types import Array

# A known interval is filled by components whose sd is this share of the spread of their centres.
INTERVAL_BLUR = 0.1


class InformedPosterior(Posterior):
    """Its inputs are `Data`, whose targets hold what is known, and NaN elsewhere.

    The copula moves and narrows each draw. Then a regression on the known targets supplies its
    share of the draws, if held-out rows favour it.
    """

    def __init__(self, relations: Relations) -> None:
        self._relations, self._alone = relations, relations.posterior
        self.family = common_family(self._alone.family)

    @property
    def shape(self) -> tuple[int, int]:
        return self._alone.shape

    def raw(self, inputs: Data, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._informed(inputs, as_functions=True).raw[draws]

    def components(self, inputs: Data) -> Components:
        return self._informed(inputs, as_functions=isinstance(self.family, Count))

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        raise TypeError("A prediction from known results has no gradients.")

    def _informed(self, known: Data, as_functions: bool) -> Components:
        n_draws = math.prod(self.shape)
        components = (
            Components(self._alone.raw(known.inputs), np.zeros(()))
            if as_functions
            else self._alone.components(known.inputs)
        )
        components = common_components(self._alone.family, components)
        components = Components(*(np.broadcast_to(x, (n_draws, *x.shape[1:])) for x in components))
        alone = Moments.of(self.family, components)
        ends = alone.scores(known)
        moved = alone.given_scores(*self._relations.copula.conditioned(ends), known)
        raw, variance = alone.moved_to(moved, components)
        functions, noise = np.split(raw, 2, axis=-1)  # views, through which `raw` is changed
        is_regressed = np.zeros(functions.shape, dtype=bool)
        for cells, own in self._regressed(replace(known, targets=alone.uncensored(known))):
            functions[cells], noise[cells], variance[cells] = own[..., 0], own[..., 1], 0
            is_regressed[cells] = True
        functions += _shifts_to_common_mean(functions, is_regressed)
        if (inexact := known.inexact).any():
            shares = np.random.default_rng(0).permutation(np.arange(n_draws) + 0.5) / n_draws
            scores = truncated_quantiles(ends[:, inexact], shares[:, None])
            sds = alone.sds(known)[inexact]
            functions[:, inexact] = alone.centre[inexact] + sds * scores
            noise[:, inexact] = (INTERVAL_BLUR * sds) ** 2 * (scores.var(axis=0) + MIN_VARIANCE)
            variance[:, inexact] = 0
        return Components(raw, variance)

    def _regressed(self, known: Data) -> Iterator[tuple[tuple[Array, Array, int], Array]]:
        """Yield the cells (draw, row, target) that a regression supplies, and their raw values."""
        values, n_draws = on_functions_scale(known), math.prod(self.shape)
        spreads = self._spreads(known)
        shifts = (-1, 1) if spreads.any() else (0,)  # half of the draws take each
        for rows, is_known in patterns(~np.isnan(values)):
            for target in np.flatnonzero(~is_known).tolist():
                if (informed := self._relations.informed(target, is_known)) is None:
                    continue
                given, regression, weight = informed
                draws = np.flatnonzero(assign_draws(np.array([1 - weight, weight]), n_draws))
                parts = np.array_split(np.arange(len(draws)), len(shifts))
                for shift, part in zip(shifts, parts, strict=True):
                    if len(part):
                        shifted = (values + shift * spreads)[rows][:, given]
                        inputs = regression.with_given(known.inputs[rows], shifted)
                        own = regression.posterior(n_draws).raw(inputs, part)
                        yield (draws[part, None], rows, target), own

    def _spreads(self, known: Data) -> Array:
        """Return the sd (row, target) of each value that is stated as a range, and otherwise 0.

        A regression has already learned how little a rounded value says.
        """
        if known.lower is None or known.upper is None:
            return np.zeros(known.targets.shape)
        scales = self._relations.problem.targets.scales or ()
        is_stated = np.array([not isinstance(scale.recording, Grid) for scale in scales])
        is_range = is_stated & np.isfinite(known.lower) & np.isfinite(known.upper)
        lower, upper = np.where(is_range, [known.lower, known.upper], 0)
        return (upper - lower) / math.sqrt(12)


def _shifts_to_common_mean(functions: Array, is_regressed: Array) -> Array:
    """Return the shifts (draw, row, target) that give both methods' draws the mean of all.

    Each method's spread already allows for its own error. A mixture would add the distance between
    them to that, and be too wide (Gneiting and Ranjan, arXiv 1106.1638).
    """
    regressed, others = (
        np.sum(functions, axis=0, where=part) / part.sum(axis=0).clip(1)
        for part in (is_regressed, ~is_regressed)
    )
    return functions.mean(axis=0) - np.where(is_regressed, regressed, others)
