"""The variance of the noise around a function, and how it is learned."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credent._models.blocks import ParameterBlock
from credent._models.operations import NUMPY, Operations
from credent._types import Array

# The bounds of a learned sd, relative to its unit. cpp/noise.hpp holds the same two numbers.
MIN_SD = 1e-4  # below this, float32 residuals are mostly rounding error
MAX_SD = 10.0  # far above any noise that standardised data can show, and safe from overflow
LEVEL_SD = 2.0  # of the prior on the log of the sd, which is wide enough for nearly noise-free data


@dataclass(frozen=True)
class Noise:
    """The noise of each target. Its raw values are network outputs, followed by log levels.

    kind: "known"; "constant", at a learned level; or "varying", where an output moves the
        log of that level by up to `swing` either way.
    unit: the known sd, or the unit in which a learned one is measured.
    floor: a known sd, whose square is added to the learned variance.
    is_misfit: whether the floor is all of the measurement noise, so that the learned part is the
        model's error.
    """

    kind: str
    unit: tuple[float, ...]
    floor: tuple[float, ...] = (0.0,)
    swing: float = math.log(10)
    is_misfit: bool = False

    @property
    def is_learned(self) -> bool:
        return self.kind != "known"

    @property
    def n_outputs(self) -> int:
        return len(self.unit) if self.kind == "varying" else 0

    @property
    def blocks(self) -> list[ParameterBlock]:
        if not self.is_learned:
            return []
        return [ParameterBlock("noise level", (len(self.unit),), start_sd=0.1, prior_sd=LEVEL_SD)]

    def variance(self, raw: Array, ops: Operations = NUMPY) -> Array:
        """Return a variance that broadcasts to (..., target), for raw values (..., raw)."""
        sd = ops.constant(self.unit)
        if self.is_learned:
            sd = sd * (MIN_SD + MAX_SD * self._gate(raw, ops))
        return sd**2 + ops.constant(self.floor) ** 2

    def chain_rule(self, raw: Array, on_variance: Array) -> Array:
        """Convert a gradient in the variance (row, target) to one in the raw values (row, raw)."""
        if not self.is_learned:
            return raw
        gate = self._gate(raw, NUMPY)
        slope = 2 * np.square(self.unit) * (MIN_SD + MAX_SD * gate) * MAX_SD * gate * (1 - gate)
        on_level = on_variance * slope
        if self.kind != "varying":
            return on_level
        return np.hstack([on_level * (1 - self._bounded(raw, NUMPY) ** 2), on_level])

    def _gate(self, raw: Array, ops: Operations) -> Array:
        """Return a sigmoid that is close to exp(level) / MAX_SD, but cannot overflow."""
        level = raw[..., -len(self.unit) :]
        if self.kind == "varying":
            level = level + self.swing * self._bounded(raw, ops)
        return ops.sigmoid(level - math.log(MAX_SD))

    def _bounded(self, raw: Array, ops: Operations) -> Array:
        return ops.tanh(raw[..., : len(self.unit)] / self.swing)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "unit": tuple(record["unit"]), "floor": tuple(record["floor"])})
