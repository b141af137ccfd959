"""What a fit's draws say about a sample of its training rows: the verdict's raw material."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from credent._analysis.observed import class_log_likelihood, value_log_likelihood, with_errors
from credent._analysis.predictive import log_probabilities
from credent._inference.posterior import Posterior
from credent._model import Data
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Probe:
    """Arrays are (chain, draw, row, ...), on the model's scale.

    functions: noise-free values or logits.
    predictions: the same values, or the classes' probabilities.
    noise_variance: the variance of an observation around `predictions`.
    residuals: observation minus prediction, with NaN for a gap; None for classes.
    fit: (chain, draw), the mean log-likelihood of a row.
    """

    functions: Array
    predictions: Array
    noise_variance: Array
    residuals: Array | None
    fit: Array

    @classmethod
    def gather(cls, posterior: Posterior, data: Data) -> Self:
        functions = posterior.functions(data.inputs).astype(np.float64)
        if not posterior.likelihood.is_regression:
            chances = np.exp(log_probabilities(functions))
            fit = class_log_likelihood(functions, data).mean(axis=-1)
            return cls(functions, chances, chances * (1 - chances), None, fit)

        noise_variance = with_errors(posterior.components(data.inputs).noise_variance, data)
        pooled_shape = (functions.shape[0] * functions.shape[1], *functions.shape[2:])
        noise_variance = np.broadcast_to(noise_variance, pooled_shape).reshape(functions.shape)
        residuals = data.targets - functions
        terms = value_log_likelihood(posterior.likelihood, residuals, np.sqrt(noise_variance))
        return cls(functions, functions, noise_variance, residuals, terms.mean(axis=-1))
