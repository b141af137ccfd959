"""A model's log joint density, with its gradient and exact Hessian."""

from collections.abc import Iterator

import numpy as np

from credent._engines.reference.joint import JointDensity
from credent._engines.reference.likelihood import Terms, likelihood_terms
from credent._engines.reference.network import Pass, row_chunks
from credent._model import Data, Model
from credent._types import Array

DIRECTIONS_AT_ONCE = 32


class ReferenceDensity(JointDensity):
    """The same function of positions as the compiled density, constants included."""

    def __init__(self, model: Model, data: Data) -> None:
        super().__init__(model.prior, self._log_likelihood)
        self.model, self.data = model, data

    def hessian(self, position: Array) -> Array:
        """The second derivatives (dim, dim) of the log density."""
        return np.concatenate(list(self.hessian_rows(position)))

    def hessian_rows(self, position: Array, first: int = 0) -> Iterator[Array]:
        """The Hessian from row `first` on, a few rows (row, dim) at a time."""
        prior = self.model.prior
        z, log_scales = np.split(position, [len(prior.sd)])
        factors = np.exp(self._spread(log_scales))
        parameters = z * factors
        _, pull = self._log_likelihood(parameters)
        for start in range(first, prior.dim, DIRECTIONS_AT_ONCE):
            directions = np.eye(min(DIRECTIONS_AT_ONCE, prior.dim - start), prior.dim, start)
            z_moves, scale_moves = np.split(directions, [len(z)], axis=1)
            growth = self._spread(scale_moves)
            moves = z_moves * factors + parameters * growth
            pull_moves = self._likelihood_hessian_times(parameters, moves)
            on_z = (pull_moves + pull * growth) * factors - z_moves / prior.sd**2
            on_scales = self._gather(pull_moves * parameters + pull * moves)
            yield np.hstack([on_z, on_scales - 2 * np.exp(2 * log_scales) * scale_moves])

    def _log_likelihood(self, parameters: Array) -> tuple[float, Array]:
        total, gradient = 0.0, np.zeros_like(parameters)
        for sweep, terms in self._passes(parameters):
            pull, on_noise = np.split(terms.gradient(), [sweep.outputs.shape[1]], axis=1)
            total += terms.log_likelihood.sum()
            gradient += np.concatenate([sweep.gradient(pull), on_noise.sum(axis=0)])
        return total, gradient

    def _likelihood_hessian_times(self, parameters: Array, directions: Array) -> Array:
        products = np.zeros_like(directions)
        for sweep, terms in self._passes(parameters, copies=len(directions)):
            tangents, n_outputs = sweep.tangents(directions), sweep.outputs.shape[1]
            moves = self._with_noise(tangents[-1], directions)
            pull_moves = (moves.swapaxes(0, 1) @ terms.hessian()).swapaxes(0, 1)
            pull_moves, on_noise = np.split(pull_moves, [n_outputs], axis=-1)
            pull = terms.gradient()[:, :n_outputs]
            on_weights = sweep.gradient_tangent(directions, tangents, pull, pull_moves)
            products += np.hstack([on_weights, on_noise.sum(axis=1)])
        return products

    def _passes(self, parameters: Array, copies: int = 1) -> Iterator[tuple[Pass, Terms]]:
        network, data = self.model.network, self.data
        # Well under the memory limit, since a pass is several times faster while it is in cache.
        for rows in row_chunks(len(data.inputs), 16 * copies * sum(network.widths)):
            sweep = Pass(network, parameters, data.inputs[rows])
            errors = None if data.errors is None else data.errors[rows]
            outputs = self._with_noise(sweep.outputs, parameters)
            yield (
                sweep,
                likelihood_terms(self.model.likelihood, outputs, data.targets[rows], errors),
            )

    def _with_noise(self, outputs: Array, parameters: Array) -> Array:
        """Append a constant noise's raw values to each row of outputs (..., row, output)."""
        raw = parameters[..., None, self.model.network.n_weights :]
        return np.concatenate([outputs, raw.repeat(outputs.shape[-2], axis=-2)], axis=-1)
