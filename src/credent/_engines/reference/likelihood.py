"""Each row's log likelihood, and its derivatives in the outputs."""

import math
from typing import Protocol

import numpy as np
from scipy.special import expit, log_softmax

from credent._model import STUDENT_DOF, Likelihood
from credent._model.likelihood import NOISE_CEILING
from credent._types import Array

_STUDENT_CONSTANT = (
    math.lgamma((STUDENT_DOF + 1) / 2)
    - math.lgamma(STUDENT_DOF / 2)
    - math.log((STUDENT_DOF - 2) * math.pi) / 2
)
_STUDENT_INFORMATION = (STUDENT_DOF + 1) * STUDENT_DOF / ((STUDENT_DOF + 3) * (STUDENT_DOF - 2))


class Terms(Protocol):
    """The log likelihood at given outputs. Raw values of a learned noise count as outputs."""

    log_likelihood: Array
    """(row,)."""

    def gradient(self) -> Array:
        """(row, output)."""

    def hessian(self) -> Array:
        """(row, output, output)."""

    def information_root(self) -> Array:
        """B (row, function, function), such that BᵀB is the Fisher information of the functions."""


def likelihood_terms(
    likelihood: Likelihood, outputs: Array, targets: Array, errors: Array | None = None
) -> Terms:
    if likelihood.is_regression:
        return RegressionTerms(likelihood, outputs, targets, errors)
    family = _BernoulliTerms if likelihood.family == "bernoulli" else _CategoricalTerms
    return family(outputs, targets.astype(int))


class RegressionTerms:
    """Gaussian or Student noise. The attributes are (row, target), and a gap counts for nothing.

    weight: how much a residual counts, which under Student's t falls as it grows.
    """

    def __init__(
        self, likelihood: Likelihood, outputs: Array, targets: Array, errors: Array | None
    ) -> None:
        functions, self._raw = np.split(outputs, [likelihood.n_functions], axis=1)
        self._unit = np.asarray(likelihood.noise_unit)
        self._sd = likelihood.learned_sd(self._raw) if self._raw.size else self._unit
        self.observed = ~np.isnan(targets)
        self.residual = np.where(self.observed, targets - functions, 0.0)
        self.variance = (
            self._sd**2 + np.where(self.observed, 0 if errors is None else errors, 0) ** 2
        )
        self.square = self.residual**2 / self.variance
        if likelihood.family == "student":
            tail = (STUDENT_DOF + 1) / 2 * np.log1p(self.square / (STUDENT_DOF - 2))
            kernel, self._information = _STUDENT_CONSTANT - tail, _STUDENT_INFORMATION
            self.weight = self.observed * (STUDENT_DOF + 1) / (STUDENT_DOF - 2 + self.square)
            self._weight_slope = -(self.weight**2) / (STUDENT_DOF + 1)
        else:
            kernel, self._information = -(self.square + math.log(2 * math.pi)) / 2, 1.0
            self.weight, self._weight_slope = self.observed * 1.0, 0.0
        self.log_likelihood = (self.observed * (kernel - np.log(self.variance) / 2)).sum(axis=1)

    def gradient(self) -> Array:
        on_functions = self.weight * self.residual / self.variance
        if not self._raw.size:
            return on_functions
        slope, _ = self._log_variance_derivatives()
        return np.hstack([on_functions, self._pull_on_log_variance() * slope])

    def hessian(self) -> Array:
        easing = self.square * self._weight_slope
        on_functions = _diagonals(-(self.weight + 2 * easing) / self.variance)
        if not self._raw.size:
            return on_functions
        slope, bend = self._log_variance_derivatives()
        mixed = _diagonals(-(self.weight + easing) * self.residual / self.variance * slope)
        stiffness = self.square * (self.weight + easing) / 2
        on_noise = _diagonals(self._pull_on_log_variance() * bend - stiffness * slope**2)
        return np.block([[on_functions, mixed], [mixed, on_noise]])

    def information_root(self) -> Array:
        return _diagonals(np.sqrt(self.observed * self._information / self.variance))

    def _pull_on_log_variance(self) -> Array:
        return (self.weight * self.square - self.observed) / 2

    def _log_variance_derivatives(self) -> tuple[Array, Array]:
        """The first and the second, in the raw noise."""
        share = expit(self._raw - math.log(NOISE_CEILING))
        sd_slope = self._unit * NOISE_CEILING * share * (1 - share)
        slope = 2 * self._sd * sd_slope / self.variance
        bend = 2 * sd_slope * (sd_slope + self._sd * (1 - 2 * share)) / self.variance - slope**2
        return slope, bend


class _BernoulliTerms:
    def __init__(self, logits: Array, labels: Array) -> None:
        self._logits, self._sign = logits, 2 * labels - 1
        self.log_likelihood = -np.logaddexp(0, -self._sign * logits)[:, 0]

    def gradient(self) -> Array:
        return self._sign * expit(-self._sign * self._logits)

    def hessian(self) -> Array:
        return -_diagonals(expit(self._logits) * expit(-self._logits))

    def information_root(self) -> Array:
        return np.sqrt(-self.hessian())


class _CategoricalTerms:
    def __init__(self, logits: Array, labels: Array) -> None:
        log_chances = log_softmax(logits, axis=1)
        self._chances, self._labels = np.exp(log_chances), labels
        self.log_likelihood = np.take_along_axis(log_chances, labels, axis=1)[:, 0]

    def gradient(self) -> Array:
        return (self._labels == np.arange(self._chances.shape[1])) - self._chances

    def hessian(self) -> Array:
        return self._chances[:, :, None] * self._chances[:, None] - _diagonals(self._chances)

    def information_root(self) -> Array:
        centred = np.eye(self._chances.shape[1]) - self._chances[:, None]
        return np.sqrt(self._chances)[:, :, None] * centred


def _diagonals(values: Array) -> Array:
    """A diagonal matrix for each row of (row, n)."""
    return values[:, :, None] * np.eye(values.shape[1])
