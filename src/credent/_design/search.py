"""Maximise the acquisition function over a space, by random candidates and local search."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from credent._design.axes import nearest_on
from credent._design.batch import Batch, Ranking
from credent._design.sizes import N_CANDIDATES
from credent._design.space import Space
from credent._types import Array

# Local search costs far more than a pick, and later picks can use the points that it has found.
# So it is repeated only when the batch has grown by this factor: at first, before every pick.
SEARCH_GROWTH = 1.25
ASCENT_STEPS = 5  # at most; the next round goes on from where this one ends
FIRST_STEP = 0.03  # as a share of an input's range
STEP_FACTORS = np.array([0.03, 0.1, 0.3, 0.6, 1, 2, 4])  # the line search, tried all at once
MIN_GAIN = 1e-3  # in the log of the expected gain; ascent has converged below it


class SearchSize(NamedTuple):
    """
    candidates: random points to start from.
    neighbours: random neighbours of the best points, in each round of local search.
    starts: of gradient ascent, so that several peaks are climbed.
    """

    candidates: int = N_CANDIDATES
    neighbours: int = 256
    starts: int = 6


class Search:
    """A candidate set that grows towards the peaks of the acquisition function.

    columns: the space's name for each of the model's columns, in order.
    """

    def __init__(
        self,
        batch: Batch,
        space: Space,
        columns: list[str],
        rng: np.random.Generator,
        size: SearchSize,
    ) -> None:
        self._batch, self._space, self._columns, self._rng = batch, space, columns, rng
        self._region, self._size = space._region, size
        self._discarded = np.empty((0, len(columns)))
        points = self._region.candidates(size.candidates, rng)
        if batch.state.survey:
            surveyed = self._region.rounded(self._in_region(batch.state.survey.rows))
            points = np.unique(np.vstack([points, surveyed]), axis=0)
        self._start_from(points)
        if len(measured := self._in_region(batch.state.model.measured[batch.state.is_inside])):
            self._add_neighbours(measured[np.argsort(-self._score(measured))[: 2 * size.starts]])

    @property
    def scored_rows(self) -> pd.DataFrame:
        return self.frame(np.vstack([self._discarded, self._points]))

    def pick(self, n: int) -> Array:
        """Add `n` points to the batch, or as many as it has room for. Return (point, axis)."""
        if self._space._shared:
            self._fix_shared_inputs(n)
        picks, searched_at = [], 0
        for size in range(1, n + 1):
            if size >= SEARCH_GROWTH * searched_at:
                self._search_locally()
                searched_at = size
            if (pick := self._ranking.pick()) is None:
                break
            picks.append(pick)
        return self._points[picks]

    def frame(self, points: Array) -> pd.DataFrame:
        """Convert points to rows with the model's columns."""
        columns = self._space._columns(points)
        names = zip(self._batch.state.model.measured, self._columns, strict=True)
        return pd.DataFrame({in_model: columns[in_space] for in_model, in_space in names})

    def _start_from(self, points: Array) -> None:
        state = self._batch.state
        unfinished = state.design_points[state.is_inside & ~state.is_finished]
        if state.costs and len(unfinished):
            points = np.vstack([self._in_region(unfinished), points])
        self._points, self._ranking = points, Ranking(self._batch, self.frame(points))

    def _in_region(self, rows: pd.DataFrame) -> Array:
        """Convert the latest of these rows to points, and keep those that can be chosen."""
        points = self._space._points(rows.iloc[-N_CANDIDATES:].set_axis(self._columns, axis=1))
        is_on_axes = (nearest_on(self._region.axes, points) == points).all(axis=1)
        return points[is_on_axes & self._region.holds(points)]

    def _fix_shared_inputs(self, n: int) -> None:
        """Keep to the shared values of the best point whose values leave `n` new rows."""
        self._search_locally()
        self._discarded = self._best(len(self._points))
        self._region, points = self._space._region_of_batch(
            self._discarded,
            n,
            lambda x: self._batch.count_new(self.frame(x)),
            self._rng,
            self._size.candidates,
        )
        self._start_from(points)

    def _search_locally(self) -> None:
        self._add_neighbours(self._best(4 * self._size.starts))
        self._add(self._ascend(self._best(self._size.starts)))

    def _best(self, n: int) -> Array:
        return self._points[self._ranking.best(n)]

    def _add_neighbours(self, points: Array) -> None:
        repeated = np.resize(points, (self._size.neighbours, points.shape[1]))
        self._add(self._region.near(repeated, self._rng))

    def _add(self, points: Array) -> None:
        if len(points := np.unique(self._region.rounded(points), axis=0)):
            self._points = np.vstack([self._points, points])
            self._ranking.extend(self.frame(points))

    def _ascend(self, points: Array) -> Array:
        """Run gradient ascent from all the points at once."""
        if all(np.isfinite(axis.size) for axis in self._region.axes):
            return points
        order = [self._columns.index(name) for name in self._space._names]
        scores, steps = self._score(points), np.full(len(points), FIRST_STEP)
        for _ in range(ASCENT_STEPS):
            slopes = self._batch.slopes(self.frame(points))[:, order]
            lengths = np.outer(steps, STEP_FACTORS)
            trials = self._region.uphill(points, slopes, lengths)
            reached = self._score(np.concatenate(trials)).reshape(lengths.shape)
            best = np.arange(len(points)), reached.argmax(axis=1)
            gains = np.maximum(reached[best] - scores, 0)
            points = np.where(gains[:, None] > 0, trials[best], points)
            scores, steps = scores + gains, np.where(gains > 0, lengths[best], lengths[:, 0] / 4)
            if gains.max() < MIN_GAIN and steps.max() < FIRST_STEP / 10:
                break
        return points

    def _score(self, points: Array) -> Array:
        return self._batch.scores(self._batch.evaluate(self.frame(points)))
