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

# The t statistics that show a selection, and a relation between the errors. The second is lower,
# since the chosen rows span only part of the other result's errors.
MIN_SELECTION, MIN_RELATION = 3.0, 2.5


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
            posterior = RegressedPosterior(posterior, sample, target, given, is_screened=True)
            corrections.append(posterior)
    return corrections


def _rows_of_every_pattern(data: Data) -> Array:
    """Sample a large table evenly over its patterns of holes, so that rare ones are kept."""
    order = np.random.default_rng(0).permutation(len(data))
    holes = pd.DataFrame(np.isnan(data.targets[order]))
    places = holes.groupby(list(holes)).cumcount().to_numpy()
    return np.sort(order[np.argsort(places, kind="stable")[:MAX_COPULA_ROWS]])


def _selection_scores(moments: Moments, data: Data, clusters: Array) -> Array:
    """Return t statistics (target, other) between having the target and the other's error.

    They are 0 where the two targets' errors seem unrelated, since no bias would then follow.
    """
    errors = truncated_moments(moments.scores(data))[0].clip(-MAX_SCORE, MAX_SCORE)
    has, counts = ~np.isnan(data.targets), 1 / rows_per_independent_row(clusters)
    scores = np.zeros((has.shape[1],) * 2)
    for target, other in np.ndindex(scores.shape):
        seen, chosen = has[:, other], has[:, other] & has[:, target]
        if MIN_ROWS <= chosen.sum() <= seen.sum() - MIN_ROWS:
            of_other = errors[:, other], moments.centre[:, other], counts
            if _t_statistic(*(x[chosen] for x in (errors[:, target], *of_other))) > MIN_RELATION:
                scores[target, other] = _t_statistic(*(x[seen] for x in (chosen, *of_other)))
    return scores


def _t_statistic(first: Array, second: Array, given: Array, counts: Array) -> float:
    """Return |t| for the partial correlation of two columns, controlling for `given`."""
    pair, terms = np.column_stack([first, second]), np.vander(given, 2)
    rest = pair - terms @ np.linalg.lstsq(terms, pair)[0]
    products = rest.T @ rest
    squared = products[0, 1] ** 2 / (products[0, 0] * products[1, 1] + 1e-9)
    return math.sqrt(max(counts.sum() - 3, 0) * squared / (1 - squared))
