"""The shapes that noise can take, each symmetric, with mean 0 and variance 1."""

import math
from typing import Protocol

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, stdtrit

from credent._model import STUDENT_DOF, Likelihood
from credent._types import Array


class Noise(Protocol):
    mean_absolute: float

    def cdf(self, z: Array) -> Array: ...

    def logpdf(self, z: Array) -> Array: ...

    def score(self, z: Array) -> Array:
        """The derivative of `logpdf`."""

    def quantile(self, q: float) -> float: ...

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array: ...


class Gaussian:
    mean_absolute = math.sqrt(2 / math.pi)

    def cdf(self, z: Array) -> Array:
        return ndtr(z)

    def logpdf(self, z: Array) -> Array:
        return -0.5 * (z * z + math.log(2 * math.pi))

    def score(self, z: Array) -> Array:
        return -z

    def quantile(self, q: float) -> float:
        return ndtri(q)

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return rng.standard_normal(shape)


class Student:
    """Student's t with four degrees of freedom, whose cdf is algebraic and therefore quick."""

    mean_absolute = _scale = math.sqrt(0.5)

    def cdf(self, z: Array) -> Array:
        z = np.clip(z, -1e100, 1e100)
        sine = z / np.sqrt(2 + z * z)
        return (1 + sine) ** 2 * (2 - sine) / 4

    def logpdf(self, z: Array) -> Array:
        return math.log(3) - 2.5 * np.log(2 + z * z)

    def score(self, z: Array) -> Array:
        return -5 * z / (2 + z * z)

    def quantile(self, q: float) -> float:
        return self._scale * stdtrit(STUDENT_DOF, q)

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._scale * rng.standard_t(STUDENT_DOF, shape)


class LongTailed:
    """Gaussian, but for a small share that is Student's t with the same variance."""

    SHARE = 0.05
    _core, _tail = Gaussian(), Student()
    mean_absolute = (1 - SHARE) * _core.mean_absolute + SHARE * _tail.mean_absolute

    def cdf(self, z: Array) -> Array:
        return (1 - self.SHARE) * self._core.cdf(z) + self.SHARE * self._tail.cdf(z)

    def logpdf(self, z: Array) -> Array:
        return self._tail.logpdf(z) + np.log(self.SHARE + self._core_over_tail(z))

    def score(self, z: Array) -> Array:
        core = self._core_over_tail(z)
        return (core * self._core.score(z) + self.SHARE * self._tail.score(z)) / (core + self.SHARE)

    def quantile(self, q: float) -> float:
        low, high = sorted([self._core.quantile(q), self._tail.quantile(q)])
        return brentq(lambda z: self.cdf(z) - q, low - 1, high + 1, maxiter=1000)

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        in_tail = rng.random(shape) < self.SHARE
        return np.where(in_tail, self._tail.sample(rng, shape), self._core.sample(rng, shape))

    def _core_over_tail(self, z: Array) -> Array:
        """The Gaussian part's density over Student's, which vanishes in float64 beyond 40."""
        z = np.clip(z, -40, 40)
        return (1 - self.SHARE) * np.exp(self._core.logpdf(z) - self._tail.logpdf(z))


NOISES: dict[str, Noise] = {"gaussian": Gaussian(), "student": Student()}


def noise_of_new_rows(likelihood: Likelihood, *, log: bool) -> Noise:
    """A noise level learned from place to place is at times far too small where no row tested it.

    On the log scale, a long tail would make the mean infinite.
    """
    if likelihood.family == "gaussian" and likelihood.noise == "varying" and not log:
        return LongTailed()
    return NOISES[likelihood.family]
