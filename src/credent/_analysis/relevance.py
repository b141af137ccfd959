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
        share_intervals(shares, missed[:, None], rng).T,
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
        weights, are_values = self._weights(len(draws)), isinstance(posterior.family, ValueFamily)
        before, noise = self._predictions_and_noise(posterior, draws)
        before, noise = (x.take(self._rows, axis=1) for x in (before, noise))

        def mean(*factors: Array) -> Array:
            """Average a product over the pairs, from (draw, pair, output) to (draw, output)."""
            return np.einsum(f"dp{',dpo' * len(factors)}->do", weights, *factors)

        def by_target(variances: Array) -> Array:
            return variances if are_values else variances.sum(axis=1, keepdims=True)

        centred, noise = before - mean(before)[:, None], mean(noise)
        indices, variance = [], mean(centred, centred) + noise
        for block in exchanged:
            change = self._exchanged(posterior, draws, block) - before
            part = mean(change, change) / 2
            # With correlated columns the mixed rows vary more, so the total variance includes them.
            whole = variance + part + mean(centred, change) - mean(change) ** 2 / 4
            indices.append(_share(by_target(part), by_target(whole)))
        return np.transpose(indices), by_target(noise), by_target(variance)

    def _exchanged(self, posterior: Posterior, draws: Array, block: list[int]) -> Array:
        """Predict each row with its donor's values of these inputs.

        In a small table or a designed one, most pairs give a row that another gave already.
        """
        inputs = self._data.inputs
        values = np.unique(inputs[:, block], axis=0, return_inverse=True)[1].ravel()
        codes = self._rows * len(inputs) + values[self._donors]
        _, distinct, places = np.unique(codes, return_index=True, return_inverse=True)
        mixed = inputs[self._rows[distinct]]
        mixed[:, block] = inputs[self._donors[distinct, None], block]
        return predictions_of(posterior, mixed, draws).take(places, axis=1)

    def _weights(self, n_draws: int) -> Array:
        """Draw Bayesian bootstrap weights (draw, pair), since the rows are only a sample.

        A pair's weight is the product of its two rows'. So the weights also vary among the pairs of
        one row, which allows for the Monte Carlo error of using only some of the possible pairs.
        """
        of_rows = self._rng.exponential(size=(n_draws, len(self._data)))
        of_rows *= np.ravel(self._data.fields.get("weights", 1))
        weights = of_rows.take(self._rows, axis=1) * of_rows.take(self._donors, axis=1)
        return weights / weights.sum(axis=1, keepdims=True)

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
