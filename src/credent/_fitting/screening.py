"""Targets that were measured only in the rows where another result looked promising.

Those rows' errors in the other result are not typical, and so neither are their own. A fit to the
inputs alone is then biased. A regression on the other result is not (Anderson, 1957), so such a
target is predicted through that.
"""

import math

import numpy as np

from credent._analysis.copula import MAX_SCORE, MIN_ROWS, truncated_moments
from credent._analysis.moments import Moments
from credent._data.folds import rows_per_independent_row
from credent._data.problem import Problem
from credent._data.split_rows import with_split_rows_joined
from credent._ensemble.member import MAX_PROCESS_TARGETS
from credent._fitting.regressed import RegressedPosterior
from credent._fitting.relations import MAX_COPULA_ROWS, MAX_GIVEN
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows
from credent._types import Array

# Both are in standard errors. The slope needs few, since rows are seldom screened by an unrelated
# result, and since the rows that are left show little of it.
MIN_SELECTION, MIN_SLOPE = 3.0, 1.5


def corrections_for_screening(posterior: Posterior, problem: Problem) -> list[RegressedPosterior]:
    """Return a correction for each screened target. Each includes those before it."""
    has = ~np.isnan(problem.data.targets)
    if has.all() or has.shape[1] > MAX_PROCESS_TARGETS or problem.inputs.directions:
        return []
    problem, corrections = with_split_rows_joined(problem), []
    selection = _selection_scores(posterior, problem)
    for target in np.argsort(-has.sum(axis=0), kind="stable").tolist():
        strongest = np.argsort(-selection[target])[:MAX_GIVEN].tolist()
        if given := [x for x in strongest if selection[target, x] > MIN_SELECTION]:
            # Far below the rows, a line in a log target's own units would pass through 0.
            corrected = RegressedPosterior(posterior, problem, target, given, keeps_scale=True)
            if corrected.regression.slope_score > MIN_SLOPE:
                corrections.append(posterior := corrected)
    return corrections


def _selection_scores(posterior: Posterior, problem: Problem) -> Array:
    """Return (target, other): how evidently having the target depends on the other's error."""
    assert problem.clusters is not None
    rows = some_rows(len(problem.data), MAX_COPULA_ROWS)
    data, counts = problem.data[rows], 1 / rows_per_independent_row(problem.clusters[rows])
    moments = Moments.of(posterior.family, posterior.left_out(problem.data, rows))
    errors = truncated_moments(moments.scores(data))[0].clip(-MAX_SCORE, MAX_SCORE)
    has = ~np.isnan(data.targets)
    scores = np.zeros((has.shape[1],) * 2)
    for target, other in np.ndindex(scores.shape):
        seen = has[:, other]
        if min(np.sum(seen & has[:, target]), np.sum(seen & ~has[:, target])) >= MIN_ROWS:
            pair = np.column_stack([has[seen, target], errors[seen, other]])
            squared = _squared_partial_correlation(pair, moments.centre[seen, other])
            freedom = max(counts[seen].sum() - 3, 0)
            scores[target, other] = math.sqrt(freedom * squared / (1 - squared))  # Student's t
    return scores


def _squared_partial_correlation(pair: Array, given: Array) -> float:
    """Return that of two columns (row, 2), once a line in `given` is taken from each."""
    terms = np.vander(given, 2)
    rest = pair - terms @ np.linalg.lstsq(terms, pair)[0]
    (first, both), (_, second) = rest.T @ rest
    return both**2 / (first * second + 1e-9)
