"""The next batch, from a list of candidates or from a whole space."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from credent._checks import check_count
from credent._design.batch import Batch, chunks_of
from credent._design.scope import among_candidates, within_space
from credent._design.space import POOL, Space
from credent._design.state import CampaignState
from credent._types import Array

SHORTLIST, SCREENING_DRAWS = 2048, 64
NEIGHBOURS, STARTS = 256, 6
CLIMBS, FIRST_STEP = 5, 0.03
STEP_FACTORS = np.array([0.03, 0.1, 0.3, 0.6, 1, 2, 4])
LEAST_GAIN = 1e-3  # in the log of a score


class Choice(NamedTuple):
    """The `picks`, the most promising first, and the `candidates` that they beat, as the model's rows.

    state: that of the campaign, within what could be chosen.
    """

    state: CampaignState
    picks: pd.DataFrame
    candidates: pd.DataFrame


def suggest(state: CampaignState, candidates: pd.DataFrame, n: int) -> tuple[Array, Choice]:
    """With the positions (n,) of the picks."""
    if check_count("n", n) > len(candidates):
        raise ValueError(f"n is {n}, but there are only {len(candidates)} candidates. Lower n.")
    state = among_candidates(state, candidates)
    batch, rows, picks = Batch(state), _shortlist(state, candidates, max(SHORTLIST, n)), list[int]()
    pool = batch.first_pool(candidates.iloc[rows])
    for _ in range(n):
        ranking = batch.ranking(pool, batch.scores(pool))
        picks.append(ranking[~np.isin(ranking, picks)][0])
        batch.add(pool[picks[-1:]])
    batch.warn_of_repeats()
    return rows[picks], Choice(state, candidates.iloc[rows[picks]], candidates.iloc[rows])


def propose(
    state: CampaignState, space: Space, columns: list[str], n: int, seed: int
) -> tuple[pd.DataFrame, Choice]:
    """With the picks as rows of the space. `columns` are its names for the model's, in order."""
    check_count("n", n)
    rng = np.random.default_rng(check_count("seed", seed, minimum=0))
    search = _Search(Batch(state := within_space(state, space, columns)), space, columns, rng)
    if space._shared:
        search.settle_shared(n)
    picks = np.array([search.pick() for _ in range(n)])
    if len(distinct := np.unique(picks, axis=0)) < n:
        raise ValueError(f"n is {n}, but only {len(distinct)} different rows fit. Lower n.")
    search.batch.warn_of_repeats()
    return space._frame(picks), Choice(state, search.frame(picks), search.rows)


def _shortlist(state: CampaignState, candidates: pd.DataFrame, size: int) -> Array:
    if len(candidates) <= 2 * size:
        return np.arange(len(candidates))
    batch = Batch(replace(state, model=state.model.thinned(SCREENING_DRAWS)))
    scores = np.concatenate([batch.scores(batch.pool(rows)) for rows in chunks_of(candidates)])
    # The top of a dense list is all one neighbourhood, so half comes from everywhere.
    anywhere = np.random.default_rng(0).choice(len(candidates), size, replace=False)
    return np.union1d(np.argsort(-scores, kind="stable")[:size], anywhere)


class _Search:
    """Before each pick, the pool gains the neighbours of its best points, and their summits."""

    _scores: Array

    def __init__(
        self, batch: Batch, space: Space, columns: list[str], rng: np.random.Generator
    ) -> None:
        self.batch, self._space, self._columns, self._rng = batch, space, columns, rng
        self._region, self._passed = space._region, np.empty((0, len(columns)))
        self._start(space._region.pool(POOL, rng))
        inside = batch.state.model.measured[batch.state.is_inside].iloc[-POOL:]
        measured = space._points(inside.set_axis(columns, axis=1))
        if len(measured := measured[space._region.holds(measured)]):
            pool = batch.pool(self.frame(measured))
            self._add_neighbours(measured[np.argsort(-batch.scores(pool))[: 2 * STARTS]])

    @property
    def rows(self) -> pd.DataFrame:
        """All that it has looked at."""
        return self.frame(np.vstack([self._passed, self._points]))

    def settle_shared(self, n: int) -> None:
        """From now on, keep to the shared values of the best point that leaves `n` new rows."""
        self._refine()
        self._passed = self._best(len(self._points))
        self._region, points = self._space._one_batch(
            self._passed, n, lambda x: self.batch.count_new(self.frame(x)), self._rng
        )
        self._start(points)

    def pick(self) -> Array:
        self._refine()
        best = self.batch.ranking(self._pool, self._scores)[:1]
        self.batch.add(self._pool[best])
        self._scores = self.batch.scores(self._pool)
        return self._points[best[0]]

    def _start(self, points: Array) -> None:
        self._points, self._pool = points, self.batch.first_pool(self.frame(points))
        self._scores = self.batch.scores(self._pool)

    def _refine(self) -> None:
        self._add_neighbours(self._best(4 * STARTS))
        self._add(self._climb(self._best(STARTS)))

    def _best(self, n: int) -> Array:
        return self._points[self.batch.ranking(self._pool, self._scores)[:n]]

    def _add_neighbours(self, points: Array) -> None:
        self._add(self._region.near(np.resize(points, (NEIGHBOURS, points.shape[1])), self._rng))

    def _add(self, points: Array) -> None:
        if len(points := np.unique(self._region.rounded(points), axis=0)):
            pool = self.batch.pool(self.frame(points))
            self._points, self._pool = np.vstack([self._points, points]), self._pool + pool
            self._scores = np.append(self._scores, self.batch.scores(pool))

    def _climb(self, points: Array) -> Array:
        """Gradient ascent of all the points at once, each trying several lengths of step."""
        if all(np.isfinite(axis.size) for axis in self._region.axes):
            return points
        order, each = [self._columns.index(x) for x in self._space._names], np.arange(len(points))
        scores, steps = self._score(points), np.full(len(points), FIRST_STEP)
        for _ in range(CLIMBS):
            slopes, lengths = (
                self.batch.slopes(self.frame(points))[:, order],
                np.outer(steps, STEP_FACTORS),
            )
            trials = self._region.uphill(points, slopes, lengths)
            reached = self._score(np.concatenate(trials)).reshape(lengths.shape)
            best = each, reached.argmax(axis=1)
            gains = np.maximum(reached[best] - scores, 0)
            points = np.where(gains[:, None] > 0, trials[best], points)
            scores, steps = scores + gains, np.where(gains > 0, lengths[best], lengths[:, 0] / 4)
            if gains.max() < LEAST_GAIN and steps.max() < FIRST_STEP / 10:
                break
        return points

    def _score(self, points: Array) -> Array:
        return self.batch.scores(self.batch.pool(self.frame(points)))

    def frame(self, points: Array) -> pd.DataFrame:
        columns = self._space._columns(points)
        names = zip(self.batch.state.model.measured, self._columns, strict=True)
        return pd.DataFrame({own: columns[name] for own, name in names})
