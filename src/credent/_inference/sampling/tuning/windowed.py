"""Warm-up for any density: the step after each iteration, metric and length after each window."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from credent._inference.engines.chain import STATISTICS, Block, Chain, Tuning
from credent._inference.sampling.methods import Sampler
from credent._inference.sampling.tuning import metric
from credent._models.compiled.core import load_core
from credent._types import Array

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
    forgives_walls = False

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

    def span_from(self, iteration: int) -> tuple[Any, int]:
        tuner = load_core().Tuner() if self.sampler.step_size else self._step_tuner()
        return tuner, next(end for end in [*self._window_ends, self.warmup] if end > iteration)

    def review(self, chain: Chain, block: Block) -> None:
        done = chain.iteration
        if done == self.warmup:
            self._settle_step(chain)
        if not self._window_ends or done > self._window_ends[-1]:
            return
        kept = np.arange(done - len(block.draws) + 1, done + 1) % self._thinning == 0
        earlier: dict[str, Any] = {"draws": [], "gradients": [], "walls": 0} | chain.window
        chain.window = {
            "draws": [*earlier["draws"], *block.draws[kept]],
            "gradients": [*earlier["gradients"], *block.gradients[kept]],
            "walls": earlier["walls"] + int(self._hit_wall(block.stats).sum()),
        }
        if done in self._window_ends and len(chain.window["draws"]) >= _MIN_WINDOW:
            self._settle_step(chain)
            self._close_window(chain.tuning, **chain.window)
            chain.forget()

    @property
    def _first_step(self) -> float:
        return self.dim**-0.5

    def _complete(self, tuning: Tuning) -> None:
        """Fill in the settings that only this kind of sampler has."""

    def _step_tuner(self) -> Any:
        bold_until = max(self.warmup // 5, 2 * _MIN_WINDOW)
        target = self.sampler.target_acceptance
        return load_core().AcceptanceTuner(target, bold_until, self.forgives_walls)

    def _settle_step(self, chain: Chain) -> None:
        if "average" in chain.notes:
            chain.tuning.step_size = math.exp(chain.notes["average"])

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

    def _hit_wall(self, stats: Array) -> Array:
        return np.isinf(stats[:, STATISTICS.index("energy_error")])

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
    forgives_walls = True

    @property
    def _first_step(self) -> float:
        return 0.25 * self.dim**-0.25 * self.speed

    @property
    def _needs_windows(self) -> bool:
        return self.sampler.n_steps is None or super()._needs_windows

    def _complete(self, tuning: Tuning) -> None:
        tuning.n_steps = tuning.memory_steps = self.sampler.n_steps or tuning.n_steps
        tuning.jitter = self.sampler.n_steps is None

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
        tuning.jitter, tuning.energy_limit = False, load_core().energy_limit(self._energy_error)

    def _step_tuner(self) -> Any:
        return load_core().EnergyTuner(self._energy_error)

    def _hit_wall(self, stats: Array) -> Array:
        return stats[:, STATISTICS.index("divergences")] > 0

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
