"""The posterior's draws at a sample of the training rows, which the sampler's checks read."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credent._analysis.sample_sizes import VALUES_AT_ONCE
from credent._models import Data
from credent._models.families import ClassFamily
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows, values_per_row
from credent._types import Array

# Enough rows to show a noise that is 15% off.
MAX_ROWS = 500
# The fewest that are read, however many draws and outputs there are.
MIN_ROWS = 32


@dataclass(frozen=True, eq=False)
class TrainingDraws:
    """Arrays are (chain, draw, row, ...), on the model's scale.

    rows: the positions of the sampled rows in the training data.
    functions: noise-free values or logits.
    predictions: the same values, or the classes' probabilities.
    noise_variance: the variance of an observation around `predictions`.
    residuals: in sds of the noise, with NaN for a missing value. None for classes.
    log_likelihood: (chain, draw), the mean over the rows.
    """

    rows: Array
    functions: Array
    predictions: Array
    noise_variance: Array
    residuals: Array | None
    log_likelihood: Array

    @classmethod
    def of(cls, posterior: Posterior, training: Data) -> Self:
        n_rows = int(np.clip(VALUES_AT_ONCE // values_per_row(posterior), MIN_ROWS, MAX_ROWS))
        rows = some_rows(len(training), n_rows)
        data = training[rows]
        family: Any = posterior.family
        raw = posterior.raw(data.inputs).reshape(*posterior.shape, len(data), -1)
        functions = raw[..., : family.n_functions]
        weights = None if data.weights is None else data.weights[:, 0]
        by_row = family.log_density(raw, data).sum(axis=-1)
        log_likelihood = np.average(by_row, axis=-1, weights=weights)
        if isinstance(family, ClassFamily):
            p = np.exp(family.log_probabilities(raw))
            return cls(rows, functions, p, p * (1 - p), None, log_likelihood)
        variance = np.broadcast_to(family.scatter(raw, data), functions.shape)
        residuals = family.residuals(raw, data)
        return cls(rows, functions, functions, variance, residuals, log_likelihood)
