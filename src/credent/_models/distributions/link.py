"""The logarithmic link between a skewed target y and the x that is modelled."""

import math
from dataclasses import dataclass

import numpy as np

from credent._types import Array


@dataclass(frozen=True)
class LogLink:
    """x = log(y − origin). Below x = `knee` it continues linearly, so that any y is possible."""

    origin: float = 0.0
    knee: float = -math.inf

    @property
    def lowest(self) -> float:
        return self.origin if math.isinf(self.knee) else -math.inf

    def to_x(self, y: Array) -> Array:
        shifted, bend = y - self.origin, math.exp(self.knee)
        with np.errstate(divide="ignore"):
            x = np.log(np.maximum(shifted, bend))
        return x + np.minimum(shifted / bend - 1, 0) if bend else x

    def to_y(self, x: Array) -> Array:
        y, bend = self.origin + self.slope(x), math.exp(self.knee)
        return y + bend * np.minimum(x - self.knee, 0) if bend else y

    def slope(self, x: Array) -> Array:
        """Return the derivative of y with respect to x."""
        return np.exp(self.log_slope(x))

    def log_slope(self, x: Array) -> Array:
        return np.maximum(x, self.knee)
