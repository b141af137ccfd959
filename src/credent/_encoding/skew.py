"""A second view of a skewed input, in which its crowded end is spread out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from credent._encoding.scaling import moments
from credent._types import Array

MIN_SKEW = 1.0
MIN_DISTINCT_VALUES = 4


@dataclass(frozen=True)
class Unskewing:
    """(asinh((z − origin) / width) − mean) / sd: like a logarithm, but defined for every z."""

    origin: float
    width: float
    mean: float
    sd: float

    @classmethod
    def learn(cls, z: Array) -> Self | None:
        """From standardised values (row,); None unless they are clearly skewed."""
        skew = np.mean(z**3)
        if abs(skew) < MIN_SKEW or len(np.unique(z)) < MIN_DISTINCT_VALUES:
            return None
        origin = float(z.min() if skew > 0 else z.max())
        width = float(np.median(np.abs(z - origin)[z != origin])) / 2
        return cls(origin, width, *moments(np.arcsinh((z - origin) / width)))

    def apply(self, z: Array) -> Array:
        return (np.arcsinh((z - self.origin) / self.width) - self.mean) / self.sd
