"""Everything a run has produced so far."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from credent._engines.chain import STATISTICS, Chain
from credent._sampling.methods import Sampler
from credent._sampling.task import Segment
from credent._sampling.trace import Trace
from credent._sampling.tuning.metric import inverse_mass_of
from credent._types import Array

_COUNTS = ("divergences", "gradients")


@dataclass
class History:
    """Each chain's rows are filled up to its own `iteration`.

    stats: (chain, iteration, statistic), warm-up first.
    draws: (chain, iteration, dim) for the last iterations: those after warm-up, and perhaps more.
    """

    chains: list[Chain]
    warmup: int
    stats: Array
    draws: Array

    @property
    def iterations(self) -> int:
        return self.stats.shape[1]

    @property
    def first_stored(self) -> int:
        return self.iterations - self.draws.shape[1]

    @property
    def furthest(self) -> int:
        return max(chain.iteration for chain in self.chains)

    def add(self, first: int, segments: list[Segment]) -> None:
        """Take the news of consecutive chains, from the one numbered `first`."""
        for index, (chain, stats, draws) in enumerate(segments, start=first):
            self.stats[index, chain.iteration - len(stats) : chain.iteration] = stats
            stored = chain.iteration - self.first_stored
            self.draws[index, stored - len(draws) : stored] = draws
        # Last and in one step, so that an interrupt leaves nothing half done.
        self.chains[first : first + len(segments)] = [segment.chain for segment in segments]

    def shortened_to(self, warmup: int) -> Self:
        """With less warm-up, which no chain has yet passed."""
        cut = warmup - self.warmup
        return type(self)(self.chains, warmup, self.stats[:, :cut], self.draws[:, :cut])

    def to_trace(self, sampler: Sampler) -> Trace:
        done = min(chain.iteration for chain in self.chains)
        warmup = min(self.warmup, done)
        kept_from = self.warmup - self.first_stored
        if done > self.warmup:
            draws = self.draws[:, kept_from : done - self.first_stored]
            stats = _by_name(self.stats[:, self.warmup : done])
        else:  # interrupted before every chain had a draw: their positions are the best there is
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
            warmup_draws=self.draws[:, : min(kept_from, max(done - self.first_stored, 0))]
            if kept_from or not self.first_stored
            else None,
            warmup_stats=_by_name(self.stats[:, :warmup]),
            partial=done < self.iterations,
        )

    def to_record(self) -> dict[str, Any]:
        return {**vars(self), "chains": [asdict(chain) for chain in self.chains]}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "chains": [Chain.from_record(chain) for chain in record["chains"]]})


def _by_name(stats: Array) -> dict[str, Array]:
    return {
        name: stats[..., column].astype(np.int64 if name in _COUNTS else np.float64)
        for column, name in enumerate(STATISTICS)
    }
