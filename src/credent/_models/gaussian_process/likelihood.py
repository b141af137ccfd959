"""The marginal likelihood of a kernel, with the derivatives that a Newton step needs."""

from typing import NamedTuple

import numpy as np
import scipy

from credent._models.gaussian_process.kernel import PARAMETERS, Kernel, squared_distances
from credent._models.gaussian_process.observations import Observations
from credent._types import Array

# With this much noise, as a share of the prior variance, float32 can factorise the covariance.
MIN_FLOAT32_NOISE = 1e-3


class Loss(NamedTuple):
    """A negative log likelihood, less a constant, with its gradient and its curvature.

    The derivatives are in the logs of each input's inverse length scale, followed by those of the
    kernel's PARAMETERS, and then of each main effect's inverse length scale and variance.
    """

    value: float
    gradient: Array
    information: Array


def marginal_loss(kernel: Kernel, block: Observations) -> float:
    """Return the loss without its derivatives, or infinity if the covariance is singular."""
    points = kernel.scaled(block.inputs)
    matrix = kernel.between(points, points)
    matrix += kernel.noise_matrix(kernel.nugget(block), block.clusters)
    root, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        return np.inf
    whitened = scipy.linalg.lapack.dtrtrs(root, block.values, lower=True)[0]
    return np.log(root.diagonal()).sum() + np.vdot(whitened, whitened) / (2 * whitened.shape[1])


def loss_with_derivatives(kernel: Kernel, block: Observations) -> Loss | None:
    """Return the loss averaged over the draws, or None if the covariance is numerically singular.

    The curvature is the average information matrix (Gilmour et al. 1995), which needs only
    matrix-vector products.
    """
    scales, nugget = kernel.inverse_length_scales, kernel.nugget(block)
    # Centred points lose less to rounding. Unlike `kernel.scaled`, these keep every input.
    points = (block.inputs - block.inputs.mean(axis=0)) * scales
    bounded = np.zeros_like(points)
    bounded[:, scales > 0] = kernel.bounded(kernel.scaled(block.inputs))
    prior = kernel.stationary_variance + kernel.trend(np.vecdot(bounded, bounded).max())
    dtype: type = np.float32 if nugget.min() > MIN_FLOAT32_NOISE * prior else np.float64
    points, bounded = points.astype(dtype), bounded.astype(dtype)
    values: Array = block.values.astype(dtype)
    distances = squared_distances(points, points)
    log_base = kernel.log_base(distances)
    covariance = kernel.variance * np.exp(-kernel.smoothness * log_base)
    slope = kernel.slope(distances, covariance)

    # The terms of the covariance, each of which is its own derivative in the log of its variance.
    terms: dict[str, Array] = {"variance": covariance}
    if kernel.cluster_variance:
        same_cluster = block.clusters[:, None] == block.clusters
        terms["cluster_variance"] = np.multiply(same_cluster, kernel.cluster_variance, dtype=dtype)
    if kernel.has_trend:
        dots: Array = bounded @ bounded.T
        terms |= {"linear": kernel.linear * dots, "quadratic": kernel.quadratic * dots**2}
    inputs: Array = block.inputs.astype(dtype)
    effects = [effect.between(inputs, inputs) for effect in kernel.main_effects]
    matrix = sum([*terms.values(), *(x for _, x in effects)], start=np.diag(nugget.astype(dtype)))
    if (factors := _solve_and_invert(matrix, values)) is None:
        return None
    half_log_determinant, solved, inverse = factors
    n_draws, first = solved.shape[1], solved[:, 0]
    on_matrix = inverse - solved @ (solved.T / n_draws)

    # For each parameter: the loss's derivative, and that of the covariance times `first`.
    full = terms | {"smoothness": -kernel.smoothness * covariance * log_base - slope * distances}
    found = {name: (np.vdot(on_matrix, each), each @ first) for name, each in full.items()}
    noises = {"noise_factor": block.learned_noise, "extra_noise": 1}
    for name, noise in noises.items():
        diagonal = getattr(kernel, name) * noise / block.weights
        found[name] = diagonal @ on_matrix.diagonal(), diagonal * first
    others = [found.get(name, (0, 0 * first)) for name in PARAMETERS]
    for gaps, term in effects:
        others += [(np.vdot(on_matrix, each), each @ first) for each in (-(gaps**2) * term, term)]
    on_others, by_others = zip(*others, strict=True)
    on_lengths, by_lengths = _through_distances(points, slope, on_matrix, first)
    if kernel.has_trend:
        on_trend, by_trend = _through_dots(bounded, kernel.trend_slope(dots), on_matrix, first)
        on_lengths, by_lengths = on_lengths + on_trend, by_lengths + by_trend

    products: Array = np.vstack([by_lengths, *by_others], dtype=dtype)
    loss = half_log_determinant + np.vdot(solved, values) / (2 * n_draws)
    gradient = np.concatenate([on_lengths, on_others])
    return Loss(float(loss), gradient / 2, products @ inverse @ products.T / 2)


def _solve_and_invert(matrix: Array, values: Array) -> tuple[float, Array, Array] | None:
    """Return half the log determinant, the solution and the inverse. The matrix is overwritten."""
    factorise, solve, invert = scipy.linalg.get_lapack_funcs(["potrf", "potrs", "trtri"], [matrix])
    root, failed = factorise(matrix.T, lower=True, overwrite_a=True)
    if failed:
        return None
    half_log_determinant = np.log(root.diagonal()).sum()
    solved = solve(root, values, lower=True)[0]
    inverse_root = invert(root, lower=True, overwrite_c=True)[0]
    return half_log_determinant, solved, inverse_root.T @ inverse_root


def _through_dots(
    points: Array, slope: Array, on_matrix: Array, first: Array
) -> tuple[Array, Array]:
    """Return the same two derivatives in each length scale, as (input,) and (input, row).

    slope: the derivative of the covariance in the points' dot products.
    """
    on_loss = np.vecdot(points.T, points.T @ (on_matrix * slope))
    return 2 * on_loss, 2 * (points * (slope @ (points * first[:, None]))).T


def _through_distances(
    points: Array, slope: Array, on_matrix: Array, first: Array
) -> tuple[Array, Array]:
    """Do likewise for the squared distances, to which a coordinate z adds z² + z′² − 2zz′."""
    squares, (on_dots, by_dots) = points**2, _through_dots(points, slope, on_matrix, first)
    on_squares = np.vecdot(on_matrix, slope) @ squares
    by_squares = squares * (slope @ first)[:, None] + slope @ (squares * first[:, None])
    return 4 * on_squares - 2 * on_dots, 2 * by_squares.T - 2 * by_dots
