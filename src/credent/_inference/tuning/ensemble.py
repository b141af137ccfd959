"""MCLMC's warm-up on a network, which is also the descent from a random start to a good fit.

The curvature changes by orders of magnitude on the way, so the step and the metric follow the
latest few blocks instead of waiting for the end of a window.
"""

import math
from dataclasses import dataclass

import numpy as np

from credent._engines.chain import Block, Chain, Tuning
from credent._inference.methods import MCLMC
from credent._inference.tuning import metric
from credent._inference.tuning.step_size import energy_limit, match_energy_error
from credent._types import Array

N_STEPS = 128
K = dict(hot=10.0, cool=0.6, mem=4, gmem=10, late=16, power=0.5, memory=1.0, freeze=0.9, safety=1.0)


def default_energy_variance(n_rows: int) -> float:
    return min(0.03, 1e-4 * max(1, n_rows / 100) ** 2)


@dataclass(frozen=True, eq=False)
class EnsembleTuner:
    sampler: MCLMC
    prior_sd: Array
    n_rows: int
    warmup: int
    blocks_per_iteration = 4

    def initial(self, previous: Tuning | None) -> Tuning:
        dim = len(self.prior_sd)
        tuning = Tuning(metric.initial_scale(self.sampler, dim), step_size=1e-3 * math.sqrt(dim))
        if previous is not None and previous.scale.ndim == 1:
            tuning.step_size = previous.step_size
            if metric.metric_to_tune(self.sampler):
                tuning.scale = previous.scale
        tuning.step_size = self.sampler.step_size or tuning.step_size
        tuning.energy_limit = energy_limit(self._energy_error(progress=0.0))
        self._set_length(tuning, warming=self.warmup > 0)
        return tuning

    def update(self, chain: Chain, block: Block, done: int) -> None:
        tuning = chain.tuning
        progress = done / (self.warmup * self.blocks_per_iteration)
        # Below the rounding of a float32 density, no step is small enough.
        target = self._energy_error(progress) + 1e-6 * abs(chain.logp)
        if self.sampler.step_size is None:
            memory = K["mem"] if progress < K["cool"] else K["late"]
            tuning.step_size = match_energy_error(
                chain.notes, tuning.step_size, block, target, memory
            )
        if metric.metric_to_tune(self.sampler) and progress < K["freeze"]:
            self._update_metric(chain, block, done)
        tuning.energy_limit = energy_limit(target)
        self._set_length(tuning, warming=progress < 1)
        if progress == 1:
            tuning.step_size *= K["safety"]

    def _update_metric(self, chain: Chain, block: Block, done: int) -> None:
        """In equilibrium the mean squared gradient is the mean curvature."""
        tuning = chain.tuning
        weight = 1 / min(1 + done / 4, K["gmem"])
        curvature = block.squared_gradient + self.prior_sd**-2
        scale = (weight * curvature + (1 - weight) * tuning.scale ** (-1 / K["power"])) ** -K[
            "power"
        ]
        if self.sampler.step_size is None:
            tuning.step_size *= metric.typical_size(tuning.scale) / metric.typical_size(scale)
        tuning.scale = scale

    def _set_length(self, tuning: Tuning, warming: bool) -> None:
        steps = self.sampler.n_steps or N_STEPS
        tuning.memory_steps = steps * K["memory"]
        tuning.n_steps = steps / (self.blocks_per_iteration if warming else 1)

    def _energy_error(self, progress: float) -> float:
        variance = self.sampler.energy_variance or default_energy_variance(self.n_rows)
        boost = K["hot"] ** max(0.0, 1 - progress / K["cool"])
        return math.sqrt(len(self.prior_sd) * variance * boost)
