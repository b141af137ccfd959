"""Some of a posterior's draws, as a posterior."""

import math
from typing import Any

from credent._models.posterior.base import EVERY_DRAW, Posterior
from credent._models.posterior.chunks import spread_out
from credent._types import Array


class ThinnedPosterior(Posterior):
    """Keeps at most `n_draws`, evenly spaced."""

    def __init__(self, whole: Posterior, n_draws: int) -> None:
        self.family, self._whole = whole.family, whole
        self._kept = spread_out(math.prod(whole.shape), n_draws)

    @property
    def shape(self) -> tuple[int, int]:
        return 1, len(self._kept)

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._whole.raw(inputs, self._kept[draws])

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._whole.gradients(inputs, self._kept[draws])
