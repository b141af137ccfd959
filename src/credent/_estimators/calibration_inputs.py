"""Read the arguments of `calibrate`: match them by name and index, and refuse what is ambiguous."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from credent._data.frames import as_frame, as_numbers
from credent._types import Array

MAX_OBSERVATIONS = 2000  # the model is evaluated at each, for every point of a pilot sample


class Observed(NamedTuple):
    """What was seen of the real system.

    known: (row, known input), or a single empty row if no inputs are known.
    values: (row, target), with NaN where a target was not measured.
    errors: (row, target), their standard deviations.
    """

    known: pd.DataFrame
    values: Array
    errors: Array


def read_observed(observed: Any, error: Any, at: Any, targets: list[str]) -> Observed:
    table = _observed_table(observed, targets)
    values = _as_array(table.reindex(columns=targets), "observed")
    if not 0 < np.isfinite(values).sum() <= MAX_OBSERVATIONS:
        raise ValueError(f"observed must hold 1 to {MAX_OBSERVATIONS:,} results, all finite.")

    known = pd.DataFrame(index=[0])
    if at is not None:
        known = as_frame(pd.DataFrame(at), "at").rename(columns=str)
        if len(known) != len(table):
            raise ValueError(
                f"observed has {len(table)} rows, and `at` {len(known)}. Give as many."
            )
        if _has_index(observed):
            known = _aligned(known, table.index, "at") if _has_index(at) else known
        else:
            table.index = known.index

    rows = table.index if _has_index(observed) or _has_index(at) else None
    is_seen = ~np.isnan(values)
    if _is_bare(observed) and _is_bare(error) and _could_be_by_row(error, values):
        # Plain arrays follow NumPy's broadcasting, which matches the last axis.
        warnings.warn(
            "error was read as one value for each target, but it also has one for each row. To be "
            "clear, give a dict by target or a Series by row.",
            stacklevel=4,
        )
        error = dict(zip(targets, error, strict=True))
    errors = np.where(is_seen, _errors(error, table, rows, targets, is_seen), 0)
    if not np.all(errors >= 0):
        raise ValueError("error must be a standard deviation, or one for each target or result.")
    return Observed(known.reset_index(drop=True), values, errors)


def _observed_table(observed: Any, targets: list[str]) -> pd.DataFrame:
    """Return a column for each target that is given, in the order given."""
    if isinstance(observed, Mapping) and len({np.size(x) for x in observed.values()}) > 1:
        raise ValueError("observed needs as many values of each target. Mark the gaps with NaN.")
    if (table := _by_name(observed, "observed", targets)) is not None:
        return table
    if isinstance(observed, pd.Series):
        if len(targets) > 1 and str(observed.name) not in targets:
            raise ValueError(
                f"observed is a Series, so its name or its index must be in {targets}."
            )
        return observed.to_frame(targets[0] if len(targets) == 1 else str(observed.name))
    values = _as_array(observed, "observed")
    if values.ndim < 2:
        values = values.reshape((-1, 1) if len(targets) == 1 else (1, -1))
    if values.ndim != 2 or values.shape[1] != len(targets):
        raise ValueError(
            f"observed has shape {np.shape(observed)}. Give a value for each of {targets}."
        )
    return pd.DataFrame(values, columns=targets)


def _errors(
    error: Any, observed: pd.DataFrame, rows: pd.Index | None, targets: list[str], is_seen: Array
) -> Array:
    """Return the errors (row or 1, target or 1). `rows` is the index to match, if there is one."""
    if rows is not None and _has_index(error) and not _is_by_target(error, targets):
        error = _aligned(
            pd.DataFrame(error) if isinstance(error, Mapping) else error, rows, "error"
        )
    if (table := _by_name(error, "error", targets)) is not None:
        values, orders = _as_array(table.reindex(columns=targets, fill_value=0), "error"), [targets]
    elif isinstance(error, pd.Series):
        values, orders = _as_array(error, "error")[:, None], []
    else:
        values, orders = _as_array(error, "error"), [targets, list(observed.columns)]

    readings = list(_readings(values, len(observed), targets, orders))
    if not readings:
        raise ValueError(
            f"error has shape {values.shape}, but observed has {len(observed)} rows of "
            f"{list(observed.columns)}. Give one standard deviation, or one for each target or row."
        )
    first, *others = (np.broadcast_to(x, is_seen.shape)[is_seen] for x in readings)
    if not all(np.array_equal(first, other, equal_nan=True) for other in others):
        raise ValueError(
            f"error has shape {values.shape}, which can be matched to observed in more than one "
            "way. Give a dict or a data frame by target, or a Series by row."
        )
    return readings[0]


def _readings(
    values: Array, n_rows: int, targets: list[str], orders: list[list[str]]
) -> Iterator[Array]:
    """Yield each way to read unlabelled values as (row or 1, target or 1).

    orders: the lists of targets that their columns could stand for.
    """
    tables = [values] if values.ndim > 1 else [values.reshape(-1, 1), values.reshape(1, -1)]
    for table in tables:
        if table.ndim != 2 or len(table) not in (1, n_rows):
            continue
        if table.shape[1] == 1:
            yield table
        for order in orders:
            if table.shape[1] == len(order):
                yield pd.DataFrame(table, columns=order).reindex(columns=targets).to_numpy()


def _by_name(given: Any, name: str, targets: list[str]) -> pd.DataFrame | None:
    """Return a table with targets as its columns, or None if `given` does not name any."""
    if _is_by_target(given, targets):
        given = given.to_dict()
    if isinstance(given, Mapping):
        has_rows = any(np.ndim(value) for value in given.values())
        given = pd.DataFrame(dict(given) if has_rows else [dict(given)])
    if not isinstance(given, pd.DataFrame):
        return None
    given = given.rename(columns=str)
    if unknown := sorted(set(given.columns) - set(targets)):
        raise ValueError(f"{name} names {unknown}, but the model's targets are {targets}.")
    return given


def _is_by_target(given: Any, targets: list[str]) -> bool:
    """Tell whether it is a Series whose index holds targets, and not rows."""
    if not isinstance(given, pd.Series) or isinstance(given.index, pd.RangeIndex):
        return False
    return set(map(str, given.index)) <= set(targets)


def _is_bare(given: Any) -> bool:
    return isinstance(given, list | tuple | np.ndarray)


def _could_be_by_row(error: Any, values: Array) -> bool:
    """Tell whether unequal errors, one for each target, are also as many as the rows."""
    return np.ndim(error) == 1 and values.shape == (len(error), len(error)) and len(set(error)) > 1


def _has_index(given: Any) -> bool:
    parts = given.values() if isinstance(given, Mapping) else [given]
    return any(isinstance(part, pd.Series | pd.DataFrame) for part in parts)


def _aligned(given: Any, rows: pd.Index, name: str) -> Any:
    """Put a Series or a frame in the order of `rows`. Default indexes are matched by position."""
    index = given.index
    if index.equals(rows) or len(index) != len(rows) or len(rows) == 1:
        return given
    if index.is_unique and rows.is_unique and rows.isin(index).all():
        return given.loc[rows]
    if pd.RangeIndex(len(rows)).equals(index) or pd.RangeIndex(len(rows)).equals(rows):
        return given
    raise ValueError(f"`{name}` has another index than the observations. Give them the same one.")


def _as_array(given: Any, name: str) -> Array:
    return as_numbers(pd.Series(np.ravel(given)), name).reshape(np.shape(given))
