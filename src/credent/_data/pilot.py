"""A quick pilot fit, whose errors guide the choices that are made before sampling."""

import numpy as np
import scipy

from credent._types import Array

PENALTIES = np.geomspace(1e-4, 1e3, 15)[:, None]  # among which each target chooses


class KernelRidge:
    """Kernel ridge regression with a linear kernel and two Gaussian ones, broad and narrow.

    Its leave-one-out residuals have a closed form. The cost is cubic in the rows.
    """

    def __init__(self, inputs: Array) -> None:
        distances = scipy.spatial.distance.squareform(
            scipy.spatial.distance.pdist(inputs, "sqeuclidean")
        )
        typical = distances.mean() or 1.0
        smooth = sum(
            np.exp(-precision * distances / typical) / precision**0.5 for precision in (1, 16)
        )
        kernel = 1 + 2 * inputs @ inputs.T / typical + smooth
        values, self._vectors = np.linalg.eigh(kernel)
        self._inverses = 1 / (values.clip(0) + PENALTIES)
        self._diagonals = self._inverses @ self._vectors.T**2

    def held_out_residuals(self, values: Array) -> Array:
        """Return the leave-one-out residuals (row,) under the penalty that makes them least."""
        coordinates = (values - values.mean()) @ self._vectors
        residuals = (self._inverses * coordinates) @ self._vectors.T / self._diagonals
        return residuals[np.argmin(np.mean(residuals**2, axis=1))]
