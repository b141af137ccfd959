"""The reliability of given settings: quickly for a search, and then precisely.

A search uses the reliability index: the distance from a result's mean to its limit, in sds. That is
smooth, and needs only a few samples of the variation.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from credent._decisions.outcomes import Outcomes
from credent._decisions.process import DRAWS, MAX_FUNCTION_VALUES, Process
from credent._decisions.specification import ROUND_OFF
from credent._design.scores import matched_scores, normal_scores
from credent._models.reference import row_chunks
from credent._types import Array

SEARCH_PAIRS = 6  # of opposite samples of the variation, at each setting that a search tries
SEARCH_DRAWS = 32  # beside those samples. With no variation, a search can afford all of DRAWS.


class Moments(NamedTuple):
    """means, spreads: (setting, result), the mean of some results, and their sd over the variation.

    distances, sds: (setting, bound). An sd is that of the side towards the bound, and includes the
        variation, the noise and the model's uncertainty.
    """

    means: Array
    spreads: Array
    distances: Array
    sds: Array

    @property
    def indices(self) -> Array:
        """(setting,): the reliability index of the nearest bound."""
        return np.min(self.distances / self.sds, axis=1, initial=1 / ROUND_OFF**2)

    def shortfalls(self, required: float) -> Array:
        """(setting,): how far the results would have to move to have the `required` index.

        All settings share one unit. Measured in its own sd, an uncertain one would seem nearest.
        """
        lacking = (required * self.sds - self.distances) / np.median(self.sds, axis=0)
        return np.max(lacking, axis=1, initial=0)


class Reliability:
    """`wanted` names the results whose means a search needs."""

    def __init__(
        self, process: Process, rng: np.random.Generator, wanted: Collection[str] = ()
    ) -> None:
        self._process, self._wanted, self._seed = process, wanted, int(rng.integers(2**32))
        self._limited = list(process.specification.limits)
        self._targets = process.noisy(self._limited)
        self._n_varying = len(process.space._variation.names)
        self.varies = self._n_varying > 0
        self._scores = matched_scores(SEARCH_PAIRS, self._n_varying, rng)
        n_draws = math.prod(process.fit.posterior.shape)
        self._search_draws = min(SEARCH_DRAWS if self.varies else DRAWS, n_draws)
        self._noise = self._noise_by_draw(self._search_draws, len(self._scores))

    def moments(self, settings: pd.DataFrame) -> Moments:
        outcomes = self._outcomes(settings, self._scores, self._search_draws)
        wanted = outcomes.means(self._wanted).values()
        means = [x.mean(axis=(0, 2)) for x in wanted]
        spreads = [x.std(axis=2).mean(axis=0) for x in wanted]
        results = outcomes.unrounded(self._limited, self._noise, smoothly=True)
        distances, sds = [], []
        for bound in self._process.specification.bounds:
            each = bound.distances(results)
            mean = each.mean(axis=(0, 2), keepdims=True)
            towards = np.minimum(each - mean, 0)
            sd = np.sqrt(2 * np.einsum("dsv,dsv->s", towards, towards) / towards[:, 0].size)
            # An exact quantity gets a tiny sd. An undefined one counts as far outside.
            distances.append(np.nan_to_num(mean.ravel(), nan=-1, neginf=-1, posinf=1))
            least = ROUND_OFF**2 * (np.abs(distances[-1]) + abs(bound.value)) + 1e-300
            sds.append(np.fmax(sd, least))
        fields = means, spreads, distances, sds
        return Moments(*(np.reshape(x, (-1, len(settings))).T for x in fields))

    def margins(self, settings: pd.DataFrame, n_samples: int, sds: Array) -> Array:
        """Simulate the distance inside the nearest bound, in these `sds` (setting, bound).

        The result is (draw, setting, sample), and every draw sees the same samples.
        """
        scores = self._sample(n_samples, self._n_varying + len(self._targets))
        of_inputs, of_noise = np.split(scores, [self._n_varying], axis=1)
        n_draws = self._process.affordable_draws(len(settings) * n_samples)
        noise = self._process.noise(self._targets, of_noise)
        return np.concatenate(list(self._nearest(settings, of_inputs, noise, sds, n_draws)), axis=1)

    def probabilities(self, settings: pd.DataFrame, n_samples: int) -> Array:
        """Return the probability (setting,) of meeting the limits, roughly, as for a map."""
        scores = self._sample(n_samples, self._n_varying)
        noise = self._noise_by_draw(self._search_draws, n_samples)
        sds = np.ones((len(settings), len(self._process.specification.bounds)))
        parts = self._nearest(settings, scores, noise, sds, self._search_draws)
        return np.concatenate([np.mean(margins >= 0, axis=(0, 2)) for margins in parts])

    def rows(self, settings: pd.DataFrame, n_samples: int) -> pd.DataFrame:
        """Return all the inputs at each setting in turn, under samples of the variation."""
        return self._rows(settings, self._sample(n_samples, self._n_varying))

    def _sample(self, n_samples: int, n_dimensions: int) -> Array:
        """Return the same scores at every call, so that settings are compared on equal terms."""
        return normal_scores(n_samples, n_dimensions, np.random.default_rng(self._seed))

    def _rows(self, settings: pd.DataFrame, scores: Array) -> pd.DataFrame:
        scores = scores if self.varies else scores[:1]
        return self._process.space._variation.at_samples(settings, scores)

    def _outcomes(self, settings: pd.DataFrame, scores: Array, n_draws: int) -> Outcomes:
        rows = self._rows(settings, scores)
        shape = len(settings), len(rows) // len(settings)
        return self._process.outcomes(rows, self._limited, n_draws, shape)

    def _noise_by_draw(self, n_draws: int, n_samples: int) -> dict[str, Array]:
        """Give every draw and sample its own noise, as (draw, 1, sample) by target."""
        rng = np.random.default_rng([self._seed, 1])
        scores = rng.permutation(normal_scores(n_draws * n_samples, len(self._targets), rng))
        shape = n_draws, 1, n_samples, len(self._targets)
        return self._process.noise(self._targets, scores.reshape(shape))

    def _nearest(
        self,
        settings: pd.DataFrame,
        scores: Array,
        noise: Mapping[str, Array],
        sds: Array,
        n_draws: int,
    ) -> Iterator[Array]:
        """Yield the `margins` of a few settings at a time, which bounds the memory."""
        per_setting = n_draws * len(scores) * self._process.fit.posterior.family.n_functions
        size = max(MAX_FUNCTION_VALUES // per_setting, 1)
        for rows in row_chunks(len(settings), 1, at_most=size):
            results = self._outcomes(settings[rows], scores, n_draws).unrounded(
                self._limited, noise
            )
            margins = self._process.specification.margins(results, list(sds[rows].T[:, :, None]))
            yield reduce(np.minimum, margins, np.full((1, len(sds[rows]), 1), 1 / ROUND_OFF))
