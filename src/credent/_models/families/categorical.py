"""Several classes, in no order."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax, softmax

from credent._models.data import Data
from credent._models.families.base import ClassFamily
from credent._models.operations import NUMPY, Operations
from credent._types import Array


@dataclass(frozen=True)
class Categorical(ClassFamily):
    """Each class has a function, its logit."""

    kind = "categorical"

    @property
    def n_functions(self) -> int:
        return self.n_classes

    def log_probabilities(self, raw: Array) -> Array:
        return log_softmax(raw, axis=-1)

    def log_density(self, raw: Array, data: Data, ops: Operations = NUMPY) -> Array:
        return ops.where(self._indicators(data, ops), ops.log_softmax(raw), 0).sum(-1)[..., None]

    def hessian(self, raw: Array, data: Data) -> Array:
        root = self.information_root(raw, data)
        return -root.mT @ root

    def _gradient(self, raw: Array, data: Data) -> Array:
        return self._indicators(data) - softmax(raw, axis=1)

    def _information_root(self, raw: Array, data: Data) -> Array:
        probabilities = softmax(raw, axis=1)
        return np.sqrt(probabilities)[:, :, None] * (
            np.eye(self.n_classes) - probabilities[:, None]
        )
