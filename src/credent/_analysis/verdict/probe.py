"""What a fit's draws say about a sample of its training rows: the verdict's raw material."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credent._models import Data
from credent._models.families import ClassFamily
from credent._models.posterior.base import Posterior
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Probe:
    """Arrays are (chain, draw, row, ...), on the model's scale.

    functions: noise-free values or logits.
    predictions: the same values, or the classes' probabilities.
    noise_variance: the variance of an observation around `predictions`.
    residuals: in sds of that, with NaN for a gap; None for classes.
    fit: (chain, draw), the mean log-likelihood of a row.
    """

    functions: Array
    predictions: Array
    noise_variance: Array
    residuals: Array | None
    fit: Array

    @classmethod
    def gather(cls, posterior: Posterior, data: Data) -> Self:
        family: Any = posterior.family
        raw = posterior.raw(data.inputs).reshape(*posterior.shape, len(data), -1)
        functions = raw[..., : family.n_functions]
        weights = None if data.weights is None else data.weights[:, 0]
        fit = np.average(family.log_density(raw, data).sum(axis=-1), axis=-1, weights=weights)
        if isinstance(family, ClassFamily):
            chances = np.exp(family.log_probabilities(raw))
            return cls(functions, chances, chances * (1 - chances), None, fit)
        variance = np.broadcast_to(family.scatter(raw, data), functions.shape)
        return cls(functions, functions, variance, family.residuals(raw, data), fit)
