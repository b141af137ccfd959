"""A random effect: the error that the rows of a group share, on the scale of the functions."""

import math
from typing import Any, NamedTuple, Self, cast

import numpy as np

from credent._models import Count, Data, Family
from credent._models.families import ValueFamily
from credent._models.posterior.base import EVERY_DRAW, Components, Posterior
from credent._models.posterior.mixture import common_components, common_family, common_raw
from credent._types import Array

MAX_ROWS = 2000  # whose residuals are analysed, which gives a variance to within a few percent
MIN_ROWS_PER_GROUP = 8  # that a subsample keeps, so that it shows the scatter within groups
MAX_DEVIATION = 6.0  # in noise sds from the group's mean, so that no outlier sets that scatter


class Residuals(NamedTuple):
    """The residuals of whole draws, and the two parts of their noise variance.

    values, known, learned: (draw, row, target), on the scale of the functions.
    precisions: the same shape, with the sample weights applied, and 0 where a value is missing.
    groups: (row,), codes from 0.
    """

    values: Array
    known: Array
    learned: Array
    precisions: Array
    groups: Array

    @classmethod
    def of(cls, family: ValueFamily, raw: Array, data: Data, clusters: Array) -> Self:
        """A value that is only known to lie in an interval is drawn from within it."""
        groups, is_seen = np.unique(clusters, return_inverse=True)[1], ~np.isnan(data.targets)
        functions, noise = np.split(common_raw(family, raw), 2, axis=-1)
        learned = np.maximum(noise - np.square(family.noise.floor), 0)
        if isinstance(family, Count):
            # The log of a count is linearised at its group's own rate.
            expected = np.exp(functions) * data.fields.get("exposure", 1)
            totals = [_sums(np.where(is_seen, x, 0), groups) for x in (data.targets, expected)]
            ratios = ((totals[0] + 0.5) / (totals[1] + 0.5))[:, groups]
            known = 1 / (expected * ratios)
            values = np.log(ratios) + data.targets * known - 1
        else:
            variance = family.scatter(raw, data)
            values, known = family.residuals(raw, data) * np.sqrt(variance), variance - learned
        precisions = is_seen * data.fields.get("weights", 1) / (known + learned)
        return cls(np.where(is_seen, values, 0), known, learned, precisions, groups)

    def sums(self, values: Array) -> Array:
        """Sum (..., row, target) within each group, giving (..., group, target)."""
        return _sums(values, self.groups)

    @property
    def shares(self) -> Array:
        """Each row's weight in its group's mean."""
        totals = self.sums(self.precisions)[:, self.groups]
        return self.precisions / np.where(totals > 0, totals, 1)

    @property
    def means(self) -> Array:
        """Each group's mean residual (draw, group, target)."""
        return self.sums(self.shares * self.values)

    def within_share(self) -> Array:
        """Return the share (draw, 1, target) of the learned noise that is found within groups.

        It equates the squares about the groups' means to their expectation. One row's worth of
        prior leaves the noise as it is where no group has two values.
        """
        deviations = self.values - self.means[:, self.groups]
        squares = np.minimum(deviations**2, MAX_DEVIATION**2 * (self.known + self.learned))
        free = 1 - self.shares
        excess, expected = (
            1 + np.sum(self.precisions * x, axis=1, keepdims=True)
            for x in (squares - free * self.known, free * self.learned)
        )
        return np.clip(excess / expected, 1 / expected, 1)


def _sums(values: Array, groups: Array) -> Array:
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    return np.add.reduceat(values[..., order, :], starts, axis=-2)


def rows_of_groups(clusters: Array) -> Array:
    """Return at most MAX_ROWS random rows: from as many groups as possible, but several of each."""
    if len(clusters) <= MAX_ROWS:
        return np.arange(len(clusters))
    rng = np.random.default_rng(0)
    keys = rng.permutation(clusters.max() + 1)[clusters]
    order = np.lexsort([rng.random(len(keys)), keys])
    ranks = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return np.sort(order[np.argsort(ranks // MIN_ROWS_PER_GROUP, kind="stable")[:MAX_ROWS]])


class NewGroupPosterior(Posterior):
    """The posterior for a measurement in a new group.

    The noise of `within` is cut to the part that is found within groups, and the variance between
    groups is added to it. The functions gain the error of a mean over so few groups.

    within_share, between: (draw, 1, target). `between` is the variance of a group's error.
    """

    def __init__(
        self, within: Posterior, within_share: Array, between: Array, n_groups: int
    ) -> None:
        self.family, self._within = common_family(within.family), within
        self._within_share, self._between, self._n_groups = within_share, between, n_groups
        normal = np.random.default_rng(0).standard_normal(between.shape)
        self._offsets = normal * np.sqrt(between / n_groups)

    @property
    def shape(self) -> tuple[int, int]:
        return self._within.shape

    @property
    def sampled(self) -> Posterior:
        return self._within.sampled

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        raw = common_raw(self._within.family, self._within.raw(inputs, draws))
        raw[..., : self.family.n_functions] += self._offsets[draws]
        return self._with_group_error(raw, self._between, draws)

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._within.gradients(inputs, draws)

    def components(self, inputs: Any) -> Components:
        raw, variance = common_components(self._within.family, self._within.components(inputs))
        # The long tail of the mean's variance goes with the noise, which a log scale caps. Counts
        # have no variance but their noise.
        of_mean = np.minimum(self._between, np.median(self._between, axis=0)) / self._n_groups
        of_mean *= not isinstance(self.family, Count)
        of_noise = self._between * (1 + 1 / self._n_groups) - of_mean
        return Components(self._with_group_error(raw, of_noise), variance + of_mean)

    def left_out(self, data: Data, rows: Array) -> Components:
        raw, variance = common_components(self._within.family, self._within.left_out(data, rows))
        return Components(self._with_group_error(raw, self._between), variance)

    def _with_group_error(
        self, raw: Array, between: Array, draws: slice | Array = EVERY_DRAW
    ) -> Array:
        functions, noise = np.split(raw, 2, axis=-1)
        floor = np.square(cast(ValueFamily, self.family).noise.floor)
        noise = floor + self._within_share[draws] * np.maximum(noise - floor, 0)
        if isinstance(self.family, Count):
            # A gamma rate of relative variance v has a log variance close to v + v²/2.
            noise = np.sqrt((1 + noise) ** 2 + 2 * between[draws]) - 1
        else:
            noise = noise + between[draws]
        return np.concatenate([functions, noise], axis=-1)


class AttenuatedPosterior(Posterior):
    """The posterior for the class of a row in a new group.

    Averaging over a normal error in the logits is close to shrinking them all by one factor.
    """

    def __init__(self, within: Posterior, between: float) -> None:
        self.family, self._within, self._between = within.family, within, between

    @property
    def shape(self) -> tuple[int, int]:
        return self._within.shape

    @property
    def sampled(self) -> Posterior:
        return self._within.sampled

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return attenuated(self.family, self._within.raw(inputs, draws), self._between)

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return _attenuation(self._between) * self._within.gradients(inputs, draws)


def attenuated(family: Family, raw: Array, between: float) -> Array:
    """Shrink the logits, and any gaps between cutpoints, for an error of this variance."""
    logits, log_gaps = np.split(raw, [family.n_functions], axis=-1)
    factor = _attenuation(between)
    return np.concatenate([factor * logits, log_gaps + math.log(factor)], axis=-1)


def _attenuation(variance: float) -> float:
    """The probit approximation to a logistic curve's average over a normal error."""
    return (1 + math.pi * variance / 8) ** -0.5
