"""The results that are already measured for rows that are to be predicted."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from credent._data.frames import as_columns, column_names, in_pandas, refuse_rows
from credent._data.limits import positions_of
from credent._data.measurements import Measurements
from credent._data.observations import Observations, read_numbers
from credent._types import Array


def read_known(known: Any, X: Any, targets: Measurements) -> Observations:
    """Check the known results of the rows `X`. They have all the targets, with NaN if unknown."""
    if not isinstance(known, Observations):
        values = _by_target(known, X, targets.names)
        known = Observations(targets.names, targets.flat, values, np.zeros(values.shape, np.int8))
    for name, y in zip(targets.names, known.values.T, strict=True) if targets.are_counts else ():
        fault = f"The known count of {name!r} is negative or not whole"
        refuse_rows((y < 0) | (y % 1 > 0), fault, "Correct it, or leave it blank.")
    return known


def with_large_errors_as_ranges(known: Observations, training: Observations) -> Observations:
    """Turn the part of an error that exceeds any in the `training` rows into a range with that sd.

    What the targets say about each other already allows for errors like the training rows' own.
    """
    errors = cast(Array, known.errors)
    largest = 0.0 if training.errors is None else training.errors.max(axis=0)
    excess = np.sqrt(np.fmax(errors**2 - largest**2, 0))
    widths = np.fmax(0 if known.widths is None else known.widths, math.sqrt(12) * excess)
    return replace(known, errors=np.fmin(errors, largest), widths=widths)


def _by_target(known: Any, X: Any, names: list[str]) -> Any:
    if isinstance(known, Mapping):
        is_scalar = not any(map(np.ndim, known.values()))
        known = pd.DataFrame(dict(known), index=_index_of(X) if is_scalar else None)
    has_index = isinstance(known, pd.DataFrame | pd.Series) and isinstance(X, pd.DataFrame)
    frame, index = as_columns(in_pandas(known), "known"), _index_of(X)
    if len(frame) != len(index):
        raise ValueError(
            f"known has {len(frame):,} rows, but X has {len(index):,}. Give it a row for each, "
            "with NaN where nothing is known."
        )
    if has_index and not known.index.equals(index) and set(known.index) == set(index):
        raise ValueError("known has the rows of X in another order. Sort both in the same way.")
    given, values = read_numbers(frame, "known")
    if column_names(frame) is None:
        if values.shape[1] != len(names):
            raise ValueError(
                f"known has {values.shape[1]} unnamed column(s), for {len(names)} targets. Give "
                "it one for each, or name its columns after the targets."
            )
        return values
    by_target = np.full((len(index), len(names)), np.nan)
    for name, column in zip(given, values.T, strict=True):
        by_target[:, positions_of(name, names, "known")] = column[:, None]
    return by_target


def _index_of(X: Any) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(np.shape(X)[0])
