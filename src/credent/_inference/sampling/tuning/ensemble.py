"""MCLMC's warm-up on a network, which also takes a chain from a random start to a good fit.

docs/model.md gives the reasons for the numbers here.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from credent._inference.engines.chain import Block, Chain, Tuning
from credent._inference.sampling.methods import MCLMC
from credent._inference.sampling.plan import Workload
from credent._inference.sampling.schedule import Phase
from credent._inference.sampling.tuning import metric
from credent._models import Model
from credent._models.compiled.core import load_core
from credent._models.table_sizes import TINY_TABLE

# The step size and the metric are updated after each block of steps.
BLOCK_STEPS = (8, 32)  # the least and the most; a short phase has short blocks
GRADIENTS_PER_BLOCK = 2  # sampled for the metric
MAX_ROTATED_WIDTH = 128  # rotating the metric of a wider layer costs more than it gains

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
        dim, shapes = self.model.prior.dim, [block.shape for block in self.model.network.blocks]
        return Tuning(
            metric.initial_scale(self.sampler, dim),
            self.sampler.step_size or 1e-3 * math.sqrt(dim / self.workload.n_rows),
            energy_limit=load_core().energy_limit(self._target * self._boost),
            axes=[(np.eye(rows), np.eye(columns)) for rows, columns in shapes if self._rotates],
        )

    def prepare(self, chain: Chain) -> Chain:
        """Return the chain with its tuning set for this phase."""
        phase, tuning, notes = self.phase, chain.tuning, chain.notes
        if phase.mini_batch != tuning.mini_batch:  # the step size must be tuned again
            notes, limit = {"samples": notes.get("samples", 0)}, self._target * self._boost
            limit = limit if phase.mini_batch else load_core().energy_limit(limit)
            tuning = replace(tuning, mini_batch=phase.mini_batch, energy_limit=limit)
        if phase.kind == "draws":
            memory = tuning.memory_steps if self.start else MEMORY_STEPS
            tuning = replace(tuning, n_steps=phase.steps, memory_steps=memory, gradient_samples=0)
        else:
            memory = BATCH_MEMORY_STEPS if phase.mini_batch else max(2 * phase.steps, MEMORY_STEPS)
            samples = GRADIENTS_PER_BLOCK if phase.kind == "round" else 0
            steps = phase.steps / self._blocks
            tuning = replace(tuning, n_steps=steps, memory_steps=memory, gradient_samples=samples)
        return replace(chain, tuning=tuning, notes=notes)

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
        return max(
            1, round(steps / min(max(steps * self.phase.iterations / 25, shortest), longest))
        )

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
        fits = max(self.model.network.widths) <= MAX_ROTATED_WIDTH
        is_tuned = self.sampler.metric == "auto" and metric.metric_to_tune(self.sampler) is not None
        return fits and is_tuned and self.workload.n_rows >= TINY_TABLE
