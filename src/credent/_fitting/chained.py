"""Joint draws in which a costly result follows the cheap ones, for planning what to measure."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credent._analysis.moments import Moments, on_functions_scale
from credent._data.problem import Problem
from credent._data.unknowns import split_unknown
from credent._fitting.fit import Fit
from credent._fitting.regression import MAX_ROWS, ResultRegression
from credent._inference.sampling.blas import one_blas_thread
from credent._models.posterior.base import EVERY_DRAW, Posterior
from credent._models.posterior.chunks import some_rows
from credent._models.posterior.mixture import common_family, common_raw
from credent._types import Array


class ChainedPosterior(Posterior):
    """The fit's draws, with `target` regressed on the inputs and on each draw of the `given`.

    A given target is what the table holds for that design point, if anything. Elsewhere it is the
    draw's function, plus noise that is fixed by the draw and the row if it `scatters`.
    """

    def __init__(self, fit: Fit, target: int, given: Sequence[int], scatters: bool) -> None:
        self._alone, self._target, self._given = fit.posterior, target, list(given)
        self.family, self._scatters = common_family(fit.posterior.family), scatters
        data, self._draws = fit.problem.data, np.arange(math.prod(self.shape))
        values = pd.DataFrame(on_functions_scale(data)[:, self._given])
        self._measured = values.groupby(_keys(data.inputs)).mean()
        rows = np.flatnonzero(~np.isnan(data.targets[:, target]))
        rows = rows[some_rows(len(rows), MAX_ROWS)]
        with one_blas_thread():
            self._regression = ResultRegression.fit(self._filled(fit, rows), rows, target, given)
            self._posterior = self._regression.posterior(len(self._draws))

    @property
    def shape(self) -> tuple[int, int]:
        return self._alone.shape

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        raw, is_measured = self._with_given(inputs, draws)
        own = self._by_draw(self._posterior.raw, inputs, draws, raw, is_measured)
        raw[..., [self._target, self._target + self.family.n_functions]] = own
        return raw

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        raw, is_measured = self._with_given(inputs, draws)
        gradients = self._alone.gradients(inputs, draws)
        gradients[:, :, self._given] *= ~is_measured[..., None]
        own = self._by_draw(self._posterior.gradients, inputs, draws, raw, is_measured)[:, :, 0]
        direct, on_given = np.split(own, [gradients.shape[-1]], axis=-1)
        for place, (i, scale) in enumerate(zip(self._given, self._regression.given, strict=True)):
            direct += (on_given[..., place] * scale.slope(raw[..., i]))[..., None] * gradients[
                :, :, i
            ]
        gradients[:, :, self._target] = direct
        return gradients

    def _with_given(self, inputs: Any, draws: slice | Array) -> tuple[Array, Array]:
        """Return raw values with the given targets set, and which (row, given) are measured."""
        raw = common_raw(self._alone.family, self._alone.raw(inputs, draws))
        keys = _keys(split_unknown(inputs)[0])
        for i in self._given if self._scatters else ():
            each = (np.random.default_rng([key, i]).normal(size=len(self._draws)) for key in keys)
            noise = np.transpose([x[draws] for x in each])
            raw[..., i] += noise * np.sqrt(raw[..., i + self.family.n_functions])
        measured = self._measured.reindex(keys).to_numpy(copy=True)
        measured[split_unknown(inputs)[1]] = np.nan
        raw[..., self._given] = np.where(np.isnan(measured), raw[..., self._given], measured)
        return raw, ~np.isnan(measured)

    def _by_draw(
        self, method: Any, inputs: Any, draws: slice | Array, raw: Array, is_measured: Array
    ) -> Array:
        """Evaluate the regression at each draw's given targets. Measured rows need one call."""
        given, join = raw[..., self._given], self._regression.with_given
        result = method(join(inputs, given[0]), draws)
        if len(rows := np.flatnonzero(~is_measured.all(axis=1))):
            some = inputs[rows]
            for place, draw in list(enumerate(self._draws[draws]))[1:]:
                result[place, rows] = method(join(some, given[place, rows]), slice(draw, draw + 1))[
                    0
                ]
        return result

    def _filled(self, fit: Fit, rows: Array) -> Problem:
        """Return the problem, with the given targets predicted where these rows lack them."""
        data = fit.problem.data
        expected = Moments.of(self._alone.family, self._alone.components(data.inputs[rows])).centre
        if data.exposure is not None:
            expected = np.exp(expected) * data.exposure[rows]
        targets = data.targets.copy()
        targets[rows] = np.where(np.isnan(targets[rows]), expected, targets[rows])
        return replace(fit.problem, data=replace(data, targets=targets))


def _keys(inputs: Array) -> Array:
    """Hash each row, to a precision that survives decoding and encoding it again."""
    rounded = np.round(inputs.astype(np.float32), 4) + np.float32(0)  # −0 would hash differently
    return pd.util.hash_pandas_object(pd.DataFrame(rounded), index=False).to_numpy()
