"""The result of a Laplace approximation."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from credent._checks import check_count
from credent._inference.laplace.roots import (
    Root,
    check_dense_fits,
    root_from_record,
    root_with_prior,
)
from credent._messages import Fix
from credent._types import Array


class LaplaceFit:
    """A Gaussian around a mode, as `laplace` returns it and a model's `laplace_` holds it.

    Attributes
    ----------
    mean : array of shape (dim,)
        The mode. Under ``covariance="last-layer"``, that layer's weights alone.
    log_evidence : float
        The log of the density's integral, were it this Gaussian, on the scale that was fitted.
    notes : list of str
        A sentence for each thing that was repaired or did not converge.

    Examples
    --------
    >>> import credent
    >>> fit = credent.laplace(lambda q: (-2 * (q[0] - 3) ** 2, -4 * (q - 3)), [0.0])
    >>> fit.mean.round(3), fit.precision.round(3)
    (array([3.]), array([[4.]]))
    >>> fit.sample(100, seed=0).shape
    (100, 1)
    """

    def __init__(
        self,
        mean: Array,
        root: Root,
        log_peak: float,
        notes: Sequence[str] = (),
        unrepaired: Array | None = None,
    ) -> None:
        self.mean, self.notes = mean, list(notes)
        self.log_evidence = float(log_peak + len(mean) * math.log(2 * math.pi) / 2 + root.log_det)
        self._root, self._log_peak, self._unrepaired = root, float(log_peak), unrepaired

    @cached_property
    def covariance(self) -> Array:
        """The covariance matrix, of shape (dim, dim), after any repair."""
        root = self._dense_root()
        return root @ root.T

    @cached_property
    def precision(self) -> Array:
        """The inverse of `covariance`."""
        inverse = np.linalg.inv(self._dense_root())
        return inverse.T @ inverse

    @property
    def curvature(self) -> Array:
        """The precision before any repair, whose eigenvalues may be negative."""
        if self._unrepaired is None:
            return self.precision
        return np.diag(self._unrepaired) if self._unrepaired.ndim == 1 else self._unrepaired

    def sample(self, n: int, *, seed: int | np.random.Generator | None = None) -> Array:
        """Draw independently from the Gaussian.

        Parameters
        ----------
        n : int
            The number of draws.
        seed : int or numpy.random.Generator, optional
            By default the draws differ at each call.

        Returns
        -------
        array of shape (n, dim)
            The draws.
        """
        shape = (check_count("n", n), len(self.mean))
        return self.mean + self._root.colour(np.random.default_rng(seed).standard_normal(shape))

    def __repr__(self) -> str:
        return f"LaplaceFit(dim={len(self.mean)}, log_evidence={self.log_evidence:.6g})"

    def _dense_root(self) -> Array:
        check_dense_fits(len(self.mean), Fix("Use sample() instead."))
        return self._root.project(np.eye(len(self.mean)))

    def _to_record(self) -> dict[str, Any]:
        return {
            "mean": self.mean,
            "root": vars(self._root),
            "log_peak": self._log_peak,
            "notes": self.notes,
            "unrepaired": self._unrepaired,
        }

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "root": root_from_record(record["root"])})


def gaussian_with_prior(
    mean: Array, curvature: Array, prior_sd: Array, log_peak: float, notes: Sequence[str]
) -> LaplaceFit:
    """The fit for a likelihood's curvature, (dim, dim) or (dim,), under a Gaussian prior."""
    root, repairs = root_with_prior(curvature, prior_sd)
    if not repairs:
        return LaplaceFit(mean, root, log_peak, notes)
    prior = prior_sd**-2.0 if curvature.ndim == 1 else np.diag(prior_sd**-2.0)
    return LaplaceFit(mean, root, log_peak, [*notes, *repairs], curvature + prior)


def log_normal(values: Array, sd: Array | float) -> float:
    """The joint log density of independent N(0, sd²) values."""
    return float(-np.sum((values / sd) ** 2 + np.log(2 * math.pi * np.square(sd))) / 2)
