"""Draws of several targets' functions, blended so that they have given correlations."""

from typing import Any

import numpy as np

from credent._models.posterior.base import EVERY_DRAW, Posterior
from credent._types import Array


class CorrelatedPosterior(Posterior):
    """Each target keeps its mean and variance at every row, and each draw is one fixed function."""

    def __init__(self, apart: Posterior, correlation: Array) -> None:
        self.family, self._apart, self._root = apart.family, apart, np.linalg.cholesky(correlation)

    @property
    def shape(self) -> tuple[int, int]:
        return self._apart.shape

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        raw, n_functions = self._apart.raw(inputs), self.family.n_functions
        raw[..., :n_functions] = correlated(raw[..., :n_functions], self._root)
        return raw[draws]

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        scores, _, sds = _standardised(self._apart.raw(inputs)[..., : self.family.n_functions])
        scores, sds = scores[:, :, None], sds[:, None]  # to (draw, row, input, function)
        slopes = self._apart.gradients(inputs).mT
        of_means = slopes.mean(axis=0)
        of_sds = np.mean(scores * (slopes - of_means), axis=0)
        of_scores = (slopes - of_means - scores * of_sds) / np.where(sds > 0, sds, 1)
        blended = of_sds * _blended(scores, self._root) + sds * _blended(of_scores, self._root)
        return (of_means + blended)[draws].mT


def correlated(functions: Array, root: Array) -> Array:
    """Blend all the draws (draw, row, function), given the Cholesky factor of the correlations."""
    scores, means, sds = _standardised(functions)
    return means + sds * _blended(scores, root)


def _standardised(functions: Array) -> tuple[Array, Array, Array]:
    means, sds = functions.mean(axis=0), functions.std(axis=0)
    return (functions - means) / np.where(sds > 0, sds, 1), means, sds


def _blended(scores: Array, root: Array) -> Array:
    """Shuffling a target's draws first removes what correlation shared layers gave them."""
    shuffled = scores.copy()
    for i in np.flatnonzero(np.tril(root, -1).any(axis=1)):
        shuffled[..., i] = scores[np.random.default_rng(i).permutation(len(scores)), ..., i]
    return shuffled @ root.T
