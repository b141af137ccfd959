"""How a true value becomes the recorded one."""

import math
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from credent._models.distributions.base import Distribution
from credent._models.distributions.mixture import Mixture
from credent._types import Array


@dataclass(frozen=True)
class Recording:
    """Records a value exactly. Subclasses may have a smallest and a largest value."""

    name: ClassVar[str] = "exact"
    low: float = -math.inf
    high: float = math.inf

    @property
    def bounds(self) -> tuple[float, float]:
        """The values that no prediction passes."""
        return -math.inf, math.inf

    @property
    def edges(self) -> tuple[float, float]:
        """The true values beyond which the smallest or the largest value is recorded."""
        return -math.inf, math.inf

    def intervals(self, y: Array) -> tuple[Array, Array]:
        """Return the lowest and the highest true value that is recorded as y."""
        return y, y

    def true_range(self, low: float, high: float) -> tuple[float, float]:
        """Return the true values that are recorded as `low`, `high` or anything between."""
        return low, high

    def log_density_per_probability(self, y: Array) -> Array:
        """Return what converts the log probability of y's interval to a predictive log density."""
        return np.zeros(len(y))

    def applied_to(self, truth: Mixture) -> Distribution:
        return truth

    def to_record(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}
