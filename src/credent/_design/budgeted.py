"""A batch that also chooses which result to measure at each row, within a budget."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from credent._design.batch import TINY, Batch, Candidates, Priority, new_acquisition
from credent._design.costs import (
    CONFIRMED,
    REFUTED,
    ROUND_OFF,
    Costs,
    cost_with_screening,
    is_affordable,
    regression,
)
from credent._design.state import CampaignState, Surrogate
from credent._types import Array


@dataclass(frozen=True, eq=False)
class PlannedCandidates(Candidates):
    """Candidates, each with its best plan.

    cost: (row,), the plan's expected cost, over the share of the row's expected gain that it keeps.
    first_step: (result, row), whether the plan measures that result now.
    follows_up: (row,), the position of the measured row that lacks the result, or -1 for a new row.
    """

    cost: Array
    first_step: Array
    follows_up: Array


class BudgetedBatch(Batch):
    """Picks are ranked by expected gain per cost, until the first that would exceed the budget.

    What is left of the budget is better kept for that pick than spent on a worse one. A screened
    row counts as picked, since it will be followed up in the draws where it would gain.

    measurements: for each so far, the position of its pick, its target, and `follows_up`.
    """

    def __init__(self, state: CampaignState, max_measurements: int) -> None:
        super().__init__(state)
        self.measurements: list[tuple[int, int, int]] = []
        self._costs, self._results = cast(Costs, state.costs), cast(Surrogate, state.costed)
        self._max_measurements, self._spent, self._n_picks = max_measurements, 0.0, 0
        self._is_needed = np.isin(self._costs.targets, state.goals.outputs)
        chances = [self._costs.chances.get(x, 1) for x in self._costs.targets]
        self._chances = np.where(self._is_needed, 1, chances)
        self._goals_among_results = [[*self._costs.targets].index(x) for x in state.goals.outputs]
        self._before_any_pick = new_acquisition(state)
        # Replicates of a design point pool their results.
        points = state.model.fingerprints(state.design_points)
        holes = cast(Array, state.holes)[:, self._costs.targets]
        has_result = pd.DataFrame(~holes).groupby(points).any()
        self._points, self._has_result = has_result.index, has_result.to_numpy()
        self._latest_row = pd.Series(np.arange(len(points))).groupby(points).max().to_numpy()

    def evaluate(self, rows: pd.DataFrame) -> PlannedCandidates:
        place = self._points.get_indexer(self.state.model.fingerprints(rows))
        is_unfinished = (place >= 0) & (self._is_needed & ~self._has_result[place]).any(axis=1)
        follows_up = np.where(is_unfinished, self._latest_row[place], -1)
        results = self._results.values(self._as_recorded(rows, follows_up))
        # Rows are scored on the shrunk draws, but a plan's chances need the full spread.
        values = results[..., self._goals_among_results]
        plain = self._with_values(rows, self._cautious.shrunk(values.copy()))
        is_unknown = ~(self._has_result[place] & is_unfinished[:, None])
        cost, first_step = self._best_plans(values, results, is_unknown)
        return PlannedCandidates(
            **vars(plain), cost=cost, first_step=first_step, follows_up=follows_up
        )

    def scores(self, candidates: Candidates) -> Array:
        # A row with no plan still gets a finite score, since a search subtracts scores.
        cost = np.minimum(cast(PlannedCandidates, candidates).cost, 1 / TINY)
        return super().scores(candidates) - np.log(cost)

    def priorities(self, candidates: Candidates, *, latest_only: bool = False) -> Array:
        priorities = super().priorities(candidates, latest_only=latest_only)
        planned = cast(PlannedCandidates, candidates)
        is_unconfirmed = self._chances @ planned.first_step < CONFIRMED
        priorities = np.maximum(priorities, is_unconfirmed * Priority.ONLY_UNCONFIRMED)
        return np.where(np.isfinite(planned.cost), priorities, Priority.OVER_BUDGET)

    def has_room_for(self, pick: Candidates, priority: int) -> bool:
        if priority >= (Priority.MEASURED if self._n_picks else Priority.OVER_BUDGET):
            return False
        is_taken = cast(PlannedCandidates, pick).first_step[:, 0]
        cost = self._spent + self._costs.prices @ is_taken
        has_places = len(self.measurements) + is_taken.sum() <= self._max_measurements
        return bool(has_places and is_affordable(cost, self._costs.budget))

    def add(self, pick: Candidates) -> None:
        super().add(pick)
        planned = cast(PlannedCandidates, pick)
        for target in self._costs.targets[planned.first_step[:, 0]]:
            self.measurements.append((self._n_picks, target, planned.follows_up[0]))
            self._spent += self._costs.by_target[target]
        self._n_picks += 1

    def _as_recorded(self, rows: pd.DataFrame, follows_up: Array) -> pd.DataFrame:
        """The model knows a row's results at its recorded inputs, such as 80.1 for 80."""
        rows = rows.copy()
        for name, recorded in self.state.model.measured.select_dtypes("number").items():
            if (follows_up >= 0).any():
                rows[name] = np.where(follows_up >= 0, recorded.to_numpy()[follows_up], rows[name])
        return rows

    def _best_plans(self, values: Array, results: Array, is_unknown: Array) -> tuple[Array, Array]:
        """Return each row's `cost` and `first_step`. `is_unknown` is (row, result)."""
        prices, budget = self._costs.prices, self._costs.budget
        is_lacking = is_unknown & self._is_needed
        is_taken = is_lacking | (is_unknown & np.isin(self._costs.targets, self._costs.unconfirmed))
        direct = is_taken @ prices
        fits = is_affordable(direct, budget) & (is_taken.sum(axis=1) <= self._max_measurements)
        cost, first_step = np.where(fits, direct, np.inf), is_taken.T.copy()
        for result, (price, chance) in enumerate(zip(prices, self._chances, strict=True)):
            rest = is_lacking @ prices - price * is_lacking[:, result]
            can_screen = is_unknown[:, result] & (rest > ROUND_OFF * price)
            can_screen &= (chance >= CONFIRMED) | (~fits & (chance > REFUTED))
            if not is_affordable(price, budget) or not can_screen.any():
                continue
            screened = self._cost_with_screening(values, results[..., result], price, rest)
            is_better = can_screen & (screened < cost * (1 - ROUND_OFF))
            cost[is_better] = screened[is_better]
            first_step[:, is_better] = (np.arange(len(prices)) == result)[:, None]
        return cost, first_step

    def _cost_with_screening(
        self, values: Array, screen: Array, price: float, rest: Array
    ) -> Array:
        if self.state.goals.explores:  # it removes the variance that it explains, with no follow-up
            return price / (regression(values, screen)[1][:, 0] + ROUND_OFF)
        return cost_with_screening(values, screen, self._expected_gain, price, rest)

    def _expected_gain(self, values: Array) -> Array:
        within_limits, _ = self.state.goals.smoothly_met(values)
        return np.mean(self._before_any_pick.gains(values) * within_limits, axis=0) + TINY
