"""The end of an automatic fit, once more work no longer improves its held-out rows."""

from dataclasses import dataclass, replace

import numpy as np

from credent._models import Continuous
from credent._sampling.history import History
from credent._sampling.tuning import Tuner
from credent._sampling.tuning.ensemble import EnsembleTuner
from credent._sampling.tuning.holding_out import HoldingOut
from credent._sampling.tuning.timetable import Doubling
from credent._types import Array

TINY = 1e-12
PLAIN_MEAN = 0.8  # its mean absolute error, in sds of a normal target


@dataclass(frozen=True, eq=False)
class Stopping:
    """It reads only the draws, so a run stops at the same place wherever and however it runs."""

    ensemble: EnsembleTuner
    holding_out: HoldingOut
    longest: Doubling

    @property
    def timetables(self) -> dict[int, Doubling]:
        """Those that a run may end with, by their warm-up, from the shortest."""
        each = map(self.longest.ending_after, range(2, self.longest.rounds + 1))
        return {timetable.warmup: timetable for timetable in each}

    def tuner(self, warmup: int) -> Tuner:
        timetable = self.timetables[warmup]
        ensemble = replace(self.ensemble, timetable=timetable)
        return replace(self.holding_out, tuner=ensemble, iterations=timetable.scored.stop)

    def review_at(self, warmup: int) -> int:
        """An iteration before its last round ends, so that the tuner learns of it in time."""
        return self.timetables[warmup].scored.stop - 1

    def is_enough(self, history: History, warmup: int) -> bool:
        """Whether this warm-up's last round has gained too little on the one before."""
        last, recipe = self.timetables[warmup], self.ensemble.workload.recipe
        error = self._errors(history, last)
        overfit = np.median(error / self._errors(history, last, seen=True))

        def gain(rounds: int) -> float:
            """The mean over so many of the latest."""
            earlier = self._errors(history, last.ending_after(last.rounds - rounds))
            return float(np.mean(np.log(earlier / error))) / rounds

        # Where the error is not mostly noise, a pause in the gains is more likely a plateau.
        if last.descent_steps and overfit > recipe.overfitted_beyond:
            return False
        if isinstance(self.ensemble.model.family, Continuous):
            targets = np.concatenate([rows.targets for rows in self.holding_out.watched])
            sds = np.median(error / (np.nanstd(targets, axis=0) + TINY))
            if sds < recipe.precise_below:
                return False
            if overfit > recipe.patient_beyond and (
                sds > PLAIN_MEAN or (last.rounds > 2 and gain(2) > recipe.least_gain)
            ):
                return False
        return gain(1) < recipe.least_gain

    def _errors(self, history: History, timetable: Doubling, seen: bool = False) -> Array:
        """(target,), over the chains' own folds, or over the next ones, which they have `seen`."""
        draws = history.draws[:, np.array(timetable.scored[:-1]) - history.first_stored]
        errors = [self.holding_out.errors(own, chain + seen) for chain, own in enumerate(draws)]
        return np.concatenate(errors).mean(axis=0) + TINY
