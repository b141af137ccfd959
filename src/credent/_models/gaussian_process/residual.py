"""A Gaussian process on a network's residuals, which is kept only if the evidence supports it."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from credent._models.gaussian_process.kernel import Kernel
from credent._models.gaussian_process.observations import Observations
from credent._models.gaussian_process.search import (
    FEW_BLOCKS,
    MAX_BLOCKS,
    MAX_STEPS,
    OTHER_BOUNDS,
    TRIAL_STEPS,
    KernelSearch,
)
from credent._types import Array

MIN_GAIN = 5.0  # in log marginal likelihood over pure noise, which chance seldom reaches


class ResidualSearch(KernelSearch):
    """Maximises the marginal likelihood of the residuals, with no prior."""

    min_inverse_length = 0.01  # the network has already fitted the slow trends
    splits_small_tables = True

    def __init__(self, observations: Observations, group_sizes: Sequence[int]) -> None:
        super().__init__(observations, group_sizes)
        self._lower[: self._n_groups] = math.log(self.min_inverse_length / 2)

    def fit(self) -> Kernel | None:
        """Return the best kernel, or None if noise explains the residuals about as well."""
        if not self._observations.values.any():
            return None
        starts = self._starting_points(isotropic=4, leading=8, variance=0.5)
        trials = [self._maximise_gain(x, FEW_BLOCKS, TRIAL_STEPS, np.float32) for x in starts]
        logs, gain = max(trials, key=lambda trial: trial[1])
        if gain < MIN_GAIN:
            return None
        logs, gain = self._maximise_gain(logs, MAX_BLOCKS, MAX_STEPS, float)
        return self._kernel(logs) if gain > MIN_GAIN else None

    def _maximise_gain(
        self, logs: Array, n_blocks: int, steps: int, dtype: type
    ) -> tuple[Array, float]:
        """Return the log hyperparameters reached, and their log likelihood ratio to pure noise."""
        blocks = self._blocks(logs, n_blocks)
        logs, loss = self._minimise(logs, blocks, steps, dtype)
        return logs, self._loss_of_pure_noise(blocks) - loss

    def _loss_of_pure_noise(self, blocks: list[Observations]) -> float:
        """Return the least loss with no process, but with the same free noise parameters."""
        columns = [
            (
                np.mean(block.values**2, axis=1),
                block.learned_noise,
                block.known_noise,
                block.weights,
            )
            for block in blocks
        ]
        squares, learned, known, weights = np.concatenate(columns, axis=1)
        n_rows = len(squares)
        parts = np.array([learned, np.full(n_rows, self._unit)]) / weights

        def mean_loss(logs: Array) -> tuple[float, Array]:
            variances = np.exp(logs) @ parts + known / weights
            slopes = np.exp(logs) * (parts @ ((1 - squares / variances) / variances))
            return np.mean(np.log(variances) + squares / variances) / 2, slopes / n_rows / 2

        bounds = [OTHER_BOUNDS["noise_factor"], OTHER_BOUNDS["extra_noise"]]
        best = scipy.optimize.minimize(mean_loss, np.log([0.7, 0.2]), jac=True, bounds=bounds)
        return best.fun * n_rows
