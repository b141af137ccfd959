"""Running MCLMC on a network through the phases of its warm-up schedule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from credent._inference.engines.chain import STATISTICS, Chain
from credent._inference.sampling.driver import Stage
from credent._inference.sampling.history import History
from credent._inference.sampling.schedule import Phase, Schedule
from credent._inference.sampling.tuning.ensemble import EnsembleTuner
from credent._models.compiled.density import NetworkDensity
from credent._models.data import UNWEIGHTED


@dataclass(frozen=True, eq=False)
class Phases:
    """Yields a run's stages. In the rounds, chain i uses weighting i, modulo their number."""

    tuner: EnsembleTuner
    schedule: Schedule
    density: NetworkDensity

    def __call__(self, history: History) -> Iterator[Stage]:
        """Each stage must be run before the next is asked for. A resumed run skips those done."""
        start = 0
        for number in count():
            if number == len(history.phases):
                done = self._with_losses(history)
                history = replace(history, phases=done).with_phase(self.schedule.after(done))
            phase = history.phases[number]
            tuner, stop = replace(self.tuner, phase=phase, start=start), start + phase.iterations
            history.chains = [
                self._prepared(chain, index, tuner) if chain.iteration < stop else chain
                for index, chain in enumerate(history.chains)
            ]
            yield Stage(history, tuner, stop)
            start = stop
            if phase.kind == "draws":
                return

    def _prepared(self, chain: Chain, index: int, tuner: EnsembleTuner) -> Chain:
        weightings, weighting = self.density.data.weightings, UNWEIGHTED
        if weightings is not None and tuner.phase.is_weighted:
            weighting = index % weightings.shape[1]
        chain = chain.copy()
        leaves_batches = chain.tuning.mini_batch and not tuner.phase.mini_batch
        if weighting != chain.tuning.weighting or leaves_batches:
            found = self.density.weighted_logp_and_grad(chain.position, weighting)
            chain.logp, chain.gradient, chain.tuning.weighting = *found, weighting
        tuner.prepare(chain)
        return chain

    def _with_losses(self, history: History) -> list[Phase]:
        """Return the phases so far, with the `losses` of the one that has just ended filled in."""
        if not history.phases:
            return []
        phase = history.phases[-1]
        late = np.arange(history.warmup - phase.late_iterations, history.warmup)
        energy = history.stats[:, late, STATISTICS.index("potential_energy")]
        of_prior = self.tuner.model.prior.log_density(history.draws[:, late - history.first_stored])
        totals = np.array([[self._total_weights[x.tuning.weighting]] for x in history.chains])
        losses = np.mean((energy + of_prior) / totals, axis=0)
        return [*history.phases[:-1], replace(phase, losses=losses.tolist())]

    @cached_property
    def _total_weights(self) -> dict[int, float]:
        """The weighted number of values that a chain is fitted to, by its weighting."""
        data = self.density.data
        by_row = np.sum(~np.isnan(data.targets) * data.fields.get("weights", 1), axis=1)
        totals = {UNWEIGHTED: by_row.sum() or 1.0}
        if data.weightings is not None:
            totals |= {i: by_row[is_in].sum() or 1.0 for i, is_in in enumerate(data.weightings.T)}
        return totals
