"""The transitions of cpp/transitions.hpp, for a batch, with masks in place of branches."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import torch
from torch import Tensor

from credent._inference.engines.pytorch.buffers import Buffers
from credent._inference.engines.pytorch.dynamics import (
    BatchDensity,
    assign,
    hamiltonian_kick,
    leapfrog,
    microcanonical_kick,
    normalise,
)
from credent._inference.engines.pytorch.random import normal, uniform


class Transition(Protocol):
    """An iteration as three kernels, each of which can be captured as a CUDA graph."""

    def begin(self) -> None: ...

    def step(self) -> None:
        """One gradient for all. A chain that has taken its steps stands still, stream included."""

    def finish(self) -> None:
        """Leave the draw in the buffers' `point`, and record its statistics."""


class AdjustedTrajectory:
    """A fresh velocity, a trajectory and an accept test: MAMS at unit speed, or else HMC."""

    def __init__(self, density: BatchDensity, chains: Buffers, *, unit_speed: bool) -> None:
        self._density, self._chains, self._unit_speed = density, chains, unit_speed
        self._proposal = chains.new_point()
        self._taken, self._error = chains.zeros(), chains.zeros()

    def begin(self) -> None:
        chains = self._chains
        noise = normal(chains.stream, chains.dim)
        chains.velocity.copy_(normalise(noise) if self._unit_speed else noise)
        for proposed, current in zip(self._proposal, chains.point, strict=True):
            proposed.copy_(current)
        self._taken.zero_()
        self._error.zero_()

    def step(self) -> None:
        chains = self._chains
        moving = (self._taken < chains.steps) & (self._error <= chains.energy_limit)
        kick = microcanonical_kick if self._unit_speed else hamiltonian_kick
        end, velocity, error = leapfrog(
            self._density, kick, self._proposal, chains.velocity, chains.metric, chains.step_size
        )
        self._proposal.move_to(end, moving)
        assign(chains.velocity, velocity, moving & error.isfinite())
        assign(self._error, self._error + error, moving)
        self._taken.add_(moving)

    def finish(self) -> None:
        chains, error = self._chains, self._error
        diverged = error > chains.energy_limit
        acceptance = torch.exp(-error.clamp(min=0)) * ~diverged
        chains.point.move_to(self._proposal, uniform(chains.stream, 1) < acceptance)
        chains.report(
            acceptance=acceptance, divergences=diverged, gradients=self._taken, energy_error=error
        )


class MicrocanonicalLangevin:
    """MCLMC. The acceptance is the share of steps not undone, and the energy error their RMS.

    A large but finite energy error shortens the next few steps, through the factor `brake`.
    """

    def __init__(self, density: BatchDensity, chains: Buffers) -> None:
        self._density, self._chains = density, chains
        self._taken, self._kept, self._squared_errors = (chains.zeros() for _ in range(3))
        self._brake = chains.zeros()

    def begin(self) -> None:
        for total in (self._taken, self._kept, self._squared_errors):
            total.zero_()
        self._brake.fill_(1)
        self._refresh(undone=torch.zeros_like(self._taken, dtype=torch.bool))

    def step(self) -> None:
        chains, point = self._chains, self._chains.point
        moving = self._taken < chains.steps
        end, velocity, error = leapfrog(
            self._density,
            microcanonical_kick,
            point,
            chains.velocity,
            chains.metric,
            self._brake * chains.step_size,
        )
        kept = moving & (error.abs() <= chains.energy_limit)
        point.move_to(end, kept)
        assign(chains.velocity, velocity, kept)
        assign(self._squared_errors, self._squared_errors + error.square(), kept)
        self._sample_gradient()
        self._taken.add_(moving)
        self._kept.add_(kept)
        self._adjust_brake(error.abs(), kept)
        self._refresh(undone=moving & ~kept)

    def finish(self) -> None:
        self._chains.report(
            acceptance=self._kept / self._taken,
            divergences=self._taken - self._kept,
            gradients=self._taken,
            energy_error=torch.sqrt(self._squared_errors / self._kept.clamp(min=1)),
        )

    def _sample_gradient(self) -> None:
        """Record gradients at even intervals: each slot is overwritten until its time passes."""
        chains, count = self._chains, self._chains.gradients.shape[1]
        ends = chains.steps * torch.arange(1, count + 1, device=chains.steps.device)
        following = ends > self._taken * count
        assign(chains.gradients, chains.point.gradient[:, None], following[..., None])

    def _adjust_brake(self, error: Tensor, kept: Tensor) -> None:
        brake, strained = self._brake, error > self._chains.energy_limit / 10
        if_kept = torch.where(strained, 0.85 * brake, 1.02 * brake).clamp(max=1)
        assign(brake, if_kept.where(kept, brake / 2), error.isfinite())

    def _refresh(self, undone: Tensor) -> None:
        """Refresh the velocity: partly a few times per memory time, fully after an undone step."""
        chains = self._chains
        interval, left = torch.ceil(chains.memory_steps / 4), chains.steps - self._taken
        due = undone | ((self._taken % interval == 0) & (left > 0))
        memory_times = torch.minimum(interval, left) / chains.memory_steps
        noise = normal(chains.stream, chains.dim, used=due)
        stirred = chains.velocity + torch.sqrt(torch.expm1(2 * memory_times) / chains.dim) * noise
        assign(chains.velocity, normalise(noise.where(undone, stirred)), due)


TRANSITIONS: dict[str, Callable[[BatchDensity, Buffers], Transition]] = {
    "mclmc": MicrocanonicalLangevin,
    "mams": partial(AdjustedTrajectory, unit_speed=True),
    "hmc": partial(AdjustedTrajectory, unit_speed=False),
}
