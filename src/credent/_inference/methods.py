"""The settings of each method. Whatever is left as None is tuned during warm-up.

A sampler also supplies, privately, its tuner, its budget and the reading of its statistics.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from credent._checks import check_choice, check_count, check_fraction, check_positive
from credent._inference.plan import Plan, Workload
from credent._inference.tuning import Tuner
from credent._inference.tuning.ensemble import N_STEPS, EnsembleTuner
from credent._inference.tuning.mini_batch import MiniBatchTuner
from credent._inference.tuning.timetable import Even
from credent._inference.tuning.windowed import (
    LangevinTuner,
    TrajectoryTuner,
    TreeTuner,
    WindowedTuner,
)
from credent._model import Model
from credent._types import Array

MAX_STEPS = 2**30
MAX_TREE_DEPTH = 20


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """What all samplers share.

    step_size: in the coordinates that the metric whitens.
    inverse_mass: (dim,) or (dim, dim), ideally the posterior's covariance.
    metric: what to tune if `inverse_mass` is not given: "diagonal", "dense" or "identity".
        "auto" is "diagonal", or Kronecker-factored for MCLMC in an estimator. With a fixed
        `step_size` it is "identity", so that the step means what it says.
    """

    name: ClassVar[str]
    _uses_gradient: ClassVar[bool] = True
    _fewest_dimensions: ClassVar[int] = 1
    _usual_iterations: ClassVar[int] = 500
    # What diverges: whole trajectories, or single steps. Then how to take smaller steps.
    _diverging: ClassVar[tuple[str, str]] = (
        "draws",
        "a target_acceptance nearer to 1 in the method's settings",
    )

    step_size: float | None = None
    inverse_mass: ArrayLike | None = None
    metric: str = "auto"

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, ("auto", "diagonal", "dense", "identity"))
        for name, value in vars(self).items():
            if value is not None and name in _CHECKS:
                _CHECKS[name](name, value)

    def _tuner(self, dim: int, warmup: int) -> Tuner:
        return WindowedTuner(self, dim, warmup)

    def _network_tuner(
        self, model: Model, workload: Workload, warmup: int, may_descend: bool
    ) -> Tuner | None:
        """One that finds its own way from a random start, if this sampler has such."""
        return None

    def _plan(self, workload: Workload) -> Plan:
        """For a network on the kernel."""
        length = workload.effort * self._usual_iterations
        warmup = length / 4 if workload.warm else length
        return Plan(self, 4, max(20, round(warmup)), max(4, round(length)))

    def _autograd_plan(self) -> Plan:
        """A gradient through autograd costs a hundred of the kernel's."""
        return Plan(self, 4, 200, 200)

    def _progress_note(self, acceptance: Array) -> str:
        return f", acceptance {acceptance.mean():.2f}"

    def _diverging_shares(self, stats: dict[str, Array]) -> Array:
        """(chain,)."""
        return np.mean(stats["divergences"] > 0, axis=1)


@dataclass(frozen=True, kw_only=True)
class RandomWalk(Sampler):
    """Metropolis with a Gaussian proposal of sd `step_size`. It needs no gradient."""

    name = "random-walk"
    _uses_gradient = False
    _usual_iterations = 10_000
    target_acceptance: float = 0.3


@dataclass(frozen=True, kw_only=True)
class HMC(Sampler):
    """Hamiltonian Monte Carlo (Neal, arXiv 1206.1901). A tuned `n_steps` is jittered."""

    name = "hmc"
    n_steps: int | None = None
    target_acceptance: float = 0.8

    def _tuner(self, dim: int, warmup: int) -> Tuner:
        return TrajectoryTuner(self, dim, warmup)


@dataclass(frozen=True, kw_only=True)
class NUTS(Sampler):
    """The multinomial no-U-turn sampler (Betancourt, arXiv 1701.02434)."""

    name = "nuts"
    max_depth: int = 10
    target_acceptance: float = 0.8

    def _tuner(self, dim: int, warmup: int) -> Tuner:
        return TreeTuner(self, dim, warmup)


@dataclass(frozen=True, kw_only=True)
class MAMS(Sampler):
    """Metropolis-adjusted microcanonical sampling (arXiv 2503.01707). It is exact."""

    name = "mams"
    _fewest_dimensions = 2
    n_steps: int | None = None
    target_acceptance: float = 0.9

    def _tuner(self, dim: int, warmup: int) -> Tuner:
        return TrajectoryTuner(self, dim, warmup, speed=math.sqrt(dim))


@dataclass(frozen=True, kw_only=True)
class MCLMC(Sampler):
    """Microcanonical Langevin Monte Carlo (arXiv 2303.18221). It has no accept test.

    n_steps: the steps between draws, over which the velocity also loses its memory.
    energy_variance: a step's squared energy error per dimension, on average. It sets the bias.
    """

    name = "mclmc"
    _fewest_dimensions = 2
    _diverging = ("steps", "method=MCLMC(energy_variance=1e-5)")
    n_steps: int | None = None
    energy_variance: float | None = None

    def _tuner(self, dim: int, warmup: int) -> Tuner:
        return LangevinTuner(self, dim, warmup, speed=math.sqrt(dim))

    def _network_tuner(
        self, model: Model, workload: Workload, warmup: int, may_descend: bool
    ) -> Tuner | None:
        if self.metric == "dense":
            return None
        recipe = workload.recipe
        shares = may_descend * recipe.descent_share, (not workload.warm) * recipe.held_share
        timetable = Even(warmup, self.n_steps or N_STEPS, *shares, recipe)
        tuner = MiniBatchTuner if workload.mini_batch else EnsembleTuner
        return tuner(self, model, workload, timetable)

    def _plan(self, workload: Workload) -> Plan:
        n_rows, recipe = workload.n_rows, workload.recipe
        # Small tables settle early, and the time is better spent on draws.
        warmup, draws = (40, 100) if n_rows < recipe.small_table else (60, 40)
        if workload.warm:
            warmup, draws = 24, draws // 2
        # A short run has fewer iterations, since each also costs time in Python.
        shortening = min(max(workload.steps / (warmup + draws) / 32, 0.5), 1.0)
        warmup, draws = round(shortening * warmup), round(shortening * draws)
        per_block = min(max(round(workload.steps / (warmup + draws) / 4), 1), MAX_STEPS // 4)
        sampler = replace(self, n_steps=self.n_steps or 4 * per_block)
        return Plan(sampler, 8 if n_rows < recipe.large_table else 4, warmup, draws)

    def _autograd_plan(self) -> Plan:
        return Plan(replace(self, n_steps=self.n_steps or 32), 4, 50, 50)

    def _progress_note(self, acceptance: Array) -> str:
        return ""

    def _diverging_shares(self, stats: dict[str, Array]) -> Array:
        return stats["divergences"].sum(axis=1) / np.maximum(stats["gradients"].sum(axis=1), 1)


@dataclass(frozen=True, kw_only=True)
class Laplace:
    """A Gaussian around the posterior's mode.

    curvature: "gauss-newton", or "hessian" for the exact second derivatives.
    covariance: "full", "diagonal", "last-layer", or for a PyTorch module "kronecker".
    predictive: "linearised", or "sampled" to push weight draws through the network itself.
    """

    name: ClassVar[str] = "laplace"
    curvature: str = "gauss-newton"
    covariance: str = "full"
    predictive: str = "linearised"

    def __post_init__(self) -> None:
        check_choice("curvature", self.curvature, ("gauss-newton", "hessian"))
        check_choice("covariance", self.covariance, ("full", "diagonal", "last-layer", "kronecker"))
        check_choice("predictive", self.predictive, ("linearised", "sampled"))


SAMPLERS: dict[str, type[Sampler]] = {
    sampler.name: sampler for sampler in (MCLMC, MAMS, NUTS, HMC, RandomWalk)
}


def as_sampler(method: Any) -> Sampler:
    if isinstance(method, Sampler):
        return method
    return SAMPLERS[check_choice("method", method, SAMPLERS)]()


def _check_at_most(name: str, value: Any, maximum: int) -> None:
    if check_count(name, value) > maximum:
        raise ValueError(f"{name} must be at most {maximum:,}; got {value!r}.")


_CHECKS: dict[str, Any] = {
    "step_size": check_positive,
    "energy_variance": check_positive,
    "target_acceptance": check_fraction,
    "n_steps": lambda name, value: _check_at_most(name, value, MAX_STEPS),
    "max_depth": lambda name, value: _check_at_most(name, value, MAX_TREE_DEPTH),
}
