"""Whether the data contradict the direction that was stated for a monotonic column."""

from collections.abc import Iterator

import numpy as np

from credent._analysis.predictive import predictions_of
from credent._data.inputs import InputEncoding
from credent._models import Data
from credent._models.families import ValueFamily
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows, spread_out
from credent._types import Array

MOST_ROWS, DRAWS, STRETCHES = 2000, 16, 8
BEYOND_CHANCE = 3.5  # standard errors, for the worst of the pairs of stretches
LEAST_FALL = 0.25  # of the residuals' sd


def contradictions(posterior: Posterior, data: Data, inputs: InputEncoding) -> Iterator[str]:
    """Between two stretches of the column, the target and the fit's errors both go the wrong way.

    The target alone may do so because other columns change too, and the errors alone where the
    fit smooths a step.
    """
    for name, direction in inputs.directions.items():
        data = data[some_rows(len(data), MOST_ROWS)]
        block, level = inputs.blocks[name], data.inputs.copy()
        values = direction * data.inputs[:, block[0]]
        level[:, block] = level[np.argsort(values)[len(values) // 2], block]
        edges = np.quantile(values, np.linspace(0, 1, STRETCHES + 1))
        stretches = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
        errors, adjusted = (_residuals(posterior, x, data).T for x in (data.inputs, level))
        if any(
            (
                np.minimum(_falls(own, stretches, own), _falls(other, stretches, own))
                > BEYOND_CHANCE
            ).any()
            for own, other in zip(errors, adjusted, strict=True)
        ):
            stated, seen = ("rise", "falls") if direction > 0 else ("fall", "rises")
            yield (
                f"The data contradict the direction of {name!r}: the target was said to {stated} "
                f"with it, but over some of its range it clearly {seen}. Check the sign, or leave "
                "the column out of `monotonic` (--rising, --falling)."
            )


def _residuals(posterior: Posterior, inputs: Array, data: Data) -> Array:
    """(row, target), of the data under predictions at these inputs."""
    family, draws = posterior.family, spread_out(posterior.shape[0] * posterior.shape[1], DRAWS)
    if isinstance(family, ValueFamily):
        return family.residuals(posterior.raw(inputs, draws), data).mean(axis=0).clip(-4, 4)
    chances = predictions_of(posterior, inputs, draws).mean(axis=0)
    return data.targets - chances @ np.arange(chances.shape[1])[:, None]


def _falls(values: Array, stretches: Array, errors: Array) -> Array:
    """In standard errors, from one run of stretches to a later one, for each such pair of runs."""
    known = ~np.isnan(values)
    counts, sums = (
        np.r_[0, np.bincount(stretches[known], x).cumsum()] for x in (None, values[known])
    )
    if len(counts) < 3:
        return np.zeros(1)
    starts, stops = np.triu_indices(len(counts), 1)
    sizes = np.maximum(counts[stops] - counts[starts], 1)
    means, sd = (sums[stops] - sums[starts]) / sizes, errors[known].std()
    earlier, later = np.nonzero(stops[:, None] <= starts)
    falls = means[earlier] - means[later]
    error = sd * np.sqrt(1 / sizes[earlier] + 1 / sizes[later]) + np.finfo(float).tiny
    return np.where(falls > LEAST_FALL * sd, falls / error, 0)
