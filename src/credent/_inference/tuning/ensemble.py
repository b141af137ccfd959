"""MCLMC's warm-up on a network, which is also the way from a random start to a good fit.

The curvature changes by orders of magnitude on the way, so the step and the metric follow the
latest few blocks instead of waiting for the end of a window. docs/model.md gives the reasons for
the numbers here.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from credent._engines.chain import Block, Chain, Tuning
from credent._inference.plan import Workload
from credent._inference.tuning import axes, metric
from credent._inference.tuning.step_size import energy_limit, match_energy_error
from credent._model import Model
from credent._types import Array

if TYPE_CHECKING:
    from credent._inference.methods import MCLMC

N_STEPS = 128
MIN_MEMORY_STEPS = 128

# Shares of warm-up.
COOLED, METRIC_FROZEN = 0.6, 0.9

EARLY_ENERGY_BOOST = 10.0
LEARNING_RATE = 0.03
GRADIENTS_PER_BLOCK, REMEMBERED_BLOCKS, MAX_REMEMBERED_NUMBERS = 4, 32, 2_000_000
# At ½ the metric would invert the curvature, and lead far along directions that soon stiffen.
METRIC_POWER = 0.3


def default_energy_variance(n_rows: int) -> float:
    """With few rows, the error falls on the few directions that the data constrain."""
    return min(0.03, 1e-4 * max(1, n_rows / 100) ** 3)


@dataclass(frozen=True, eq=False)
class EnsembleTuner:
    sampler: "MCLMC"
    model: Model
    workload: Workload
    warmup: int
    may_descend: bool
    blocks_per_iteration = 4

    def initial(self, previous: Tuning | None) -> Tuning:
        if not self._descent_blocks:
            return self._sampling_tuning()
        prior = self.model.prior
        # Left to an optimiser, the prior's scales would grow until they restrained nothing.
        rates = np.concatenate([np.ones(len(prior.sd)), np.zeros(len(prior.parent))])
        passes = self._n_steps / self.blocks_per_iteration
        return Tuning(rates, LEARNING_RATE, passes, descending=True)

    def update(self, chain: Chain, block: Block, done: int) -> None:
        if not chain.tuning.descending:
            skipped = chain.notes.get("descended", 0)
            self._adapt(chain, block, done - skipped, self._blocks - skipped)
        elif done < self._descent_blocks:
            chain.tuning.step_size = LEARNING_RATE * (1 - done / self._descent_blocks)
        else:
            chain.tuning, chain.notes["descended"] = self._sampling_tuning(), done

    def _sampling_tuning(self) -> Tuning:
        dim = self.model.prior.dim
        tuning = Tuning(
            metric.initial_scale(self.sampler, dim),
            self.sampler.step_size or 1e-3 * math.sqrt(dim / self.workload.n_rows),
            self._n_steps,
            memory_steps=max(2 * self._n_steps, MIN_MEMORY_STEPS),
            energy_limit=energy_limit(self._energy_error(progress=0.0)),
        )
        if self.warmup:
            tuning.n_steps /= self.blocks_per_iteration
            tuning.gradient_samples = GRADIENTS_PER_BLOCK
        return tuning

    def _adapt(self, chain: Chain, block: Block, done: int, total: int) -> None:
        tuning, notes, progress = chain.tuning, chain.notes, done / total
        # Below the rounding of a float32 density, no step is small enough.
        target = self._energy_error(progress) + 1e-6 * abs(chain.logp)
        tuning.energy_limit = energy_limit(target)
        if self.sampler.step_size is None:
            memory = 4 if progress < COOLED else 16
            tuning.step_size = match_energy_error(notes, tuning.step_size, block, target, memory)
        if metric.metric_to_tune(self.sampler) and progress < METRIC_FROZEN:
            recent = notes.setdefault("gradients", [])
            recent.append(block.gradients)
            affordable = MAX_REMEMBERED_NUMBERS // block.gradients.size
            del recent[: -1 - min(done // 3, REMEMBERED_BLOCKS, affordable)]
            if done % min(8, 1 + done // 8) == 0:  # after each block at first, then less often
                self._update_metric(chain, np.concatenate(recent), first=done == 1)
                if progress < self._held_share:
                    tuning.scale[len(self.model.prior.sd) :] = 0
        if done == total:
            tuning.n_steps, tuning.gradient_samples = self._n_steps, 0

    def _update_metric(self, chain: Chain, gradients: Array, first: bool) -> None:
        """In equilibrium, the mean squared gradient along any direction is the mean curvature."""
        tuning, network = chain.tuning, self.model.network
        if self._rotates:
            velocity = axes.from_axes(tuning.axes, chain.velocity)
            tuning.axes = axes.principal_axes(network, gradients)
            chain.velocity = axes.onto_axes(tuning.axes, velocity)
            gradients = axes.onto_axes(tuning.axes, gradients)
        squares = np.einsum("ij,ij->j", gradients, gradients) / len(gradients)
        curvature = squares + self.model.prior.sd[0] ** -2
        tuning.scale = curvature**-METRIC_POWER
        if first and self.sampler.step_size is None:
            # The step has new units now. This one turns the velocity by about 0.05 radians.
            tuning.step_size = 0.05 * len(curvature) / math.sqrt(curvature @ tuning.scale**2)

    def _energy_error(self, progress: float) -> float:
        variance = self.sampler.energy_variance or default_energy_variance(self.workload.n_rows)
        boost = EARLY_ENERGY_BOOST ** max(0.0, 1 - progress / COOLED)
        return math.sqrt(self.model.prior.dim * variance * boost)

    @property
    def _held_share(self) -> float:
        """Free from the start, a scale can fall to nothing before its input has shown its use."""
        return (
            0.0 if self.workload.warm or self._descent_blocks else self.workload.recipe.held_share
        )

    @property
    def _rotates(self) -> bool:
        fits = max(self.model.network.widths) <= axes.WIDEST_ROTATED
        enough = self.workload.n_rows >= self.workload.recipe.rows_to_rotate
        return fits and enough and self.sampler.metric == "auto"

    @property
    def _n_steps(self) -> int:
        return self.sampler.n_steps or N_STEPS

    @property
    def _blocks(self) -> int:
        return self.warmup * self.blocks_per_iteration

    @property
    def _descent_blocks(self) -> int:
        recipe, input_weights = self.workload.recipe, math.prod(self.model.network.widths[:2])
        needed = max(
            recipe.rows_to_descend, recipe.rows_per_input_weight_to_descend * input_weights
        )
        descends = self.may_descend and self.workload.n_rows >= needed
        return int(recipe.descent_share * self._blocks) if descends else 0
