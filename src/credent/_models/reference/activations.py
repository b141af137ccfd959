"""Each activation with its first and second derivatives."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit, ndtr

from credent._types import Array

# Each yields the value and then one derivative at a time, so callers pay only for what they take.
Derivatives = Iterator[Array]


def _relu(z: Array) -> Derivatives:
    yield np.maximum(z, 0)
    yield (z > 0).astype(float)
    yield np.zeros_like(z)


def _tanh(z: Array) -> Derivatives:
    yield (value := np.tanh(z))
    yield (slope := 1 - value**2)
    yield -2 * value * slope


def _sigmoid(z: Array) -> Derivatives:
    yield (value := expit(z))
    yield (slope := value * (1 - value))
    yield slope * (1 - 2 * value)


def _rbf(z: Array) -> Derivatives:
    yield (value := np.exp(-(z**2)))
    yield -2 * z * value
    yield (4 * z**2 - 2) * value


def _silu(z: Array) -> Derivatives:
    gate = expit(z)
    yield z * gate
    yield gate * (1 + z * (1 - gate))
    yield gate * (1 - gate) * (2 + z * (1 - 2 * gate))


def _gelu(z: Array) -> Derivatives:
    gate = ndtr(z)
    yield z * gate
    bell = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    yield gate + z * bell
    yield (2 - z**2) * bell


def _mixed(z: Array) -> Derivatives:
    for of_tanh, of_silu in zip(_tanh(z), _silu(z), strict=True):
        yield np.where(np.arange(z.shape[-1]) % 2, of_silu, of_tanh)


def _monotone(z: Array) -> Derivatives:
    units, root = np.arange(z.shape[-1]), np.hypot(z, 1)
    side = np.where(units % 4, -0.5, 0.5)
    height = (root + np.abs(z)) ** np.sign(side * z)  # root ± z, which would cancel
    hyperbola = side * (height - 1), height / root / 2, side / root**3
    for of_hyperbola, of_silu in zip(hyperbola, _silu(z), strict=True):
        yield np.where(units % 2, of_silu, of_hyperbola)


DERIVATIVES: dict[str, Callable[[Array], Derivatives]] = {
    "relu": _relu,
    "tanh": _tanh,
    "sigmoid": _sigmoid,
    "rbf": _rbf,
    "silu": _silu,
    "gelu": _gelu,
    "mixed": _mixed,
    "monotone": _monotone,
}
