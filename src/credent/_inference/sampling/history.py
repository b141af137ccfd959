"""Everything a run has produced so far."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from credent._inference.engines.chain import STATISTICS, Chain
from credent._inference.sampling.methods import Sampler
from credent._inference.sampling.schedule import Phase
from credent._inference.sampling.task import Segment
from credent._inference.sampling.trace import Trace
from credent._inference.sampling.tuning.metric import inverse_mass_of
from credent._types import Array

_COUNTS = ("divergences", "gradients")


@dataclass
class History:
    """The chains, with their draws and statistics, each filled up to that chain's `iteration`.

    stats: (chain, iteration, statistic), warm-up first.
    draws: (chain, iteration, dim) for the last iterations: those after warm-up, and perhaps more.
    phases: those that have begun, if the run follows a schedule. Each one lengthens the warm-up.
    """

    chains: list[Chain]
    warmup: int
    stats: Array
    draws: Array
    phases: list[Phase] = field(default_factory=list)

    @property
    def iterations(self) -> int:
        return self.stats.shape[1]

    @property
    def first_stored(self) -> int:
        return self.iterations - self.draws.shape[1]

    def add(self, first: int, segments: list[Segment]) -> None:
        """Store the new iterations of consecutive chains, starting with chain number `first`."""
        for index, (chain, stats, draws) in enumerate(segments, start=first):
            self.stats[index, chain.iteration - len(stats) : chain.iteration] = stats
            stored = chain.iteration - self.first_stored
            self.draws[index, stored - len(draws) : stored] = draws
        # Last and in one step, so that an interrupt leaves nothing half done.
        self.chains[first : first + len(segments)] = [segment.chain for segment in segments]

    def with_phase(self, phase: Phase) -> Self:
        """Return a history with room for another phase.

        Of all the weighted phases, only the `late_iterations` of the last one keep their draws.
        """
        n_warmup_draws = self.warmup - self.first_stored
        if phase.kind == "draws":
            # A resumed checkpoint may have reserved room for another number of draws.
            room = [(0, 0), (0, phase.iterations), (0, 0)]
            stats = np.pad(self.stats[:, : self.warmup], room)
            draws = np.pad(self.draws[:, :n_warmup_draws], room)
            return type(self)(self.chains, self.warmup, stats, draws, [*self.phases, phase])
        added, draws, stored = phase.iterations, self.draws, phase.iterations
        if phase.is_weighted:
            draws, stored = draws[:, n_warmup_draws:], phase.late_iterations
        stats = np.pad(self.stats, [(0, 0), (0, added), (0, 0)])
        draws = np.pad(draws, [(0, 0), (0, stored), (0, 0)])
        return type(self)(self.chains, self.warmup + added, stats, draws, [*self.phases, phase])

    def to_trace(self, sampler: Sampler) -> Trace:
        done = min(chain.iteration for chain in self.chains)
        warmup = min(self.warmup, done)
        kept_from = self.warmup - self.first_stored
        if done > self.warmup:
            draws = self.draws[:, kept_from : done - self.first_stored]
            stats = _by_name(self.stats[:, self.warmup : done])
        else:  # interrupted before every chain had a draw: return their current positions
            draws = np.array([[chain.position] for chain in self.chains], dtype=self.draws.dtype)
            latest = [max(chain.iteration - 1, 0) for chain in self.chains]
            stats = _by_name(self.stats[np.arange(len(latest)), latest, None])
            stats["potential_energy"] = np.array([[-chain.logp] for chain in self.chains])
        tunings = [chain.tuning for chain in self.chains]
        settings = {
            "step_size": np.array([tuning.step_size for tuning in tunings]),
            "inverse_mass": np.array([inverse_mass_of(tuning) for tuning in tunings]),
        }
        if hasattr(sampler, "n_steps"):
            settings["n_steps"] = np.array([tuning.n_steps for tuning in tunings])
        return Trace(
            draws,
            stats,
            sampler.name,
            settings,
            warmup_draws=self._warmup_draws(done),
            warmup_stats=_by_name(self.stats[:, :warmup]),
            partial=done < self.iterations,
        )

    def _warmup_draws(self, done: int) -> Array | None:
        """Return the stored warm-up draws. In a run with phases, those of the last weighted one."""
        if weighted := [phase for phase in self.phases if phase.is_weighted]:
            return self.draws[:, : weighted[-1].late_iterations]
        return None if self.first_stored or self.phases else self.draws[:, : min(self.warmup, done)]

    def to_record(self) -> dict[str, Any]:
        parts = {"chains": list(map(asdict, self.chains)), "phases": list(map(asdict, self.phases))}
        return vars(self) | parts

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        chains = list(map(Chain.from_record, record["chains"]))
        return cls(**{**record, "chains": chains, "phases": [Phase(**x) for x in record["phases"]]})


def _by_name(stats: Array) -> dict[str, Array]:
    return {
        name: stats[..., column].round().astype(np.int64)
        if name in _COUNTS
        else stats[..., column].copy()
        for column, name in enumerate(STATISTICS)
    }
