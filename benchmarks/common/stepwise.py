"""The classical analysis of a designed experiment: a quadratic, with terms chosen stepwise."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats


def stepwise_quadratic(X, y, X_test):
    """Return the predictive t distribution of the least-squares model with the lowest AICc.

    From the mean alone, each step adds or removes the one term that most lowers the AICc. A square
    or an interaction needs its main effects, which scored better than weaker rules did.
    """
    terms = _terms(pd.concat([X, X_test]), len(X))

    def matrix(names):
        return np.column_stack([np.ones(len(X) + len(X_test)), *(terms[x] for x in sorted(names))])

    def criterion(names):
        if any(len(x) == 2 and not names >= {x[:1], x[1:]} for x in names):
            return np.inf
        return _aicc(matrix(names)[: len(X)], y)

    chosen = frozenset()
    while criterion(best := min((chosen ^ {x} for x in terms), key=criterion)) < criterion(chosen):
        chosen = best
    seen, new = np.split(matrix(chosen), [len(X)])
    inverse, freedom = np.linalg.pinv(seen), len(X) - seen.shape[1]
    variance = np.sum((y - seen @ inverse @ y) ** 2) / freedom
    leverage = np.sum((new @ inverse) ** 2, axis=1)
    return stats.t(freedom, new @ inverse @ y, np.sqrt(variance * (1 + leverage)) + 1e-12)


def _terms(frame, n_seen):
    """The main effects, squares and interactions of the centred columns, by column numbers."""
    columns = pd.get_dummies(frame, drop_first=True).to_numpy(float)
    columns = columns - columns[:n_seen].mean(axis=0)
    numbers = range(columns.shape[1])
    names = [*((i,) for i in numbers), *((i, i) for i in numbers), *combinations(numbers, 2)]
    return {name: columns[:, name].prod(axis=1) for name in names}


def _aicc(matrix, y):
    n_rows, n_parameters = len(y), matrix.shape[1] + 1
    coefficients, _, rank, _ = np.linalg.lstsq(matrix, y)
    if rank < matrix.shape[1] or n_rows - n_parameters < 2:
        return np.inf
    squares = max(np.sum((y - matrix @ coefficients) ** 2), 1e-20 * y.var())
    return n_rows * np.log(squares) + 2 * n_parameters * n_rows / (n_rows - n_parameters - 1)
