"""Which rows of a campaign lie within what can be chosen, and their design points."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from credent._design.axes import TOLERANCE, Categories, Levels, Range
from credent._design.space import Space
from credent._design.state import CampaignState, Surrogate
from credent._types import Array

BREAKS_A_CONSTRAINT = object()  # a cause of lying outside; the other causes are inputs' names
# A list of candidates thins out at its ends as it is used up, so rows count as inside up to this
# share of its range beyond them.
CANDIDATE_MARGIN = 0.1
SCATTER_MARGIN = 3  # in sds, by which a scattered input may have missed the value that was set


class Match(NamedTuple):
    """The design points that rows stand for, and (row, cause): why each lies outside, if so."""

    design_points: pd.DataFrame
    outside: pd.DataFrame


def within_space(state: CampaignState, space: Space, columns: list[str]) -> CampaignState:
    """Match a campaign's rows to a space. `columns` are its names for the model's columns."""
    return _within(state, partial(match_space, space, columns, state.model))


def among_candidates(state: CampaignState, candidates: pd.DataFrame) -> CampaignState:
    """Match a campaign's rows to a list of candidates."""
    return _within(state, partial(_match_candidates, candidates, state.model))


def match_space(
    space: Space, columns: list[str], model: Surrogate | None, rows: pd.DataFrame
) -> Match:
    """Match rows to a space, allowing for the small errors of recorded values.

    With a `model`, labels that it cannot tell apart are the same, as two SMILES may be. An
    uncontrolled input may have any value, or no column.
    """
    names, design_points = dict(zip(columns, rows, strict=True)), rows.copy()
    outside: dict[object, Array] = {}
    points = np.tile([axis.low for axis in space._axes], (len(rows), 1))
    for index, (name, axis) in enumerate(zip(space._names, space._axes, strict=True)):
        if name in space._variation.uncontrolled:
            continue
        column = rows[names[name]]
        values = axis.read(column)
        if isinstance(axis, Categories) and model is not None and np.isnan(values).any():
            values = _label_positions(model, column, axis.labels)
        if scatter := space._inputs[name].get("scatter"):
            nearest = axis.nearest(values)
            values = np.where(np.abs(values - nearest) <= SCATTER_MARGIN * scatter, nearest, values)
        values, is_on_axis = axis.match(values)
        if is_numeric_dtype(column) and not isinstance(axis, Categories):
            design_points[column.name] = np.where(is_on_axis, values, axis.read(column))
        points[:, index], outside[column.name] = np.where(is_on_axis, values, axis.low), ~is_on_axis
    is_off_an_axis = np.any([np.zeros(len(rows), dtype=bool), *outside.values()], axis=0)
    outside[BREAKS_A_CONSTRAINT] = ~is_off_an_axis & ~space._region.holds(points, TOLERANCE)
    return Match(design_points, pd.DataFrame(outside, rows.index))


def _match_candidates(candidates: pd.DataFrame, model: Surrogate, rows: pd.DataFrame) -> Match:
    """Match rows to a list, which fixes the inputs that it holds constant and bounds its numbers.

    A label that is absent from a varying column is not outside: its rows may all have been run.
    """
    design_points, outside = rows.copy(), {}
    for name, offered in candidates.items():
        distinct, column = pd.Index(offered.drop_duplicates()), rows[name]
        if not (is_numeric_dtype(column) and is_numeric_dtype(offered)):
            if len(distinct) == 1 and column.dtype.kind == "O":
                outside[name] = np.isnan(_label_positions(model, column, distinct))
        elif len(numbers := np.sort(distinct.dropna().to_numpy(dtype=float))):
            values, is_on_axis = Levels(numbers).match(Levels(numbers).read(column))
            margin = CANDIDATE_MARGIN * np.ptp(numbers)
            is_near = Range(numbers[0] - margin, numbers[-1] + margin).nearest(values) == values
            design_points[name], outside[name] = values, ~(is_on_axis | is_near | np.isnan(values))
    return Match(design_points, pd.DataFrame(outside, rows.index))


def _within(state: CampaignState, match: Callable[[pd.DataFrame], Match]) -> CampaignState:
    """Record the matches in the state, and drop the pending rows that lie outside."""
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


def _label_positions(model: Surrogate, column: pd.Series, labels: pd.Index) -> Array:
    """Return the position of each row's label among `labels` as the model sees them, or NaN."""

    def fingerprints(values: pd.Index) -> list[int]:
        rows = model.measured.iloc[np.zeros(len(values), dtype=int)].copy()
        rows[column.name] = values.to_numpy()
        return model.fingerprints(rows).tolist()

    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    known = {fingerprint: place for place, fingerprint in enumerate(fingerprints(labels))}
    return np.array([known.get(each, np.nan) for each in fingerprints(distinct)], float)[codes]
