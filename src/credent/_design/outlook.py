"""What a batch promises, and how much would be left to gain."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from credent._design.acquisition import Improvement, front_of
from credent._design.batch import new_acquisition
from credent._design.choosing import Choice
from credent._design.goals import Goals
from credent._design.surprises import gains_by_chance
from credent._types import Array

MOST_MEASURED, GAIN_DRAWS = 2000, 4000
HOPEFUL = 0.95  # the quantile of a gain that it is unlikely to exceed
LITTLE = 0.05  # of the measured values' range, or of the hypervolume


class RemainingGain(NamedTuple):
    """Gains over the results so far: in the target's units, or else as shares of the hypervolume.

    upper_bound: a bound that what is left probably stays under.
    """

    expected: float
    upper_bound: float
    of_batch: float
    is_small: bool


@dataclass(frozen=True, eq=False)
class Outlook:
    """Draws are (draw, row, output).

    results: what was observed at the model's rows, with a column for each output.
    unexplained: the share of the first output's variance that the model missed in held-out rows.
    bounds: what the first output cannot pass.
    """

    choice: Choice
    results: pd.DataFrame
    unexplained: float = 0.0
    bounds: tuple[float, float] = (-np.inf, np.inf)

    @property
    def goals(self) -> Goals:
        return self.choice.state.goals

    @property
    def names(self) -> list[str]:
        return list(self.results)

    @cached_property
    def pick_draws(self) -> Array:
        return self.choice.state.model.values(self.choice.picks)

    @cached_property
    def candidate_draws(self) -> Array:
        return self.choice.state.model.values(self.choice.candidates)

    @cached_property
    def rows_inside(self) -> pd.DataFrame:
        """The inputs of the rows that can set a record, with the index of their `results`."""
        state = self.choice.state
        return state.design_points.set_axis(self.results.index)[state.is_inside]

    @cached_property
    def measured_draws(self) -> Array:
        """At the latest of those."""
        if self.rows_inside.empty:
            return self.pick_draws[:, :0]
        return self.choice.state.model.values(self.rows_inside.iloc[-MOST_MEASURED:])

    @property
    def chances(self) -> dict[str, Array]:
        """For each pick, of meeting the limits and of not failing, where those are in question."""
        state, chances = self.choice.state, {}
        if self.goals.limits:
            chances["p_in_limits"] = self.goals.are_met(self.pick_draws).mean(axis=0)
        if state.success:
            chances["p_success"] = state.success.values(self.choice.picks).mean(axis=(0, 2))
        return chances

    @cached_property
    def has_best(self) -> bool:
        """Whether some result inside is likely to meet the limits."""
        return not self.goals.explores and bool(np.mean(self._volume() > 0) >= 0.5)

    @property
    def front(self) -> pd.DataFrame:
        """The results inside that meet the limits, and that no other beats on every goal."""
        results = self.results[self.choice.state.is_inside]
        utilities = self.goals.utilities(values := results.to_numpy(dtype=float))
        return results[
            front_of(utilities, self.goals.are_met(values) & ~np.isnan(utilities).any(1))
        ]

    def remaining_gain(self) -> RemainingGain:
        """Only if it `has_best`."""
        now = self._volume()
        most, next_ = (
            self._volume(self._record.reach_with(x))
            for x in (self.candidate_draws, self.pick_draws)
        )
        if len(self.goals.aims) == 1:
            unit, little = (
                1 / self._record.spans[0],
                np.ptp(self.measured_draws[..., 0].mean(axis=0)),
            )
        else:
            unit, little = most.clip(1e-300), 1.0
        left, here = (((volume - now) / unit)[now > 0] for volume in (most, next_))
        for_mean, for_bound = self._with_surprises(left)
        expected = max(for_mean.mean(), here.mean())
        upper_bound = max(np.quantile(for_bound, HOPEFUL), expected)
        return RemainingGain(
            expected, upper_bound, here.mean(), bool(upper_bound <= LITTLE * little)
        )

    def trade_offs(self, most: int) -> tuple[pd.DataFrame, Array]:
        """Rows spread along the predicted front, the best for the first goal first, and draws.

        A measured row keeps its index, and an untried one has None.
        """
        untried = self.choice.candidates.set_axis([None] * len(self.choice.candidates))
        rows = pd.concat([self.rows_inside.iloc[-MOST_MEASURED:].rename(index=str), untried])
        values = np.concatenate([self.measured_draws, self.candidate_draws], axis=1)
        means = self.goals.utilities(values).mean(axis=0)
        on_front = np.flatnonzero(front_of(means, self.goals.are_met(values).mean(axis=0) >= 0.5))
        if not len(on_front):
            return rows.iloc[:0], values[:, :0]
        places = means[on_front] / np.ptp(means[on_front], axis=0).clip(1e-300)
        kept = list(dict.fromkeys(places.argmax(axis=0)))
        while len(kept) < min(most, len(places)):
            kept.append(np.abs(places[:, None] - places[kept]).sum(axis=2).min(axis=1).argmax())
        chosen = on_front[kept][np.argsort(-places[kept, 0])]
        return rows.iloc[chosen], values[:, chosen]

    def _with_surprises(self, gains: Array) -> Array:
        """The model speaks for the share that it explains, and the best results for the rest.

        A model takes what it cannot explain for noise, though an untried row may really be so good.
        """
        values, goals = self.results[self.choice.state.is_inside].to_numpy(dtype=float), self.goals
        results = goals.utilities(values[goals.are_met(values) & ~np.isnan(values[:, 0])])[:, 0]
        n_surprises = round(GAIN_DRAWS * self.unexplained)
        surprises = gains_by_chance(results, len(self.choice.candidates), n_surprises)
        if surprises is None or len(goals.aims) > 1:
            return np.array([gains, gains])
        is_value = not isinstance(goals.aims[0], str)
        utmost = 0 if is_value else goals.utilities(np.array(self.bounds)[:, None]).max()
        surprises = np.minimum(surprises, max(utmost - results.max(), 0))
        return np.hstack([np.tile(np.resize(gains, GAIN_DRAWS - n_surprises), (2, 1)), surprises])

    @cached_property
    def _record(self) -> Improvement:
        return cast(Improvement, new_acquisition(self.choice.state))

    def _volume(self, reach: Array | None = None) -> Array:
        """(draw,)."""
        reach = self._record.reach if reach is None else reach
        return np.mean(reach ** len(self.goals.aims), axis=1)
