"""Square roots of a covariance, computed from a precision that may not be positive definite."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import scipy

from credent._messages import Fix, InputError
from credent._types import Array

MAX_DENSE_DIM = 10_000  # each copy of the covariance then takes 800 MB
# A pivot or an eigenvalue below this share of the diagonal has lost ten of its sixteen digits.
SINGULAR_CURVATURE = 1e-10


class Root(Protocol):
    """A matrix C, whatever its structure, such that the covariance is CCᵀ."""

    @property
    def log_det(self) -> float: ...

    def colour(self, noise: Array) -> Array:
        """noise (..., dim) @ Cᵀ, which gives standard normal draws this covariance."""

    def project(self, rows: Array) -> Array:
        """rows (..., dim) @ C, whose squared lengths are the variances along those rows."""


@dataclass(frozen=True, eq=False)
class DenseRoot:
    matrix: Array
    log_det: float

    def colour(self, noise: Array) -> Array:
        return _times(noise, self.matrix.T)

    def project(self, rows: Array) -> Array:
        return _times(rows, self.matrix)

    def variances(self) -> Array:
        return np.einsum("ij,ij->i", self.matrix, self.matrix)


@dataclass(frozen=True, eq=False)
class DiagonalRoot:
    sd: Array

    @property
    def log_det(self) -> float:
        return float(np.log(self.sd).sum())

    def colour(self, noise: Array) -> Array:
        return noise * self.sd

    project = colour

    def variances(self) -> Array:
        return self.sd**2


class Basis(NamedTuple):
    """The eigenvectors of a layer's two factors, and its weights' positions (output, input)."""

    positions: Array
    outputs: Array
    inputs: Array


@dataclass(frozen=True, eq=False)
class KroneckerRoot:
    """`sd` (weight,) holds the spread along each eigenvector, or each weight outside `bases`."""

    bases: list[Basis]
    sd: Array

    @property
    def log_det(self) -> float:
        return float(np.log(self.sd).sum())

    def colour(self, noise: Array) -> Array:
        values = noise * self.sd
        for positions, outputs, inputs in self.bases:
            values[..., positions] = outputs @ values.take(positions, axis=-1) @ inputs.T
        return values

    def project(self, rows: Array) -> Array:
        values = rows.copy()
        for positions, outputs, inputs in self.bases:
            values[..., positions] = outputs.T @ values.take(positions, axis=-1) @ inputs
        return values * self.sd


def root_from_record(record: dict[str, Any]) -> Root:
    if "bases" in record:
        return KroneckerRoot([Basis(*basis) for basis in record["bases"]], record["sd"])
    return DiagonalRoot(**record) if "sd" in record else DenseRoot(**record)


def check_dense_fits(dim: int, *fixes: Fix) -> None:
    if dim > MAX_DENSE_DIM:
        raise InputError(
            f"A full covariance over {dim:,} parameters would take {8 * dim**2 / 2**30:,.1f} GiB "
            f"of memory for each copy, and the limit is {MAX_DENSE_DIM:,} parameters.",
            *fixes,
        )


def cholesky_root(precision: Array) -> DenseRoot | None:
    """None unless `precision` is positive definite by a margin that rounding cannot explain."""
    upper, failed = scipy.linalg.lapack.dpotrf(precision)
    pivots = np.diag(upper)
    if failed or (pivots**2 < SINGULAR_CURVATURE * np.diag(precision)).any():
        return None
    return DenseRoot(scipy.linalg.lapack.dtrtri(upper)[0], -float(np.log(pivots).sum()))


def root_with_prior(
    curvature: Array, prior_sd: Array
) -> tuple[DenseRoot | DiagonalRoot, list[str]]:
    """The root for a likelihood's curvature, (dim, dim) or (dim,), plus a Gaussian prior's.

    If their sum is unusable, the directions in which the likelihood's curvature is negative or
    lost in rounding keep the prior's variance, and a note says so.
    """
    if not np.isfinite(curvature).all():
        raise ValueError(
            "The curvature at the mode is not finite. Scale the inputs and targets to about 1, "
            "or allow more noise."
        )
    if curvature.ndim == 1:
        values, lost = curvature * prior_sd**2, np.zeros(len(curvature), dtype=bool)
        if values.min() <= -1:
            lost = values < 0
        root = DiagonalRoot(prior_sd / np.sqrt(1 + np.where(lost, 0, values)))
        return root, [_indefinite(values)] if lost.any() else []
    if (dense := cholesky_root(curvature + np.diag(prior_sd**-2.0))) is not None:
        return dense, []
    values, vectors = scipy.linalg.eigh(curvature * prior_sd * prior_sd[:, None], overwrite_a=True)
    rounding = len(values) * np.finfo(float).eps * np.abs(values).max()
    lost = values < rounding
    note = _indefinite(values) if values[0] < -rounding else _singular(lost)
    spread = (1 + np.where(lost, 0, values)) ** -0.5
    log_det = float(np.log(spread * prior_sd).sum())
    return DenseRoot(prior_sd[:, None] * vectors * spread, log_det), [note] if lost.any() else []


def _indefinite(values: Array) -> str:
    return (
        f"The Hessian is not positive definite: it is flat or bends the wrong way in "
        f"{max(1, np.sum(values <= -1))} of {len(values)} directions. The likelihood's negative "
        "curvature was dropped, which leaves the prior's variance there. "
        "Laplace(curvature='gauss-newton') needs no such repair."
    )


def _singular(lost: Array) -> str:
    return (
        f"The curvature is singular to within rounding in {lost.sum()} of {len(lost)} directions, "
        "as happens with collinear inputs and little noise. They were given the prior's variance."
    )


def _times(rows: Array, matrix: Array) -> Array:
    """One matrix product, where `@` would make a small one for each leading index."""
    return np.tensordot(rows, matrix, axes=1)
