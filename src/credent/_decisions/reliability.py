"""How surely the limits are met at given settings: quickly for a search, and then precisely.

A search uses the reliability index: the distance from a result's mean to its limit, in sds. That is
smooth, and needs only a few samples of the variation. But results are not normal, and several
limits add up, so the index that a probability calls for is found by simulating the solution.
"""

import math
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd

from credent._checks import check_fraction, invalid_value
from credent._decisions.outcomes import Outcomes
from credent._decisions.process import DRAWS, Process
from credent._decisions.scores import matched_scores, normal_scores
from credent._decisions.specification import ROUND_OFF
from credent._messages import Option
from credent._types import Array

SEARCH_PAIRS = 6  # of opposite samples of the variation, at each setting that a search tries
SEARCH_DRAWS = 32  # beside those samples. With no variation, a search can afford all of DRAWS.
FAILURES_SEEN = 12  # at least, in the samples that check a probability
MAX_PROBABILITY = 0.999  # a higher one would take too many samples
MAX_ROUNDS = 8  # of calibration; most need two or three


class Moments(NamedTuple):
    """means: (setting, result), of the noise-free values of some results.

    distances, sds: (setting, bound). An sd is that of the side towards the bound, and includes the
        variation, the noise and the model's uncertainty.
    """

    means: Array
    distances: Array
    sds: Array

    @property
    def indices(self) -> Array:
        """(setting,): the reliability index of the nearest bound."""
        return np.min(self.distances / self.sds, axis=1, initial=1 / ROUND_OFF**2)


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
        self._noise = self._noise_by_draw(SEARCH_DRAWS if self.varies else DRAWS, len(self._scores))

    def moments(self, settings: pd.DataFrame) -> Moments:
        outcomes = self._outcomes(settings, self._scores, SEARCH_DRAWS if self.varies else DRAWS)
        means = [x.mean(axis=(0, 2)) for x in outcomes.noise_free(self._wanted).values()]
        noise = {name: x[: outcomes.n_draws] for name, x in self._noise.items()}
        results, distances, sds = outcomes.unrounded(self._limited, noise, smoothly=True), [], []
        for bound in self._process.specification.bounds:
            each = bound.distances(results)
            mean = each.mean(axis=(0, 2), keepdims=True)
            towards = np.minimum(each - mean, 0)
            sd = np.sqrt(2 * np.einsum("dsv,dsv->s", towards, towards) / towards[:, 0].size)
            # An exact quantity gets a tiny sd. An undefined one counts as far outside.
            distances.append(np.nan_to_num(mean.ravel(), nan=-1, neginf=-1, posinf=1))
            least = ROUND_OFF**2 * (np.abs(distances[-1]) + abs(bound.value)) + 1e-300
            sds.append(np.fmax(sd, least))
        return Moments(*(np.reshape(x, (-1, len(settings))).T for x in (means, distances, sds)))

    def margins(self, settings: pd.DataFrame, n_samples: int, sds: Array) -> Array:
        """Simulate the distance inside the nearest bound, in these `sds` (setting, bound).

        The result is (draw, setting, sample), and every draw sees the same samples.
        """
        scores = self._sample(n_samples, self._n_varying + len(self._targets))
        of_inputs, of_noise = np.split(scores, [self._n_varying], axis=1)
        n_draws = self._process.affordable_draws(len(settings) * n_samples)
        outcomes = self._outcomes(settings, of_inputs, n_draws)
        return self._nearest(outcomes, self._process.noise(self._targets, of_noise), sds)

    def probabilities(self, settings: pd.DataFrame, n_samples: int) -> Array:
        """Return the probability (setting,) of meeting the limits, roughly, as for a map."""
        scores = self._sample(n_samples, self._n_varying)
        outcomes = self._outcomes(settings, scores, SEARCH_DRAWS if self.varies else DRAWS)
        noise = self._noise_by_draw(outcomes.n_draws, n_samples)
        sds = np.ones((len(settings), len(self._process.specification.bounds)))
        return np.mean(self._nearest(outcomes, noise, sds) >= 0, axis=(0, 2))

    def rows(self, settings: pd.DataFrame, n_samples: int) -> pd.DataFrame:
        """Return all the inputs at each setting in turn, under samples of the variation."""
        return self._rows(settings, self._sample(n_samples, self._n_varying))

    def _sample(self, n_samples: int, n_dimensions: int) -> Array:
        """Return the same scores at every call, so that settings are compared on equal terms."""
        return normal_scores(n_samples, n_dimensions, np.random.default_rng(self._seed))

    def _rows(self, settings: pd.DataFrame, scores: Array) -> pd.DataFrame:
        scores = scores if self.varies else scores[:1]
        repeated = settings.iloc[np.repeat(np.arange(len(settings)), len(scores))]
        normals = np.tile(scores, (len(settings), 1))
        return self._process.space._variation.apply(repeated.reset_index(drop=True), normals)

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

    def _nearest(self, outcomes: Outcomes, noise: Mapping[str, Array], sds: Array) -> Array:
        results = outcomes.unrounded(self._limited, noise)
        margins = self._process.specification.margins(results, list(sds.T[:, :, None]))
        return reduce(np.minimum, margins, np.full((1, len(sds), 1), 1 / ROUND_OFF))


def check_probability(option: str, value: Any) -> float:
    if check_fraction(Option(option), value) > MAX_PROBABILITY:
        raise invalid_value(Option(option), value, f"at most {MAX_PROBABILITY}")
    return float(value)


def samples_for(probability: float, at_least: int) -> int:
    """Return how many samples check this probability, as a power of two."""
    return 2 ** math.ceil(math.log2(max(at_least, FAILURES_SEEN / (1 - probability))))


class Solution(Protocol):
    @property
    def index(self) -> float:
        """Its reliability index."""

    @property
    def spare_margin(self) -> float:
        """How many sds nearer the limits could be, before it lost the probability."""


S = TypeVar("S", bound=Solution)


def calibrated(solve: Callable[[float], S], required: float, tolerance: float) -> S:
    """Find the least index that is enough, starting from `required`, and return its solution.

    solve: gives the best solution with at least that index, or else the one with the highest.
        That one is returned if no solution has a margin to spare.
    tolerance: the spare margin that is small enough.
    """
    best, too_low, high_enough, aim = None, -math.inf, math.inf, tolerance / 2
    for _ in range(MAX_ROUNDS):
        found = solve(required)
        corrected = found.index - np.clip(found.spare_margin, -2, 2) + aim
        if found.spare_margin >= 0:
            best, high_enough = found, min(required, found.index)
            if corrected > required - aim:
                break
        elif found.index < required - tolerance:
            break
        else:
            too_low, aim = max(required, found.index), 2 * aim
        is_between = too_low < corrected < high_enough or math.isinf(high_enough)
        required = corrected if is_between else (too_low + high_enough) / 2
        if high_enough - too_low < tolerance:
            break
    return best or found
