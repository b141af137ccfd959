"""A posterior whose spread is scaled down near the data, and left as it is far from them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from credent._models.data import Data
from credent._models.posterior.base import EVERY_DRAW, Components, Posterior
from credent._models.posterior.chunks import spread_out
from credent._models.posterior.mixture import common_components, common_family, common_raw
from credent._types import Array

# Whole draws are narrowed about the mean of this many, so that a few can be evaluated cheaply.
REFERENCE_DRAWS = 64


@dataclass(frozen=True, eq=False)
class Narrowing:
    """By how much each target's predictive spread is scaled. Both fields are (target,).

    factor: on the sd of the functions and of the noise. It is at most 1.
    usual_variance: of the functions at rows like the held-out ones, where `factor` applies in full.
        No more of their variance is removed anywhere else, so the factor tends to 1 far away.
    """

    factor: Array
    usual_variance: Array

    def factors_at(self, variance: Array) -> Array:
        """Return the factor (row, target) where the functions have this variance."""
        share = self.usual_variance / np.maximum(variance, self.usual_variance)
        return np.sqrt(1 - (1 - self.factor**2) * share)

    def applied_to(self, components: Components) -> Components:
        """Narrow components of the `common_family` about their mean, which does not change."""
        raw, variance = components
        centre = raw[..., : len(self.factor)].mean(axis=0)
        factors = self.factors_at(function_variance(components))
        return Components(_scaled(raw, centre, factors), variance * factors**2)


def function_variance(components: Components) -> Array:
    """Return the variance (row, target) of the functions, within and between the components."""
    raw, variance = components
    return raw[..., : variance.shape[-1]].var(axis=0) + variance.mean(axis=0)


class NarrowedPosterior(Posterior):
    def __init__(self, wide: Posterior, narrowing: Narrowing) -> None:
        self.family, self._wide, self._narrowing = common_family(wide.family), wide, narrowing
        self._draws = np.arange(math.prod(wide.shape))
        self._reference = spread_out(len(self._draws), REFERENCE_DRAWS)

    @property
    def shape(self) -> tuple[int, int]:
        return self._wide.shape

    @property
    def sampled(self) -> Posterior:
        return self._wide.sampled

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        needed, chosen, reference = self._with_reference(draws)
        raw = common_raw(self._wide.family, self._wide.raw(inputs, needed))
        functions = raw[reference, :, : self.family.n_functions]
        factors = self._narrowing.factors_at(functions.var(axis=0))
        return _scaled(raw[chosen], functions.mean(axis=0), factors)

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        needed, chosen, reference = self._with_reference(draws)
        values = self._wide.raw(inputs, needed)[..., : self.family.n_functions]
        slopes = self._wide.gradients(inputs, needed)
        values, centre = values - values[reference].mean(axis=0), slopes[reference].mean(axis=0)
        slopes, variance = slopes - centre, np.mean(values[reference] ** 2, axis=0)
        factors, usual = self._narrowing.factors_at(variance), self._narrowing.usual_variance
        # Where the variance v is above the usual, a factor a has da/dv = (1 − a²) / (2av).
        on_variance = (variance > usual) * (1 - factors**2) / factors / np.maximum(variance, usual)
        covariance = np.mean(values[reference, ..., None] * slopes[reference], axis=0)
        of_factors = (values[chosen] * on_variance)[..., None] * covariance
        return centre + factors[..., None] * slopes[chosen] + of_factors

    def components(self, inputs: Any) -> Components:
        return self._narrow(self._wide.components(inputs))

    def left_out(self, data: Data, rows: Array) -> Components:
        return self._narrow(self._wide.left_out(data, rows))

    def _narrow(self, components: Components) -> Components:
        return self._narrowing.applied_to(common_components(self._wide.family, components))

    def _with_reference(self, draws: slice | Array) -> tuple[Array, Array, Array]:
        """Return the draws to evaluate, and the places of `draws` and the reference among them."""
        needed, places = np.unique(np.r_[self._reference, self._draws[draws]], return_inverse=True)
        return needed, places[len(self._reference) :], places[: len(self._reference)]


def _scaled(raw: Array, centre: Array, factors: Array) -> Array:
    functions, noise = np.split(raw, 2, axis=-1)
    return np.concatenate([centre + factors * (functions - centre), noise * factors**2], axis=-1)
