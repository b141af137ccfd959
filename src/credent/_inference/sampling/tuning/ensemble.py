"""MCLMC's warm-up on a network, which is also the way from a random start to a good fit.

docs/model.md gives the reasons for the numbers here.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from credent._inference.engines.chain import Block, Chain, Tuning
from credent._inference.sampling.methods import MCLMC
from credent._inference.sampling.plan import Workload
from credent._inference.sampling.timetable import Phase
from credent._inference.sampling.tuning import metric
from credent._models import Model
from credent._models.compiled.core import load_core
from credent._models.compiled.density import MOST_LANE_ROWS

BLOCK_STEPS, GRADIENTS_PER_BLOCK = (8, 32), 2
MEMORY_STEPS, BATCH_MEMORY_STEPS = 128, 32
NOISE_RATIO = 0.15  # of the batches' noise to the refreshment's, in variance
ROWS_TO_ROTATE, WIDEST_ROTATED = MOST_LANE_ROWS + 1, 128


def default_energy_variance(n_rows: int) -> float:
    """With few rows, the error falls on the few directions that the data constrain."""
    return min(0.03, 1e-4 * max(1, n_rows / 100) ** 3)


@dataclass(frozen=True, eq=False)
class EnsembleTuner:
    """Of one `phase`, which begins at iteration `start`."""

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

    def entering(self, chain: Chain) -> Chain:
        phase, tuning, notes = self.phase, chain.tuning, chain.notes
        if phase.mini_batch != tuning.mini_batch:  # the step must be found anew
            notes, limit = {"samples": notes.get("samples", 0)}, self._target * self._boost
            limit = limit if phase.mini_batch else load_core().energy_limit(limit)
            tuning = replace(tuning, mini_batch=phase.mini_batch, energy_limit=limit)
        if phase.kind == "draws":
            memory = tuning.memory_steps if self.start else MEMORY_STEPS
            tuning = replace(tuning, n_steps=phase.steps, memory_steps=memory, gradient_samples=0)
        else:
            memory = BATCH_MEMORY_STEPS if phase.mini_batch else max(2 * phase.steps, MEMORY_STEPS)
            samples = GRADIENTS_PER_BLOCK * (phase.kind == "round")
            steps = phase.steps / self._blocks
            tuning = replace(tuning, n_steps=steps, memory_steps=memory, gradient_samples=samples)
        return replace(chain, tuning=tuning, notes=notes)

    def span_from(self, iteration: int) -> tuple[Any, int]:
        tuner, phase, prior = load_core().PhaseTuner(), self.phase, self.model.prior
        stop, tuner.n_blocks = self.start + phase.iterations, self._blocks
        tuner.first_block, tuner.last_block = self.start * self._blocks, stop * self._blocks
        tuner.target, tuner.boost, tuner.cooling = self._target, self._boost, phase.cooling
        tuner.tunes_step = self.sampler.step_size is None
        tuner.tunes_metric = metric.metric_to_tune(self.sampler) is not None
        tuner.prior_precision = prior.sd[0] ** -2
        # Free from the start, a scale can fall to nothing before its input shows its use.
        tuner.n_moving = len(prior.sd) if phase.holds_scales else prior.dim
        return tuner, stop

    def review(self, chain: Chain, block: Block) -> None:
        """The core does it all."""

    @property
    def _blocks(self) -> int:
        """Of an iteration. A short phase must react sooner."""
        (fewest, most), steps = BLOCK_STEPS, self.phase.steps
        return max(1, round(steps / min(max(steps * self.phase.iterations / 25, fewest), most)))

    @property
    def _target(self) -> float:
        """The energy error of a step, or on mini-batches its kick."""
        if self.phase.mini_batch:
            return math.sqrt(2 * NOISE_RATIO / BATCH_MEMORY_STEPS)
        variance = self.sampler.energy_variance or default_energy_variance(self.workload.n_rows)
        return math.sqrt(self.model.prior.dim * variance)

    @property
    def _boost(self) -> float:
        """The factor on that as a round begins. More rows a weight can bear more noise."""
        rows_per_weight = self.workload.n_rows / self.workload.dim
        return math.sqrt(min(max(1.3 * rows_per_weight, 2), 20) if self.phase.mini_batch else 10)

    @property
    def _rotates(self) -> bool:
        fits = max(self.model.network.widths) <= WIDEST_ROTATED
        is_tuned = self.sampler.metric == "auto" and metric.metric_to_tune(self.sampler) is not None
        return fits and is_tuned and self.workload.n_rows >= ROWS_TO_ROTATE
