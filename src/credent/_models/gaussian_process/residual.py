"""A Gaussian process on a network's residuals, which is kept only if the evidence supports it."""

import math
from collections.abc import Sequence

import numpy as np

from credent._models.gaussian_process.kernel import Kernel, squared_distances
from credent._models.gaussian_process.observations import Observations
from credent._models.gaussian_process.search import (
    FEW_BLOCKS,
    LARGE_BLOCK,
    MAX_STEPS,
    SMALL_BLOCK,
    TRIAL_STEPS,
    KernelSearch,
)
from credent._types import Array

# The log marginal likelihood must exceed that of pure noise by more than chance would give,
MIN_GAIN = 5.0
MIN_GAIN_PER_ROW = 0.01  # and by enough to be worth the time: 1% less error
MIN_CORRELATION_SCORE = 1.5  # of neighbouring residuals, in standard errors, to start a search
MAX_BLOCKS = 32  # enough to detect a faint pattern in a large table
NOISE_ITERATIONS = 30


class ResidualSearch(KernelSearch):
    """Maximises the marginal likelihood of the residuals, with no prior."""

    min_inverse_length = 0.01  # the network has already fitted the slow trends

    def __init__(self, observations: Observations, group_sizes: Sequence[int]) -> None:
        super().__init__(observations, group_sizes)
        self._lower[: self._n_groups] = math.log(self.min_inverse_length / 2)
        self.block_rows = int(
            np.clip(len(observations) // (3 * MAX_BLOCKS), SMALL_BLOCK, LARGE_BLOCK)
        )

    def fit(self) -> Kernel | None:
        """Return the best kernel, or None if noise explains the residuals about as well."""
        starts = self._starting_points(isotropic=4, leading=8, variance=0.5)
        if not (starts := list(filter(self._neighbours_correlate, starts))):
            return None
        trials = [self._maximise_gain(x, FEW_BLOCKS, TRIAL_STEPS) for x in starts]
        logs, surplus = max(trials, key=lambda trial: trial[1])
        if surplus < 0:
            return None
        logs, surplus = self._maximise_gain(logs, MAX_BLOCKS, MAX_STEPS)
        return self._kernel(logs) if surplus > 0 else None

    def _neighbours_correlate(self, logs: Array) -> bool:
        """Whether the residuals of nearest neighbours correlate, which is quick to check."""
        kernel, products = self._kernel(logs), []
        for block in self._blocks(logs, FEW_BLOCKS, self.block_rows):
            points, residuals = kernel.scaled(block.inputs), block.values.mean(axis=1)
            distances = squared_distances(points, points)
            np.fill_diagonal(distances, np.inf)
            residuals = residuals / np.sqrt(kernel.nugget(block))
            products.extend(residuals * residuals[distances.argmin(axis=1)])
        # Most pairs are counted twice.
        return np.sum(products) > MIN_CORRELATION_SCORE * math.sqrt(2) * np.linalg.norm(products)

    def _maximise_gain(self, logs: Array, n_blocks: int, steps: int) -> tuple[Array, float]:
        """Return the log hyperparameters reached, and their gain beyond the least that counts."""
        blocks = self._blocks(logs, n_blocks, self.block_rows)
        logs, loss = self._minimise(logs, blocks, steps)
        needed = MIN_GAIN + MIN_GAIN_PER_ROW * sum(map(len, blocks))
        return logs, self._loss_of_pure_noise(blocks) - loss - needed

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
        parts = np.array([learned, np.full(len(squares), self._unit)]) / weights
        fixed, factors = known / weights, np.array([0.7, 0.2])
        for _ in range(NOISE_ITERATIONS):  # a fixed point of the likelihood equations
            variances = factors @ parts + fixed
            observed, expected = parts @ (squares / variances**2), parts @ (1 / variances)
            factors *= observed / np.maximum(expected, np.finfo(float).tiny)
        variances = factors @ parts + fixed
        return np.sum(np.log(variances) + squares / variances) / 2
