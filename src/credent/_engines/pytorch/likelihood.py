"""Log likelihoods as credent._model.Likelihood defines them, for autograd to differentiate."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from credent._engines.compiled import LARGEST_ERROR
from credent._model import STUDENT_DOF, Data, Likelihood
from credent._model.likelihood import NOISE_CEILING, NOISE_FLOOR
from credent._types import Array

_STUDENT_LOG_PEAK = math.log(
    math.gamma((STUDENT_DOF + 1) / 2)
    / (math.gamma(STUDENT_DOF / 2) * math.sqrt((STUDENT_DOF - 2) * math.pi))
)


class Observations(NamedTuple):
    """Each is (tile, function, row).

    targets: a regression's values, or ±1 for two classes.
    counted: 1 for the terms of the likelihood; 0 for gaps, padding and the classes not observed.
    """

    targets: Tensor
    counted: Tensor
    errors: Tensor


def observed_columns(likelihood: Likelihood, data: Data) -> tuple[Array, Array, Array]:
    """The fields of `Observations`, as (row, function)."""
    targets, counted = data.targets, ~np.isnan(data.targets)
    if likelihood.family == "bernoulli":
        targets = 2 * targets - 1
    elif likelihood.family == "categorical":
        counted = targets == np.arange(likelihood.n_functions)
    errors = 0 if data.errors is None else np.minimum(data.errors, LARGEST_ERROR)
    return np.where(counted, targets, 0), counted, np.where(counted, errors, 0)


class BatchLikelihood:
    def __init__(self, likelihood: Likelihood, device: torch.device) -> None:
        self._likelihood = likelihood
        self._unit = torch.tensor(likelihood.noise_unit, dtype=torch.float32, device=device)

    def __call__(self, outputs: Tensor, parameters: Tensor, seen: Observations) -> Tensor:
        """Float64 totals (chain,), for outputs (chain, tile, output, row).

        parameters: (chain, n), the likelihood's own.
        """
        if self._likelihood.family == "bernoulli":
            terms = logsigmoid(seen.targets * outputs)
        elif self._likelihood.family == "categorical":
            terms = outputs.log_softmax(dim=2)
        else:
            terms = self._regression(outputs, parameters, seen)
        return (terms * seen.counted).sum(dim=(1, 2, 3), dtype=torch.float64)

    def _regression(self, outputs: Tensor, parameters: Tensor, seen: Observations) -> Tensor:
        likelihood, sd = self._likelihood, self._unit[:, None]
        raw = parameters[:, None, :, None]
        if likelihood.noise == "varying":
            outputs, raw = outputs.chunk(2, dim=2)
        if likelihood.noise != "known":
            sd = sd * (NOISE_FLOOR + NOISE_CEILING * torch.sigmoid(raw - math.log(NOISE_CEILING)))
        sd = torch.sqrt(sd.square() + seen.errors.square())
        # Zeroing a gap's residual keeps it from overflowing.
        square = ((seen.targets - outputs) * seen.counted / sd).square()
        if likelihood.family == "student":
            tail = (STUDENT_DOF + 1) / 2 * torch.log1p(square / (STUDENT_DOF - 2))
            return _STUDENT_LOG_PEAK - tail - sd.log()
        return -(square + math.log(2 * math.pi)) / 2 - sd.log()
