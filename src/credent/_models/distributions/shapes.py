"""The shapes that noise can take, each symmetric, with mean 0 and variance 1."""

import math
from abc import ABC, abstractmethod
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri, ndtri_exp, stdtrit

from credent._models.operations import NUMPY, Operations
from credent._types import Array

FAR = 1e18  # in sds: beyond any tail, and yet its square fits float32


class Shape(ABC):
    """A standardised noise distribution. cpp/shapes.hpp implements the same densities and tails."""

    mean_absolute: float
    information: float
    """The Fisher information of the location."""

    @abstractmethod
    def logpdf(self, z: Array, ops: Operations = NUMPY) -> Array: ...

    @abstractmethod
    def log_tail(self, z: Array, ops: Operations = NUMPY) -> Array:
        """Return the log probability of exceeding z."""

    @abstractmethod
    def score(self, z: Array) -> Array:
        """Return the derivative of `logpdf`."""

    @abstractmethod
    def cdf(self, z: Array) -> Array: ...

    @abstractmethod
    def rough_cdf(self, z: Array) -> Array:
        """Return the cdf in float32, to within 3e-6. It is several times faster."""

    @abstractmethod
    def quantile(self, q: float) -> float: ...

    @abstractmethod
    def partial_moments(self, z: Array) -> Array:
        """Return ∫t·pdf(t) and ∫t²·pdf(t) up to z, stacked."""

    @abstractmethod
    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array: ...

    def density_and_slope(self, z: Array) -> tuple[Array, Array]:
        density = np.exp(self.logpdf(z))
        return density, density * self.score(z)

    @abstractmethod
    def at_scores(self, scores: Array) -> Array:
        """Return the quantiles at which the standard normal distribution has these values."""

    def log_probability(self, start: Array, width: Array, ops: Operations = NUMPY) -> Array:
        """Return an interval's log probability. It is accurate if the midpoint is not negative."""
        tail = self.log_tail(start, ops)
        return tail + ops.log(-ops.expm1(self.log_tail(start + width, ops) - tail))


class Gaussian(Shape):
    mean_absolute, information = math.sqrt(2 / math.pi), 1.0
    # A minimax fit of −logit(cdf(z)) / z as a polynomial in z², from the highest power down.
    _LOGIT = (
        -1.693081e-9,
        1.619797e-7,
        -5.876555e-6,
        9.251762e-5,
        1.35476e-4,
        -0.0727702,
        -1.595732,
    )

    def logpdf(self, z: Array, ops: Operations = NUMPY) -> Array:
        return -0.5 * (z * z + math.log(2 * math.pi))

    def log_tail(self, z: Array, ops: Operations = NUMPY) -> Array:
        return ops.log_ndtr(-z)

    def score(self, z: Array) -> Array:
        return -z

    def cdf(self, z: Array) -> Array:
        return ndtr(z)

    def rough_cdf(self, z: Array) -> Array:
        z = z.clip(-7, 7).astype(np.float32)
        squares, series = z * z, np.full_like(z, self._LOGIT[0])
        for coefficient in self._LOGIT[1:]:
            series *= squares
            series += coefficient
        return 1 / (1 + np.exp(z * series))

    def quantile(self, q: float) -> float:
        return ndtri(q)

    def partial_moments(self, z: Array) -> Array:
        density = np.exp(self.logpdf(z))
        return np.stack([-density, ndtr(z) - z * density])

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return rng.standard_normal(shape)

    def at_scores(self, scores: Array) -> Array:
        return scores


class Student(Shape):
    """Student's t with four degrees of freedom, whose cdf is algebraic and therefore quick."""

    mean_absolute = _scale = math.sqrt(0.5)
    information = 10 / 7

    def logpdf(self, z: Array, ops: Operations = NUMPY) -> Array:
        return math.log(3) - 2.5 * ops.log(2 + z * z)

    def log_tail(self, z: Array, ops: Operations = NUMPY) -> Array:
        spread = 2 + z * z
        sine = z * spread**-0.5
        complement = ops.where(z > 0, 2 / spread / (1 + abs(sine)), 1 - sine)  # 1 − sine
        return ops.log(complement**2 * (2 + sine) / 4)

    def score(self, z: Array) -> Array:
        return -5 * z / (2 + z * z)

    def cdf(self, z: Array) -> Array:
        z = np.clip(z, -FAR, FAR)
        sine = z / np.sqrt(2 + z * z)
        return (1 + sine) ** 2 * (2 - sine) / 4

    def rough_cdf(self, z: Array) -> Array:
        return self.cdf(z.clip(-FAR, FAR).astype(np.float32))

    def density_and_slope(self, z: Array) -> tuple[Array, Array]:
        inverse = 1 / (2 + z * z)
        density = 3 * inverse * inverse * np.sqrt(inverse)
        return density, -5 * z * inverse * density

    def quantile(self, q: float) -> float:
        return self._scale * stdtrit(4, q)

    def partial_moments(self, z: Array) -> Array:
        cube = (2 + z * z) ** -1.5
        return np.stack([-cube, (1 + z**3 * cube) / 2])

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._scale * rng.standard_t(4, shape)

    def at_scores(self, scores: Array) -> Array:
        return -np.sign(scores) * self._scale * stdtrit(4, ndtr(-np.abs(scores)))


class LongTailed(Shape):
    """A mixture of a Gaussian and a small share of Student's t, with the same variance."""

    SHARE = 0.05
    _core, _tail = Gaussian(), Student()
    mean_absolute = (1 - SHARE) * _core.mean_absolute + SHARE * _tail.mean_absolute
    information = 1.00678

    def logpdf(self, z: Array, ops: Operations = NUMPY) -> Array:
        return self._blend_logs(self._core.logpdf(z, ops), self._tail.logpdf(z, ops), ops)

    def log_tail(self, z: Array, ops: Operations = NUMPY) -> Array:
        return self._blend_logs(self._core.log_tail(z, ops), self._tail.log_tail(z, ops), ops)

    def score(self, z: Array) -> Array:
        odds = (1 / self.SHARE - 1) * np.exp(self._core.logpdf(z) - self._tail.logpdf(z))
        return (odds * self._core.score(z) + self._tail.score(z)) / (odds + 1)

    def cdf(self, z: Array) -> Array:
        return self._blend(self._core.cdf(z), self._tail.cdf(z))

    def rough_cdf(self, z: Array) -> Array:
        return self._blend(self._core.rough_cdf(z), self._tail.rough_cdf(z))

    def density_and_slope(self, z: Array) -> tuple[Array, Array]:
        core, tail = self._core.density_and_slope(z), self._tail.density_and_slope(z)
        return self._blend(core[0], tail[0]), self._blend(core[1], tail[1])

    def quantile(self, q: float) -> float:
        return _quantile_between(self, q, self._core.quantile(q), self._tail.quantile(q))

    def partial_moments(self, z: Array) -> Array:
        return self._blend(self._core.partial_moments(z), self._tail.partial_moments(z))

    def sample(self, rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
        in_tail = rng.random(shape) < self.SHARE
        return np.where(in_tail, self._tail.sample(rng, shape), self._core.sample(rng, shape))

    def at_scores(self, scores: Array, share: float = SHARE) -> Array:
        depths = np.sinh(np.linspace(0, 12, 4096))  # out to a score of 9
        core, tail = self._core.log_tail(depths), self._tail.log_tail(depths)
        of_depths = -ndtri_exp(self._blend_logs(core, tail, NUMPY, share))
        return np.sign(scores) * np.interp(np.abs(scores), of_depths, depths)

    def _blend(self, core: Array, tail: Array) -> Array:
        return (1 - self.SHARE) * core + self.SHARE * tail

    def _blend_logs(self, core: Array, tail: Array, ops: Operations, share: float = SHARE) -> Array:
        return ops.logaddexp(core + math.log(1 - share), tail + math.log(share))


@lru_cache
def _quantile_between(shape: Shape, q: float, *ends: float) -> float:
    """Bisect between the `ends`. Importing SciPy's solvers would take longer than a prediction."""
    low, high = sorted(ends)
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if shape.cdf(np.array(middle)) < q else (low, middle)
    return middle


SHAPES: dict[str, Shape] = {
    "gaussian": Gaussian(),
    "student": Student(),
    "long-tailed": LongTailed(),
}
