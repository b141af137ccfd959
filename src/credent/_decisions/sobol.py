"""First-order and total Sobol indices of every posterior draw.

Pick-and-freeze estimates (Saltelli et al. 2010) alone would need many rows to be as accurate as
the model. So a polynomial chaos expansion is fitted to each draw as a control variate: its
indices follow exactly from its coefficients, and the estimates only correct for the rest.
"""

from collections.abc import Iterator
from heapq import nlargest

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander
from scipy.stats import rankdata

from credent._design.scores import sobol_points
from credent._types import Array

MAX_DEGREE = 12  # in one factor
LIKELY_TERMS = 160
SINGLE_TERMS = 60  # more of one factor each, shared evenly, since a curve may need many
DECAY = 0.5  # of a term's expected size with each degree
RIDGE = 1e-9  # per row; it only lets a design with few distinct values be solved

Term = tuple[tuple[int, int], ...]
"""A product of basis functions, each as its factor and its place in that factor's basis."""


class SobolDesign:
    """Rows of inputs, and the indices of any function that is evaluated at them.

    tables: equally likely values of each independent factor, which may have several columns.
    n: the number of rows in each of the design's blocks: A, B, and A with each factor from B.
    """

    def __init__(self, tables: list[pd.DataFrame], n: int, rng: np.random.Generator) -> None:
        tables = [x.sort_values(list(x), ignore_index=True) for x in tables]
        points = sobol_points(n, 2 * len(tables), rng) * len(tables[0])
        first, second = np.split(points.astype(int), 2, axis=1)
        mixed = np.where(np.eye(len(tables), dtype=bool)[:, None], second, first)
        picks = list(zip(tables, np.vstack([first, second, *mixed]).T, strict=True))
        self.rows = pd.concat([x.iloc[i].reset_index(drop=True) for x, i in picks], axis="columns")
        self._n, self._bases = n, [_basis(table)[rows] for table, rows in picks]

    def indices(self, results: list[Array], rng: np.random.Generator) -> Iterator[Array]:
        """Yield first-order and total indices (2, draw, factor) for each result (draw, row).

        Each draw takes one Bayesian bootstrap of the rows, which adds the Monte Carlo error.
        """
        means = np.array([values.mean(axis=0) - values.mean() for values in results])
        rough = _shares(self._estimates(means, np.full((len(means), self._n), 1 / self._n)))
        terms, parts = _expansion(self._bases, np.nan_to_num(rough[1]).mean(axis=0))
        inverse = np.linalg.inv(terms.T @ terms + RIDGE * len(terms) * np.eye(len(parts)))
        for uncentred in results:
            values = uncentred - uncentred[:, :1]  # so that a constant is exactly 0
            coefficients = values @ terms @ inverse
            values, coefficients[:, 0] = values - coefficients[:, :1], 0
            weights = rng.dirichlet(np.ones(self._n), len(values))
            correction = self._estimates(values, weights)
            correction -= self._estimates(coefficients @ terms.T, weights)
            yield _shares(coefficients**2 @ parts + correction)

    def _estimates(self, values: Array, weights: Array) -> Array:
        """Return the first-order variances, the total ones and the whole variance, side by side."""
        blocks = values.reshape(len(values), -1, self._n)
        second, changes = blocks[:, 1:2], blocks[:, 2:] - blocks[:, :1]
        products = ((second, changes), (changes, changes / 2), (blocks[:, :2], blocks[:, :2] / 2))
        firsts, totals, halves = (np.einsum("dfr,dfr,dr->df", *x, weights) for x in products)
        return np.column_stack([firsts, totals, halves.sum(axis=1)])


def _shares(variances: Array) -> Array:
    """Convert variances as `_estimates` lays them out to indices (2, draw, factor)."""
    shares = variances[:, :-1] / np.maximum(variances[:, -1:], np.finfo(float).tiny)
    first, total = np.split(shares.clip(0, 1), 2, axis=1)
    return np.array([np.minimum(first, total), total])


def _basis(table: pd.DataFrame) -> Array:
    """Return a few functions (value, function) that are orthonormal over the table."""
    numbers = pd.get_dummies(table).to_numpy(dtype=float)
    centred = numbers - numbers.mean(axis=0)
    ranks = 2 * rankdata(numbers[:, 0]) / (len(table) + 1) - 1
    # Polynomials in the rank, unlike higher powers of the value, stay bounded in a long tail.
    candidates = np.hstack([centred, centred**2, legvander(ranks, MAX_DEGREE)[:, 1:]])
    basis = np.ones((len(table), 1))
    for column in candidates.T:
        rest = column - basis @ (column @ basis) / len(table)
        if rest.std() > 1e-6 * np.abs(column).max() and basis.shape[1] <= MAX_DEGREE:
            basis = np.column_stack([basis, (rest - rest.mean()) / rest.std()])
    return basis[:, 1:]


def _expansion(bases: list[Array], totals: Array) -> tuple[Array, Array]:
    """Return the terms (row, term), with the constant first, and the variances that each adds to.

    The terms are those likely to be largest, given rough `totals` for the factors.
    """
    sizes: dict[Term, float] = {(): 1.0}
    for factor, (basis, total) in enumerate(zip(bases, totals, strict=True)):
        own = [((factor, k), total**0.5 * DECAY ** (k + 1)) for k in range(basis.shape[1])]
        sizes |= {(*term, new): x * y for term, x in sizes.items() for new, y in own}
        sizes = dict(nlargest(LIKELY_TERMS, sizes.items(), key=lambda pair: pair[1]))
    degrees = [min(basis.shape[1], SINGLE_TERMS // len(bases) or 1) for basis in bases]
    singles = [((factor, k),) for factor, degree in enumerate(degrees) for k in range(degree)]
    terms = list(dict.fromkeys([*sizes, *singles]))
    columns, involves = np.ones((len(terms), len(bases[0]))), np.zeros((len(terms), len(bases)))
    for place, term in enumerate(terms):
        for factor, k in term:
            columns[place] *= bases[factor][:, k]
            involves[place, factor] = 1
    alone = involves * (involves.sum(axis=1, keepdims=True) == 1)
    return columns.T, np.column_stack([alone, involves, np.ones(len(terms))])
