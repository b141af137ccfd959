"""What a monotonic constraint means for classes, and whether the data contradict one."""

from collections.abc import Iterator

import numpy as np

from credent._analysis.predictive import predictions_of
from credent._analysis.sample_sizes import DRAWS_FOR_MEAN, SAMPLED_ROWS
from credent._analysis.verdict.thresholds import MAX_LISTED, MAX_REVERSAL, MONOTONIC_STANDARD_ERRORS
from credent._data.classes import Classes
from credent._data.problem import Problem
from credent._messages import Fix, Note, Option
from credent._models import Data
from credent._models.families import ValueFamily
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows, spread_out
from credent._types import Array

# The column is cut at its quantiles, so a reversal over an eighth of the rows can be seen.
N_BINS = 8


def class_directions(problem: Problem) -> Iterator[Note]:
    """Yield a note that says which class a classifier's constraints favour."""
    if not (isinstance(problem.targets, Classes) and (directions := problem.inputs.directions)):
        return
    phrases = [
        f"{'rises' if sign > 0 else 'falls'} with {name!r}" for name, sign in directions.items()
    ]
    if (more := len(phrases) - MAX_LISTED) > 0:
        phrases[MAX_LISTED:] = [f"likewise follows {more:,} more"]
    yield Note(f"As constrained, {_subject(problem)} only {', and '.join(phrases)}.")


def contradictions(posterior: Posterior, problem: Problem) -> Iterator[Note]:
    """Yield a problem for each constrained column along which the target goes the wrong way.

    Both the residuals and the target, adjusted for the other columns, must do so between the same
    two ranges of the column. The target alone may do so because other columns change too, and the
    residuals alone where the fit smooths a step.
    """
    data, inputs = problem.data, problem.inputs
    for name, sign in inputs.directions.items():
        sample = data[some_rows(len(data), SAMPLED_ROWS)]
        if not _is_contradicted(posterior, sample, inputs.blocks[name], sign):
            continue
        stated, seen = ("rise", "falls") if sign > 0 else ("fall", "rises")
        option = Option("rising" if sign > 0 else "falling", parameter="monotonic")
        yield Note(
            f"The data contradict the direction of {name!r}: {_subject(problem)} was said to "
            f"{stated} with it, but over some of its range it clearly {seen}.",
            Fix("Check the sign, or leave the column out of {}.", option),
            column=name,
        )


def _subject(problem: Problem) -> str:
    """Name what a constraint applies to."""
    if not isinstance(problem.targets, Classes):
        return "the target"
    lowest, *between, highest = problem.targets.labels.tolist()
    if between:
        return f"the class, from {lowest!r} up to {highest!r},"
    return f"the probability of {highest!r}"


def _is_contradicted(posterior: Posterior, data: Data, block: list[int], sign: int) -> bool:
    values, at_median = sign * data.inputs[:, block[0]], data.inputs.copy()
    at_median[:, block] = at_median[np.argsort(values)[len(values) // 2], block]
    edges = np.quantile(values, np.linspace(0, 1, N_BINS + 1))
    bins = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
    by_target = (_residuals(posterior, x, data).T for x in (data.inputs, at_median))
    for residuals, adjusted in zip(*by_target, strict=True):
        both = np.minimum(_falls(residuals, bins, residuals), _falls(adjusted, bins, residuals))
        if (both > MONOTONIC_STANDARD_ERRORS).any():
            return True
    return False


def _residuals(posterior: Posterior, inputs: Array, data: Data) -> Array:
    """Return the residuals (row, target) of the data from the predictions at these inputs."""
    draws = spread_out(posterior.shape[0] * posterior.shape[1], DRAWS_FOR_MEAN)
    if isinstance(family := posterior.family, ValueFamily):
        return family.residuals(posterior.raw(inputs, draws), data).mean(axis=0).clip(-4, 4)
    probabilities = predictions_of(posterior, inputs, draws).mean(axis=0)
    return data.targets - probabilities @ np.arange(probabilities.shape[1])[:, None]


def _falls(values: Array, bins: Array, residuals: Array) -> Array:
    """Return how far the mean falls from each run of bins to each later run, in standard errors."""
    known = ~np.isnan(values)
    counts, sums = (np.r_[0, np.bincount(bins[known], x).cumsum()] for x in (None, values[known]))
    if len(counts) < 3:
        return np.zeros(1)
    starts, stops = np.triu_indices(len(counts), 1)
    sizes = np.maximum(counts[stops] - counts[starts], 1)
    means, sd = (sums[stops] - sums[starts]) / sizes, residuals[known].std()
    earlier, later = np.nonzero(stops[:, None] <= starts)
    falls = means[earlier] - means[later]
    error = sd * np.sqrt(1 / sizes[earlier] + 1 / sizes[later]) + np.finfo(float).tiny
    return np.where(falls > MAX_REVERSAL * sd, falls / error, 0)
