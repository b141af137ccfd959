"""Warm-up for any density: the step after each iteration, metric and length after each window."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credent._engines.chain import Block, Chain, Tuning
from credent._inference.methods import HMC, MAMS, MCLMC, NUTS, RandomWalk, Sampler
from credent._inference.tuning import metric
from credent._inference.tuning.step_size import energy_limit, match_acceptance, match_energy_error

ENERGY_VARIANCE = 5e-4
MAX_TUNED_STEPS = 1024
_INITIAL_STEPS = 12
_WINDOW_ENDS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.85)  # what is left settles the step size
_MIN_WINDOW = 10
_MAX_WINDOW_NUMBERS = 2_000_000


@dataclass(frozen=True)
class WindowedTuner:
    sampler: Sampler
    dim: int
    warmup: int
    blocks_per_iteration = 1

    def initial(self, previous: Tuning | None) -> Tuning:
        # Nothing here depends on the start, so a run without warm-up is a fixed Markov kernel.
        sampler = self.sampler
        walks = isinstance(sampler, RandomWalk)
        step_size = self.dim**-0.5 if walks else 0.25 * self.dim**-0.25 * self._speed
        tuning = Tuning(metric.initial_scale(sampler, self.dim), step_size, _INITIAL_STEPS)
        if previous is not None and previous.scale.shape == tuning.scale.shape:
            tuning.step_size, tuning.n_steps = previous.step_size, previous.n_steps
            if metric.metric_to_tune(sampler):
                tuning.scale = previous.scale
        tuning.step_size = sampler.step_size or tuning.step_size
        tuning.n_steps = tuning.memory_steps = getattr(sampler, "n_steps", None) or tuning.n_steps
        tuning.jitter = self._tunes_length and not isinstance(sampler, MCLMC)
        if isinstance(sampler, NUTS):
            tuning.max_depth = sampler.max_depth
        if isinstance(sampler, MCLMC):
            tuning.energy_limit = energy_limit(self._energy_error(sampler))
        return tuning

    def update(self, chain: Chain, block: Block, done: int) -> None:
        settled = self._update_step_size(chain, block, done)
        if done == self.warmup:
            chain.tuning.step_size = settled
        if not self._window_ends or done > self._window_ends[-1]:
            return
        window = chain.notes.setdefault("window", {"draws": [], "gradients": [], "walls": 0})
        if done % self._thinning == 0:
            window["draws"].append(chain.position.copy())
            window["gradients"].append(chain.gradient.copy())
        window["walls"] += self._hit_wall(block)
        if done in self._window_ends and len(window["draws"]) >= _MIN_WINDOW:
            chain.tuning.step_size = settled
            self._close_window(chain.tuning, **window)
            chain.notes.clear()

    def _update_step_size(self, chain: Chain, block: Block, done: int) -> float:
        """Set the next step size to try, and return the best one so far."""
        sampler, tuning = self.sampler, chain.tuning
        if sampler.step_size is not None:
            return sampler.step_size
        notes = chain.notes.setdefault("step_size", {})
        if isinstance(sampler, MCLMC):
            target = self._energy_error(sampler)
            tuning.step_size = match_energy_error(notes, tuning.step_size, block, target, memory=50)
            return tuning.step_size
        assert isinstance(sampler, RandomWalk | HMC | NUTS | MAMS)
        shortfall = sampler.target_acceptance - block.last("acceptance")
        if isinstance(sampler, HMC | MAMS) and self._hit_wall(block):
            shortfall = 0.2  # a wall ends a long trajectory at any step size, so it counts mildly
        # Bold moves find the step's scale; later they would only bias its average low.
        gain = 20.0 if done <= max(0.2 * self.warmup, 2 * _MIN_WINDOW) else 6.0
        tuning.step_size, settled = match_acceptance(notes, tuning.step_size, shortfall, gain)
        return settled

    def _close_window(self, tuning: Tuning, draws: list, gradients: list, walls: int) -> None:
        positions = np.array(draws)
        if metric.metric_to_tune(self.sampler):
            slopes = None if isinstance(self.sampler, RandomWalk) else np.array(gradients)
            scale = metric.estimate_scale(positions, slopes, tuning.scale)
            if self.sampler.step_size is None:
                tuning.step_size *= metric.typical_size(tuning.scale) / metric.typical_size(scale)
            tuning.scale = scale
        if self._tunes_length:
            # A quarter period of the slowest oscillation makes draws independent.
            time = math.pi / 2 * metric.longest_reach(positions, tuning.scale) * self._speed
            # Trajectories that end at a wall would only be made finer, never longer.
            at_walls = walls > 0.05 * len(draws) * self._thinning
            most = tuning.n_steps if at_walls else min(4 * tuning.n_steps, MAX_TUNED_STEPS)
            tuning.n_steps = tuning.memory_steps = min(max(time / tuning.step_size, 2.0), most)

    def _hit_wall(self, block: Block) -> bool:
        if isinstance(self.sampler, MCLMC):
            return block.last("divergences") > 0
        return math.isinf(block.last("energy_error"))

    def _energy_error(self, sampler: MCLMC) -> float:
        return math.sqrt(self.dim * (sampler.energy_variance or ENERGY_VARIANCE))

    @property
    def _speed(self) -> float:
        """Microcanonical dynamics move at unit speed, so their times are √dim times as long."""
        return math.sqrt(self.dim) if isinstance(self.sampler, MAMS | MCLMC) else 1.0

    @property
    def _tunes_length(self) -> bool:
        return isinstance(self.sampler, HMC | MAMS | MCLMC) and self.sampler.n_steps is None

    @cached_property
    def _window_ends(self) -> list[int]:
        """A window too short for an estimate runs on into the next."""
        ends = [round(share * self.warmup) for share in _WINDOW_ENDS]
        needed = self._tunes_length or metric.metric_to_tune(self.sampler)
        return [end for end in ends if needed and end <= self.warmup - _MIN_WINDOW]

    @cached_property
    def _thinning(self) -> int:
        most_draws = max(_MAX_WINDOW_NUMBERS // self.dim, 4 * _MIN_WINDOW)
        return math.ceil(self.warmup / 2 / most_draws)
