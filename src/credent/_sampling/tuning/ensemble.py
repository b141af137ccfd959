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
from credent._models import Model
from credent._sampling.plan import Workload
from credent._sampling.tuning import axes, metric
from credent._sampling.tuning.step_size import energy_limit, match_energy_error
from credent._sampling.tuning.timetable import BLOCKS, COOLED, Doubling, Even, Leg
from credent._types import Array

if TYPE_CHECKING:
    from credent._sampling.methods import MCLMC

N_STEPS = 128
MIN_MEMORY_STEPS = 128
FIRST_METRICS, METRIC_INTERVAL = (1, 2, 4, 8), 20  # in blocks
METRIC_FROZEN = 0.9  # of the progress

EARLY_ENERGY_BOOST = 10.0
LEARNING_RATE = 0.03
NO_STEPS = 1e-9  # the kernel wants a length above 0
REMEMBERED_BLOCKS, MAX_REMEMBERED_NUMBERS = 32, 2_000_000


def default_energy_variance(n_rows: int) -> float:
    """With few rows, the error falls on the few directions that the data constrain."""
    return min(0.03, 1e-4 * max(1, n_rows / 100) ** 3)


@dataclass(frozen=True, eq=False)
class EnsembleTuner:
    sampler: "MCLMC"
    model: Model
    workload: Workload
    timetable: Even | Doubling
    blocks_per_iteration = BLOCKS
    gradients_per_block = 4
    # At ½ the metric would invert the curvature, and lead far along directions that soon stiffen.
    metric_power = 0.3

    def initial(self, previous: Tuning | None, index: int = 0) -> Tuning:
        if not self.timetable.descent_blocks:
            return self._sampling_tuning()
        prior = self.model.prior
        # Left to an optimiser, the prior's scales would grow until they restrained nothing.
        rates = np.concatenate([np.ones(len(prior.sd)), np.zeros(len(prior.parent))])
        return Tuning(rates, LEARNING_RATE, self.timetable.after(0).steps, descending=True)

    def update(self, chain: Chain, block: Block, done: int) -> None:
        leg, descent = self.timetable.after(done), self.timetable.descent_blocks
        if not chain.tuning.descending:
            self._adapt(chain, block, leg, done - descent)
            self._set_length(chain.tuning, done)
        elif done < descent:
            chain.tuning.step_size = LEARNING_RATE * (1 - leg.progress)
            chain.tuning.n_steps = NO_STEPS if "overfitted" in chain.notes else leg.steps
        else:
            chain.tuning = self._sampling_tuning()

    def _sampling_tuning(self) -> Tuning:
        dim = self.model.prior.dim
        tuning = Tuning(
            metric.initial_scale(self.sampler, dim),
            self.sampler.step_size or 1e-3 * math.sqrt(dim / self.workload.n_rows),
            energy_limit=energy_limit(self._energy_error(progress=0.0)),
        )
        self._set_length(tuning, self.timetable.descent_blocks)
        return tuning

    def _set_length(self, tuning: Tuning, done: int) -> None:
        tuning.n_steps = self.timetable.after(done).steps
        tuning.memory_steps = max(2 * BLOCKS * tuning.n_steps, MIN_MEMORY_STEPS)
        tuning.gradient_samples = self.gradients_per_block
        if done == self.timetable.warmup * BLOCKS:
            tuning.n_steps, tuning.gradient_samples = self.timetable.draw_steps, 0

    def _adapt(self, chain: Chain, block: Block, leg: Leg, done: int) -> None:
        tuning, notes = chain.tuning, chain.notes
        self._adapt_step(chain, block, leg)
        if metric.metric_to_tune(self.sampler) and leg.progress < METRIC_FROZEN:
            recent = notes.setdefault("gradients", [])
            recent.append(block.gradients)
            affordable = MAX_REMEMBERED_NUMBERS // block.gradients.size
            del recent[: -1 - min(done // 3, REMEMBERED_BLOCKS, affordable)]
            if done in FIRST_METRICS or done % METRIC_INTERVAL == 0:
                self._update_metric(chain, np.concatenate(recent), first=done == 1)
                # Free from the start, a scale can fall to nothing before its input shows its use.
                if leg.holds_scales:
                    tuning.scale[len(self.model.prior.sd) :] = 0

    def _adapt_step(self, chain: Chain, block: Block, leg: Leg) -> None:
        # Below the rounding of a float32 density, no step is small enough.
        tuning, target = chain.tuning, self._energy_error(leg.progress) + 1e-6 * abs(chain.logp)
        tuning.energy_limit = energy_limit(target)
        if self.sampler.step_size is None:
            memory = 4 if leg.progress < COOLED else 16
            tuning.step_size = match_energy_error(
                chain.notes, tuning.step_size, block, target, memory
            )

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
        tuning.scale = curvature**-self.metric_power
        if first and self.sampler.step_size is None:
            # The step has new units now. This one turns the velocity by about 0.05 radians.
            tuning.step_size = 0.05 * len(curvature) / math.sqrt(curvature @ tuning.scale**2)

    def _energy_error(self, progress: float) -> float:
        variance = self.sampler.energy_variance or default_energy_variance(self.workload.n_rows)
        boost = EARLY_ENERGY_BOOST ** max(0.0, 1 - progress / COOLED)
        return math.sqrt(self.model.prior.dim * variance * boost)

    @property
    def _rotates(self) -> bool:
        fits = max(self.model.network.widths) <= axes.WIDEST_ROTATED
        enough = self.workload.n_rows >= self.workload.recipe.rows_to_rotate
        return fits and enough and self.sampler.metric == "auto"
