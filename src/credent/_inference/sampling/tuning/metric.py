"""The metric and the posterior's largest sd, estimated from a window of warm-up draws.

A metric is held as its scale: a square root of the inverse mass, (dim,) or (dim, dim).
"""

import math
from contextlib import suppress

import numpy as np
import scipy

from credent._inference.engines.chain import Tuning
from credent._inference.sampling.methods import Sampler
from credent._types import Array

MAX_DENSE_METRIC_DIM = 5000  # each chain's matrix then takes 200 MB
# A dense metric is chosen if it saves this factor in steps: the longest axis over the shortest.
MIN_DENSE_SPEED_UP = 10.0


def metric_to_tune(sampler: Sampler) -> str | None:
    """Which of "diagonal" and "dense" warm-up should estimate, if either."""
    if sampler.inverse_mass is not None or sampler.metric == "identity":
        return None
    if sampler.metric == "auto":
        return "diagonal" if sampler.step_size is None else None
    return sampler.metric


def initial_scale(sampler: Sampler, dim: int) -> Array:
    if sampler.inverse_mass is not None:
        return scale_of(sampler.inverse_mass, dim)
    if sampler.metric != "dense":
        return np.ones(dim)
    if dim > MAX_DENSE_METRIC_DIM:
        raise ValueError(
            f"A dense metric takes at most {MAX_DENSE_METRIC_DIM:,} dimensions, not {dim:,}. "
            'Use metric="diagonal".'
        )
    return np.eye(dim)


def scale_of(inverse_mass: object, dim: int) -> Array:
    matrix = np.asarray(inverse_mass, dtype=np.float64)
    if matrix.ndim == 0:
        matrix = np.full(dim, matrix)
    if matrix.shape not in ((dim,), (dim, dim)):
        raise ValueError(
            f"inverse_mass must have shape ({dim},) or ({dim}, {dim}); got {matrix.shape}."
        )
    if np.isfinite(matrix).all():
        if matrix.ndim == 1 and (matrix > 0).all():
            return np.sqrt(matrix)
        if matrix.ndim == 2 and np.allclose(matrix, matrix.T):
            with suppress(np.linalg.LinAlgError):
                return np.linalg.cholesky(matrix)
    raise ValueError("inverse_mass must be positive numbers or a positive definite matrix.")


def inverse_mass_of(tuning: Tuning) -> Array:
    """Return the inverse mass. For a Kronecker-factored metric, return only its diagonal."""
    scale = tuning.scale
    if scale.ndim == 2:
        return scale @ scale.T
    variances, start = scale**2, 0
    for left, right in tuning.axes:
        stop = start + len(left) * len(right)
        layer, start = variances[start:stop], stop
        layer[:] = (left**2 @ layer.reshape(len(left), -1) @ right.T**2).ravel()
    return variances


@np.errstate(all="ignore")
def estimate_scale(draws: Array, gradients: Array | None, previous: Array) -> Array:
    """A scale shaped like `previous`, from (draw, dim) arrays.

    With gradients, the inverse mass is the geometric mean of the draws' covariance and the inverse
    of the gradients' (Seyboldt et al., arXiv 2603.18845). For a Gaussian that is exact even before
    the chain has crossed it.
    """
    scale = spread = draws.std(axis=0)
    if gradients is not None:
        # Between hard walls the gradient may never change; the draws then bound the scale.
        scale = np.sqrt(spread / np.maximum(gradients.std(axis=0), 0.04 / spread))
    if not (np.isfinite(np.log(scale)).all() and np.ptp(draws, axis=0).all()):
        return previous
    if previous.ndim == 1:
        return scale
    with suppress(np.linalg.LinAlgError):
        root = _dense_root(draws / scale, None if gradients is None else gradients * scale)
        if np.isfinite(root).all():
            return scale[:, None] * root
    return np.diag(scale)  # a window that spans many orders of magnitude is singular to rounding


def _dense_root(draws: Array, gradients: Array | None) -> Array:
    """The Cholesky factor of the inverse mass, for coordinates of about unit scale."""
    count, dim = draws.shape
    ridge = np.eye(dim) * min(1.0, (dim / count) ** (1 if gradients is None else 2))
    covariance = np.cov(draws, rowvar=False) + ridge
    if gradients is not None:
        precision = np.cov(gradients, rowvar=False) + ridge
        # The mean M solves M·precision·M = covariance.
        root = np.linalg.cholesky(precision)
        values, vectors = np.linalg.eigh(root.T @ covariance @ root)
        basis = scipy.linalg.solve_triangular(root.T, vectors, check_finite=False)
        covariance = (basis * np.sqrt(values)) @ basis.T
    return np.linalg.cholesky(covariance)


def is_strongly_correlated(scale: Array, previous: Array) -> bool:
    """Whether a dense metric is worth its noisier estimate. The bar is lower once it is in use."""
    in_use = np.tril(previous, -1).any()
    correlations = scale / np.linalg.norm(scale, axis=1, keepdims=True)
    return bool(np.linalg.cond(correlations) > MIN_DENSE_SPEED_UP / (2 if in_use else 1))


def largest_sd(draws: Array, scale: Array) -> float:
    """The sd of the draws along their widest direction, in whitened coordinates."""
    centred = draws - draws.mean(axis=0)
    if scale.ndim == 1:
        whitened = centred / scale
    else:
        whitened = scipy.linalg.solve_triangular(scale, centred.T, lower=True).T
    # Measuring on draws that did not choose the direction keeps noise from inflating it.
    first, second = np.array_split(whitened, 2)
    direction = scipy.linalg.svd(first, full_matrices=False)[2][0]
    return float(max(np.sqrt(np.mean((second @ direction) ** 2)), whitened.std(axis=0).max()))


def typical_size(scale: Array) -> float:
    """The geometric mean of a scale's singular values."""
    diagonal = scale if scale.ndim == 1 else scale.diagonal()
    return math.exp(np.log(diagonal).sum() / len(diagonal))
