"""How each draw of a posterior accounts for rows whose targets are known."""

import numpy as np

from credent._analysis.noise import NOISES
from credent._analysis.predictive import log_probabilities
from credent._model import Data, Likelihood
from credent._types import Array


def take(data: Data, rows: Array | slice) -> Data:
    errors = None if data.errors is None else data.errors[rows]
    return Data(data.inputs[rows], np.asarray(data.targets[rows]), errors)


def with_errors(variance: Array, data: Data) -> Array:
    """Add the known errors' variance to (..., row, target)."""
    return variance if data.errors is None else variance + np.nan_to_num(data.errors) ** 2


def value_log_likelihood(likelihood: Likelihood, residuals: Array, sd: Array) -> Array:
    """Map (..., row, target) to (..., row), passing over gaps."""
    return np.nansum(NOISES[likelihood.family].logpdf(residuals / sd) - np.log(sd), axis=-1)


def class_log_likelihood(logits: Array, data: Data) -> Array:
    """Map (..., row, function) to (..., row)."""
    classes = data.targets.ravel().astype(np.intp)
    return log_probabilities(logits)[..., np.arange(len(classes)), classes]
