"""A mixture of posteriors, in which each supplies a share of the draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from credent._models import Data, Family, Noise
from credent._models.families import ValueFamily
from credent._models.operations import NUMPY, Operations
from credent._models.posterior.base import EVERY_DRAW, Components, Posterior
from credent._types import Array


@dataclass(frozen=True)
class _GivenNoise(Noise):
    """Noise whose raw values are the variances themselves."""

    def variance(self, raw: Array, ops: Operations = NUMPY) -> Array:
        return raw


def common_family(family: Family) -> Family:
    """Return the family that a mixture's parts share, whatever their models of the noise."""
    if not isinstance(family, ValueFamily):
        return family
    return replace(
        family, noise=_GivenNoise(*(getattr(family.noise, x) for x in Noise.__annotations__))
    )


def common_raw(family: Family, raw: Array) -> Array:
    """Convert this family's raw values to those of its `common_family`."""
    if not isinstance(family, ValueFamily):
        return raw
    functions, noise = np.split(raw, [family.n_functions], axis=-1)
    return np.concatenate([functions, family.noise.variance(noise) + 0 * functions], axis=-1)


def common_components(family: Family, components: Components) -> Components:
    """Convert components to the `common_family`, with an explicit variance for each draw."""
    raw, variance = components
    shape = (*raw.shape[:2], family.n_functions)
    return Components(common_raw(family, raw), np.broadcast_to(variance, shape))


def assign_draws(shares: Array, n_draws: int) -> Array:
    """Return the part that supplies each draw, shuffled so that thinning keeps the shares."""
    assignments = np.searchsorted(np.cumsum(shares)[:-1], (np.arange(n_draws) + 0.5) / n_draws)
    return np.random.default_rng(0).permutation(assignments)


class MixturePosterior(Posterior):
    """Interleaves the draws of several posteriors.

    assignments: (chain, draw), the number of the part that supplies each draw.
    sampled: the network that all the parts were derived from, if there is a single one.
    """

    def __init__(
        self, parts: Sequence[Posterior], assignments: Array, sampled: Posterior | None = None
    ) -> None:
        self._sampled = sampled
        self.family, self._parts = common_family(parts[0].family), parts
        self._shape, self._assignments = assignments.shape, assignments.ravel()
        self._order = np.argsort(np.argsort(self._assignments, kind="stable"))
        self._places = self._order - np.searchsorted(np.sort(self._assignments), self._assignments)

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape[0], self._shape[1]

    @property
    def sampled(self) -> Posterior:
        return self if self._sampled is None else self._sampled

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._gather(
            lambda part, indices: common_raw(part.family, part.raw(inputs, indices)), draws
        )

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._gather(lambda part, indices: part.gradients(inputs, indices), draws)

    def components(self, inputs: Any) -> Components:
        return self._join(lambda part: part.components(inputs))

    def left_out(self, data: Data, rows: Array) -> Components:
        return self._join(lambda part: part.left_out(data, rows))

    def _join(self, method: Callable[[Posterior], Components]) -> Components:
        each = (common_components(part.family, method(part)) for part in self._parts)
        return Components(*(np.concatenate(x)[self._order] for x in zip(*each, strict=True)))

    def _gather(self, method: Callable[[Posterior, Array], Array], draws: slice | Array) -> Array:
        assignments, places = self._assignments[draws], self._places[draws]
        found = [method(self._parts[i], places[assignments == i]) for i in np.unique(assignments)]
        return np.concatenate(found)[np.argsort(np.argsort(assignments, kind="stable"))]


@dataclass(frozen=True, eq=False)
class Tabulated(Posterior):
    """Precomputed components as a posterior, whose inputs are row numbers in the table."""

    family: Family
    table: Components

    @property
    def shape(self) -> tuple[int, int]:
        return 1, len(self.table.raw)

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self.table.raw[draws][:, inputs]

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        raise TypeError("A table of predictions has no gradients.")

    def components(self, inputs: Any) -> Components:
        return Components(*(field[:, inputs] for field in self.table))
