"""A batch, built up one pick at a time from a pool of rows."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np
import pandas as pd

from credent._design.acquisition import Acquisition, Exploration, Improvement
from credent._design.caution import Cautious
from credent._design.state import CampaignState
from credent._types import Array

CHUNK_ROWS = 4096
# Two rows are alike if their draws differ by less than this share of a posterior sd.
ALIKE = 0.25
# A region that fails is never measured, and so stays tempting. Its chance must weigh heavily.
FAILURE_POWER = 8
TINY = 1e-300


class Standing(IntEnum):
    """A row is picked only when none of a better standing is left."""

    NEW = 0
    LIKE_A_PICK = 1
    MEASURED = 2
    PENDING = 3
    FAILED = 4
    SAME_AS_A_PICK = 5


@dataclass(frozen=True, eq=False)
class Candidates:
    """values: (draw, row, output). met: (draw or 1, row), softly. The others are (row,)."""

    values: Array
    met: Array
    success: Array
    fingerprints: Array

    def __len__(self) -> int:
        return len(self.success)

    def __getitem__(self, rows: Array | list[int]) -> Self:
        return type(self)(
            self.values[:, rows], self.met[:, rows], self.success[rows], self.fingerprints[rows]
        )

    def __add__(self, other: Self) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*map(np.hstack, pairs))


class Batch:
    """Pending rows count as picks already made."""

    def __init__(self, state: CampaignState) -> None:
        model = Cautious(state.model, len(state.goals.aims))
        state, self._alike = replace(state, model=model), ALIKE / model.spread
        self.state, self._picked, self._repeated = state, list[Array](), 0
        self.acquisition = new_acquisition(state)
        self._known = {
            standing: model.fingerprints(rows)
            for standing, rows in (
                (Standing.MEASURED, None if state.repeats else state.design_points),
                (Standing.PENDING, state.pending),
                (Standing.FAILED, state.failed),
            )
            if rows is not None
        } | {Standing.SAME_AS_A_PICK: np.empty(0, dtype=np.uint64)}
        if state.pending is not None:
            self._count(model.values(state.pending))
        if state.failed is not None:  # their neighbours are no better, though they set no bar
            self._picked += list(model.values(state.failed).swapaxes(0, 1))

    def pool(self, rows: pd.DataFrame) -> Candidates:
        state, values = self.state, self.state.model.values(rows)
        success = (
            state.success.values(rows).mean(axis=(0, 2)) if state.success else np.ones(len(rows))
        )
        return Candidates(
            values, state.goals.softly_met(values)[0], success, state.model.fingerprints(rows)
        )

    def first_pool(self, rows: pd.DataFrame) -> Candidates:
        pool = self.pool(rows)
        if self.state.goals.explores and not np.ptp(pool.values, axis=0).any():
            raise ValueError(
                "goal='explore' looks for model uncertainty, and this fit has none at these rows. "
                "Fit with a method other than 'map', and more than one draw."
            )
        return pool

    def scores(self, pool: Candidates) -> Array:
        """(row,): the log of the expected gain, by the chances of meeting limits and of working.

        The first chance counts twice, or a stray draw could justify a row far out of limits.
        """
        gains = np.mean(self.acquisition.gains(pool.values) * pool.met, axis=0) * pool.met.mean(
            axis=0
        )
        return np.log(gains + TINY) + FAILURE_POWER * np.log(pool.success + TINY)

    def slopes(self, rows: pd.DataFrame) -> Array:
        """Of the scores: (row, column)."""
        state, values = self.state, self.state.model.values(rows)
        met, on_log_met = state.goals.softly_met(values)
        gains, on_values = self.acquisition.gains(values) * met, np.zeros(values.shape)
        on_values[..., : len(state.goals.aims)] = self.acquisition.slopes(values) * met[..., None]
        on_values /= (total := gains.sum(axis=0) + TINY)[:, None]
        for output, slopes in on_log_met.items():
            on_values[..., output] += (gains / total + met / (met.sum(axis=0) + TINY)) * slopes
        slopes = np.einsum("dro,droc->rc", on_values, state.model.slopes(rows))
        if state.success:
            chances = state.success.values(rows).sum(axis=0) + TINY
            slopes += FAILURE_POWER * state.success.slopes(rows).sum(axis=(0, 2)) / chances
        return slopes

    def ranking(self, pool: Candidates, scores: Array) -> Array:
        """The pool's positions, from the best to pick next."""
        return np.lexsort([-scores, self._standings(pool)])

    def count_new(self, rows: pd.DataFrame) -> int:
        known = np.concatenate(list(self._known.values()))
        return len(np.setdiff1d(self.state.model.fingerprints(rows), known))

    def add(self, pick: Candidates) -> None:
        self._repeated += Standing.MEASURED <= self._standings(pick)[0] <= Standing.FAILED
        same = Standing.SAME_AS_A_PICK
        self._known[same] = np.append(self._known[same], pick.fingerprints)
        self._count(pick.values)

    def warn_of_repeats(self) -> None:
        if self._repeated:
            warnings.warn(
                f"Too few new rows remain, so {self._repeated} of the picks are already measured, "
                "pending or failed. Allow more rows, or ask for fewer.",
                stacklevel=4,
            )

    def _count(self, values: Array) -> None:
        self.acquisition.add(values)
        self._picked += list(values.swapaxes(0, 1))

    def _standings(self, pool: Candidates) -> Array:
        standings, n_aims = np.zeros(len(pool), dtype=int), len(self.state.goals.aims)
        if self._picked:
            picked = np.stack(self._picked, axis=1)[..., :n_aims].T  # (aim, pick, draw)
            centre = picked.mean(axis=(1, 2), keepdims=True)
            picked, values = picked - centre, np.moveaxis(pool.values[..., :n_aims], -1, 0) - centre
            squares = np.sum(picked**2, axis=2)[..., None] + np.sum(values**2, axis=1)[:, None]
            distances = (squares - 2 * picked @ values) / len(pool.values)
            is_alike = (distances <= self._alike**2 * picked.var(axis=2)[..., None]).all(axis=0)
            standings[is_alike.any(axis=0)] = Standing.LIKE_A_PICK
        for standing, fingerprints in self._known.items():
            standings[np.isin(pool.fingerprints, fingerprints)] = standing
        return standings


def new_acquisition(state: CampaignState) -> Acquisition:
    """Before any pick, even a pending one."""
    model = state.model
    if state.goals.explores:
        return Exploration()
    # A repeat can only show that a row beats the one that now seems best.
    return Improvement(
        state.goals,
        lambda: map(model.values, chunks_of(model.measured)),
        state.is_inside & model.has_baseline,
        only_front=state.repeats,
    )


def chunks_of(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (rows.iloc[start : start + CHUNK_ROWS] for start in range(0, len(rows), CHUNK_ROWS))
