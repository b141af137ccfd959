"""A batch of experiments, built one pick at a time from a candidate set."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np
import pandas as pd

from credent._design.acquisition import Acquisition, Exploration, Improvement
from credent._design.caution import Cautious
from credent._design.sizes import N_CANDIDATES
from credent._design.state import CampaignState
from credent._design.survey import UncertaintyReduction
from credent._messages import Fix, InputError, Note, Option
from credent._types import Array

# Two rows are near-duplicates if their draws differ by less than this share of a posterior sd.
NEAR_DUPLICATE = 0.25
# The exponent of the probability of success in a score. A region where experiments fail is never
# measured, so its expected gain stays high, and a lower exponent would keep returning to it.
SUCCESS_EXPONENT = 8
TINY = 1e-300  # keeps logarithms and quotients finite


class Priority(IntEnum):
    """A candidate is picked only when none with a lower value is left, whatever their scores."""

    NEW = 0
    NEAR_A_PICK = 1
    ONLY_UNCONFIRMED = 1  # it would measure only a cheap result that may be unrelated to the goal
    MEASURED = 2
    PENDING = 3
    FAILED = 4
    SAME_AS_A_PICK = 5
    OVER_BUDGET = 6


@dataclass(frozen=True, eq=False)
class Candidates:
    """What the models say of some rows.

    values: (draw, row, output).
    within_limits: (draw or 1, row), a smooth indicator that the values meet the limits.
    success: (row,), the probability that the experiment gives a result.
    fingerprints: (row,), equal for rows that the model cannot tell apart.
    """

    values: Array
    within_limits: Array
    success: Array
    fingerprints: Array

    def __len__(self) -> int:
        return len(self.success)

    def __getitem__(self, rows: Array | list[int]) -> Self:
        return type(self)(*(x[:, rows] if x.ndim > 1 else x[rows] for x in vars(self).values()))

    def __add__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.hstack, pairs))


class Batch:
    """The picks so far, and the score of a further one. Pending rows count as picks."""

    def __init__(self, state: CampaignState) -> None:
        n_shrunk = 0 if state.survey else len(state.goals.aims)
        self._cautious = model = Cautious(state.model, n_shrunk)
        self.state = replace(state, model=model)
        self.acquisition = new_acquisition(self.state)
        self._near_duplicate = NEAR_DUPLICATE / model.spread
        self._avoided: list[Array] = []  # the draws (draw, output) of rows to keep away from
        self._n_repeats, finished = 0, state.design_points[state.is_finished]
        self._known = {
            priority: model.fingerprints(rows)
            for priority, rows in (
                (Priority.MEASURED, None if state.repeats else finished),
                (Priority.PENDING, state.pending),
                (Priority.FAILED, state.failed),
            )
            if rows is not None and len(rows)
        } | {Priority.SAME_AS_A_PICK: np.empty(0, dtype=np.uint64)}
        if state.pending is not None:
            self._count_as_picked(model.values(state.pending))
        if state.failed is not None:  # avoid their neighbours, but expect no result from them
            self._avoided += list(model.values(state.failed).swapaxes(0, 1))

    def evaluate(self, rows: pd.DataFrame) -> Candidates:
        return self._with_values(rows, self.state.model.values(rows))

    def scores(self, candidates: Candidates) -> Array:
        """Return (row,): the log of the expected gain, weighted by the limits and by success.

        The probability of meeting the limits counts twice. Otherwise one outlying draw could
        justify a row that lies far outside them.
        """
        within_limits = candidates.within_limits
        gains = np.mean(self.acquisition.gains(candidates.values) * within_limits, axis=0)
        log_gains = np.log(gains * within_limits.mean(axis=0) + TINY)
        return log_gains + SUCCESS_EXPONENT * np.log(candidates.success + TINY)

    def slopes(self, rows: pd.DataFrame) -> Array:
        """Return the gradient (row, column) of each row's score."""
        state, values = self.state, self.state.model.values(rows)
        met, on_log_met = state.goals.smoothly_met(values)
        gains = self.acquisition.gains(values) * met
        total = gains.sum(axis=0) + TINY
        on_values = np.zeros(values.shape)
        on_values[..., : len(state.goals.aims)] = self.acquisition.slopes(values) * met[..., None]
        on_values /= total[:, None]
        for output, slopes in on_log_met.items():
            on_values[..., output] += (gains / total + met / (met.sum(axis=0) + TINY)) * slopes
        slopes = np.einsum("dro,droc->rc", on_values, state.model.slopes(rows))
        if state.success:
            chances = state.success.values(rows).sum(axis=0) + TINY
            slopes += SUCCESS_EXPONENT * state.success.slopes(rows).sum(axis=(0, 2)) / chances
        return slopes

    def priorities(self, candidates: Candidates, *, latest_only: bool = False) -> Array:
        """Return each row's `Priority`. With `latest_only`, only the last pick has neighbours."""
        priorities = np.full(len(candidates), Priority.NEW)
        if avoided := self._avoided[-1:] if latest_only else self._avoided:
            priorities[self._is_near(candidates, avoided)] = Priority.NEAR_A_PICK
        for priority, fingerprints in self._known.items():
            priorities[np.isin(candidates.fingerprints, fingerprints)] = priority
        return priorities

    def count_new(self, rows: pd.DataFrame) -> int:
        """Count the distinct rows that are not measured, pending, failed or picked."""
        known = np.concatenate(list(self._known.values()))
        return len(np.setdiff1d(self.state.model.fingerprints(rows), known))

    def has_room_for(self, pick: Candidates, priority: int) -> bool:
        return True

    def add(self, pick: Candidates) -> None:
        self._n_repeats += Priority.MEASURED <= self.priorities(pick)[0] <= Priority.FAILED
        same = Priority.SAME_AS_A_PICK
        self._known[same] = np.append(self._known[same], pick.fingerprints)
        self._count_as_picked(pick.values)

    def warn_of_repeats(self) -> None:
        if self._n_repeats:
            text = (
                f"Too few new rows remain, so {self._n_repeats} of the picks are already measured, "
                "pending or failed."
            )
            fix = Fix("Offer more rows to choose from, or lower {}.", Option("n"))
            warnings.warn(Note(text, fix), stacklevel=4)

    def _with_values(self, rows: pd.DataFrame, values: Array) -> Candidates:
        state, success = self.state, np.ones(len(rows))
        if state.success:
            success = state.success.values(rows).mean(axis=(0, 2))
        within_limits, _ = state.goals.smoothly_met(values)
        return Candidates(values, within_limits, success, state.model.fingerprints(rows))

    def _count_as_picked(self, values: Array) -> None:
        self.acquisition.add(values)
        self._avoided += list(values.swapaxes(0, 1))

    def _is_near(self, candidates: Candidates, others: list[Array]) -> Array:
        """Return (row,): whether its draws are close to those of one of `others` in every aim."""
        n_aims = len(self.state.goals.aims)
        known = np.stack(others, axis=1)[..., :n_aims].T  # (aim, other, draw)
        centre = known.mean(axis=(1, 2), keepdims=True)  # avoids cancellation in the distances
        known = known - centre
        values = np.moveaxis(candidates.values[..., :n_aims], -1, 0) - centre  # (aim, draw, row)
        squares = np.sum(known**2, axis=2)[..., None] + np.sum(values**2, axis=1)[:, None]
        distances = (squares - 2 * known @ values) / len(candidates.values)
        is_close = distances <= self._near_duplicate**2 * known.var(axis=2)[..., None]
        return is_close.all(axis=0).any(axis=0)


class Ranking:
    """A candidate set, ranked for the next pick of a batch. Rows keep their positions."""

    def __init__(self, batch: Batch, rows: pd.DataFrame) -> None:
        self._batch, self._candidates = batch, batch.evaluate(rows)
        if batch.state.goals.explores and not np.ptp(self._candidates.values, axis=0).any():
            raise InputError(
                "Exploring needs model uncertainty, and this fit has none at these rows.",
                Fix("Fit with a {} other than 'map'.", Option("method")),
                Fix("Keep {} above 1.", Option("draws")),
            )
        self._scores = batch.scores(self._candidates)
        self._priorities = batch.priorities(self._candidates)

    def best(self, n: int) -> Array:
        """Return the positions of the `n` best candidates, the best first."""
        return np.lexsort([-self._scores, self._priorities])[:n]

    def extend(self, rows: pd.DataFrame) -> None:
        new = self._batch.evaluate(rows)
        self._candidates += new
        self._scores = np.append(self._scores, self._batch.scores(new))
        self._priorities = np.append(self._priorities, self._batch.priorities(new))

    def pick(self) -> int | None:
        """Add the best candidate to the batch, and return its position, or None if it is full."""
        batch, best = self._batch, int(self.best(1)[0])
        if not batch.has_room_for(self._candidates[[best]], self._priorities[best]):
            return None
        batch.add(self._candidates[[best]])
        self._scores = batch.scores(self._candidates)
        latest = batch.priorities(self._candidates, latest_only=True)
        self._priorities = np.maximum(self._priorities, latest)
        self._priorities[best] = max(Priority) + 1  # behind even its own copies
        return best


def new_acquisition(state: CampaignState) -> Acquisition:
    """Return the acquisition function before any pick, even a pending one."""
    model = state.model
    if state.survey:
        noise = np.zeros(len(state.goals.aims)) if state.noise is None else state.noise
        return UncertaintyReduction(model, state.goals, state.survey, noise)
    if state.goals.explores:
        return Exploration()
    # A repeat can only show that a row beats the one that now seems best, so if repeats are
    # allowed, the other measured rows are left out of the baseline.
    return Improvement(
        state.goals,
        lambda: map(model.values, chunks_of(model.measured)),
        state.counts & model.has_baseline,
        only_front=state.repeats,
    )


def chunks_of(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Split rows into parts whose draws take no more memory than a candidate set's."""
    size = N_CANDIDATES
    return (rows.iloc[start : start + size] for start in range(0, len(rows), size))
