"""Joint draws in which a costly result follows the cheap ones, for planning what to measure."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
import scipy

from credent._analysis.moments import on_functions_scale
from credent._data.problem import Problem
from credent._data.unknowns import split_unknown
from credent._design.costs import LIKELY
from credent._fitting.fit import Fit
from credent._fitting.regressed import RegressedPosterior
from credent._fitting.relations import Relations
from credent._models.posterior.base import Posterior
from credent._types import Array

MIN_HELD_OUT = 3  # rows for a cross-validation, which leave two to give a slope
# The prior on the correlation of two results that are related. One is rarely offered in place of
# the other for a faint relation, so the density is 0 at 0 (Johnson and Rossell, 2010).
CORRELATIONS = np.linspace(-0.99, 0.99, 100)
CORRELATION_PRIOR = CORRELATIONS**4 / np.sum(CORRELATIONS**4)


class ChainedPosterior(RegressedPosterior):
    """A given target is what the table holds for that design point, if anything.

    Elsewhere it is the draw's function, plus noise that is fixed by the draw and the row if it
    `scatters`. The `earlier` posterior may be a chain too, as for a middle fidelity.
    """

    def __init__(
        self,
        earlier: Posterior,
        problem: Problem,
        target: int,
        given: Sequence[int],
        scatters: bool,
    ) -> None:
        # A campaign stays near its best rows, so those may choose the regression's scale.
        super().__init__(earlier, problem, target, given, is_screened=False)
        before = earlier.all_given if isinstance(earlier, ChainedPosterior) else set()
        self.all_given: set[int] = {*before, *given}
        self._scattered = [i for i in given if scatters and i not in before]
        values = pd.DataFrame(on_functions_scale(problem.data)[:, self.given])
        self._measured = values.groupby(_keys(problem.data.inputs)).mean()

    @property
    def unexplained(self) -> float:
        """The share of the target's variance that the regression missed in held-out rows."""
        values = on_functions_scale(self.regression.data)
        if len(values) < MIN_HELD_OUT or not np.ptp(values):
            return 1.0
        return min(np.mean((values - self.regression.held_out.centre) ** 2) / values.var(), 1.0)

    def _with_given(self, inputs: Any, draws: slice | Array) -> tuple[Array, Array, Array]:
        raw, centre, _ = super()._with_given(inputs, draws)
        keys = _keys(split_unknown(inputs)[0])
        for i in self._scattered:
            each = (np.random.default_rng([key, i]).normal(size=len(self._draws)) for key in keys)
            noise = np.transpose([x[draws] for x in each])
            raw[..., i] += noise * np.sqrt(raw[..., i + self.family.n_functions])
        measured = self._measured.reindex(keys).to_numpy(copy=True)
        measured[split_unknown(inputs)[1]] = np.nan
        is_measured = ~np.isnan(measured)
        raw[..., self.given] = np.where(is_measured, measured, raw[..., self.given])
        return raw, np.where(is_measured, measured, centre), is_measured

    def _noise_of_given(self, raw: Array) -> float:
        """A plan is about the result that a row would have, once the cheaper ones were known."""
        return 0.0


def chain_to(fit: Fit, target: int, cheaper: Sequence[int], scatters: bool) -> ChainedPosterior:
    """Draw the target given the `cheaper` ones, which are in order of cost.

    Each of those follows the ones before it that have more rows.
    """
    posterior, n_rows = fit.direct_posterior, np.sum(~np.isnan(fit.problem.data.targets), axis=0)
    for place, middle in enumerate(cheaper):
        fuller = (x for x in cheaper[:place] if n_rows[x] > n_rows[middle])
        if given := [x for x in fuller if chance_of_a_relation(fit, middle, x) > LIKELY]:
            posterior = ChainedPosterior(posterior, fit.problem, middle, given, scatters)
    return ChainedPosterior(posterior, fit.problem, target, cheaper, scatters)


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
