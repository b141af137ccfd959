"""The curvature of a network's log likelihood, and the Gaussian that follows from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from credent._engines.reference import Pass, ReferenceDensity, Terms, likelihood_terms, row_chunks
from credent._inference.laplace.gaussian import log_normal
from credent._inference.laplace.roots import DenseRoot, DiagonalRoot, root_with_prior
from credent._model import Data, Model, Network
from credent._types import Array


@dataclass(frozen=True)
class Structure:
    """The layers from `first_layer` on are uncertain, and the rest stay at the mode."""

    first_layer: int = 0
    diagonal: bool = False

    @classmethod
    def named(cls, covariance: str, network: Network) -> "Structure":
        last_layer = len(network.widths) - 2
        return cls(last_layer if covariance == "last-layer" else 0, covariance == "diagonal")

    def first_weight(self, network: Network) -> int:
        return Network(network.widths[: self.first_layer + 1], network.activation).n_weights

    def dim(self, network: Network) -> int:
        return network.n_weights - self.first_weight(network)


def linearisations(
    model: Model, data: Data, weights: Array, structure: Structure
) -> Iterator[tuple[Terms, Array]]:
    """For each chunk of rows, its terms and its whitened Jacobian (row, function, weight)."""
    network = model.network
    for rows in row_chunks(len(data.inputs), network.widths[-1] * network.n_weights):
        sweep = Pass(network, weights, data.inputs[rows])
        errors = None if data.errors is None else data.errors[rows]
        terms = likelihood_terms(model.likelihood, sweep.outputs, data.targets[rows], errors)
        yield terms, sweep.jacobian(terms.information_root(), structure.first_layer)


def gauss_newton(model: Model, data: Data, weights: Array, structure: Structure) -> Array:
    """(weight, weight), or its diagonal. Student's t contributes its Fisher information."""
    dim = structure.dim(model.network)
    total = np.zeros(dim if structure.diagonal else (dim, dim))
    for _, jacobian in linearisations(model, data, weights, structure):
        flat = jacobian.reshape(-1, dim)
        total += np.einsum("ij,ij->j", flat, flat) if structure.diagonal else flat.T @ flat
    return total


def hessian(model: Model, data: Data, weights: Array, structure: Structure) -> Array:
    """Of the negative log likelihood: (weight, weight), or its diagonal."""
    first = structure.first_weight(model.network)
    prior_precision = model.prior.sd[first:] ** -2.0
    blocks, done = [], first
    for rows in ReferenceDensity(model, data).hessian_rows(weights, first):
        blocks.append(rows.diagonal(done).copy() if structure.diagonal else rows[:, first:])
        done += len(rows)
    joint = -np.concatenate(blocks)
    return joint - (prior_precision if structure.diagonal else np.diag(prior_precision))


def gauss_newton_root(
    model: Model, data: Data, weights: Array, structure: Structure
) -> DenseRoot | DiagonalRoot:
    prior_sd = model.prior.sd[structure.first_weight(model.network) :]
    return root_with_prior(gauss_newton(model, data, weights, structure), prior_sd)[0]


def log_peak(model: Model, data: Data, weights: Array, structure: Structure) -> float:
    """The log joint density. Weights held fixed are part of the model, and have no prior."""
    first = structure.first_weight(model.network)
    log_joint, _ = ReferenceDensity(model, data).logp_and_grad(weights)
    return log_joint - log_normal(weights[:first], model.prior.sd[:first])
