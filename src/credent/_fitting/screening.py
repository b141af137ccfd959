"""Targets that were measured only in the rows where another result looked promising.

Those rows' errors in the other result are not typical, and so neither are their own. A fit to the
inputs alone is then biased. A regression on the other result is not (Anderson, 1957), so such a
target is predicted through that.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from credent._analysis.copula import MAX_SCORE, MIN_ROWS, truncated_moments
from credent._analysis.moments import Moments
from credent._data.folds import rows_per_independent_row
from credent._data.problem import Problem
from credent._data.split_rows import with_split_rows_joined
from credent._ensemble.member import MAX_PROCESS_TARGETS
from credent._fitting.regressed import RegressedPosterior
from credent._fitting.relations import MAX_COPULA_ROWS, MAX_GIVEN
from credent._models import Data
from credent._models.posterior.base import Posterior
from credent._types import Array

# Both are in standard errors. The slope's is low, since rows are seldom screened by an unrelated
# result, and the chosen rows span too little of it to show a slope clearly.
MIN_SELECTION, MIN_SLOPE = 3.0, 1.5


def corrections_for_screening(posterior: Posterior, problem: Problem) -> list[RegressedPosterior]:
    """Return a correction for each screened target. Each includes those before it."""
    has = ~np.isnan(problem.data.targets)
    if has.all() or has.shape[1] > MAX_PROCESS_TARGETS or problem.inputs.directions:
        return []
    problem, corrections = with_split_rows_joined(problem), []
    assert problem.clusters is not None
    rows = _rows_of_every_pattern(problem.data)
    data, clusters = problem.data[rows], problem.clusters[rows]
    moments = Moments.of(posterior.family, posterior.left_out(problem.data, rows))
    selection = _selection_scores(moments, data, clusters)
    for target in np.argsort(-has.sum(axis=0), kind="stable").tolist():
        strongest = np.argsort(-selection[target])[:MAX_GIVEN].tolist()
        if given := [x for x in strongest if selection[target, x] > MIN_SELECTION]:
            sample = replace(problem, data=moments.with_uncensored(given, data), clusters=clusters)
            corrected = RegressedPosterior(posterior, sample, target, given, is_screened=True)
            if corrected.regression.slope_score > MIN_SLOPE:
                corrections.append(posterior := corrected)
    return corrections


def _rows_of_every_pattern(data: Data) -> Array:
    """Sample a large table evenly over its patterns of holes, so that rare ones are kept."""
    order = np.random.default_rng(0).permutation(len(data))
    holes = pd.DataFrame(np.isnan(data.targets[order]))
    places = holes.groupby(list(holes)).cumcount().to_numpy()
    return np.sort(order[np.argsort(places, kind="stable")[:MAX_COPULA_ROWS]])


def _selection_scores(moments: Moments, data: Data, clusters: Array) -> Array:
    """Return t statistics (target, other) between having the target and the other's error."""
    errors = truncated_moments(moments.scores(data))[0].clip(-MAX_SCORE, MAX_SCORE)
    has, counts = ~np.isnan(data.targets), 1 / rows_per_independent_row(clusters)
    scores = np.zeros((has.shape[1],) * 2)
    for target, other in np.ndindex(scores.shape):
        seen = has[:, other]
        if min(np.sum(seen & has[:, target]), np.sum(seen & ~has[:, target])) >= MIN_ROWS:
            pair = np.column_stack([has[seen, target], errors[seen, other]])
            squared = _squared_partial_correlation(pair, moments.centre[seen, other])
            freedom = max(counts[seen].sum() - 3, 0)
            scores[target, other] = math.sqrt(freedom * squared / (1 - squared))
    return scores


def _squared_partial_correlation(pair: Array, given: Array) -> float:
    """Return that of two columns (row, 2), once a line in `given` is taken from each."""
    terms = np.vander(given, 2)
    rest = pair - terms @ np.linalg.lstsq(terms, pair)[0]
    (first, both), (_, second) = rest.T @ rest
    return both**2 / (first * second + 1e-9)
