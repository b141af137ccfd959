"""Why a row got its prediction: Shapley values against the training rows (arXiv 1705.07874)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from credent._analysis.display import MAX_ROWS_SHOWN, render, to_precision
from credent._analysis.scores import central_interval
from credent._data.unknowns import PartlyKnown
from credent._models.posterior.chunks import some_rows
from credent._types import Array

# How many training rows stand for the table. They are reweighted to match its moments.
BACKGROUND_ROWS = 128
# Up to this many columns, evaluating every coalition costs about as much as sampling them.
MAX_EXACT_COLUMNS = 5
# How many mixed rows are predicted in one call, to bound the memory.
POINTS_AT_ONCE = 4096
# A notebook shows a table for each of the first few rows.
ROWS_DISPLAYED = 3


@dataclass(frozen=True, eq=False)
class Explanation:
    """Each column's contribution to each row's prediction, as `explain` returns it.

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
        The names of the targets, or of the classes.
    rows : data frame
        The rows that were explained.
    of_classes : bool
        Whether the outputs are the probabilities of classes.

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
    of_classes: bool = False

    def _repr_html_(self) -> str:
        """Show the first rows' largest contributions to the first target, or to the last class."""
        output = len(self.outputs) - 1 if self.of_classes else 0
        shape = (len(self.rows), len(self.columns), len(self.outputs))
        parts = np.reshape([self.values, self.lower, self.upper], (3, *shape))
        parts, base = parts[:, :ROWS_DISPLAYED, :, output], np.ravel(self.base)[output]
        tables = []
        for row, values in enumerate(parts[0]):
            largest = np.argsort(-np.abs(values), kind="stable")[:MAX_ROWS_SHOWN]
            precision = np.abs(values).max() / 10
            lines = [
                (
                    self.columns[i],
                    _cell(self.rows.iloc[row, i]),
                    each,
                    to_precision(each, precision),
                )
                for i, each in zip(largest, parts[:, row, largest].T, strict=True)
            ]
            tables.append((self.rows.index[row], base + values.sum(), lines))
        left_out = {
            "other rows": len(self.rows) - ROWS_DISPLAYED,
            "smaller contributions": len(self.columns) - MAX_ROWS_SHOWN,
            "other classes" if self.of_classes else "other targets": len(self.outputs) - 1,
        }
        return render(
            "explanation.html",
            output=self.outputs[output],
            is_class=self.of_classes,
            base=base,
            rows=tables,
            low=parts.min(initial=0),
            high=parts.max(initial=0),
            left_out=[f"{what} ({count:,})" for what, count in left_out.items() if count > 0],
        )


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "missing"
    return f"{value:.4g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")


class Coalitions(NamedTuple):
    """Mixed rows, whose predictions the `coefficients` (column, mix) turn into Shapley values.

    masks: (mix, column), whether the value comes from the explained row.
    donors: (mix,), the training row that supplies the other values.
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
    """Return the values, lower ends and upper ends, as (3, row, column, output).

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
        # Sampling leaves a small remainder. It is shared out in proportion to the uncertainty.
        spread = parts.std(axis=0) + 1e-6 * np.abs(values) + np.finfo(float).tiny
        shift = (total - values.sum(axis=0)) * (spread / spread.sum(axis=0))
        found.append(
            np.array([values, np.minimum(lower, values), np.maximum(upper, values)]) + shift
        )
    return np.stack(found, axis=1)


def _background(training: Array, weights: Array) -> tuple[Array, Array]:
    """Pick some rows, with weights that give their inputs nearly the table's first two moments."""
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
    """Pair every coalition with every donor, if there are few columns.

    Otherwise, replace each donor's columns one by one, in a random order and in its reverse
    (antithetic permutation sampling). That is exact unless three columns interact.
    """
    if n_columns <= MAX_EXACT_COLUMNS:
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
