"""A Gaussian process conditioned on its observations: its moments, and whole functions from it."""

import math
from functools import cached_property

import numpy as np

from credent._models.gaussian_process.features import RandomFeatures
from credent._models.gaussian_process.kernel import Kernel
from credent._models.gaussian_process.kriging import kriging
from credent._models.gaussian_process.observations import Observations
from credent._types import Array

FREQUENCIES = 256  # of the Fourier features; they give a draw's covariance to about a tenth


class ConditionedProcess:
    """The posterior of one target's process, by pathwise conditioning.

    A draw is a function from the prior, corrected at the data (Wilson et al., arXiv 2002.09309).
    The prior's functions are sums of random features, in antithetic pairs.
    """

    def __init__(
        self, kernel: Kernel, observations: Observations, seed: int, n_frequencies: int
    ) -> None:
        self._kernel, self._observations = kernel, observations
        self._seed, self._n_frequencies = seed, n_frequencies
        self._nugget = kernel.nugget(observations)
        points = kernel.scaled(observations.inputs)
        self._kriging = kriging(kernel, points, self._nugget, observations.clusters)
        self._prepared = self._kriging.prepare(observations.values)

    def moments(self, inputs: Array) -> tuple[Array, Array]:
        """Return the mean (row, draw) given each draw's observations, and the variance (row,)."""
        return self._kriging.mean_and_variance(self._kernel.scaled(inputs), self._prepared)

    def left_out(self, inputs: Array, rows: Array) -> tuple[Array, Array]:
        """Return the leave-one-out `moments` at these rows of the training data."""
        observations, (mean, variance) = self._observations, self.moments(inputs)
        places = np.searchsorted(observations.rows, rows).clip(max=len(observations) - 1)
        if (seen := observations.rows[places] == rows).any():
            mean[seen], variance[seen] = self._kriging.left_out(
                places[seen], observations.values, self._prepared
            )
        return mean, variance

    def values(self, inputs: Array, draws: slice | Array) -> Array:
        """Return the drawn functions' values (row, draw)."""
        points, (coefficients, corrections) = self._kernel.scaled(inputs), self._draws
        prior = self._features.values(points, coefficients[:, draws])
        return prior + self._kriging.mean(points, corrections[:, draws])

    def gradients(self, inputs: Array, draws: slice | Array) -> Array:
        """Return the drawn functions' gradients (draw, row, input)."""
        points = self._kernel.scaled(inputs)
        coefficients, corrections = (each[:, draws] for each in self._draws)
        slopes = self._kriging.gradients(points, corrections)
        for coordinate, of_features in enumerate(self._features.slopes(points)):
            slopes[:, coordinate] += of_features @ coefficients
        scales = self._kernel.inverse_length_scales
        gradients = np.zeros((coefficients.shape[1], *inputs.shape))
        gradients[..., scales > 0] = slopes.transpose(2, 0, 1) * scales[scales > 0]
        return gradients

    @cached_property
    def _features(self) -> RandomFeatures:
        rng = np.random.default_rng([self._seed, 0])
        return RandomFeatures(self._kernel, self._n_frequencies, rng)

    @cached_property
    def _draws(self) -> tuple[Array, Array]:
        """The features' coefficients (feature, draw), and the prepared corrections at the data."""
        kernel, observations = self._kernel, self._observations
        rng = np.random.default_rng([self._seed, 1])

        def antithetic(n_rows: int) -> Array:
            values = np.zeros((n_rows, observations.values.shape[1]))
            values[:, 1::2] = rng.standard_normal(values[:, 1::2].shape)
            values[:, :-1:2] = -values[:, 1::2]
            return values

        coefficients = self._features.sds[:, None] * antithetic(len(self._features.sds))
        noise = np.sqrt(self._nugget)[:, None] * antithetic(len(observations))
        clusters = np.unique(observations.clusters, return_inverse=True)[1]
        errors = observations.values - noise
        errors -= math.sqrt(kernel.cluster_variance) * antithetic(clusters.max() + 1)[clusters]
        errors -= self._features.values(kernel.scaled(observations.inputs), coefficients)
        return coefficients, self._kriging.prepare(errors)
