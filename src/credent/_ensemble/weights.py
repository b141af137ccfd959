"""The members' weights, from their held-out scores.

The method is tempered pseudo-Bayesian model averaging (Yao et al., arXiv 1704.02030). Stacking,
from the same paper, keeps a little of a far worse member, which spoils a precise prediction.
"""

import numpy as np
from scipy.special import softmax

from credent._types import Array

MAX_ROW_LOSS = 6.0  # in log density below the best member, so that no single row decides


def weights_from(log_densities: Array, counts: Array, prior: Array) -> Array:
    """Return the weights (..., member).

    The summed log densities are divided by √n, which is how their standard error grows.

    log_densities: (row, member).
    counts: (..., row), the weight of each row.
    """
    scores = np.fmax(log_densities, -1e300)
    totals = counts @ np.maximum(scores - scores.max(axis=1, keepdims=True), -MAX_ROW_LOSS)
    spread = np.sqrt(np.maximum(counts.sum(axis=-1, keepdims=True), 1))
    return softmax(np.log(prior) + totals / spread, axis=-1)
