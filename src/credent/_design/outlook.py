"""What a batch promises, and how much would be left to gain."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np
import pandas as pd

from credent._design.acquisition import Improvement, front_of
from credent._design.batch import new_acquisition
from credent._design.state import CampaignState
from credent._types import Array

MOST_MEASURED = 2000
HOPEFUL = 0.95  # the quantile of a gain that it is unlikely to exceed
LITTLE = 0.02  # of the measured values' range, or of the hypervolume


@dataclass(frozen=True, eq=False)
class Outlook:
    """Draws (draw, row, output) at the `picks`, and at the `rivals` that the search looked at.

    names: of the outputs.
    """

    state: CampaignState
    names: list[str]
    rows: pd.DataFrame
    picks: Array
    rivals: Array

    @classmethod
    def of(
        cls, state: CampaignState, names: list[str], picks: pd.DataFrame, rivals: pd.DataFrame
    ) -> Self:
        return cls(state, names, picks, state.model.values(picks), state.model.values(rivals))

    @cached_property
    def measured(self) -> Array:
        return self.state.model.values(self.state.model.measured.iloc[-MOST_MEASURED:])

    @property
    def chances(self) -> dict[str, Array]:
        """For each pick, of meeting the limits and of not failing, where those are in question."""
        state, chances = self.state, {}
        if state.goals.limits:
            chances["p_in_limits"] = state.goals.are_met(self.picks).mean(axis=0)
        if state.success:
            chances["p_success"] = state.success.values(self.rows).mean(axis=(0, 2))
        return chances

    def reasons(self) -> list[str]:
        """A line for each pick."""
        return [". ".join(self._reason(pick)) + "." for pick in range(len(self.rows))]

    def headroom(self) -> str:
        goals = self.state.goals
        if goals.explores:
            doubt = np.median(self.rivals[..., 0].std(axis=0))
            return f"At a typical row, {self.names[0]} is still uncertain by {doubt:.3g} (one sd)."
        if self._lacks_any:
            anywhere, here = (
                goals.are_met(x).any(axis=1).mean() for x in (self.rivals, self.picks)
            )
            return (
                f"No result is likely to meet the limits yet. The chance that some row does is "
                f"{anywhere:.0%}, and that one of this batch does, {here:.0%}."
            )
        left, here, has_any = self._gain(self.rivals), self._gain(self.picks), self._volume() > 0
        left, here = left[has_any], here[has_any]
        if len(goals.aims) == 1:
            unit, what, style = self._record.spans[0], f"in {self.names[0]}", ".3g"
            little = LITTLE * np.ptp(self.measured[..., 0].mean(axis=0))
        else:
            unit, what, style, little = 1 / self._volume().mean(), "more hypervolume", ".1%", LITTLE
        expected, hopeful = unit * left.mean(), unit * max(np.quantile(left, HOPEFUL), left.mean())
        advice = " That is little, so you could stop here." if expected <= little else ""
        return (
            f"Left to gain over the results so far: about {expected:{style}} {what}, and probably "
            f"under {hopeful:{style}}.{advice} This batch is expected to gain "
            f"{unit * here.mean():{style}}."
        )

    @cached_property
    def _record(self) -> Improvement:
        return cast(Improvement, new_acquisition(self.state))

    @cached_property
    def _lacks_any(self) -> bool:
        return bool(np.mean(self._volume() > 0) < 0.5)

    def _volume(self, reach: Array | None = None) -> Array:
        """(draw,)."""
        reach = self._record.reach if reach is None else reach
        return np.mean(reach ** len(self.state.goals.aims), axis=1)

    def _gain(self, values: Array) -> Array:
        return self._volume(self._record.reach_with(values)) - self._volume()

    def _reason(self, pick: int) -> Iterator[str]:
        goals, values = self.state.goals, self.picks[:, [pick]]
        if goals.explores:
            yield f"Little known: {self.names[0]} is uncertain by {values[..., 0].std():.3g}"
        elif self._lacks_any:
            yield f"Seeks the limits, with {_chance(goals.are_met(values))} to meet them"
        else:
            met, own = goals.are_met(self.measured), goals.utilities(values)
            others = goals.utilities(self.measured)
            wins = goals.are_met(values)[:, 0] & ~((others >= own).all(axis=2) & met).any(axis=1)
            means = np.vstack([own.mean(axis=0), others.mean(axis=0)])
            leads = front_of(
                means, np.append(goals.are_met(values).mean(), met.mean(axis=0)) >= 0.5
            )[0]
            feat = "beat the best so far" if len(goals.aims) == 1 else "extend the trade-off front"
            is_close = values[..., 0].std() < 2 * np.median(self.measured[..., 0].std(axis=0))
            kind = (
                "Predicted to do well" if leads else "A close rival" if is_close else "Little known"
            )
            yield f"{kind}, with {_chance(wins)} to {feat}"
        for name, tried in self.state.model.measured.select_dtypes("category").items():
            if (label := str(self.rows[name].iloc[pick])) not in tried.cat.categories:
                yield f"A first try of {name} {label}"


def _chance(happens: Array) -> str:
    share = happens.mean()
    return "a chance " + (
        "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"of {share:.0%}"
    )
