"""Two classes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from credent._models.data import Data
from credent._models.families.base import ClassFamily, diagonals
from credent._models.operations import NUMPY, Operations
from credent._types import Array


@dataclass(frozen=True)
class Bernoulli(ClassFamily):
    """The one function is the logit of the second class."""

    kind = "bernoulli"
    n_classes: int = 2

    @property
    def n_functions(self) -> int:
        return 1

    def log_probabilities(self, raw: Array) -> Array:
        return log_expit(np.concatenate([-raw, raw], axis=-1))

    def log_density(self, raw: Array, data: Data, ops: Operations = NUMPY) -> Array:
        return ops.log_sigmoid((2 * data.targets - 1) * raw)

    def _gradient(self, raw: Array, data: Data) -> Array:
        sign = 2 * data.targets - 1
        return sign * expit(-sign * raw)

    def _information_root(self, raw: Array, data: Data) -> Array:
        return diagonals(np.sqrt(expit(raw) * expit(-raw)))
