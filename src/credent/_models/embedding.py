"""Extra input features for a network, computed from the numeric inputs.

Periodic features let a small network follow sharp changes. They follow RealMLP (Holzmüller et al.,
arXiv 2407.04491), but are functions of a value's smoothed rank, so they are finest where the rows
are densest and constant beyond the data. Principal components expose the small contrasts among
many correlated inputs, as in a spectrum.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.special import expit

from credent._types import Array

# Saved models are evaluated with SMOOTHING and AMPLITUDE, so a change to either needs a new format.
KNOTS = 12  # quantiles of an input, which together approximate its distribution function
SMOOTHING = 0.15  # the width of the sigmoid at each knot, in sds; it makes the rank differentiable
AMPLITUDE = 0.5  # of the cosines, which keeps them smaller than the standardised inputs
MIN_COMPONENT_VARIANCE = (
    1e-6  # relative to the first; it stops whitening from amplifying rounding errors
)


@dataclass(frozen=True, eq=False)
class Embedding:
    """Each of the `embedded` inputs adds cos(πku) for each k of `frequencies`, after all inputs.

    knots: (embedded, knot). The smoothed rank u is the mean of a sigmoid at each knot.
    projection: (input, component), if the features are principal components instead.
    """

    embedded: Sequence[int] = ()
    knots: Array = field(default_factory=lambda: np.empty((0, KNOTS)))
    frequencies: Sequence[float] = ()
    projection: Array | None = None

    @classmethod
    def principal(cls, inputs: Array, chosen: Sequence[int], count: int) -> Self:
        """Embed the leading principal components of these centred inputs, with unit variance."""
        from sklearn.utils.extmath import randomized_svd  # slow to import

        block = inputs[:, list(chosen)]
        _, values, vectors = randomized_svd(block, count, random_state=0)
        variances = values**2 / len(block)
        projection = np.zeros((inputs.shape[1], len(values)))
        projection[list(chosen)] = vectors.T / np.sqrt(
            variances + MIN_COMPONENT_VARIANCE * variances[0]
        )
        return cls(projection=projection)

    @classmethod
    def periodic(cls, inputs: Array, embedded: Sequence[int], frequencies: Sequence[float]) -> Self:
        knots = np.quantile(inputs[:, list(embedded)], (np.arange(KNOTS) + 0.5) / KNOTS, axis=0)
        return cls(list(embedded), knots.T, list(frequencies))

    @property
    def ard_group_sizes(self) -> list[int]:
        """The size of each ARD group: a run of features that share a scale in the prior."""
        components = [] if self.projection is None else [1] * self.projection.shape[1]
        return [len(self.frequencies)] * len(self.embedded) + components

    def apply(self, inputs: Array) -> Array:
        """Append the features to the inputs, giving (row, input + feature)."""
        if self.projection is not None:
            # Unlike a matrix product, this rounds a row the same way in any batch.
            return np.hstack([inputs, np.vecdot(inputs[:, None], self.projection.T.copy())])
        if not self.embedded:
            return inputs
        features = AMPLITUDE * np.cos(self._phases(self._sigmoids(inputs)))
        return np.hstack([inputs, features.reshape(len(inputs), sum(self.ard_group_sizes))])

    def chain_rule(self, gradients: Array, inputs: Array) -> Array:
        """Convert gradients (..., row, output, input + feature) to those in the inputs alone."""
        if self.projection is not None:
            direct, on_features = np.split(gradients, [inputs.shape[1]], axis=-1)
            return direct + on_features @ self.projection.T
        if not self.embedded:
            return gradients
        sigmoids = self._sigmoids(inputs)
        of_rank = np.mean(sigmoids * (1 - sigmoids), axis=-1, keepdims=True) / SMOOTHING
        slopes = -AMPLITUDE * np.pi * np.sin(self._phases(sigmoids)) * self.frequencies * of_rank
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
