"""The posterior over functions that a Gaussian over weights gives a linearised network."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from credent._engines.reference import row_chunks
from credent._inference.laplace.roots import Root
from credent._inference.posterior import Components
from credent._model import Likelihood
from credent._types import Array


@dataclass(frozen=True, eq=False)
class LinearisedPosterior:
    """f(x) + J(x)·offset, with f and J taken at the mode (Immer et al., arXiv 2008.08400).

    linearise: from inputs to f (row, function) and J (row, function, weight).
    offsets: (chain, draw, weight), the draws less the mode.
    """

    likelihood: Likelihood
    linearise: Callable[[Any], tuple[Array, Array]]
    root: Root
    offsets: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.offsets.shape[0], self.offsets.shape[1]

    def functions(self, inputs: Any) -> Array:
        values = np.empty((*self.shape, len(inputs), self.likelihood.n_functions))
        for rows, centre, jacobian in self._chunks(inputs):
            values[:, :, rows] = centre + np.tensordot(self.offsets, jacobian, axes=(-1, -1))
        return values

    def components(self, inputs: Any) -> Components:
        noise_variance = np.square(self.likelihood.noise_unit)
        if self.likelihood.family == "student":
            # A Gaussian plus Student's t has no closed form, so it stays a mixture over draws.
            location = np.concatenate(self.functions(inputs))
            return Components(location, np.zeros(()), noise_variance)
        location, variance = np.empty((2, 1, len(inputs), self.likelihood.n_functions))
        for rows, centre, jacobian in self._chunks(inputs):
            location[0, rows] = centre
            variance[0, rows] = np.square(self.root.project(jacobian)).sum(axis=-1)
        return Components(location, variance, noise_variance)

    def probabilities(self, inputs: Any) -> Array:
        """(row, class) for several logits, by the probit approximation.

        Each logit shrinks by its own variance. An average over draws would instead reward a class
        for being uncertain, and under a wide prior lose much of the mode's accuracy.
        """
        logits = np.empty((len(inputs), self.likelihood.n_functions))
        for rows, centre, jacobian in self._chunks(inputs):
            # What all logits share moves no probability, so it must not count as variance.
            centre = centre - centre.mean(axis=1, keepdims=True)
            spread = self.root.project(jacobian - jacobian.mean(axis=1, keepdims=True))
            logits[rows] = centre / np.sqrt(1 + np.pi / 8 * np.vecdot(spread, spread))
        return softmax(logits, axis=1)

    def _chunks(self, inputs: Any) -> Iterator[tuple[slice, Array, Array]]:
        width = self.likelihood.n_functions * max(self.offsets.shape[-1], 1024)
        for rows in row_chunks(len(inputs), width):
            yield rows, *self.linearise(inputs[rows])
