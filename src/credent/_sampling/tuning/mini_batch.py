"""The same warm-up for a large table, on which each step reads one mini-batch.

A batch's noise falls on the directions that the data constrain. Unless the even noise that
refreshes the velocity is greater there, they run hot, and the intervals widen. That fixes the step.
"""

import math
from dataclasses import replace

from credent._engines.chain import Block, Chain, Tuning
from credent._sampling.tuning.ensemble import EnsembleTuner
from credent._types import Array

BATCH_ROWS = 256  # as in cpp/network_density.hpp
MEMORY_STEPS = 16
NOISE_RATIO = 0.25  # of a batch's variance to the refreshment's, along a whitened direction
LARGEST_TURN = 0.5  # radians; it brakes a step on a batch with a wild row


class MiniBatchTuner(EnsembleTuner):
    gradients_per_iteration = 64
    metric_power = 0.5  # which whitens the batches' noise

    def entering(self, tuning: Tuning) -> Tuning:
        tuning = super().entering(tuning)
        return replace(
            tuning, mini_batch=True, memory_steps=MEMORY_STEPS, energy_limit=LARGEST_TURN
        )

    def _adapt_step(self, chain: Chain, block: Block, heat: float) -> None:
        """The metric alone decides it."""

    def _update_metric(self, chain: Chain, gradients: Array, first: bool) -> None:
        super()._update_metric(chain, gradients, first)
        batches = self.workload.n_rows / BATCH_ROWS
        per_coordinate = math.sqrt(2 * NOISE_RATIO / (batches * MEMORY_STEPS))
        chain.tuning.step_size = per_coordinate * math.sqrt(self.model.prior.dim)
