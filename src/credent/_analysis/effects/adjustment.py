"""A quadratic that is added to each posterior draw, for what the prior has decided on its own.

A prior shrinks effects, may take a weak one for noise, and shares an aliased contrast as it
prefers. That helps predictions, but intervals on single terms then miss. So each draw's residuals
are regressed on the terms, and the coefficients are drawn from that regression's posterior. For a
quadratic truth this comes close to least squares, and for others the draw supplies the rest.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from credent._analysis.effects.aliasing import TOLERANCE, Alias
from credent._analysis.effects.terms import Term
from credent._models import Data
from credent._models.families import Family, ValueFamily
from credent._types import Array

# The terms' prior variances add up to this many times the fit's squared error. With less, large
# interactions stay shrunk, and with more, the intervals of small designs grow too wide.
ERROR_MULTIPLE = 2
# An aliased term's prior sd includes this share of the contrast that it is a part of.
ALIASED_SHARE = 0.25
# A column that varies less, such as a rare label's, would otherwise get an enormous prior.
MIN_COLUMN_SD = 0.25
# The noise variance is learned again as one of these multiples of the draw's, which counts as much
# as so many rows.
DISPERSIONS, PRIOR_ROWS = np.geomspace(0.02, 20, 61), 2
# In sds. The fit may have set an outlier aside, and the regression must not bring it back.
MAX_RESIDUAL = 3.0
# The weight of a row whose prediction must not change.
FIXED = 1e6


def draw_coefficients(
    terms: Sequence[Term],
    aliases: Mapping[Term, Alias],
    family: Family,
    raw: Array,
    data: Data,
    squared_error: Array | None,
) -> Array:
    """Return (draw, coefficient, function) on the model's scale, for the `design_matrix`.

    raw: (draw, row, raw), at the rows of `data`.
    squared_error: (target,), of held-out predictions. If None, no residuals are fitted, and the
        draws only move in ways that leave their predictions of these rows as they are.
    """
    matrix, rng = design_matrix(terms), np.random.default_rng(0)
    sizes = [len(term.contrasts) for term in terms]
    is_aliased = np.repeat([x in aliases and aliases[x].is_complete for x in terms], sizes)
    functions = raw[..., : family.n_functions]
    shape = (len(raw), matrix.shape[1], family.n_functions)
    if squared_error is not None and isinstance(family, ValueFamily):
        noise = np.broadcast_to(family.scatter(raw, data), functions.shape)
        scores = family.residuals(raw, data).clip(-MAX_RESIDUAL, MAX_RESIDUAL)
        residuals = np.nan_to_num(scores) * np.sqrt(noise)
        weights = data.fields.get("weights", 1) * ~np.isnan(data.targets) / noise.mean(axis=0)
        errors = np.maximum(squared_error, noise.mean(axis=(0, 1)))
    else:
        residuals, weights = None, np.full(functions.shape[1:], FIXED)
        errors = np.zeros(family.n_functions)
    coefficients = np.empty(shape)
    for i, fitted in enumerate(functions.mean(axis=0).T):
        sds = _prior_sds(matrix[:, 1:], is_aliased, fitted, errors[i])
        roots = np.sqrt(weights[:, i])
        values = None if residuals is None else residuals[..., i] * roots
        coefficients[..., i] = sds * _regress(matrix * sds * roots[:, None], values, len(raw), rng)
    return coefficients


def design_matrix(terms: Sequence[Term], coded: Mapping | None = None) -> Array:
    """Return (row, coefficient): a constant, and then each term's columns."""
    columns = np.hstack([term.columns(coded) for term in terms])
    return np.column_stack([np.ones(len(columns)), columns])


def _prior_sds(columns: Array, is_aliased: Array, fitted: Array, squared_error: float) -> Array:
    """Return the sd of each coefficient, after a vague one for the constant.

    The fit's error may belong to any term, so they share it equally.
    """
    sds = columns.std(axis=0)
    varies = sds > TOLERANCE
    sds = np.where(varies, sds, 1)
    slopes = (fitted - fitted.mean()) @ columns / len(fitted) / sds**2
    # Nothing limits a curvature that was never measured, so it may be as large as other effects.
    contrasts = np.where(varies, slopes, fitted.std())
    share = ERROR_MULTIPLE * squared_error / max(varies.sum(), 1)
    variances = share / np.maximum(sds, MIN_COLUMN_SD) ** 2
    variances += is_aliased * (ALIASED_SHARE * contrasts) ** 2
    return np.sqrt(np.r_[100 * variances.sum(), variances])


def _regress(matrix: Array, values: Array | None, n_draws: int, rng: np.random.Generator) -> Array:
    """Draw coefficients (draw, coefficient) under a standard normal prior, given (draw, row).

    The rows are scaled to have a noise variance of about 1. Without values, they are all zero.
    """
    eigenvalues, axes = np.linalg.eigh(matrix.T @ matrix)
    eigenvalues = eigenvalues.clip(0)
    projections, dispersions = np.zeros((n_draws, len(axes))), np.ones((n_draws, 1))
    if values is not None:
        projections = values @ matrix @ axes
        totals = eigenvalues[:, None] + DISPERSIONS
        squares = np.sum(values**2, axis=1)[:, None] - projections**2 @ (1 / totals)
        n_rows = np.count_nonzero(matrix.any(axis=1))
        deviances = (squares.clip(0) + PRIOR_ROWS) / DISPERSIONS + np.log(totals).sum(axis=0)
        deviances += (n_rows + PRIOR_ROWS - len(axes)) * np.log(DISPERSIONS)
        chosen = np.argmax(rng.gumbel(size=deviances.shape) - deviances / 2, axis=1)
        dispersions = DISPERSIONS[chosen, None]
    # Opposite pairs keep these random numbers from moving the median.
    normal = rng.standard_normal(projections.shape)
    normal[1::2] = -normal[:-1:2]
    totals = eigenvalues + dispersions
    return (projections / totals + np.sqrt(dispersions / totals) * normal) @ axes.T
