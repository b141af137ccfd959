"""MCLMC's warm-up on a network, which is also the way from a random start to a good fit.

The curvature changes by orders of magnitude on the way, so the step and the metric follow the
latest few blocks instead of waiting for the end of a window. docs/model.md gives the reasons for
the numbers here.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from credent._engines.chain import Block, Chain, Tuning
from credent._models import Model
from credent._sampling.methods import MCLMC
from credent._sampling.plan import Workload
from credent._sampling.timetable import Phase
from credent._sampling.tuning import axes, metric
from credent._sampling.tuning.step_size import energy_limit, match_energy_error
from credent._types import Array

MIN_MEMORY_STEPS = 128
FIRST_METRICS, METRIC_INTERVAL = (1, 3, 8), 5  # in blocks, and in iterations
ROWS_TO_ROTATE = 100  # with fewer, a gradient is too cheap for it to pay
EARLY_ENERGY_BOOST = 10.0
LEARNING_RATE = 0.03
REMEMBERED_BLOCKS, MAX_REMEMBERED_NUMBERS = 32, 2_000_000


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
    gradients_per_iteration = 16
    # At ½ the metric would invert the curvature, and lead far along directions that soon stiffen.
    metric_power = 0.3

    @property
    def blocks_per_iteration(self) -> int:
        return self.phase.blocks

    def initial(self, previous: Tuning | None) -> Tuning:
        dim = self.model.prior.dim
        return Tuning(
            metric.initial_scale(self.sampler, dim),
            self.sampler.step_size or 1e-3 * math.sqrt(dim / self.workload.n_rows),
            memory_steps=max(2 * self.phase.steps, MIN_MEMORY_STEPS),
            energy_limit=energy_limit(self._energy_error(heat=1.0)),
        )

    def entering(self, tuning: Tuning) -> Tuning:
        """A chain's tuning for the start of this phase, from that at the end of the last."""
        phase, prior = self.phase, self.model.prior
        if phase.kind == "descent":
            # Left to an optimiser, the prior's scales would grow until they restrained nothing.
            rates = np.concatenate([np.ones(len(prior.sd)), np.zeros(len(prior.parent))])
            return Tuning(rates, LEARNING_RATE, phase.steps / phase.blocks, descending=True)
        tuning = self.initial(None) if tuning.descending else tuning
        if phase.kind == "draws":
            return replace(tuning, n_steps=phase.steps, gradient_samples=0)
        return replace(
            tuning,
            n_steps=phase.steps / phase.blocks,
            memory_steps=max(2 * phase.steps, MIN_MEMORY_STEPS),
            gradient_samples=self.gradients_per_iteration // phase.blocks,
        )

    def update(self, chain: Chain, block: Block, done: int) -> None:
        phase = self.phase
        iterations = done / phase.blocks - self.start
        progress = iterations / phase.iterations
        if phase.kind == "descent":
            chain.tuning.step_size = LEARNING_RATE * (1 - progress)
            return
        self._adapt_step(
            chain, block, 1 - progress / phase.cooling if progress < phase.cooling else 0
        )
        if phase.kind == "round" and metric.metric_to_tune(self.sampler):
            count = chain.notes["blocks"] = chain.notes.get("blocks", 0) + 1
            recent = chain.notes.setdefault("gradients", [])
            recent.append(block.gradients)
            affordable = MAX_REMEMBERED_NUMBERS // block.gradients.size
            del recent[: -1 - min(count // 3, REMEMBERED_BLOCKS, affordable)]
            if count in FIRST_METRICS or iterations % METRIC_INTERVAL == 0 or progress == 1:
                self._update_metric(chain, np.concatenate(recent), first=count == 1)
                # Free from the start, a scale can fall to nothing before its input shows its use.
                if phase.holds_scales and progress < 1:
                    chain.tuning.scale[len(self.model.prior.sd) :] = 0

    def _adapt_step(self, chain: Chain, block: Block, heat: float) -> None:
        # Below the rounding of a float32 density, no step is small enough.
        tuning, target = chain.tuning, self._energy_error(heat) + 1e-6 * abs(chain.logp)
        tuning.energy_limit = energy_limit(target)
        if self.sampler.step_size is None:
            tuning.step_size = match_energy_error(
                chain.notes,
                tuning.step_size,
                block,
                target,
                memory=self.phase.blocks * (1 if heat else 4),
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

    def _energy_error(self, heat: float) -> float:
        """`heat` falls from 1 to 0 as a round cools."""
        variance = self.sampler.energy_variance or default_energy_variance(self.workload.n_rows)
        return math.sqrt(self.model.prior.dim * variance * EARLY_ENERGY_BOOST**heat)

    @property
    def _rotates(self) -> bool:
        fits = max(self.model.network.widths) <= axes.WIDEST_ROTATED
        return fits and self.workload.n_rows >= ROWS_TO_ROTATE and self.sampler.metric == "auto"
