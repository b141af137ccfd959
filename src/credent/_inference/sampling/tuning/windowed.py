"""Warm-up for any density, in expanding windows as in Stan.

The step size is adapted after each iteration. The metric and the trajectory's length are adapted
after each window.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from credent._inference.engines.chain import MAX_BUFFERED_VALUES, STATISTICS, Block, Chain, Tuning
from credent._inference.sampling.methods import Sampler
from credent._inference.sampling.tuning import metric
from credent._models.compiled.core import load_core
from credent._types import Array

ENERGY_VARIANCE = 5e-4  # MCLMC's default target, per dimension; docs/samplers.md gives its bias
INITIAL_STEPS = 12  # in a trajectory, until the first window ends
MAX_TUNED_STEPS = 1024  # the same as NUTS takes at its default depth
WINDOW_ENDS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.85)  # shares of warm-up; the rest tunes the step size
MIN_WINDOW = 10  # draws, to estimate a metric from


@dataclass(frozen=True)
class WindowedTuner:
    """Tunes the metric, and the step size by the acceptance rate. A random walk needs no more.

    may_become_dense: hold the metric as a matrix, which is diagonal unless correlations are strong.
    tolerates_walls: whether leaving the support counts only mildly against the step size.
    """

    sampler: Any
    dim: int
    warmup: int
    may_become_dense: bool = False
    tolerates_walls = False

    def initial(self, previous: Tuning | None) -> Tuning:
        # Nothing here depends on the start, so a run without warm-up is a fixed Markov kernel.
        sampler = self.sampler
        tuning = Tuning(metric.initial_scale(sampler, self.dim), self._first_step, INITIAL_STEPS)
        if self.may_become_dense:
            tuning.scale = np.diag(tuning.scale)
        if previous is not None and previous.scale.shape == tuning.scale.shape:
            tuning.step_size, tuning.n_steps = previous.step_size, previous.n_steps
            if metric.metric_to_tune(sampler):
                tuning.scale = previous.scale
        tuning.step_size = sampler.step_size or tuning.step_size
        self._complete(tuning)
        return tuning

    def core_tuner(self, iteration: int) -> tuple[Any, int]:
        tuner = load_core().Tuner() if self.sampler.step_size else self._step_tuner()
        return tuner, next(end for end in [*self._window_ends, self.warmup] if end > iteration)

    def update(self, chain: Chain, block: Block) -> None:
        done = chain.iteration
        if done == self.warmup:
            self._use_average_step(chain)
        if not self._window_ends or done > self._window_ends[-1]:
            return
        kept = np.arange(done - len(block.draws) + 1, done + 1) % self._thinning == 0
        earlier: dict[str, Any] = {"draws": [], "gradients": [], "walls": 0} | chain.window
        chain.window = {
            "draws": [*earlier["draws"], *block.draws[kept]],
            "gradients": [*earlier["gradients"], *block.gradients[kept]],
            "walls": earlier["walls"] + int(self._hit_wall(block.stats).sum()),
        }
        if done in self._window_ends and len(chain.window["draws"]) >= MIN_WINDOW:
            self._use_average_step(chain)
            self._close_window(chain.tuning, **chain.window)
            chain.clear_tuner_state()

    @property
    def _first_step(self) -> float:
        return self.dim**-0.5

    def _complete(self, tuning: Tuning) -> None:
        """Fill in the settings that only this kind of sampler has."""

    def _step_tuner(self) -> Any:
        fast_until = max(self.warmup // 5, 2 * MIN_WINDOW)
        target = self.sampler.target_acceptance
        return load_core().AcceptanceTuner(target, fast_until, self.tolerates_walls)

    def _use_average_step(self, chain: Chain) -> None:
        if "average" in chain.notes:
            chain.tuning.step_size = math.exp(chain.notes["average"])

    def _close_window(self, tuning: Tuning, draws: list, gradients: list, walls: int) -> None:
        if metric.metric_to_tune(self.sampler):
            used_gradients = np.array(gradients) if self.sampler._uses_gradient else None
            scale = metric.estimate_scale(np.array(draws), used_gradients, tuning.scale)
            optional = self.may_become_dense and scale.ndim == 2  # a checkpoint may hold a diagonal
            if optional and not metric.is_strongly_correlated(scale, tuning.scale):
                diagonal = metric.estimate_scale(
                    np.array(draws), used_gradients, tuning.scale.diagonal()
                )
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
        """The iterations that end a window. One too short for an estimate joins the next."""
        ends = [round(share * self.warmup) for share in WINDOW_ENDS]
        return [end for end in ends if self._needs_windows and end <= self.warmup - MIN_WINDOW]

    @cached_property
    def _thinning(self) -> int:
        max_draws = max(MAX_BUFFERED_VALUES // self.dim, 4 * MIN_WINDOW)
        return math.ceil(self.warmup / 2 / max_draws)


class TreeTuner(WindowedTuner):
    """For NUTS, which finds each trajectory's length itself."""

    @property
    def _first_step(self) -> float:
        return 0.25 * self.dim**-0.25

    def _complete(self, tuning: Tuning) -> None:
        tuning.max_depth = self.sampler.max_depth


@dataclass(frozen=True)
class TrajectoryTuner(WindowedTuner):
    """For HMC and MAMS. It also tunes the number of steps.

    time_scale: how much longer a path takes than under Hamiltonian dynamics: √dim at unit speed.
    """

    time_scale: float = 1.0
    tolerates_walls = True

    @property
    def _first_step(self) -> float:
        return 0.25 * self.dim**-0.25 * self.time_scale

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
            time = math.pi / 2 * metric.largest_sd(np.array(draws), tuning.scale) * self.time_scale
            # Trajectories that end at a wall would only be made finer, never longer.
            at_walls = walls > 0.05 * len(draws) * self._thinning
            max_steps = tuning.n_steps if at_walls else min(4 * tuning.n_steps, MAX_TUNED_STEPS)
            tuning.n_steps = tuning.memory_steps = min(max(time / tuning.step_size, 2.0), max_steps)


class LangevinTuner(TrajectoryTuner):
    """For MCLMC, which has no acceptance rate, so its step size is tuned by the energy error."""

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
        "mams": partial(TrajectoryTuner, time_scale=math.sqrt(dim)),
        "mclmc": partial(LangevinTuner, time_scale=math.sqrt(dim)),
    }
    return tuners[sampler.name](sampler, dim, warmup)
