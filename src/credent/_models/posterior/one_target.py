"""One numeric target of a posterior, which spares the work on a curve's many others."""

from dataclasses import replace
from typing import Any, cast

from credent._models import Family, Noise
from credent._models.families import ValueFamily
from credent._models.posterior.base import EVERY_DRAW, Posterior
from credent._models.posterior.chunks import map_chunks
from credent._models.posterior.mixture import common_family, common_raw
from credent._types import Array


def family_of_one(family: Family) -> Family:
    """Return the `common_family` of a single one of this family's targets."""
    return common_family(replace(cast(ValueFamily, family), noise=Noise("constant", (1.0,))))


class OneTarget(Posterior):
    def __init__(self, whole: Posterior, target: int) -> None:
        self.family, self._whole, self._target = family_of_one(whole.family), whole, target

    @property
    def shape(self) -> tuple[int, int]:
        return self._whole.shape

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        family = self._whole.family

        def of_chunk(rows: slice) -> Array:
            raw = common_raw(family, self._whole.raw(inputs[rows], draws))
            return raw[..., self._target :: family.n_functions].copy()

        return map_chunks(of_chunk, self._whole, len(inputs), axis=1)

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._whole.gradients(inputs, draws)[:, :, [self._target]]
