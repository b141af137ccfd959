"""The marginal likelihood of a kernel, with the derivatives that a Newton step needs."""

from typing import NamedTuple

import numpy as np
import scipy

from credent._models.gaussian_process.kernel import Kernel, squared_distances
from credent._models.gaussian_process.observations import Observations
from credent._types import Array


class Loss(NamedTuple):
    """A negative log likelihood, less a constant, with its gradient and its curvature.

    The derivatives are in the logs of each input's inverse length scale, followed by those of the
    kernel's other fields.
    """

    value: float
    gradient: Array
    information: Array


def marginal_loss(kernel: Kernel, block: Observations) -> float:
    """Return the loss without its derivatives, or infinity if the covariance is singular."""
    points = _points(kernel, block)
    nugget = kernel.nugget(block)
    matrix = kernel.covariance(squared_distances(points, points))
    matrix += kernel.noise_matrix(nugget, block.clusters)
    root, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        return np.inf
    whitened = scipy.linalg.lapack.dtrtrs(root, block.values, lower=True)[0]
    return np.log(root.diagonal()).sum() + np.vdot(whitened, whitened) / (2 * whitened.shape[1])


def loss_with_derivatives(kernel: Kernel, block: Observations, dtype: type = float) -> Loss | None:
    """Return the loss averaged over the draws, or None if the covariance is numerically singular.

    The curvature is the average information matrix (Gilmour et al. 1995), which needs only
    matrix-vector products.
    """
    points: Array = _points(kernel, block).astype(dtype)
    distances = squared_distances(points, points)
    values: Array = block.values.astype(dtype)
    log_base = kernel.log_base(distances)
    covariance = kernel.variance * np.exp(-kernel.smoothness * log_base)
    matrix, of_clusters = covariance.copy(), None
    if kernel.cluster_variance:
        same_cluster = block.clusters[:, None] == block.clusters
        of_clusters = np.multiply(same_cluster, kernel.cluster_variance, dtype=dtype)
        matrix += of_clusters
    matrix.flat[:: len(block) + 1] += kernel.nugget(block)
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

    # The covariance's derivatives: in the squared distances, which carry the length scales; in the
    # smoothness and variance, as full matrices; and in the two noise parameters, as diagonals.
    slope = kernel.slope(distances, covariance)
    full = [-kernel.smoothness * covariance * log_base - slope * distances, covariance]
    noises = kernel.noise_factor * block.learned_noise, np.full(len(block), kernel.extra_noise)
    diagonal = np.array(noises) / block.weights
    on_matrix = inverse - solved @ (solved.T / n_draws)
    on_distances = on_matrix * slope
    on_lengths = on_distances.sum(axis=0) @ points**2 - np.vecdot(points.T, points.T @ on_distances)
    on_full = [np.vdot(on_matrix, each) for each in full]
    on_clusters, by_clusters = 0.0, 0 * first
    if of_clusters is not None:
        on_clusters, by_clusters = np.vdot(on_matrix, of_clusters), of_clusters @ first
    gradient = np.hstack([4 * on_lengths, on_full, diagonal @ on_matrix.diagonal(), on_clusters])

    # The product of each derivative with the first draw's solution gives the average information.
    weighted = slope * first
    by_lengths = (
        points**2 * weighted.sum(axis=1)[:, None]
        - 2 * points * (weighted @ points)
        + weighted @ points**2
    )
    products: Array = np.vstack(
        [2 * by_lengths.T, *(each @ first for each in full), diagonal * first, by_clusters],
        dtype=dtype,
    )
    loss = half_log_determinant + np.vdot(solved, values) / (2 * n_draws)
    return Loss(float(loss), gradient / 2, products @ inverse @ products.T / 2)


def _points(kernel: Kernel, block: Observations) -> Array:
    """Return the scaled inputs, centred so that their squared distances lose less precision."""
    return (block.inputs - block.inputs.mean(axis=0)) * kernel.inverse_length_scales
