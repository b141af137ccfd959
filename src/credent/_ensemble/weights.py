"""The members' weights, from their held-out scores.

They are pseudo-Bayesian model averaging's (Yao et al., arXiv 1704.02030), tempered. Stacking, from
the same paper, always keeps a little of a far worse member, which spoils a precise prediction.
"""

import numpy as np
from scipy.special import softmax

from credent._types import Array

LARGEST_LOSS = 6.0  # to the best member on one row, so that no one row decides
TEMPERATURE = 1.5


def weights_from(log_densities: Array, counts: Array, prior: Array) -> Array:
    """A lead counts in proportion to the root of the rows, as its evidence beyond chance does.

    log_densities: (row, member).
    counts: (..., row), how much each row counts. The result is (..., member).
    """
    scores = np.fmax(log_densities, -1e300)
    leads = counts @ np.maximum(scores - scores.max(axis=1, keepdims=True), -LARGEST_LOSS)
    spread = np.sqrt(np.maximum(counts.sum(axis=-1, keepdims=True), 1))
    return softmax(np.log(prior) + leads / (TEMPERATURE * spread), axis=-1)
