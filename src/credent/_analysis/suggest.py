"""Choose a batch of candidates to measure next, from joint posterior draws."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from credent._analysis.chunks import map_chunks, some_rows
from credent._analysis.predictive import prediction_draws
from credent._checks import check_count
from credent._inference.posterior import Posterior
from credent._model.families import ValueFamily
from credent._model.scale import Scales
from credent._types import Array

MAX_DRAWS = 1000
SHORTLIST = 2048
# Two candidates are alike if their draws differ by less than this share of a posterior sd.
ALIKE = 0.25


def suggest(
    posterior: Posterior,
    candidates: Any,
    *,
    n: int = 5,
    goal: str | float = "max",
    target: int = 0,
    scales: Scales | None = None,
    measured: Any = None,
) -> Array:
    """Row positions (n,) in `candidates`, the most promising first.

    goal: "max", "min", "explore", or a value to come close to, in the units of `scales`.
    target: the target's position; for classes, that of the class whose probability is meant.
    measured: the training inputs, whose best value "max" and "min" try to beat.
    """
    if check_count("n", n) > len(candidates):
        raise ValueError(f"n is {n}, but there are only {len(candidates)} candidates. Lower n.")
    utility = _utility(posterior, goal, target, scales)

    def draws(inputs: Any) -> Array:
        values = prediction_draws(posterior, inputs, MAX_DRAWS)[..., target]
        return values if scales is None else scales[target].within_bounds(values)

    def reduce(inputs: Any, summary: Callable[[Array], Array]) -> Array:
        return map_chunks(lambda rows: summary(draws(inputs[rows])), posterior, len(inputs))

    best = None
    # A class has no record to beat: that would only send the search to the least known rows.
    if (
        measured is not None
        and goal in ("max", "min")
        and isinstance(posterior.family, ValueFamily)
    ):
        best = reduce(measured, lambda values: utility(values).max(axis=1)[None]).max(axis=0)

    rows, size = np.arange(len(candidates)), max(SHORTLIST, n)
    if len(rows) > 2 * size:
        # The top of a dense list is all one neighbourhood, so half comes from everywhere.
        promise = reduce(candidates, lambda values: _promise(utility(values), goal))
        rows = np.union1d(np.argsort(-promise, kind="stable")[:size], some_rows(len(rows), size))
    values = draws(candidates[rows])
    return rows[_explore(values, n) if goal == "explore" else _improve(utility(values), best, n)]


def _utility(
    posterior: Posterior, goal: Any, target: int, scales: Scales | None
) -> Callable[[Array], Array]:
    """What to make large, as a function of values on the model's scale."""
    if isinstance(goal, str) and goal in ("max", "min", "explore"):
        return np.negative if goal == "min" else np.positive
    if isinstance(goal, bool) or not isinstance(goal, Real) or not math.isfinite(goal):
        raise ValueError(f"goal must be 'max', 'min', 'explore' or a finite number; got {goal!r}.")
    value = float(goal)
    if not isinstance(posterior.family, ValueFamily) and not 0 <= value <= 1:
        raise ValueError(f"For classes a numeric goal is a probability, 0 to 1; got {goal!r}.")
    if scales is not None:
        if (scale := scales[target]).log and value <= scale.origin:
            raise ValueError(
                f"The target is always above {scale.origin:g}, so goal cannot be {goal!r}."
            )
        value = float(scale.encode(np.array(value)))
    return lambda values: -np.abs(values - value)


def _promise(utility: Array, goal: str | float) -> Array:
    """A quick score per candidate, good enough to shortlist by."""
    spread = utility.std(axis=0)
    return spread if goal == "explore" else utility.mean(axis=0) + 2 * spread


def _improve(utility: Array, best: Array | None, n: int) -> list[int]:
    """Greedy batch expected improvement (Wilson et al., arXiv 1805.10196) on (draw, candidate).

    A pick raises the bar `best` (draw,) in the draws where it does well, so the next pick is one
    that does well in the others. Where nothing clears the bar, the best mean is taken.
    """
    picks: list[int] = []
    distinct, mean = np.ones(utility.shape[1], dtype=bool), utility.mean(axis=0)
    for _ in range(n):
        if not distinct.any():
            distinct[:] = True
            distinct[picks] = False
        gain = mean if best is None else np.maximum(utility - best[:, None], 0).mean(axis=0)
        pick = int(np.argmax(np.where(distinct, gain if gain[distinct].any() else mean, -np.inf)))
        picks.append(pick)
        chosen = utility[:, pick]
        best = chosen if best is None else np.maximum(best, chosen)
        distinct &= np.mean((utility - chosen[:, None]) ** 2, axis=0) > ALIKE**2 * chosen.var()
    return picks


def _explore(values: Array, n: int) -> list[int]:
    """Take the most uncertain candidate, remove what measuring it would reveal, and repeat."""
    if not np.ptp(values, axis=0).any():
        raise ValueError(
            "goal='explore' looks for model uncertainty, and this fit has none at these "
            "candidates. Fit with a method other than 'map', and more than one draw."
        )
    picks: list[int] = []
    unknown = values - values.mean(axis=0)
    for _ in range(n):
        variance = np.sum(unknown**2, axis=0)
        variance[picks] = -1
        pick = int(np.argmax(variance))
        picks.append(pick)
        # Leaving a tenth keeps a ranking when the picks outnumber the model's degrees of freedom.
        revealed = unknown[:, pick] / max(math.sqrt(variance[pick]), np.finfo(float).tiny)
        unknown -= 0.9 * np.outer(revealed, revealed @ unknown)
    return picks
