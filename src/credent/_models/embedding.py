"""Periodic features of numeric inputs, with which a small network can follow sharp changes.

After RealMLP (Holzmüller et al., arXiv 2407.04491), but of a number's smoothed rank. So the
features are finest where the rows are densest, and flat beyond them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.special import expit

from credent._types import Array

KNOTS, SMOOTHING, HEIGHT = 12, 0.15, 0.5


@dataclass(frozen=True, eq=False)
class Embedding:
    """Each of the `embedded` inputs adds cos(πku) for each k of `frequencies`, after all inputs.

    knots: (embedded, knot). The rank u is the mean of a sigmoid at each.
    """

    embedded: Sequence[int] = ()
    knots: Array = field(default_factory=lambda: np.empty((0, KNOTS)))
    frequencies: Sequence[float] = ()

    @classmethod
    def learn(cls, inputs: Array, embedded: Sequence[int], frequencies: Sequence[float]) -> Self:
        knots = np.quantile(inputs[:, list(embedded)], (np.arange(KNOTS) + 0.5) / KNOTS, axis=0)
        return cls(list(embedded), knots.T, list(frequencies))

    @property
    def pools(self) -> list[int]:
        """How many consecutive features share each of the prior's scales."""
        return [len(self.frequencies)] * len(self.embedded)

    def apply(self, inputs: Array) -> Array:
        """From (row, input) to (row, input + feature)."""
        if not self.embedded:
            return inputs
        features = HEIGHT * np.cos(self._phases(self._sigmoids(inputs)))
        return np.hstack([inputs, features.reshape(len(inputs), sum(self.pools))])

    def chain_rule(self, gradients: Array, inputs: Array) -> Array:
        """From slopes (..., row, output, input + feature) to those in the inputs alone."""
        if not self.embedded:
            return gradients
        sigmoids = self._sigmoids(inputs)
        of_rank = np.mean(sigmoids * (1 - sigmoids), axis=-1, keepdims=True) / SMOOTHING
        slopes = -HEIGHT * np.pi * np.sin(self._phases(sigmoids)) * self.frequencies * of_rank
        direct, on_features = np.split(gradients, [inputs.shape[1]], axis=-1)
        on_features = on_features.reshape(*direct.shape[:-1], *slopes.shape[1:])
        direct[..., self.embedded] += np.sum(on_features * slopes[:, None], axis=-1)
        return direct

    def to_record(self) -> dict[str, Any]:
        return dict(vars(self))

    def _sigmoids(self, inputs: Array) -> Array:
        return expit((inputs[:, self.embedded, None] - self.knots) / SMOOTHING)

    def _phases(self, sigmoids: Array) -> Array:
        return np.pi * sigmoids.mean(axis=-1, keepdims=True) * self.frequencies
