"""The point of a space with the best prediction, while some inputs stay as they are."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from credent._design.evolution import children_of
from credent._design.goals import Goals
from credent._design.space import Space
from credent._types import Array
from credent._workflow.what_if import DRAWS, DesignPoint, WhatIf

FIRST_POINTS, GENERATIONS, CHILDREN = 1024, 16, 192  # of an evolutionary search
SEARCH_DRAWS = 64  # behind the search. The finalists are then ranked with more.
FINALISTS = 96


def best_point(
    what_if: WhatIf,
    point: DesignPoint,
    locked: Collection[str],
    goal: tuple[int, str | float],
    limits: Mapping[int, tuple[float | None, float | None]],
) -> DesignPoint:
    """`goal` is an output and its aim. Meeting the `limits` on the outputs' means comes first."""
    locked = {*locked, *(what_if.space._variation.uncontrolled if what_if.space else ())}
    space = _with_locks(what_if, point, locked)
    goals, rng = Goals.of(dict([goal]), limits), np.random.default_rng(0)
    spans = [np.ptp(what_if.span(output)) or 1 for output in goals.outputs]

    def as_points(values: Array) -> pd.DataFrame:
        free = {x: own for x, own in zip(space._names, values.T, strict=True) if x not in locked}
        return pd.DataFrame({name: free.get(name, point[name]) for name in what_if.ranges})

    def best_of(values: Array, n: int, n_draws: int) -> Array:
        values = np.unique(values, axis=0)
        means = what_if.as_draft(n_draws).means(as_points(values))[:, goals.outputs]
        misses = np.zeros(len(values))
        for place, (low, high) in goals.limits.items():
            misses += np.abs(means[:, place].clip(low, high) - means[:, place]) / spans[place]
        return values[np.lexsort((-goals.utilities(means)[:, 0], misses))[:n]]

    region = space._region
    starts = what_if.seen.iloc[:FIRST_POINTS].fillna(point).assign(**{x: point[x] for x in locked})
    starts = space._points(what_if.rows(pd.concat([starts, pd.DataFrame([point])])))
    found = np.vstack([region.candidates(FIRST_POINTS, rng), starts[region.holds(starts)]])
    found = best_of(found, FINALISTS, SEARCH_DRAWS)
    for _ in range(GENERATIONS):
        children = children_of(found, CHILDREN, region, rng)
        found = best_of(np.vstack([found, children]), FINALISTS, SEARCH_DRAWS)
    return as_points(best_of(found, 1, DRAWS)).iloc[0].astype(float).to_dict()


def _with_locks(what_if: WhatIf, point: DesignPoint, locked: Collection[str]) -> Space:
    space = what_if.space
    if space is None or set(space._names) <= set(locked):
        raise ValueError("Every input is locked. Unlock those that may change.")
    inputs: dict[str, Any] = dict(space._inputs)
    rules = list(space._texts)
    for name in inputs.keys() & set(locked):
        if not (levels := what_if.ranges[name].levels):
            inputs[name] = [point[name]]
        elif rules and (label := levels[int(point[name])]) is not None:
            # It keeps its other labels, since a rule may name them.
            rules.append(f"`{name}` == " + (f'"{label}"' if "'" in label else f"'{label}'"))
    try:
        return Space(inputs, rules)
    except ValueError:
        raise ValueError(
            "No point meets the rules while the locked inputs stay as they are. Unlock one."
        ) from None
