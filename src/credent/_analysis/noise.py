"""The shapes that noise can take, each symmetric, with mean 0 and variance 1."""

import math
from typing import Protocol

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from credent._model import STUDENT_DOF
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


NOISES: dict[str, Noise] = {"gaussian": Gaussian(), "student": Student()}
