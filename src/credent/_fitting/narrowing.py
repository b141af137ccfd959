"""The narrowing of an ensemble whose intervals hold far too many of the held-out rows.

With little noise, the draws can disagree by more than their mean errs, and a target that is exact
to its last digit has none of the rounding error that the likelihood allows for.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np
from scipy.special import betainc

from credent._analysis.scores import LEVEL, ValuePredictions, concatenate, coverage, take
from credent._data.measurements import Measurements
from credent._data.problem import Problem
from credent._ensemble.cross_fitting import CrossFit
from credent._ensemble.held_out import DRAWS, held_out_draws, held_out_predictions, rows_to_score
from credent._ensemble.member import Member
from credent._ensemble.weighing import Scored
from credent._models import Continuous
from credent._models.distributions import Grid
from credent._models.narrowing import Narrowing, function_variance
from credent._models.posterior.base import Components
from credent._models.posterior.mixture import assign_draws, common_family
from credent._types import Array

SIGNIFICANCE = 0.05  # of the one-sided test for too high a coverage
# With fewer design points, a small table often misses a feature that its folds cannot reveal.
MIN_POINTS = 50
# The narrowed intervals still hold this many more design points than their level asks for, which
# keeps the factor near 1 when the points are few.
SPARE_POINTS = 3
# The factor applies in full at this share of the held-out rows: those with the least uncertainty.
USUAL_SHARE = 0.95
MIN_FACTOR = 0.05  # so that values which are predicted exactly cannot remove all the spread
BISECTIONS = 8  # of the factor's logarithm, which find it to about 1%


def narrow(
    problem: Problem,
    fits: Mapping[str, CrossFit[Member]],
    weights: Mapping[str, float],
    scored: Scored | None,
    kept: Narrowing | None,
) -> tuple[Narrowing | None, Scored | None]:
    """Return the narrowing, if any, and the cross-validation results under it.

    kept: after a warm start, the narrowing under which the earlier rows were scored.
    """
    if scored is None or not _may_narrow(problem):
        return None, scored
    if not all(fit.without for fit in fits.values()):
        return kept, scored
    rows = rows_to_score(problem)
    is_new = np.arange(len(scored.rows)) >= len(scored.rows) - len(rows)
    goals = _coverage_goals(problem, rows, cast(ValuePredictions, take(scored.ensemble, is_new)))
    if kept is None and (not is_new.all() or np.isnan(goals).all()):
        return None, scored
    draws = _mixed_draws(problem, fits, weights, rows)
    narrowing = kept or _search(problem, rows, draws, goals)
    new = held_out_predictions(problem, rows, narrowing.applied_to(draws))
    return narrowing, replace(scored, ensemble=concatenate([take(scored.ensemble, ~is_new), new]))


def _may_narrow(problem: Problem) -> bool:
    """Whether narrowing keeps to what the user stated: errors, groups and monotonic constraints."""
    family = problem.model.family
    return (
        isinstance(family, Continuous)
        and family.noise.is_learned
        and not (family.noise.is_misfit and any(family.noise.floor))
        and problem.data.errors is None
        and not problem.has_groups
        and not problem.inputs.directions
    )


def _coverage_goals(problem: Problem, rows: Array, held_out: ValuePredictions) -> Array:
    """Return the coverage (target,) to narrow each target to, or NaN to leave it as it is."""
    assert problem.clusters is not None
    goals = np.full(held_out.observed.shape[1], np.nan)
    for i, scale in enumerate(cast(Measurements, problem.targets).scales):
        n_points = len(np.unique(problem.clusters[rows[~np.isnan(held_out.observed[:, i])]]))
        # A rounded value lies at the middle of its step, where any interval is likely to hold it.
        if n_points >= MIN_POINTS and not isinstance(scale.recording, Grid):
            n_inside = n_points * held_out.coverage(i)
            if betainc(n_inside, n_points - n_inside + 1, LEVEL) < SIGNIFICANCE:  # a binomial tail
                goals[i] = LEVEL + SPARE_POINTS / n_points
    return goals


def _mixed_draws(
    problem: Problem,
    fits: Mapping[str, CrossFit[Member]],
    weights: Mapping[str, float],
    rows: Array,
) -> Components:
    assignments = np.sort(assign_draws(np.array(list(weights.values())), DRAWS))
    parts = [
        [field[assignments == i] for field in held_out_draws(problem, fits[name], rows)]
        for i, name in enumerate(weights)
        if i in assignments
    ]
    return Components(*map(np.concatenate, zip(*parts, strict=True)))


def _search(problem: Problem, rows: Array, draws: Components, goals: Array) -> Narrowing:
    """Find the smallest factors under which the intervals still reach their goals."""
    usual = np.quantile(function_variance(draws), USUAL_SHARE, axis=0).clip(np.finfo(float).tiny)
    low, high = np.full(len(goals), MIN_FACTOR), np.ones(len(goals))
    for _ in range(BISECTIONS):
        middle = np.sqrt(low * high)
        holds = _coverages(problem, rows, Narrowing(middle, usual).applied_to(draws)) >= goals
        low, high = np.where(holds, low, middle), np.where(holds, middle, high)
    return Narrowing(high, usual)


def _coverages(problem: Problem, rows: Array, draws: Components) -> Array:
    """Return each target's coverage from the cdf alone, which is far cheaper than all scores."""
    data = replace(problem.data[rows], errors=np.sqrt(draws.variance))
    family = cast(Continuous, common_family(problem.model.family))
    below, up_to = family.cdf_range(draws.raw, data).mean(axis=1)
    inside = coverage(below, up_to, LEVEL)
    counts = ~np.isnan(data.targets) * data.fields.get("weights", 1)
    return np.nansum(inside * counts, axis=0) / counts.sum(axis=0).clip(np.finfo(float).tiny)
