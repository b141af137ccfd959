"""The curvature of a log likelihood in a function's weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from credent._inference.laplace.gaussian import log_normal
from credent._inference.laplace.roots import DenseRoot, DiagonalRoot, root_with_prior
from credent._models import Data, Family, Model, Network
from credent._models.posterior.function import Function, NetworkFunction
from credent._models.reference import ReferenceDensity, row_chunks
from credent._types import Array


def whitened_jacobians(
    function: Function, family: Family, data: Data, weights: Array
) -> Iterator[tuple[slice, Array]]:
    """For each chunk of rows, B·J (row, function, weight), where BᵀB is their information."""
    for rows in row_chunks(len(data), family.n_functions * len(weights), function.rows_at_once):
        inputs = data.inputs[rows]
        mixing = family.information_root(function.outputs(weights, inputs), data[rows])
        yield rows, function.jacobian(weights, inputs, mixing)


def gauss_newton(
    function: Function, family: Family, data: Data, weights: Array, *, diagonal: bool
) -> Array:
    """Return the Gauss-Newton matrix (weight, weight) or its diagonal, by Fisher information."""
    chunks = whitened_jacobians(function, family, data, weights)
    flats = (jacobian.reshape(-1, jacobian.shape[-1]) for _, jacobian in chunks)
    terms = (np.einsum("ij,ij->j", flat, flat) if diagonal else flat.T @ flat for flat in flats)
    total = next(terms)
    for term in terms:
        total += term
    return total


@dataclass(frozen=True)
class Structure(NetworkFunction):
    """Which of a network's weights are uncertain, and whether their covariance is diagonal."""

    diagonal: bool = False

    @classmethod
    def named(cls, covariance: str, network: Network) -> Self:
        first_layer = len(network.blocks) - 1 if covariance == "last-layer" else 0
        return cls(network, first_layer, diagonal=covariance == "diagonal")

    def gauss_newton(self, model: Model, data: Data, weights: Array) -> Array:
        return gauss_newton(self, model.family, data, weights, diagonal=self.diagonal)

    def hessian(self, model: Model, data: Data, weights: Array) -> Array:
        """Return the negative log likelihood's Hessian (weight, weight), or its diagonal."""
        prior_precision = model.prior.sd[self.n_fixed :] ** -2.0
        parts, done = [], self.n_fixed
        for rows in ReferenceDensity(model, data).hessian_rows(weights, self.n_fixed):
            parts.append(rows.diagonal(done).copy() if self.diagonal else rows[:, self.n_fixed :])
            done += len(rows)
        joint = -np.concatenate(parts)
        return joint - (prior_precision if self.diagonal else np.diag(prior_precision))

    def gauss_newton_root(
        self, model: Model, data: Data, weights: Array
    ) -> DenseRoot | DiagonalRoot:
        prior_sd = model.prior.sd[self.n_fixed :]
        return root_with_prior(self.gauss_newton(model, data, weights), prior_sd)[0]

    def log_peak(self, model: Model, data: Data, weights: Array) -> float:
        """The log joint density. Weights held fixed are part of the model, and have no prior."""
        log_joint, _ = ReferenceDensity(model, data).logp_and_grad(weights)
        return log_joint - log_normal(weights[: self.n_fixed], model.prior.sd[: self.n_fixed])
