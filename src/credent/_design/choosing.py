"""The next batch, from a list of candidates or from a whole space."""

from dataclasses import replace

import numpy as np
import pandas as pd

from credent._checks import check_count
from credent._design.batch import Batch, chunks_of
from credent._design.space import POOL, Space
from credent._design.state import CampaignState
from credent._types import Array

SHORTLIST, SCREENING_DRAWS = 2048, 64
NEIGHBOURS, STARTS = 256, 6
CLIMBS, FIRST_STEP = 5, 0.03
STEP_FACTORS = np.array([0.03, 0.1, 0.3, 0.6, 1, 2, 4])
LEAST_GAIN = 1e-3  # in the log of a score


def suggest(state: CampaignState, candidates: pd.DataFrame, n: int) -> tuple[Array, pd.DataFrame]:
    """The positions (n,) of the picks, the most promising first, and the rows that they beat."""
    if check_count("n", n) > len(candidates):
        raise ValueError(f"n is {n}, but there are only {len(candidates)} candidates. Lower n.")
    batch, rows, picks = Batch(state), _shortlist(state, candidates, max(SHORTLIST, n)), list[int]()
    pool = batch.first_pool(candidates.iloc[rows])
    for _ in range(n):
        ranking = batch.ranking(pool, batch.scores(pool))
        picks.append(ranking[~np.isin(ranking, picks)][0])
        batch.add(pool[picks[-1:]])
    batch.warn_of_repeats()
    return rows[picks], candidates.iloc[rows]


def propose(
    state: CampaignState, space: Space, columns: list[str], n: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The same as rows of the space. `columns` are its names for the model's, in their order."""
    check_count("n", n)
    search = _Search(
        Batch(state), space, columns, np.random.default_rng(check_count("seed", seed, minimum=0))
    )
    picks = np.array([search.pick() for _ in range(n)])
    if len(distinct := np.unique(picks, axis=0)) < n:
        raise ValueError(f"n is {n}, but the space has only {len(distinct)} rows. Lower n.")
    search.batch.warn_of_repeats()
    return space._frame(picks), search.rows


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

    def __init__(
        self, batch: Batch, space: Space, columns: list[str], rng: np.random.Generator
    ) -> None:
        self.batch, self._space, self._columns, self._rng = batch, space, columns, rng
        self._points = space._rounded(space._pool(POOL, rng))
        self._pool = batch.first_pool(self._frame(self._points))
        self._scores = batch.scores(self._pool)
        measured = space._points(batch.state.model.measured.iloc[-POOL:].set_axis(columns, axis=1))
        if len(measured := measured[space._region.holds(measured)]):
            pool = batch.pool(self._frame(measured))
            self._add_neighbours(measured[np.argsort(-batch.scores(pool))[: 2 * STARTS]])

    @property
    def rows(self) -> pd.DataFrame:
        """All that it has looked at."""
        return self._frame(self._points)

    def pick(self) -> Array:
        self._add_neighbours(self._best(4 * STARTS))
        self._add(self._climb(self._best(STARTS)))
        best = self.batch.ranking(self._pool, self._scores)[:1]
        self.batch.add(self._pool[best])
        self._scores = self.batch.scores(self._pool)
        return self._points[best[0]]

    def _best(self, n: int) -> Array:
        return self._points[self.batch.ranking(self._pool, self._scores)[:n]]

    def _add_neighbours(self, points: Array) -> None:
        self._add(self._space._near(np.resize(points, (NEIGHBOURS, points.shape[1])), self._rng))

    def _add(self, points: Array) -> None:
        if len(points := np.unique(self._space._rounded(points), axis=0)):
            pool = self.batch.pool(self._frame(points))
            self._points, self._pool = np.vstack([self._points, points]), self._pool + pool
            self._scores = np.append(self._scores, self.batch.scores(pool))

    def _climb(self, points: Array) -> Array:
        """Gradient ascent of all the points at once, each trying several lengths of step."""
        if all(np.isfinite(axis.size) for axis in self._space._axes):
            return points
        order, each = [self._columns.index(x) for x in self._space._names], np.arange(len(points))
        scores, steps = self._score(points), np.full(len(points), FIRST_STEP)
        for _ in range(CLIMBS):
            slopes, lengths = (
                self.batch.slopes(self._frame(points))[:, order],
                np.outer(steps, STEP_FACTORS),
            )
            trials = np.array(list(map(self._space._region.uphill, points, slopes, lengths)))
            reached = self._score(np.concatenate(trials)).reshape(lengths.shape)
            best = each, reached.argmax(axis=1)
            gains = np.maximum(reached[best] - scores, 0)
            points = np.where(gains[:, None] > 0, trials[best], points)
            scores, steps = scores + gains, np.where(gains > 0, lengths[best], lengths[:, 0] / 4)
            if gains.max() < LEAST_GAIN and steps.max() < FIRST_STEP / 10:
                break
        return points

    def _score(self, points: Array) -> Array:
        return self.batch.scores(self.batch.pool(self._frame(points)))

    def _frame(self, points: Array) -> pd.DataFrame:
        columns = self._space._columns(points)
        names = zip(self.batch.state.model.measured, self._columns, strict=True)
        return pd.DataFrame({own: columns[name] for own, name in names})
