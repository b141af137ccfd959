"""What a batch promises, and how much would be left to gain."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from credent._design.acquisition import Improvement, front_of
from credent._design.batch import new_acquisition
from credent._design.choosing import Choice
from credent._design.goals import Goals
from credent._design.quantities import QuantitySurrogate
from credent._design.sizes import MAX_MEASURED_ROWS
from credent._design.tail import tail_gains
from credent._types import Array

N_GAIN_DRAWS = 4000  # of the mixture of the model's gains and the tail's
# The quantile that is reported as the optimistic gain. It is no confidence level: a model cannot
# know of a peak that no result has come near.
OPTIMISTIC_QUANTILE = 0.95
SMALL_GAIN = 0.05  # of the measured values' range, or of the hypervolume; less is worth stopping at


class RemainingGain(NamedTuple):
    """Gains over the best so far: in the target's units, or as shares of the hypervolume.

    expected: the mean gain of the best candidate.
    upper_bound: an optimistic figure for that gain, with no stated rate of holding.
    of_batch: the mean gain of the best pick.
    is_small: whether even the upper bound is too little to go on for.
    """

    expected: float
    upper_bound: float
    of_batch: float
    is_small: bool


def _distances_by_spelling(name: str, labels: pd.Series, label: Any) -> Array:
    return (labels != label).to_numpy(dtype=float)


@dataclass(frozen=True, eq=False)
class Outlook:
    """A chosen batch beside the results so far. Draws are (draw, row, output).

    results: what was observed at the model's rows, with a column for each output. If the model
        `averages`, they are its predictions.
    unexplained: the share of the first output's variance that the model missed in held-out rows.
    bounds: the lowest and highest possible value of the first output.
    label_distances: given an input's name, some labels and one more, returns their distances from
        it: 0 for the same level in any spelling, up to 1 for an unrelated one.
    all_results: what was observed of every target.
    inside_only: the outlook by a model of the rows inside the space alone, if that model predicts
        them better. Related rows on another scale would otherwise inflate the remaining gain.
    """

    choice: Choice
    results: pd.DataFrame
    unexplained: float = 0.0
    bounds: tuple[float, float] = (-np.inf, np.inf)
    label_distances: Callable[[str, pd.Series, Any], Array] = _distances_by_spelling
    all_results: pd.DataFrame | None = None
    inside_only: "Outlook | None" = None

    @property
    def goals(self) -> Goals:
        return self.choice.state.goals

    @property
    def names(self) -> list[str]:
        return list(self.results)

    @property
    def averages(self) -> bool:
        """Whether the outputs are means and quantiles over the inputs' variation."""
        return isinstance(model := self.choice.state.model, QuantitySurrogate) and model.varies

    @cached_property
    def pick_draws(self) -> Array:
        return self.choice.state.model.values(self.choice.picks)

    @cached_property
    def candidate_draws(self) -> Array:
        return self.choice.state.model.values(self.choice.candidates)

    @cached_property
    def rows_inside(self) -> pd.DataFrame:
        """The finished design points inside the space, with the index of their `results`."""
        state = self.choice.state
        return state.design_points.set_axis(self.results.index)[state.counts]

    @cached_property
    def measured_draws(self) -> Array:
        """The draws at the latest of the `rows_inside`."""
        if self.rows_inside.empty:
            return self.pick_draws[:, :0]
        return self.choice.state.model.values(self.rows_inside.iloc[-MAX_MEASURED_ROWS:])

    @property
    def chances(self) -> dict[str, Array]:
        """Each pick's probability of meeting the limits and of not failing, where they apply."""
        state, chances = self.choice.state, {}
        if self.goals.limits and isinstance(state.model, QuantitySurrogate):
            chances["p_in_limits"] = state.model.probability(self.choice.picks, self.goals)
        elif self.goals.limits:
            chances["p_in_limits"] = self.goals.are_met(self.pick_draws).mean(axis=0)
        if state.success:
            chances["p_success"] = state.success.values(self.choice.picks).mean(axis=(0, 2))
        return chances

    @cached_property
    def has_best(self) -> bool:
        """Whether some result inside the space is likely to meet the limits."""
        return not self.goals.explores and bool(np.mean(self._volume() > 0) >= 0.5)

    @property
    def front(self) -> pd.DataFrame:
        """The Pareto front of the results inside the space that meet the limits."""
        results = self.results[self.choice.state.counts]
        utilities = self.goals.utilities(values := results.to_numpy(dtype=float))
        return results[
            front_of(utilities, self.goals.are_met(values) & ~np.isnan(utilities).any(1))
        ]

    def remaining_gain(self) -> RemainingGain:
        """Estimate how far the candidates could improve on the best so far. It needs `has_best`."""
        gain = self._remaining_gain
        if self.inside_only is None or not self.inside_only.has_best:
            return gain
        # A few rows alone can miss what the related ones show, so both must agree to stop.
        alone = self.inside_only.remaining_gain()
        return min(gain, alone._replace(is_small=alone.is_small and gain.is_small))

    def trade_offs(self, n: int) -> tuple[pd.DataFrame, Array]:
        """Return up to `n` rows spread along the predicted front, and their draws.

        The best for the first goal comes first. A measured row keeps its index, and an untried one
        has None.
        """
        untried = self.choice.candidates.set_axis([None] * len(self.choice.candidates))
        rows = pd.concat([self.rows_inside.iloc[-MAX_MEASURED_ROWS:].rename(index=str), untried])
        values = np.concatenate([self.measured_draws, self.candidate_draws], axis=1)
        means = self.goals.utilities(values).mean(axis=0)
        on_front = np.flatnonzero(front_of(means, self.goals.are_met(values).mean(axis=0) >= 0.5))
        if not len(on_front):
            return rows.iloc[:0], values[:, :0]
        scaled = means[on_front] / np.ptp(means[on_front], axis=0).clip(1e-300)
        kept = list(dict.fromkeys(scaled.argmax(axis=0)))
        while len(kept) < min(n, len(scaled)):
            kept.append(np.abs(scaled[:, None] - scaled[kept]).sum(axis=2).min(axis=1).argmax())
        chosen = on_front[kept][np.argsort(-scaled[kept, 0])]
        return rows.iloc[chosen], values[:, chosen]

    @cached_property
    def _remaining_gain(self) -> RemainingGain:
        now = self._volume()
        with_all, with_picks = (
            self._volume(self._improvement.reach_with(draws))
            for draws in (self.candidate_draws, self.pick_draws)
        )
        if len(self.goals.aims) == 1:
            unit = 1 / self._improvement.spans[0]
            extent = np.ptp(self.measured_draws[..., 0].mean(axis=0))
        else:
            unit, extent = with_all.clip(1e-300), 1.0
        of_all, of_picks = (((volume - now) / unit)[now > 0] for volume in (with_all, with_picks))
        for_mean, for_bound = self._mixed_with_tail(of_all)
        expected = max(for_mean.mean(), of_picks.mean())
        upper_bound = max(np.quantile(for_bound, OPTIMISTIC_QUANTILE), expected)
        is_small = bool(upper_bound <= SMALL_GAIN * extent)
        return RemainingGain(expected, upper_bound, of_picks.mean(), is_small)

    def _mixed_with_tail(self, gains: Array) -> tuple[Array, Array]:
        """Weight the model's gains by its held-out R², and the results' own tail by the rest.

        A model takes what it cannot explain for noise, but an untried row may really be that good.
        Return draws for the mean, and draws for quantiles.
        """
        goals = self.goals
        if len(goals.aims) > 1:
            return gains, gains
        values = self.results[self.choice.state.counts].to_numpy(dtype=float)
        results = goals.utilities(values[goals.are_met(values) & ~np.isnan(values[:, 0])])[:, 0]
        n_tail = round(N_GAIN_DRAWS * self.unexplained)
        if (tail := tail_gains(results, len(self.choice.candidates), n_tail)) is None:
            return gains, gains
        hits_a_value = not isinstance(goals.aims[0], str)
        best_possible = 0 if hits_a_value else goals.utilities(np.array(self.bounds)[:, None]).max()
        of_model = np.resize(gains, N_GAIN_DRAWS - n_tail)
        for_mean, for_bound = np.minimum(tail, max(best_possible - results.max(), 0))
        return np.append(of_model, for_mean), np.append(of_model, for_bound)

    @cached_property
    def _improvement(self) -> Improvement:
        return cast(Improvement, new_acquisition(self.choice.state))

    def _volume(self, reach: Array | None = None) -> Array:
        """Return the scaled hypervolume (draw,) of a front: by default, that of the results."""
        reach = self._improvement.reach if reach is None else reach
        return np.mean(reach ** len(self.goals.aims), axis=1)
