"""Which rows of a campaign lie within what can be chosen, and which design_points they stand for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from credent._design.axes import MISS_OF_RANGE, Categories, Levels, Range
from credent._design.space import Space
from credent._design.state import CampaignState, Surrogate
from credent._types import Array

RULES = "the rules"
BEYOND_CANDIDATES = 0.1  # of their range: a list thins out at its ends as it is used


class Match(NamedTuple):
    """Rows as they were set, and for each a column for each cause of lying outside."""

    design_points: pd.DataFrame
    outside: pd.DataFrame


def within_space(state: CampaignState, space: Space, columns: list[str]) -> CampaignState:
    """`columns` are the space's names for the model's, in their order."""
    return _within(state, partial(match_space, space, columns, state.model))


def among_candidates(state: CampaignState, candidates: pd.DataFrame) -> CampaignState:
    return _within(state, partial(_match_candidates, candidates, state.model))


def match_space(
    space: Space, columns: list[str], model: Surrogate | None, rows: pd.DataFrame
) -> Match:
    """With a `model`, labels that it cannot tell apart are the same, as two SMILES may be."""
    names, design_points, outside = dict(zip(columns, rows, strict=True)), rows.copy(), {}
    points = np.empty((len(rows), len(columns)))
    for index, (name, axis) in enumerate(zip(space._names, space._axes, strict=True)):
        column = rows[names[name]]
        values = axis.read(column)
        if isinstance(axis, Categories) and model is not None and np.isnan(values).any():
            values = _positions(model, column, axis.labels)
        values, is_on = axis.match(values)
        if is_numeric_dtype(column) and not isinstance(axis, Categories):
            design_points[names[name]] = np.where(is_on, values, axis.read(column))
        points[:, index], outside[name] = np.where(is_on, values, axis.low), ~is_on
    is_out = np.any(list(outside.values()), axis=0)
    outside[RULES] = ~is_out & ~space._region.holds(points, slack=MISS_OF_RANGE)
    return Match(design_points, pd.DataFrame(outside, rows.index))


def _match_candidates(candidates: pd.DataFrame, model: Surrogate, rows: pd.DataFrame) -> Match:
    """A list fixes the inputs that it holds constant, and bounds its numbers.

    Its other labels say nothing, since a label's rows may all have been used up.
    """
    design_points, outside = rows.copy(), {}
    for name, offered in candidates.items():
        distinct, own = pd.Index(offered.drop_duplicates()), rows[name]
        if not (is_numeric_dtype(own) and is_numeric_dtype(offered)):
            if len(distinct) == 1 and own.dtype.kind == "O":
                outside[name] = np.isnan(_positions(model, own, distinct))
        elif len(numbers := np.sort(distinct.dropna().to_numpy(dtype=float))):
            values, is_on = Levels(numbers).match(Levels(numbers).read(own))
            margin = BEYOND_CANDIDATES * np.ptp(numbers)
            is_near = Range(numbers[0] - margin, numbers[-1] + margin).nearest(values) == values
            design_points[name], outside[name] = values, ~(is_on | is_near | np.isnan(values))
    return Match(design_points, pd.DataFrame(outside, rows.index))


def _within(state: CampaignState, match: Callable[[pd.DataFrame], Match]) -> CampaignState:
    """A pending row outside raises no bar either."""
    design_points, outside = match(state.model.measured)
    pending, failed = state.pending, state.failed
    if pending is not None:
        pending, causes = match(pending)
        pending = pending[~causes.to_numpy(dtype=bool).any(axis=1)]
    return replace(
        state,
        matched=design_points,
        outside=outside,
        pending=pending if pending is not None and len(pending) else None,
        failed=None if failed is None else match(failed).design_points,
    )


def _positions(model: Surrogate, column: pd.Series, labels: pd.Index) -> Array:
    """Of each row's label among `labels` as the model sees them, or NaN."""

    def fingerprints(values: pd.Index) -> list[int]:
        rows = model.measured.iloc[np.zeros(len(values), dtype=int)].copy()
        rows[column.name] = values.to_numpy()
        return model.fingerprints(rows).tolist()

    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    known = {fingerprint: place for place, fingerprint in enumerate(fingerprints(labels))}
    return np.array([known.get(each, np.nan) for each in fingerprints(distinct)], float)[codes]
