"""Warm-up for any density: the step after each iteration, metric and length after each window."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from credent._engines.chain import Block, Chain, Tuning
from credent._sampling.methods import Sampler
from credent._sampling.tuning import metric
from credent._sampling.tuning.step_size import energy_limit, match_acceptance, match_energy_error

ENERGY_VARIANCE = 5e-4
MAX_TUNED_STEPS = 1024
_INITIAL_STEPS = 12
_WINDOW_ENDS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.85)  # what is left settles the step size
_MIN_WINDOW = 10
_MAX_WINDOW_NUMBERS = 2_000_000


@dataclass(frozen=True)
class WindowedTuner:
    """It tunes the step by the acceptance rate, and the metric. That is all that a walk needs.

    may_correlate: hold the metric as a matrix, which stays diagonal unless correlations are strong.
    """

    sampler: Any
    dim: int
    warmup: int
    may_correlate: bool = False
    blocks_per_iteration = 1

    def initial(self, previous: Tuning | None) -> Tuning:
        # Nothing here depends on the start, so a run without warm-up is a fixed Markov kernel.
        sampler = self.sampler
        tuning = Tuning(metric.initial_scale(sampler, self.dim), self._first_step, _INITIAL_STEPS)
        if self.may_correlate:
            tuning.scale = np.diag(tuning.scale)
        if previous is not None and previous.scale.shape == tuning.scale.shape:
            tuning.step_size, tuning.n_steps = previous.step_size, previous.n_steps
            if metric.metric_to_tune(sampler):
                tuning.scale = previous.scale
        tuning.step_size = sampler.step_size or tuning.step_size
        self._complete(tuning)
        return tuning

    def update(self, chain: Chain, block: Block, done: int) -> None:
        settled = self.sampler.step_size or self._update_step_size(chain, block, done)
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

    @property
    def _first_step(self) -> float:
        return self.dim**-0.5

    def _complete(self, tuning: Tuning) -> None:
        """Fill in the settings that only this kind of sampler has."""

    def _update_step_size(self, chain: Chain, block: Block, done: int) -> float:
        """Set the next step size to try, and return the best one so far."""
        tuning, notes = chain.tuning, chain.notes.setdefault("step_size", {})
        # Bold moves find the step's scale; later they would only bias its average low.
        gain = 20.0 if done <= max(0.2 * self.warmup, 2 * _MIN_WINDOW) else 6.0
        shortfall = self._shortfall(block)
        tuning.step_size, settled = match_acceptance(notes, tuning.step_size, shortfall, gain)
        return settled

    def _shortfall(self, block: Block) -> float:
        return self.sampler.target_acceptance - block.last("acceptance")

    def _close_window(self, tuning: Tuning, draws: list, gradients: list, walls: int) -> None:
        if metric.metric_to_tune(self.sampler):
            slopes = np.array(gradients) if self.sampler._uses_gradient else None
            scale = metric.estimate_scale(np.array(draws), slopes, tuning.scale)
            optional = self.may_correlate and scale.ndim == 2  # a checkpoint may hold a diagonal
            if optional and not metric.is_strongly_correlated(scale, tuning.scale):
                diagonal = metric.estimate_scale(np.array(draws), slopes, tuning.scale.diagonal())
                scale = np.diag(diagonal)
            if self.sampler.step_size is None:
                tuning.step_size *= metric.typical_size(tuning.scale) / metric.typical_size(scale)
            tuning.scale = scale

    def _hit_wall(self, block: Block) -> bool:
        return math.isinf(block.last("energy_error"))

    @property
    def _needs_windows(self) -> bool:
        return metric.metric_to_tune(self.sampler) is not None

    @cached_property
    def _window_ends(self) -> list[int]:
        """A window too short for an estimate runs on into the next."""
        ends = [round(share * self.warmup) for share in _WINDOW_ENDS]
        return [end for end in ends if self._needs_windows and end <= self.warmup - _MIN_WINDOW]

    @cached_property
    def _thinning(self) -> int:
        most_draws = max(_MAX_WINDOW_NUMBERS // self.dim, 4 * _MIN_WINDOW)
        return math.ceil(self.warmup / 2 / most_draws)


class TreeTuner(WindowedTuner):
    """For NUTS, which finds each trajectory's length itself."""

    @property
    def _first_step(self) -> float:
        return 0.25 * self.dim**-0.25

    def _complete(self, tuning: Tuning) -> None:
        tuning.max_depth = self.sampler.max_depth


@dataclass(frozen=True)
class TrajectoryTuner(WindowedTuner):
    """It also tunes the number of steps.

    speed: Hamiltonian dynamics' over these. At unit speed, times are √dim times as long.
    """

    speed: float = 1.0

    @property
    def _first_step(self) -> float:
        return 0.25 * self.dim**-0.25 * self.speed

    @property
    def _needs_windows(self) -> bool:
        return self.sampler.n_steps is None or super()._needs_windows

    def _complete(self, tuning: Tuning) -> None:
        tuning.n_steps = tuning.memory_steps = self.sampler.n_steps or tuning.n_steps
        tuning.jitter = self.sampler.n_steps is None

    def _shortfall(self, block: Block) -> float:
        # A wall ends a long trajectory at any step size, so it counts mildly.
        return 0.2 if self._hit_wall(block) else super()._shortfall(block)

    def _close_window(self, tuning: Tuning, draws: list, gradients: list, walls: int) -> None:
        super()._close_window(tuning, draws, gradients, walls)
        if self.sampler.n_steps is None:
            # A quarter period of the slowest oscillation makes draws independent.
            time = math.pi / 2 * metric.longest_reach(np.array(draws), tuning.scale) * self.speed
            # Trajectories that end at a wall would only be made finer, never longer.
            at_walls = walls > 0.05 * len(draws) * self._thinning
            most = tuning.n_steps if at_walls else min(4 * tuning.n_steps, MAX_TUNED_STEPS)
            tuning.n_steps = tuning.memory_steps = min(max(time / tuning.step_size, 2.0), most)


class LangevinTuner(TrajectoryTuner):
    """For MCLMC, which has no acceptance rate, so its step goes by the energy error."""

    def _complete(self, tuning: Tuning) -> None:
        super()._complete(tuning)
        tuning.jitter, tuning.energy_limit = False, energy_limit(self._energy_error)

    def _update_step_size(self, chain: Chain, block: Block, done: int) -> float:
        tuning, notes = chain.tuning, chain.notes.setdefault("step_size", {})
        target = self._energy_error
        tuning.step_size = match_energy_error(notes, tuning.step_size, block, target, memory=50)
        return tuning.step_size

    def _hit_wall(self, block: Block) -> bool:
        return block.last("divergences") > 0

    @property
    def _energy_error(self) -> float:
        return math.sqrt(self.dim * (self.sampler.energy_variance or ENERGY_VARIANCE))


def windowed_tuner(sampler: Sampler, dim: int, warmup: int) -> WindowedTuner:
    tuners: dict[str, Any] = {
        "random-walk": WindowedTuner,
        "hmc": TrajectoryTuner,
        "nuts": TreeTuner,
        "mams": partial(TrajectoryTuner, speed=math.sqrt(dim)),
        "mclmc": partial(LangevinTuner, speed=math.sqrt(dim)),
    }
    return tuners[sampler.name](sampler, dim, warmup)
