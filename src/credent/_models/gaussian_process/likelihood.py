"""The marginal likelihood of residuals under a kernel, with what a Newton step needs of it."""

from typing import NamedTuple

import numpy as np
import scipy

from credent._models.gaussian_process.kernel import Kernel, squared_distances
from credent._models.gaussian_process.residuals import Residuals
from credent._types import Array


class Terms(NamedTuple):
    """A negative log likelihood, less a constant, with its gradient and its curvature.

    They are in the logs of each input's rate, and then of the smoothness, the variance, the gain,
    the extra and the shared variance.
    """

    loss: float
    gradient: Array
    information: Array


def marginal_loss(kernel: Kernel, block: Residuals) -> float:
    """`marginal_likelihood`'s loss alone, or infinity."""
    points = (block.inputs - block.inputs.mean(axis=0)) * kernel.rates
    nugget = kernel.nugget(block.learned, block.fixed) / block.weights
    matrix = kernel.covariance(squared_distances(points, points))
    matrix += kernel.noise_matrix(nugget, block.clusters)
    root, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        return np.inf
    whitened = scipy.linalg.lapack.dtrtrs(root, block.values, lower=True)[0]
    return np.log(root.diagonal()).sum() + np.vdot(whitened, whitened) / (2 * whitened.shape[1])


def marginal_likelihood(kernel: Kernel, block: Residuals, dtype: type = float) -> Terms | None:
    """Of a typical draw; None if the covariance is singular to rounding.

    The curvature is the average information (Gilmour et al. 1995), which costs only products with
    a vector.
    """
    points = ((block.inputs - block.inputs.mean(axis=0)) * kernel.rates).astype(dtype)
    distances = squared_distances(points, points)
    values: Array = block.values.astype(dtype)
    log_base = kernel.log_base(distances)
    covariance = kernel.variance * np.exp(-kernel.smoothness * log_base)
    matrix, together = covariance.copy(), None
    if kernel.shared:
        matrix += (
            together := np.multiply(
                block.clusters[:, None] == block.clusters, kernel.shared, dtype=dtype
            )
        )
    matrix.flat[:: len(block) + 1] += kernel.nugget(block.learned, block.fixed) / block.weights
    factorise, solve, invert = scipy.linalg.get_lapack_funcs(["potrf", "potrs", "potri"], [matrix])
    root, failed = factorise(matrix.T, lower=True, overwrite_a=True)
    if failed:
        return None
    half_log_determinant = np.log(root.diagonal()).sum()
    solved = solve(root, values, lower=True)[0]
    inverse = invert(root, lower=True, overwrite_c=True)[0]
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
    on_shared, by_shared = 0.0, 0 * first
    if together is not None:
        on_shared, by_shared = np.vdot(on_matrix, together), together @ first
    gradient = np.hstack([4 * on_rates, on_full, diagonal @ on_matrix.diagonal(), on_shared])

    pulls = slope * first
    by_rates = (
        points**2 * pulls.sum(axis=1)[:, None] - 2 * points * (pulls @ points) + pulls @ points**2
    )
    moves: Array = np.vstack(
        [2 * by_rates.T, *(each @ first for each in full), diagonal * first, by_shared], dtype=dtype
    )
    loss = half_log_determinant + np.vdot(solved, values) / (2 * n_draws)
    return Terms(float(loss), gradient / 2, moves @ inverse @ moves.T / 2)
