"""The scale on which a regression's targets are modelled."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from credent._types import Array


@dataclass(frozen=True, eq=False)
class TargetScale:
    """y = offset + scale · value, and then exp() of that if `log`. Both arrays are (target,)."""

    offset: Array
    scale: Array
    log: bool = False

    @classmethod
    def identity(cls, n_targets: int) -> Self:
        return cls(np.zeros(n_targets), np.ones(n_targets))

    def encode(self, y: Array) -> Array:
        """From original units (..., target) to the model's scale."""
        return ((np.log(y) if self.log else y) - self.offset) / self.scale

    def decode(self, values: Array) -> Array:
        """From the model's scale (..., target) to original units."""
        y = self.offset + self.scale * values
        return np.exp(y) if self.log else y

    def encode_errors(self, errors: Array, y: Array) -> Array:
        """Known sds of measurements `y` on the model's scale; to first order, if `log`."""
        return (errors / y if self.log else errors) / self.scale

    def log_jacobian(self, values: Array) -> Array:
        """Add this to a log density at `values` (..., target) to get that of y. Gaps give 0."""
        log_slope = np.log(self.scale) + (self.offset + self.scale * values if self.log else 0.0)
        return np.where(np.isnan(values), 0.0, -log_slope)
