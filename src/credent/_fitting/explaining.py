"""Shapley values of a fit's predictions, in the user's units."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from credent._analysis.explanation import Explanation, shapley_values
from credent._analysis.predictive import (
    PredictiveDistribution,
    class_probabilities,
    moments_by_draw,
    predictions_of,
)
from credent._analysis.sample_sizes import SAMPLED_ROWS
from credent._data.classes import Classes
from credent._fitting.fit import Fit
from credent._models.limits import check_limit
from credent._models.posterior.chunks import some_rows, spread_out
from credent._models.posterior.one_target import OneTarget
from credent._models.scale import Scales
from credent._types import Array

# Each draw is evaluated on thousands of mixed rows, so intervals use fewer draws than elsewhere.
DRAWS = 64
# The cost of a row grows as the square of the number of columns.
MAX_COLUMNS = 500


def explain(fit: Fit, X: Any, target: int | None = None) -> Explanation:
    """`target` is the position of the only numeric target to explain, if there are several."""
    problem, posterior, targets = fit.problem, fit.posterior, fit.problem.targets
    if target is not None and not isinstance(targets, Classes) and len(targets.names) > 1:
        posterior, scales = OneTarget(posterior, target), Scales((targets.scales[target],))
        targets = replace(targets, names=[targets.names[target]], scales=scales)
    blocks, data = problem.inputs.blocks, problem.data[some_rows(len(problem.data), SAMPLED_ROWS)]
    check_limit("columns to explain", len(blocks), MAX_COLUMNS, "Use `relevance`, or fit fewer.")
    draws = spread_out(math.prod(posterior.shape), DRAWS)

    def by_draw(inputs: Any) -> Array:
        if isinstance(targets, Classes):
            return predictions_of(posterior, inputs, draws)
        if all(scale.is_plain for scale in targets.scales) and posterior.family.name != "count":
            return targets.scales.decode(predictions_of(posterior, inputs, draws))
        return moments_by_draw(posterior, inputs, draws, targets.scales)[0]

    def predict(inputs: Any) -> Array:
        if isinstance(targets, Classes):
            return class_probabilities(posterior, inputs)
        return PredictiveDistribution(posterior, inputs, scales=targets.scales).mean

    rows, weights = fit.encode(X), np.ravel(data.fields.get("weights", np.ones(len(data))))
    base = np.average(predict(data.inputs), axis=0, weights=weights)
    totals = predict(rows) - base
    parts = shapley_values(by_draw, rows, data.inputs, weights, list(blocks.values()), totals)
    if isinstance(targets, Classes):
        kept: Any = np.argsort(targets.labels)
        outputs = list(map(str, targets.labels[kept]))
    else:
        kept, outputs = 0 if targets.flat else slice(None), list(targets.names)
    values, lower, upper = parts[..., kept]
    frame = problem.inputs.in_order(X)
    return Explanation(
        values, lower, upper, base[kept], list(blocks), outputs, frame, isinstance(targets, Classes)
    )
