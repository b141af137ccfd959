"""A posterior in which one target follows others, through its regression on their draws."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from credent._analysis.moments import Moments
from credent._data.problem import Problem
from credent._fitting.regression import MAX_ROWS, ResultRegression
from credent._inference.sampling.blas import one_blas_thread
from credent._models.posterior.base import EVERY_DRAW, Posterior
from credent._models.posterior.chunks import some_rows, spread_out
from credent._models.posterior.mixture import common_family, common_raw
from credent._types import Array

CENTRAL_DRAWS = 32  # whose mean is the centre of a row's given targets
STEP = 0.5  # of the secants from that centre, in the given target's sds


class RegressedPosterior(Posterior):
    """The `earlier` draws, with `target` regressed on the inputs and on each draw of the `given`.

    The regression is linearised in the given targets about their centre in each row, so that all
    the draws are evaluated at once.

    is_screened: whether the given targets chose the rows that have this one.
    """

    def __init__(
        self,
        earlier: Posterior,
        problem: Problem,
        target: int,
        given: Sequence[int],
        is_screened: bool,
    ) -> None:
        self.earlier, self.target, self.given = earlier, target, list(given)
        self.family, self._draws = common_family(earlier.family), np.arange(math.prod(self.shape))
        self._central = spread_out(len(self._draws), CENTRAL_DRAWS)
        rows = np.flatnonzero(~np.isnan(problem.data.targets[:, target]))
        rows = rows[some_rows(len(rows), MAX_ROWS)]
        with one_blas_thread():
            filled = self._filled(problem, rows)
            self.regression = ResultRegression.fit(filled, rows, target, given, is_screened)
            self._posterior = self.regression.posterior(len(self._draws))

    @property
    def shape(self) -> tuple[int, int]:
        return self.earlier.shape

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        (raw, centre, _), own = self._with_given(inputs, draws), self.regression.own
        at_nodes = np.array([self._posterior.raw(x, draws) for x in self._nodes(inputs, centre)])
        values = own.forward(at_nodes[..., 0])
        middle = np.sum(self._weights(raw, centre) * values, axis=0)
        slopes = np.moveaxis(values[1:] - values[0], 0, -1) / STEP
        slopes *= self._each_given("slope", centre)
        inherited_sd = np.sqrt(np.sum(slopes**2 * self._noise_of_given(raw), axis=-1))
        # Where the model's scale is a logarithm, a tangent would overstate the upper tail.
        function, above = own.backward(middle), own.backward(middle + 2 * inherited_sd)
        noise = at_nodes[0, ..., 1] + ((above - function) / 2) ** 2
        raw[..., self.target], raw[..., self.target + self.family.n_functions] = function, noise
        return raw

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        (raw, centre, is_fixed), own = self._with_given(inputs, draws), self.regression.own
        both = self.earlier.gradients(inputs, np.append(self._central, self._draws[draws]))
        both[:, :, self.given] *= ~is_fixed[..., None]
        central, gradients = np.split(both, [len(self._central)])
        # The gradients (..., row, given, input) of the rescaled given targets.
        of_centre = self._each_given("slope", centre)[..., None]
        of_centre = of_centre * central[:, :, self.given].mean(axis=0)
        of_draws = self._each_given("slope", raw[..., self.given])[..., None]
        of_draws = of_draws * gradients[:, :, self.given]

        total, values, weights = 0.0, [], self._weights(raw, centre)
        for node, weight in zip(self._nodes(inputs, centre), weights, strict=True):
            value = self._posterior.raw(node, draws)[..., 0]
            slopes = self._posterior.gradients(node, draws)[:, :, 0]
            direct, on_given = np.split(slopes, [gradients.shape[-1]], axis=-1)
            direct = direct + np.einsum("drg,rgi->dri", on_given, of_centre)
            total = total + (weight * own.slope(value))[..., None] * direct
            values.append(own.forward(value))
        of_steps = (of_draws - of_centre) / STEP
        total += np.einsum("gdr,drgi->dri", values[1:] - values[0], of_steps)
        result = own.backward(np.sum(weights * values, axis=0))
        gradients[:, :, self.target] = total / own.slope(result)[..., None]
        return gradients

    def _with_given(self, inputs: Any, draws: slice | Array) -> tuple[Array, Array, Array]:
        """Return raw values, the given targets' centre, and which of them are held at that.

        The last two are (row, given).
        """
        both = self.earlier.raw(inputs, np.append(self._central, self._draws[draws]))
        central, raw = np.split(common_raw(self.earlier.family, both), [len(self._central)])
        centre = central[..., self.given].mean(axis=0)
        return raw, centre, np.zeros(centre.shape, dtype=bool)

    def _noise_of_given(self, raw: Array) -> Array | float:
        """Return the variance (draw, row, given) that their draws leave out."""
        return raw[..., np.add(self.given, self.family.n_functions)]

    def _nodes(self, inputs: Any, centre: Array) -> list[Any]:
        """Return the regression's inputs at the centre, and a step along each given target."""
        rescaled, steps = self._each_given("forward", centre), STEP * np.eye(len(self.given))
        nodes = [centre, *(self._each_given("backward", rescaled + step) for step in steps)]
        return [self.regression.with_given(inputs, node) for node in nodes]

    def _weights(self, raw: Array, centre: Array) -> Array:
        """Return the weights (node, draw, row) that extrapolate to each draw's given targets."""
        drawn, middle = (self._each_given("forward", x) for x in (raw[..., self.given], centre))
        steps = np.moveaxis(drawn - middle, -1, 0) / STEP
        return np.concatenate([1 - steps.sum(axis=0, keepdims=True), steps])

    def _each_given(self, method: str, values: Array) -> Array:
        """Apply a method of each given target's `Rescaling` to values (..., given)."""
        scales = enumerate(self.regression.given)
        return np.stack([getattr(x, method)(values[..., i]) for i, x in scales], axis=-1)

    def _filled(self, problem: Problem, rows: Array) -> Problem:
        """Return the problem, with the given targets predicted where these rows lack them."""
        data, earlier = problem.data, self.earlier
        expected = Moments.of(earlier.family, earlier.components(data.inputs[rows])).centre
        if data.exposure is not None:
            expected = np.exp(expected) * data.exposure[rows]
        targets = data.targets.copy()
        targets[rows] = np.where(np.isnan(targets[rows]), expected, targets[rows])
        return replace(problem, data=replace(data, targets=targets))
