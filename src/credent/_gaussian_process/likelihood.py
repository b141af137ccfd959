"""The marginal likelihood of residuals under a kernel, with what a Newton step needs of it."""

from typing import NamedTuple

import numpy as np
import scipy

from credent._gaussian_process.kernel import Kernel, squared_distances
from credent._gaussian_process.residuals import Residuals
from credent._types import Array


class Terms(NamedTuple):
    """A negative log likelihood, less a constant, with its gradient and its curvature.

    They are in the logs of each input's rate, and then of the smoothness, the variance, the gain,
    the extra and the shared variance.
    """

    loss: float
    gradient: Array
    information: Array


def marginal_likelihood(kernel: Kernel, block: Residuals) -> Terms | None:
    """Of a typical draw; None if the covariance is singular to rounding.

    The curvature is the average information (Gilmour et al. 1995), which costs only products with
    a vector.
    """
    points = (block.inputs - block.inputs.mean(axis=0)) * kernel.rates
    distances = squared_distances(points, points)
    log_base = kernel.log_base(distances)
    covariance = kernel.variance * np.exp(-kernel.smoothness * log_base)
    together = kernel.shared * (block.clusters[:, None] == block.clusters)
    matrix = covariance + together
    matrix.flat[:: len(block) + 1] += kernel.nugget(block.learned, block.fixed) / block.weights
    root, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        return None
    half_log_determinant = np.log(root.diagonal()).sum()
    solved = scipy.linalg.lapack.dpotrs(root, block.values, lower=True)[0]
    inverse = scipy.linalg.lapack.dpotri(root, lower=True, overwrite_c=True)[0]
    inverse = inverse + inverse.T
    inverse.flat[:: len(block) + 1] /= 2
    n_draws, first = solved.shape[1], solved[:, 0]

    # The matrix's slope in each parameter: by a rate, by the other full ones, and on the diagonal.
    slope = kernel.slope(distances, covariance)
    full = [-kernel.smoothness * covariance * log_base - slope * distances, covariance]
    diagonal = (
        np.array([kernel.gain * block.learned, np.full(len(block), kernel.extra)]) / block.weights
    )
    on_matrix = inverse - solved @ (solved.T / n_draws)
    on_distances = on_matrix * slope
    on_rates = on_distances.sum(axis=0) @ points**2 - np.vecdot(points.T, points.T @ on_distances)
    on_full = [np.vdot(on_matrix, each) for each in full]
    gradient = np.r_[
        4 * on_rates, on_full, diagonal @ on_matrix.diagonal(), np.vdot(on_matrix, together)
    ]

    pulls = slope * first
    by_rates = (
        points**2 * pulls.sum(axis=1)[:, None] - 2 * points * (pulls @ points) + pulls @ points**2
    )
    moves = np.vstack(
        [2 * by_rates.T, *(each @ first for each in full), diagonal * first, together @ first]
    )
    loss = half_log_determinant + np.vdot(solved, block.values) / (2 * n_draws)
    return Terms(float(loss), gradient / 2, moves @ inverse @ moves.T / 2)
