"""MCLMC's warm-up on a network, which is also the way from a random start to a good fit.

The curvature changes by orders of magnitude on the way, so the step and the metric follow the
latest few blocks instead of waiting for the end of a window.
"""

import math
from dataclasses import dataclass

import numpy as np

from credent._engines.chain import Block, Chain, Tuning
from credent._inference.methods import MCLMC
from credent._inference.tuning import axes, metric
from credent._inference.tuning.step_size import energy_limit, match_energy_error
from credent._model import Model

N_STEPS = 128
K = dict(hot=10.0, cool=0.6, mem=4, gmem=32, late=16, power=0.35, memory=2.0, freeze=0.9, desc=0.0, lr=0.01, every=4, gs=8, kron=1)


def default_energy_variance(n_rows: int) -> float:
    return min(0.03, 1e-4 * max(1, n_rows / 100) ** 2)


@dataclass(frozen=True, eq=False)
class EnsembleTuner:
    sampler: MCLMC
    model: Model
    n_rows: int
    warmup: int
    may_descend: bool
    blocks_per_iteration = 4

    def initial(self, previous: Tuning | None) -> Tuning:
        if not self._descent_blocks:
            return self._sampling_tuning()
        prior = self.model.prior
        # Optimising the prior's scales too would send them off to explain the weights away.
        rates = np.concatenate([np.ones(len(prior.sd)), np.zeros(len(prior.parent))])
        passes = self._n_steps / self.blocks_per_iteration
        return Tuning(rates, K["lr"], passes, descending=True)

    def update(self, chain: Chain, block: Block, done: int) -> None:
        descent = self._descent_blocks
        if done < descent:
            chain.tuning.step_size = K["lr"] * (1 - done / descent)
        elif done == descent:
            chain.tuning = self._sampling_tuning()
        else:
            self._adapt(chain, block, done - descent, self._blocks - descent)

    def _sampling_tuning(self) -> Tuning:
        dim = self.model.prior.dim
        tuning = Tuning(
            metric.initial_scale(self.sampler, dim),
            self.sampler.step_size or 1e-3 * math.sqrt(dim / self.n_rows),
            self._n_steps,
            memory_steps=self._n_steps * K["memory"],
            energy_limit=energy_limit(self._energy_error(progress=0.0)),
        )
        if self.warmup:
            tuning.n_steps /= self.blocks_per_iteration
            tuning.gradient_samples = K["gs"]
        return tuning

    def _adapt(self, chain: Chain, block: Block, done: int, total: int) -> None:
        tuning, progress = chain.tuning, done / total
        # Below the rounding of a float32 density, no step is small enough.
        target = self._energy_error(progress) + 1e-6 * abs(chain.logp)
        tuning.energy_limit = energy_limit(target)
        if self.sampler.step_size is None:
            memory = K["mem"] if progress < K["cool"] else K["late"]
            tuning.step_size = match_energy_error(chain.notes, tuning.step_size, block, target, memory)
        if metric.metric_to_tune(self.sampler) and progress < K["freeze"]:
            recent = chain.notes.setdefault("gradients", [])
            recent.append(block.gradients)
            del recent[: -min(1 + done // 3, K["gmem"])]
            if done <= 8 or done % K["every"] == 0:
                self._update_metric(chain, np.concatenate(recent), first=done == 1)
        if done == total:
            tuning.n_steps, tuning.gradient_samples = self._n_steps, 0

    def _update_metric(self, chain: Chain, gradients: np.ndarray, first: bool) -> None:
        """In equilibrium, the mean squared gradient along any direction is the mean curvature."""
        tuning, network, prior = chain.tuning, self.model.network, self.model.prior
        if K["kron"] and axes.can_rotate(network):
            velocity = axes.from_axes(network, tuning.axes, chain.velocity)
            tuning.axes = axes.principal_axes(network, gradients)
            chain.velocity = axes.onto_axes(network, tuning.axes, velocity)
            gradients = axes.onto_axes(network, tuning.axes, gradients)
        curvature = np.mean(gradients**2, axis=0) + np.median(prior.sd) ** -2
        tuning.scale = curvature ** -K["power"]
        if first and self.sampler.step_size is None:
            tuning.step_size = 0.05 * len(curvature) / math.sqrt(curvature @ tuning.scale**2)

    def _energy_error(self, progress: float) -> float:
        variance = self.sampler.energy_variance or default_energy_variance(self.n_rows)
        boost = K["hot"] ** max(0.0, 1 - progress / K["cool"])
        return math.sqrt(self.model.prior.dim * variance * boost)

    @property
    def _n_steps(self) -> int:
        return self.sampler.n_steps or N_STEPS

    @property
    def _blocks(self) -> int:
        return self.warmup * self.blocks_per_iteration

    @property
    def _descent_blocks(self) -> int:
        return int(K["desc"] * self._blocks) if self.may_descend else 0
