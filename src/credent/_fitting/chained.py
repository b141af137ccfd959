"""Joint draws in which a costly result follows the cheap ones, for planning what to measure."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy

from credent._analysis.moments import Moments, on_functions_scale
from credent._data.problem import Problem
from credent._data.unknowns import split_unknown
from credent._fitting.fit import Fit
from credent._fitting.regression import MAX_ROWS, ResultRegression
from credent._fitting.relations import Relations
from credent._inference.sampling.blas import one_blas_thread
from credent._models.posterior.base import EVERY_DRAW, Posterior
from credent._models.posterior.chunks import some_rows, spread_out
from credent._models.posterior.mixture import common_family, common_raw
from credent._types import Array

CENTRAL_DRAWS = 32  # whose mean is the centre of a row's given targets
MIN_HELD_OUT = 3  # rows for a cross-validation, which leave two to give a slope
STEP = 0.5  # of the secants from that centre, in the given target's sds
# The prior on the correlation of two results that are related. One is rarely offered in place of
# the other for a faint relation, so the density is 0 at 0 (Johnson and Rossell, 2010).
CORRELATIONS = np.linspace(-0.99, 0.99, 100)
CORRELATION_PRIOR = CORRELATIONS**4 / np.sum(CORRELATIONS**4)


class ChainedPosterior(Posterior):
    """The fit's draws, with `target` regressed on the inputs and on each draw of the `given`.

    A given target is what the table holds for that design point, if anything. Elsewhere it is the
    draw's function, plus noise that is fixed by the draw and the row if it `scatters`.

    The regression is linearised in the given targets about their centre in each row, so that all
    the draws are evaluated at once. That is exact where they are measured.
    """

    def __init__(self, fit: Fit, target: int, given: Sequence[int], scatters: bool) -> None:
        self._alone, self.target, self.given = fit.posterior, target, list(given)
        self.family, self._scatters = common_family(fit.posterior.family), scatters
        data, self._draws = fit.problem.data, np.arange(math.prod(self.shape))
        self._central = spread_out(len(self._draws), CENTRAL_DRAWS)
        values = pd.DataFrame(on_functions_scale(data)[:, self.given])
        self._measured = values.groupby(_keys(data.inputs)).mean()
        rows = np.flatnonzero(~np.isnan(data.targets[:, target]))
        rows = rows[some_rows(len(rows), MAX_ROWS)]
        with one_blas_thread():
            self._regression = ResultRegression.fit(self._filled(fit, rows), rows, target, given)
            self._posterior = self._regression.posterior(len(self._draws))

    @property
    def shape(self) -> tuple[int, int]:
        return self._alone.shape

    @property
    def unexplained(self) -> float:
        """The share of the target's variance that the regression missed in held-out rows."""
        values = on_functions_scale(self._regression.data)
        if len(values) < MIN_HELD_OUT or not np.ptp(values):
            return 1.0
        return min(np.mean((values - self._regression.held_out.centre) ** 2) / values.var(), 1.0)

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        raw, centre, _ = self._with_given(inputs, draws)
        at_nodes = np.array([self._posterior.raw(x, draws) for x in self._nodes(inputs, centre)])
        rescaled = self._weights(raw, centre) * self._regression.own.forward(at_nodes[..., 0])
        raw[..., self.target] = self._regression.own.backward(rescaled.sum(axis=0))
        raw[..., self.target + self.family.n_functions] = at_nodes[0, ..., 1]
        return raw

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        raw, centre, is_measured = self._with_given(inputs, draws)
        gradients, own = self._alone.gradients(inputs, draws), self._regression.own
        gradients[:, :, self.given] *= ~is_measured[..., None]
        # The gradients (..., row, given, input) of the rescaled given targets.
        of_centre = self._alone.gradients(inputs, self._central)[:, :, self.given].mean(axis=0)
        of_centre *= (self._each_given("slope", centre) * ~is_measured)[..., None]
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
        """Return raw values with the given targets set, and their centre and which are measured.

        The last two are (row, given).
        """
        both = self._alone.raw(inputs, np.append(self._central, self._draws[draws]))
        central, raw = np.split(common_raw(self._alone.family, both), [len(self._central)])
        centre = central[..., self.given].mean(axis=0)
        keys = _keys(split_unknown(inputs)[0])
        for i in self.given if self._scatters else ():
            each = (np.random.default_rng([key, i]).normal(size=len(self._draws)) for key in keys)
            noise = np.transpose([x[draws] for x in each])
            raw[..., i] += noise * np.sqrt(raw[..., i + self.family.n_functions])
        measured = self._measured.reindex(keys).to_numpy(copy=True)
        measured[split_unknown(inputs)[1]] = np.nan
        is_measured = ~np.isnan(measured)
        raw[..., self.given] = np.where(is_measured, measured, raw[..., self.given])
        return raw, np.where(is_measured, measured, centre), is_measured

    def _nodes(self, inputs: Any, centre: Array) -> list[Any]:
        """Return the regression's inputs at the centre, and a step along each given target."""
        rescaled, steps = self._each_given("forward", centre), STEP * np.eye(len(self.given))
        nodes = [centre, *(self._each_given("backward", rescaled + step) for step in steps)]
        return [self._regression.with_given(inputs, node) for node in nodes]

    def _weights(self, raw: Array, centre: Array) -> Array:
        """Return the weights (node, draw, row) that extrapolate to each draw's given targets."""
        drawn, middle = (self._each_given("forward", x) for x in (raw[..., self.given], centre))
        steps = np.moveaxis(drawn - middle, -1, 0) / STEP
        return np.concatenate([1 - steps.sum(axis=0, keepdims=True), steps])

    def _each_given(self, method: str, values: Array) -> Array:
        """Apply a method of each given target's `Rescaling` to values (..., given)."""
        scales = enumerate(self._regression.given)
        return np.stack([getattr(x, method)(values[..., i]) for i, x in scales], axis=-1)

    def _filled(self, fit: Fit, rows: Array) -> Problem:
        """Return the problem, with the given targets predicted where these rows lack them."""
        data = fit.problem.data
        expected = Moments.of(self._alone.family, self._alone.components(data.inputs[rows])).centre
        if data.exposure is not None:
            expected = np.exp(expected) * data.exposure[rows]
        targets = data.targets.copy()
        targets[rows] = np.where(np.isnan(targets[rows]), expected, targets[rows])
        return replace(fit.problem, data=replace(data, targets=targets))


def chance_of_a_relation(fit: Fit, target: int, other: int) -> float:
    """Return 1 if the fit's errors show a relation, and otherwise judge by the rank correlation.

    The odds start even, and the likelihood is Jeffreys's (1961) approximation.
    """
    relations, values = cast(Relations, fit.relations), on_functions_scale(fit.problem.data)
    if relations.copula.correlation[target, other] or relations.weight(target, [other]):
        return 1.0
    pairs = pd.DataFrame(values[:, [target, other]]).dropna()
    if pairs.nunique().min() < 2:
        return 0.5
    n, found = len(pairs), pairs.corr("spearman").to_numpy()[0, 1]
    logs = (n - 1) / 2 * np.log1p(-(CORRELATIONS**2)) - (n - 1.5) * np.log1p(-found * CORRELATIONS)
    return scipy.special.expit(scipy.special.logsumexp(logs, b=CORRELATION_PRIOR))


def _keys(inputs: Array) -> Array:
    """Hash each row, to a precision that survives decoding and encoding it again."""
    rounded = np.round(inputs.astype(np.float32), 4) + np.float32(0)  # −0 would hash differently
    return pd.util.hash_pandas_object(pd.DataFrame(rounded), index=False).to_numpy()
