"""First-order and total Sobol indices of every posterior draw.

Pick-and-freeze estimates (Saltelli et al. 2010) alone would need far more rows than a good emulator
deserves. So a polynomial chaos expansion is fitted to each draw as a control variate: its indices
follow exactly from its coefficients, and the estimates only correct for what it leaves out.
"""

import math
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander

from credent._decisions.scores import sobol_points
from credent._types import Array

MAX_DEGREE = 8  # of a factor's own terms
MAX_PAIR_TERMS = 160  # shared among all the pairs of factors
RIDGE = 1e-9  # per row; it only lets a design with few distinct values be solved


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
        degree = max(1, min(MAX_DEGREE, n // len(tables)))
        self._terms, self._involves = _expansion([_basis(x, degree)[i] for x, i in picks])
        gram = self._terms.T @ self._terms + RIDGE * len(self.rows) * np.eye(len(self._involves))
        self._n, self._inverse = n, np.linalg.inv(gram)

    def indices(self, values: Array, rng: np.random.Generator) -> Array:
        """Return (2, draw, factor): first-order and total indices, given values (draw, row).

        Each draw takes one Bayesian bootstrap of the rows, which adds the Monte Carlo error.
        """
        values = values - values.mean(axis=1, keepdims=True)
        coefficients = values @ self._terms @ self._inverse
        values, coefficients[:, 0] = values - coefficients[:, :1], 0
        weights = rng.dirichlet(np.ones(self._n), len(values))
        is_alone = self._involves.sum(axis=1, keepdims=True) == 1
        parts = np.column_stack([self._involves & is_alone, self._involves, np.ones(len(is_alone))])
        variances = coefficients**2 @ parts + self._estimates(values, weights)
        variances -= self._estimates(coefficients @ self._terms.T, weights)
        shares = variances[:, :-1] / np.maximum(variances[:, -1:], np.finfo(float).tiny)
        first, total = np.split(shares.clip(0, 1), 2, axis=1)
        return np.array([np.minimum(first, total), total])

    def _estimates(self, values: Array, weights: Array) -> Array:
        """Return the first-order variances, the total ones and the whole variance, side by side."""
        blocks = values.reshape(len(values), -1, self._n)
        first, second, changes = blocks[:, :1], blocks[:, 1:2], blocks[:, 2:] - blocks[:, :1]
        terms = second * changes, changes**2 / 2
        whole = (first**2 + second**2) / 2
        return np.einsum("dtr,dr->dt", np.concatenate([*terms, whole], axis=1), weights)


def _basis(table: pd.DataFrame, degree: int) -> Array:
    """Return up to `degree` functions (value, function) that are orthonormal over the table."""
    numbers = pd.get_dummies(table).astype(float)
    ranks = 2 * numbers.iloc[:, 0].rank(pct=True) - 1
    # Polynomials in the rank, unlike higher powers of the value, stay bounded in a long tail.
    columns = [numbers, (numbers - numbers.mean()) ** 2, legvander(ranks, degree)[:, 1:]]
    basis = np.ones((len(table), 1))
    for column in np.hstack(columns).T:
        rest = column - basis @ (column @ basis) / len(table)
        if rest.std() > 1e-6 * column.std() > 0 and basis.shape[1] <= degree:
            basis = np.column_stack([basis, (rest - rest.mean()) / rest.std()])
    return basis[:, 1:]


def _expansion(bases: list[Array]) -> tuple[Array, Array]:
    """Return the terms (row, term), with the constant first, and the factors of each as a mask."""
    degree = math.isqrt(MAX_PAIR_TERMS // max(math.comb(len(bases), 2), 1))
    n_rows, singles = len(bases[0]), np.eye(len(bases), dtype=bool)
    blocks = [(np.ones((n_rows, 1)), singles[0] & False), *zip(bases, singles, strict=True)]
    for i, j in combinations(range(len(bases)), 2) if degree else ():
        products = bases[i][:, :degree, None] * bases[j][:, None, :degree]
        blocks.append((products.reshape(n_rows, -1), singles[i] | singles[j]))
    terms, masks = zip(*blocks, strict=True)
    return np.hstack(terms), np.repeat(masks, [x.shape[1] for x in terms], axis=0)
