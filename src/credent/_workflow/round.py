"""The result of one round of a campaign."""

from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from credent._analysis.verdict.diagnostics import Diagnostics
from credent._data.curves import outlined
from credent._design.outlook import Outlook, RemainingGain
from credent._estimators.scikit_learn import BNNRegressor
from credent._messages import Note, Wording, reworded
from credent._report.campaign import campaign_content
from credent._types import PathLike
from credent._workflow.campaign import PREDICTED
from credent._workflow.search_spaces import Picks

FIRST_DESIGN_REASON = "Fills the space, far from the other rows."


class Proposal(NamedTuple):
    """The picks, with what the model says of them. A first design has no model.

    results: the inputs and targets of the measured rows, by row number.
    is_trusted: whether the model passed its cross-validation, and the last batch's results fell
        within their intervals.
    follows_up: with costs, the number of the row that each pick completes, or None for a new row.
    """

    picks: Picks
    predictions: pd.DataFrame
    summary: list[str]
    model: BNNRegressor | None = None
    outlook: Outlook | None = None
    results: pd.DataFrame | None = None
    is_trusted: bool = False
    follows_up: list[int | None] | None = None


class Round:
    """One round of a campaign, as `next_batch` returns it. Print it to read it.

    Attributes
    ----------
    batch : data frame
        The experiments to run, the most promising first. It has the table's columns with blank
        targets, so that it can be appended to the table. Then come `T_mean`, `T_std`, `T_lower` and
        `T_upper` for each target `T`, `p_in_limits` and `p_success` where they apply, and `why`.
        With `costs`, a row is one measurement, and `measure` names its target. A derived quantity
        has one column if the pick settles it, and otherwise those of a target.
    model : BNNRegressor or None
        The model of the results so far, with its verdict. It is None for a first design.
    targets : list of str
        The targets of the goals and limits, and any that have a cost.
    summary : list of str
        Where the campaign stands. The last sentence says what is left to gain.
    notes : list of str
        Where the table and the search space disagree.

    Examples
    --------
    >>> import credent
    >>> space = credent.Space({"heat": (100, 200)})
    >>> runs = space.sample(32)
    >>> runs["yield"] = 80 - (runs["heat"] - 160) ** 2 / 100
    >>> step = credent.next_batch(runs, space, goal={"yield": "max"}, effort=0.1)
    >>> round(step.best["yield"]), step.can_stop
    (80, True)
    """

    def __init__(
        self,
        proposal: Proposal,
        batch: pd.DataFrame,
        targets: list[str],
        derived: list[str],
        goals: str,
        status: str,
        notes: list[Note],
        wording: Wording,
    ) -> None:
        self.batch, self.model, self.targets, self.notes = batch, proposal.model, targets, notes
        self.summary = [reworded(sentence, wording) for sentence in proposal.summary]
        self._derived = derived
        self._proposal, self._goals, self._status = proposal, goals, status
        self._verdict: Diagnostics | None = self.model and self.model.diagnostics_._reworded(
            wording
        )

    @property
    def front(self) -> pd.DataFrame:
        """The Pareto front: the results within the space and the limits that no other beats.

        It has their inputs and targets, by row number. With one goal, it is the best result. Counts
        are per unit of exposure. If the inputs vary, it has the settings that were run, and the
        means and percentiles that are predicted there.
        """
        outlook, results = self._proposal.outlook, self._proposal.results
        if outlook is None or results is None or outlook.goals.explores:
            return self._proposal.picks.values.iloc[:0].reindex(columns=self._measured_columns)
        return results.loc[outlook.front.index]

    @property
    def best(self) -> pd.Series | None:
        """The row of `front` that is best for the first goal, or None if there is none yet."""
        outlook, front = self._proposal.outlook, self.front
        if outlook is None or front.empty:
            return None
        utilities = outlook.goals.utilities(front[outlook.names].to_numpy(dtype=float))
        return front.iloc[utilities[:, 0].argmax()]

    @property
    def expected_gain(self) -> float | None:
        """How much better than the best so far the optimum is expected to be.

        It is in the target's units, or with several goals a share of the hypervolume. It is None
        until a result meets the limits.
        """
        return self._gain and float(self._gain.expected)

    @property
    def can_stop(self) -> bool:
        """Whether little is left to gain, according to a model that has passed its checks."""
        return bool(self._gain and self._gain.is_small and self._proposal.is_trusted)

    def report(self, path: PathLike) -> None:
        """Write a self-contained page with the batch, the progress, the front and the effects.

        Parameters
        ----------
        path : str or path
            The HTML file to write.
        """
        from credent._report.effects import effects_content
        from credent._report.rendering import write_page

        effects = effects_content(self.model._fitted.effects) if self.model else {}
        write_page(path, "campaign.html", **self._report_content, **effects)

    def __repr__(self) -> str:
        headline = [] if self._verdict is None else [self._verdict.headline]
        opening = [f"To {self._goals}: {self._status}.", *self.notes, *headline]
        batch = self._picks.to_string(float_format="{:.4g}".format)
        return "\n".join([*opening, "", batch, "", *self.summary])

    def _repr_html_(self) -> str:
        from credent._report.rendering import render

        return render("round.html", **self._report_content)

    @property
    def _picks(self) -> pd.DataFrame:
        """The batch for display: without the blank columns, the reasons or a curve's points."""
        blank = [name for name, values in self.batch.items() if values.isna().all()]
        hidden = [x + part for x in self.targets if x not in self._shown for part in PREDICTED]
        return self.batch.drop(columns=[*blank, *hidden, "why"], errors="ignore")

    @cached_property
    def _shown(self) -> list[str]:
        return [self.targets[i] for i in outlined(self.targets)]

    @property
    def _reasons(self) -> list[str]:
        return list(self._proposal.predictions.get("why", [FIRST_DESIGN_REASON] * len(self.batch)))

    @property
    def _measured_columns(self) -> list[str]:
        return list(dict.fromkeys([*self._proposal.picks.values, *self.targets]))

    @cached_property
    def _gain(self) -> RemainingGain | None:
        outlook = self._proposal.outlook
        return outlook.remaining_gain() if outlook is not None and outlook.has_best else None

    @cached_property
    def _report_content(self) -> dict[str, Any]:
        predicted = [*self._shown, *self._derived]
        return campaign_content(self._picks, predicted, self._proposal.outlook) | {
            "aims": self._goals,
            "tally": self._status,
            "notes": self.notes,
            "reasons": self._reasons,
            "summary": self.summary,
            "verdict": self._verdict,
        }
