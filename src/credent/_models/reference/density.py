"""A model's log joint density, with its gradient and exact Hessian."""

from collections.abc import Iterator

import numpy as np

from credent._models import Data, Model
from credent._models.reference.joint import JointDensity
from credent._models.reference.network import Pass, row_chunks
from credent._types import Array

DIRECTIONS_AT_ONCE = 32  # rows of the Hessian per pass, which bounds the memory


class ReferenceDensity(JointDensity):
    """The same function of positions as the compiled density, constants included."""

    def __init__(self, model: Model, data: Data) -> None:
        super().__init__(model.prior, self._log_likelihood)
        self.model, self.data = model, data

    def hessian(self, position: Array) -> Array:
        """Return the second derivatives (dim, dim) of the log density."""
        return np.concatenate(list(self.hessian_rows(position)))

    def hessian_rows(self, position: Array, first: int = 0) -> Iterator[Array]:
        """Yield the Hessian from row `first` on, a few rows (row, dim) at a time."""
        prior = self.model.prior
        z, log_scales = np.split(position, [len(prior.sd)])
        factors = np.exp(self._spread(log_scales))
        bent, slopes = prior.bent(z)
        parameters, curvatures = bent * factors, 0 if prior.bends is None else 2 * prior.bends[1]
        _, cotangent = self._log_likelihood(parameters)
        for start in range(first, prior.dim, DIRECTIONS_AT_ONCE):
            directions = np.eye(min(DIRECTIONS_AT_ONCE, prior.dim - start), prior.dim, start)
            z_moves, scale_moves = np.split(directions, [len(z)], axis=1)
            growth = self._spread(scale_moves)
            moves = z_moves * slopes * factors + parameters * growth
            cotangent_moves = self._likelihood_hessian_times(parameters, moves)
            on_z = (cotangent_moves + cotangent * growth) * slopes * factors
            on_z += z_moves * (cotangent * curvatures * factors - prior.sd**-2.0)
            on_scales = self._gather(cotangent_moves * parameters + cotangent * moves)
            yield np.hstack([on_z, on_scales - 2 * np.exp(2 * log_scales) * scale_moves])

    def _log_likelihood(self, parameters: Array) -> tuple[float, Array]:
        family, total, gradient = self.model.family, 0.0, np.zeros_like(parameters)
        for forward_pass, raw, rows in self._passes(parameters):
            on_outputs, on_own = np.split(family.gradient(raw, rows), [family.n_outputs], axis=1)
            total += family.log_likelihood(raw, rows).sum()
            gradient += np.concatenate([forward_pass.gradient(on_outputs), on_own.sum(axis=0)])
        return total, gradient

    def _likelihood_hessian_times(self, parameters: Array, directions: Array) -> Array:
        family, products = self.model.family, np.zeros_like(directions)
        for forward_pass, raw, rows in self._passes(parameters, copies=len(directions)):
            tangents = forward_pass.tangents(directions)
            moves = family.raw_values(tangents[-1], directions)
            changes = (moves.swapaxes(0, 1) @ family.hessian(raw, rows)).swapaxes(0, 1)
            changes, on_own = np.split(changes, [family.n_outputs], axis=-1)
            on_outputs = family.gradient(raw, rows)[:, : family.n_outputs]
            on_weights = forward_pass.gradient_tangent(directions, tangents, on_outputs, changes)
            products += np.hstack([on_weights, on_own.sum(axis=1)])
        return products

    def _passes(self, parameters: Array, copies: int = 1) -> Iterator[tuple[Pass, Array, Data]]:
        network, family = self.model.network, self.model.family
        # Well under the memory limit, since a pass is several times faster while it is in cache.
        for rows in row_chunks(len(self.data), 16 * copies * sum(network.widths)):
            forward_pass = Pass(network, parameters, self.data.inputs[rows])
            yield forward_pass, family.raw_values(forward_pass.outputs, parameters), self.data[rows]
