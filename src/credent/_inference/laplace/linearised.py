"""The posterior over functions that a Gaussian over weights gives a linearised network."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from scipy.special import softmax

from credent._inference.laplace.roots import Root
from credent._models import Family
from credent._models.posterior.base import EVERY_DRAW, Components, Posterior
from credent._models.posterior.function import Function, NetworkFunction
from credent._models.reference import row_chunks
from credent._types import Array

DIFFERENCE_STEP = 1e-6  # as a share of a draw's offset, for a central difference in float64


@dataclass(frozen=True, eq=False)
class LinearisedPosterior(Posterior):
    """f(x) + J(x)·offset, with f and J taken at the mode (Immer et al., arXiv 2008.08400).

    offsets: (chain, draw, uncertain weight), the draws minus the mode. A point estimate has none.
    """

    family: Family
    function: Function
    mode: Array
    root: Root
    offsets: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.offsets.shape[0], self.offsets.shape[1]

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        offsets = self.offsets.reshape(self.shape[0] * self.shape[1], -1)[draws]
        values = np.empty((len(offsets), len(inputs), self.family.n_functions))
        for rows, centre, jacobian in self._chunks(inputs):
            values[:, rows] = centre + np.tensordot(offsets, jacobian, axes=(-1, -1))
        return values

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        """Return the network's input gradient plus its directional derivative along each offset."""
        function, n_functions = cast(NetworkFunction, self.function), self.family.n_functions
        offsets = self.offsets.reshape(self.shape[0] * self.shape[1], -1)[draws]
        steps = DIFFERENCE_STEP * np.pad(offsets, ((0, 0), (len(self.mode) - offsets.shape[1], 0)))
        ahead, behind = (
            function.input_gradients(self.mode + x, inputs, n_functions) for x in (steps, -steps)
        )
        return (ahead + behind) / 2 + (ahead - behind) / (2 * DIFFERENCE_STEP)

    def components(self, inputs: Any) -> Components:
        if self.family.name != "gaussian":  # only that noise adds to a Gaussian in closed form
            return super().components(inputs)
        location, variance = np.empty((2, 1, len(inputs), self.family.n_functions))
        for rows, centre, jacobian in self._chunks(inputs):
            location[0, rows] = centre
            variance[0, rows] = np.square(self.root.project(jacobian)).sum(axis=-1)
        return Components(location, variance)

    def probabilities(self, inputs: Any) -> Array:
        """With several logits, use the probit approximation, which shrinks each by its variance.

        An average over draws would instead reward a class for being uncertain, and under a wide
        prior lose much of the mode's accuracy.
        """
        if self.family.n_functions == 1:
            return super().probabilities(inputs)
        logits = np.empty((len(inputs), self.family.n_functions))
        for rows, centre, jacobian in self._chunks(inputs):
            # A shift of all logits changes no probability, so it must not count as variance.
            centre = centre - centre.mean(axis=1, keepdims=True)
            spread = self.root.project(jacobian - jacobian.mean(axis=1, keepdims=True))
            logits[rows] = centre / np.sqrt(1 + np.pi / 8 * np.vecdot(spread, spread))
        return softmax(logits, axis=1)

    def _chunks(self, inputs: Any) -> Iterator[tuple[slice, Array, Array]]:
        """f (row, function) and J (row, function, weight)."""
        n_uncertain = self.offsets.shape[-1]
        for rows in row_chunks(len(inputs), self.family.n_functions * max(n_uncertain, 1024)):
            centre = self.function.outputs(self.mode, inputs[rows])
            if n_uncertain:
                yield rows, centre, self.function.jacobian(self.mode, inputs[rows])
            else:
                yield rows, centre, np.empty((*centre.shape, 0))
