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
        scores, means, sds = _standardised(raw[..., :n_functions])
        raw[..., :n_functions] = means + sds * _blended(scores, self._root)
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


def with_correlated_noise(
    functions: Array, noise: Array, correlations: Array, draws: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return blended functions (draw, row, target), and normal scores of the noise for `draws`.

    Their sum has the `correlations` (row, target, target), even if one target's spread is mostly
    that of its function and another's is mostly its `noise` variance. The former's function then
    varies with the latter's noise.
    """
    scores, means, sds = _standardised(functions)
    angles = np.arctan2(sds, np.sqrt(noise.mean(axis=0)))
    # Rotate two independent vectors that have the correlations, the first of which is the sum.
    differences = angles[:, :, None] - angles[:, None]
    within, between = correlations * np.cos(differences), correlations * np.sin(differences)
    roots = np.linalg.cholesky(np.block([[within, between], [between.mT, within]]))
    scores, n_targets = _shuffled(scores, correlations[0]), scores.shape[-1]
    of_functions = (scores.swapaxes(0, 1) @ roots[:, :, :n_targets].mT).swapaxes(0, 1)
    own = rng.normal(size=(len(roots), len(draws), n_targets)) @ roots[:, n_targets:, n_targets:].mT
    blended, shared = np.split(of_functions, 2, axis=-1)
    return means + sds * blended, shared[draws] + own.swapaxes(0, 1)


def _standardised(functions: Array) -> tuple[Array, Array, Array]:
    means, sds = functions.mean(axis=0), functions.std(axis=0)
    return (functions - means) / np.where(sds > 0, sds, 1), means, sds


def _blended(scores: Array, root: Array) -> Array:
    return _shuffled(scores, root) @ root.T


def _shuffled(scores: Array, correlation: Array) -> Array:
    """Shuffling a related target's draws removes what correlation shared layers gave them."""
    shuffled = scores.copy()
    for i in np.flatnonzero(np.tril(correlation, -1).any(axis=1)):
        shuffled[..., i] = scores[np.random.default_rng(i).permutation(len(scores)), ..., i]
    return shuffled
