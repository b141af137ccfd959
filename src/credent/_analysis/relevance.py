"""How much of the target's variation each of the user's columns accounts for."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from credent._analysis.predictive import predictions_of
from credent._analysis.sample_sizes import (
    DRAWS_FOR_INTERVAL,
    MIN_DRAWS,
    SAMPLED_ROWS,
    VALUES_AT_ONCE,
)
from credent._analysis.unexplained import Unexplained, share_intervals
from credent._models import Data
from credent._models.families import ValueFamily
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows, spread_out
from credent._types import Array

# With many outputs, fewer draws are used, so that a column costs about this many predictions.
VALUES_PER_COLUMN = 2**24
# Exchanging a column costs a pass over every input, so only this many are exchanged singly.
EXCHANGED_SINGLY = 48
# The weaker columns of a wide table are exchanged in this many groups.
WEAK_GROUPS = 8


def relevance(
    posterior: Posterior,
    data: Data,
    columns: Mapping[str, list[int]],
    strengths: Array,
    unexplained: Unexplained,
) -> pd.DataFrame:
    """Return each column's total Sobol index, by Jansen's (1999) estimate, largest first.

    That is half the mean squared change in the prediction when a row takes the column's value
    from another row, over the whole variance, noise included. Every posterior draw gives one
    figure. "lower" and "upper" bound a 90% interval, which also allows for what is `unexplained`.

    columns: the encoded inputs that stand for each name. They are exchanged together.
    strengths: (input,), a rough measure of how much the function varies with each.
    """
    blocks, n_outputs = list(columns.values()), _n_outputs(posterior)
    weights = np.array([strengths[block].sum() for block in blocks]) + np.finfo(float).tiny
    order = np.argsort(-weights, kind="stable")
    weak = np.array_split(order[EXCHANGED_SINGLY:], WEAK_GROUPS)
    groups = [*order[:EXCHANGED_SINGLY, None], *filter(len, weak)]

    n_draws = int(
        np.clip(VALUES_PER_COLUMN // (SAMPLED_ROWS * n_outputs), MIN_DRAWS, DRAWS_FOR_INTERVAL)
    )
    draws = spread_out(math.prod(posterior.shape), n_draws)
    n_parts = min(len(draws), math.ceil(len(draws) * SAMPLED_ROWS * n_outputs / VALUES_AT_ONCE))
    exchanged = [[i for column in group for i in blocks[column]] for group in groups]
    rng = np.random.default_rng(0)
    pairs = _Pairs(data, rng)
    parts = [pairs.indices(posterior, part, exchanged) for part in np.array_split(draws, n_parts)]
    indices, noise, variance = map(np.concatenate, zip(*parts, strict=True))
    missed = _share(unexplained.variance(noise, rng), variance)

    shares = np.empty((len(draws), len(blocks)))
    for group, index in zip(groups, indices.T, strict=True):
        shares[:, group] = np.outer(index, weights[group] / weights[group].sum())
    table = pd.DataFrame(
        share_intervals(shares, missed, rng).T,
        columns=["relevance", "lower", "upper"],
        index=pd.Index(list(columns), name="column"),
    )
    return table.sort_values("relevance", ascending=False, kind="stable")


class _Pairs:
    """A sample of rows, each paired with a donor row that supplies the exchanged values."""

    def __init__(self, data: Data, rng: np.random.Generator) -> None:
        self._rng = rng
        self._data = replace(data, errors=None)[some_rows(len(data), SAMPLED_ROWS)]
        self._rows = np.resize(np.arange(len(self._data)), SAMPLED_ROWS)
        self._donors = self._rng.permutation(self._rows)

    def indices(
        self, posterior: Posterior, draws: Array, exchanged: list[list[int]]
    ) -> tuple[Array, Array, Array]:
        """Return Sobol indices (draw, exchange), and the noise and total variances (draw, target).

        An exchange lists the donor's inputs.
        """
        inputs, weights = self._data.inputs, self._weights(len(draws))
        before, noise = (x[:, self._rows] for x in self._predictions_and_noise(posterior, draws))
        mixed = inputs[self._rows]

        def mean(values: Array) -> Array:
            return weights @ values

        def variance(terms: Array) -> Array:
            """Average over the pairs. The classes are one target."""
            are_values = isinstance(posterior.family, ValueFamily)
            return mean(terms)[:, 0] if are_values else mean(terms).sum(axis=-1)

        indices, noise = [], variance(noise)
        for block in exchanged:
            mixed[:, block] = inputs[self._donors[:, None], block]
            after = predictions_of(posterior, mixed, draws)
            mixed[:, block] = inputs[self._rows[:, None], block]
            # With correlated columns the mixed rows vary more, so the total variance includes them.
            centre = mean(before + after) / 2
            whole = variance((before - centre) ** 2 + (after - centre) ** 2) / 2 + noise
            indices.append(_share(variance((after - before) ** 2) / 2, whole))
        return np.transpose(indices), noise, variance((before - mean(before)) ** 2) + noise

    def _weights(self, n_draws: int) -> Array:
        """Draw Bayesian bootstrap weights (draw, 1, pair), since the rows are only a sample.

        A pair's weight is the product of its two rows'. So the weights also vary among the pairs of
        one row, which allows for the Monte Carlo error of using only some of the possible pairs.
        """
        of_rows = self._rng.exponential(size=(n_draws, len(self._data)))
        of_rows *= np.ravel(self._data.fields.get("weights", 1))
        weights = of_rows[:, self._rows] * of_rows[:, self._donors]
        return (weights / weights.sum(axis=1, keepdims=True))[:, None]

    def _predictions_and_noise(self, posterior: Posterior, draws: Array) -> tuple[Array, Array]:
        """Return the predictions at the rows, and their noise variances: (draw, row, output)."""
        if not isinstance(family := posterior.family, ValueFamily):
            probabilities = predictions_of(posterior, self._data.inputs, draws)
            return probabilities, probabilities * (1 - probabilities)
        raw = posterior.raw(self._data.inputs, draws)
        values = raw[..., : family.n_functions]
        return values, np.broadcast_to(family.scatter(raw, self._data), values.shape)


def _share(part: Array, whole: Array) -> Array:
    """Divide variances (draw, target), and average over the targets."""
    return (np.minimum(part, whole) / (whole + np.finfo(float).tiny)).mean(axis=1)


def _n_outputs(posterior: Posterior) -> int:
    return getattr(posterior.family, "n_classes", posterior.family.n_functions)
