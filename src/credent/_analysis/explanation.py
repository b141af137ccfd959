"""Why a row got its prediction: Shapley values against the training rows (arXiv 1705.07874)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from credent._analysis.scores import central_interval
from credent._data.unknowns import PartlyKnown
from credent._models.posterior.chunks import some_rows
from credent._types import Array

BACKGROUND_ROWS = 128
EXACT_UP_TO = 5  # columns
POINTS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Explanation:
    """Each column's part in each row's prediction, as `explain` returns it.

    A row's `values` and the `base` add up to its prediction.

    Attributes
    ----------
    values : array of shape (row, column[, output])
        Shapley values, in the target's units or in probability.
    lower, upper : array of the same shape
        The ends of their 90% intervals.
    base : float or array of shape (output,)
        The mean prediction over the training rows.
    columns : list of str
        The names of the columns.
    outputs : list of str
        Those of the targets, or the classes.
    rows : data frame
        The rows that were explained.

    Examples
    --------
    >>> from credent import BNNRegressor, Space
    >>> X = Space({"heat": (0, 2), "stirring": (0, 2)}).sample(30)
    >>> model = BNNRegressor(effort=0.1, random_state=0).fit(X, 3 * X["heat"])
    >>> explanation = model.explain([[2.0, 0.5]])
    >>> explanation.columns, abs(explanation.values).round()
    (['heat', 'stirring'], array([[3., 0.]]))
    """

    values: Array
    lower: Array
    upper: Array
    base: Any
    columns: list[str]
    outputs: list[str]
    rows: pd.DataFrame


class Coalitions(NamedTuple):
    """Mixed rows, whose predictions the `coefficients` (column, mix) turn into Shapley values.

    masks: (mix, column), whether it comes from the explained row and not from one of the `donors`.
    """

    masks: Array
    donors: Array
    coefficients: Array


def shapley_values(
    by_draw: Callable[[Any], Array],
    rows: Array | PartlyKnown,
    training: Array,
    weights: Array,
    blocks: list[list[int]],
    totals: Array,
) -> Array:
    """The values, lower ends and upper ends, as (3, row, column, output).

    by_draw: predictions (draw, row, output) of encoded rows, by some of the draws.
    weights: of the `training` rows.
    totals: (row, output), what a row's values must add up to under all the draws and rows.
    """
    masks, donors, coefficients = _coalitions(len(blocks), *_background(training, weights))
    columns = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
    matrix, keys = (rows.matrix, rows.keys) if isinstance(rows, PartlyKnown) else (rows, {})
    found = []
    for row, total in enumerate(totals):
        parts: Any = 0.0
        for start in range(0, len(masks), POINTS_AT_ONCE):
            some = slice(start, start + POINTS_AT_ONCE)
            mixed = np.where(masks[some][:, columns], matrix[row], training[donors[some]])
            own = {i: key[row] * masks[some, i] for i, key in keys.items() if key[row]}
            parts += coefficients[:, some] @ by_draw(PartlyKnown(mixed, own) if own else mixed)
        values, (_, lower, upper) = parts.mean(axis=0), central_interval(parts)
        # The little that sampling leaves over goes to the columns whose parts are least certain.
        doubts = parts.std(axis=0) + 1e-6 * np.abs(values) + np.finfo(float).tiny
        shift = (total - values.sum(axis=0)) * (doubts / doubts.sum(axis=0))
        found.append(
            np.array([values, np.minimum(lower, values), np.maximum(upper, values)]) + shift
        )
    return np.stack(found, axis=1)


def _background(training: Array, weights: Array) -> tuple[Array, Array]:
    """Some rows, with weights that give their inputs nearly the table's first two moments."""
    rows = some_rows(len(training), BACKGROUND_ROWS)
    shares = weights[rows] / weights[rows].sum()
    powers = np.hstack([training, training**2 / 4])
    missed = np.average(powers, axis=0, weights=weights) - shares @ powers[rows]
    centred = powers[rows] - shares @ powers[rows]
    gram = centred @ centred.T
    ridge = (1e-3 * gram.trace() + 1e-12) / len(rows) * max(1, powers.shape[1] / 32) ** 3
    changes = np.linalg.solve(gram + ridge * np.eye(len(rows)), centred @ missed)
    return rows, shares + changes - changes.sum() * shares


def _coalitions(n_columns: int, rows: Array, shares: Array) -> Coalitions:
    """Every coalition with every donor, if they are few.

    Otherwise each donor gives way along one order of the columns and along its reverse, which is
    exact unless three columns interact.
    """
    if n_columns <= EXACT_UP_TO:
        masks = np.array(list(product([False, True], repeat=n_columns)))
        others = masks.sum(axis=1) - masks.T
        ways = np.vectorize(math.comb)(n_columns - 1, others) * n_columns
        coefficients = np.kron(shares, np.where(masks.T, 1, -1) / ways)
        return Coalitions(np.tile(masks, (len(rows), 1)), rows.repeat(len(masks)), coefficients)
    repeats = BACKGROUND_ROWS // len(rows)
    rows, shares = np.tile(rows, 2 * repeats), np.tile(shares, 2 * repeats) / (2 * repeats)
    ranks = np.random.default_rng(0).random((len(rows) // 2, n_columns)).argsort(axis=1)
    ranks, steps = np.vstack([ranks, n_columns - 1 - ranks]), np.arange(n_columns + 1)
    masks = (ranks[:, None] < steps[:, None]).reshape(-1, n_columns)
    before = (ranks + len(steps) * np.arange(len(rows))[:, None]).ravel()
    coefficients, columns = np.zeros(masks.shape[::-1]), np.tile(np.arange(n_columns), len(rows))
    coefficients[columns, before + 1] = shares.repeat(n_columns)
    coefficients[columns, before] = -shares.repeat(n_columns)
    return Coalitions(masks, rows.repeat(len(steps)), coefficients)
