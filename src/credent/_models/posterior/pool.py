"""Several posteriors as one, in which each supplies a share of the draws."""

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
    """Its raw values are the variances themselves, however each part came by them."""

    def variance(self, raw: Array, ops: Operations = NUMPY) -> Array:
        return raw


def common_family(family: Family) -> Family:
    """That of a pool of posteriors, which may differ from this family in their noise."""
    if not isinstance(family, ValueFamily):
        return family
    return replace(
        family, noise=_GivenNoise(*(getattr(family.noise, x) for x in Noise.__annotations__))
    )


def common_raw(family: Family, raw: Array) -> Array:
    """This family's raw values, as its `common_family` takes them."""
    if not isinstance(family, ValueFamily):
        return raw
    functions, noise = np.split(raw, [family.n_functions], axis=-1)
    return np.concatenate([functions, family.noise.variance(noise) + 0 * functions], axis=-1)


def common_components(family: Family, components: Components) -> Components:
    """The same, with a variance for each draw."""
    raw, variance = components
    shape = (*raw.shape[:2], family.n_functions)
    return Components(common_raw(family, raw), np.broadcast_to(variance, shape))


def deal_draws(shares: Array, n_draws: int) -> Array:
    """(draw,): which part supplies each. They are shuffled, so that thinning keeps the shares."""
    owners = np.searchsorted(np.cumsum(shares)[:-1], (np.arange(n_draws) + 0.5) / n_draws)
    return np.random.default_rng(0).permutation(owners)


class Pool(Posterior):
    """Draw i is the next one of the part numbered `owners.flat[i]`. `owners` is (chain, draw)."""

    def __init__(self, parts: Sequence[Posterior], owners: Array) -> None:
        self.family, self._parts = common_family(parts[0].family), parts
        self._shape, self._owners = owners.shape, owners.ravel()
        self._order = np.argsort(np.argsort(self._owners, kind="stable"))
        self._places = self._order - np.searchsorted(np.sort(self._owners), self._owners)

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape[0], self._shape[1]

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._gather(lambda part, own: common_raw(part.family, part.raw(inputs, own)), draws)

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._gather(lambda part, own: part.gradients(inputs, own), draws)

    def components(self, inputs: Any) -> Components:
        return self._join(lambda part: part.components(inputs))

    def left_out(self, data: Data, rows: Array) -> Components:
        return self._join(lambda part: part.left_out(data, rows))

    def _join(self, method: Callable[[Posterior], Components]) -> Components:
        each = (common_components(part.family, method(part)) for part in self._parts)
        return Components(*(np.concatenate(x)[self._order] for x in zip(*each, strict=True)))

    def _gather(self, method: Callable[[Posterior, Array], Array], draws: slice | Array) -> Array:
        owners, places = self._owners[draws], self._places[draws]
        found = [method(self._parts[i], places[owners == i]) for i in np.unique(owners)]
        return np.concatenate(found)[np.argsort(np.argsort(owners, kind="stable"))]


@dataclass(frozen=True, eq=False)
class Tabulated(Posterior):
    """Components that were found before. Its inputs are the positions of their rows."""

    family: Family
    table: Components

    @property
    def shape(self) -> tuple[int, int]:
        return 1, len(self.table.raw)

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self.table.raw[draws][:, inputs]

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        raise TypeError("A table of predictions has no slopes.")

    def components(self, inputs: Any) -> Components:
        return Components(*(field[:, inputs] for field in self.table))
