"""MCLMC's warm-up on a network, which also takes a chain from a random start to a good fit.

docs/model.md gives the reasons for the numbers here.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from credent._inference.engines.chain import Block, Chain, Tuning
from credent._inference.sampling.methods import MCLMC
from credent._inference.sampling.plan import Workload
from credent._inference.sampling.schedule import Phase
from credent._inference.sampling.tuning import metric
from credent._models import Model
from credent._models.compiled.core import load_core
from credent._models.table_sizes import TINY_TABLE, fits_lanes

# The step size and the metric are updated after each block of steps.
BLOCK_STEPS = (8, 32)  # the least and the most; a short phase has short blocks
GRADIENTS_PER_BLOCK = 2  # sampled for the metric
MAX_ROTATED_WIDTH = 128  # rotating the metric of a wider layer costs more than it gains
LONG_ROUND = 240  # steps; from this length, rotation gains more than sharing the SIMD lanes

# The velocity is refreshed over this many steps.
MEMORY_STEPS = 128  # at least, on full gradients
BATCH_MEMORY_STEPS = 32  # on mini-batches, whose noise would otherwise heat the chain
NOISE_RATIO = 0.15  # the variance of that noise, as a share of the refreshment's


def default_energy_variance(n_rows: int) -> float:
    """Smaller for few rows, where the bias falls on the few directions that the data constrain."""
    return min(0.03, 1e-4 * max(1, n_rows / 100) ** 3)


@dataclass(frozen=True, eq=False)
class EnsembleTuner:
    """The tuner for one `phase`, which begins at iteration `start`."""

    sampler: MCLMC
    model: Model
    workload: Workload
    phase: Phase
    start: int = 0

    def initial(self, previous: Tuning | None) -> Tuning:
        dim = self.model.prior.dim
        return Tuning(
            metric.initial_scale(self.sampler, dim),
            self.sampler.step_size or 1e-3 * math.sqrt(dim / self.workload.n_rows),
            energy_limit=load_core().energy_limit(self._target * self._boost),
        )

    def prepare(self, chain: Chain) -> None:
        """Set the chain's tuning for this phase."""
        phase, tuning = self.phase, chain.tuning
        if phase.mini_batch != tuning.mini_batch:  # the step size must be tuned again
            chain.notes = {"samples": chain.notes.get("samples", 0)}
            limit, tuning.mini_batch = self._target * self._boost, phase.mini_batch
            tuning.energy_limit = limit if phase.mini_batch else load_core().energy_limit(limit)
        if self._rotates and not tuning.axes:
            shapes = [block.shape for block in self.model.network.blocks]
            tuning.axes = [(np.eye(rows), np.eye(columns)) for rows, columns in shapes]
            chain.clear_tuner_state()
        if phase.holds_scales and chain.iteration == self.start > 0:
            chain.notes = chain.notes | {"next_metric": 1}  # the metric holds them, so renew it now
        tuning.gradient_samples = GRADIENTS_PER_BLOCK if phase.kind == "round" else 0
        if phase.kind == "draws":
            tuning.n_steps = phase.steps
            tuning.memory_steps = tuning.memory_steps if self.start else MEMORY_STEPS
            return
        memory = BATCH_MEMORY_STEPS if phase.mini_batch else max(2 * phase.steps, MEMORY_STEPS)
        if phase.kind == "round":  # a short round must still lose its initial excess energy
            memory = min(memory, max(phase.length / 3, 1))
        tuning.n_steps, tuning.memory_steps = phase.steps / self._blocks, memory

    def core_tuner(self, iteration: int) -> tuple[Any, int]:
        tuner, phase, prior = load_core().PhaseTuner(), self.phase, self.model.prior
        stop, tuner.n_blocks = self.start + phase.iterations, self._blocks
        tuner.first_block, tuner.last_block = self.start * self._blocks, stop * self._blocks
        tuner.target, tuner.boost, tuner.cooling = self._target, self._boost, phase.cooling
        tuner.tunes_step = self.sampler.step_size is None
        tuner.tunes_metric = metric.metric_to_tune(self.sampler) is not None
        tuner.prior_precision = prior.sd[0] ** -2
        # A scale that is free from the start can collapse before its input has proved useful.
        tuner.n_moving = len(prior.sd) if phase.holds_scales else prior.dim
        return tuner, stop

    def update(self, chain: Chain, block: Block) -> None:
        """Do nothing, since the compiled tuner makes every update."""

    @property
    def _blocks(self) -> int:
        """The number of blocks in an iteration. A short phase must adapt more often."""
        (shortest, longest), steps = BLOCK_STEPS, self.phase.steps
        return max(1, round(steps / min(max(self.phase.length / 25, shortest), longest)))

    @property
    def _target(self) -> float:
        """The target for a step's energy error, or on mini-batches for its velocity update."""
        if self.phase.mini_batch:
            return math.sqrt(2 * NOISE_RATIO / BATCH_MEMORY_STEPS)
        variance = self.sampler.energy_variance or default_energy_variance(self.workload.n_rows)
        return math.sqrt(self.model.prior.dim * variance)

    @property
    def _boost(self) -> float:
        """The factor on the target at a round's start. More rows per weight allow more noise."""
        rows_per_weight = self.workload.n_rows / self.workload.dim
        return math.sqrt(min(max(1.3 * rows_per_weight, 2), 20) if self.phase.mini_batch else 10)

    @property
    def _rotates(self) -> bool:
        """Whether this phase starts to rotate the metric, if an earlier one has not."""
        n_rows, widths, phase = self.workload.n_rows, self.model.network.widths, self.phase
        is_tuned = self.sampler.metric == "auto" and metric.metric_to_tune(self.sampler) is not None
        is_worthwhile = phase.length >= LONG_ROUND or not fits_lanes(n_rows, widths[0])
        is_possible = n_rows >= TINY_TABLE and max(widths) <= MAX_ROTATED_WIDTH
        return phase.kind == "round" and is_tuned and is_possible and is_worthwhile
