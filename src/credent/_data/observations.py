"""A regression's targets, with their errors, censoring and weights, in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._data.frames import (
    as_columns,
    as_numbers,
    check_distinct,
    column_names,
    is_vector,
    refuse_rows,
)
from credent._data.scaling import MAX_SCALED
from credent._messages import Fix, InputError, Option
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Observations:
    """Validated targets. `weights` is (row,), and the other arrays are (row, target).

    flat: whether y was a vector, so that results drop their target axis.
    values: NaN where a value is missing.
    censored: −1 where the true value is below the recorded one, 0 where equal, and +1 above.
    widths: the width of the interval, centred on the value, that holds the true value; or 0.
    """

    names: list[str]
    flat: bool
    values: Array
    censored: Array
    errors: Array | None = None
    exposure: Array | None = None
    weights: Array | None = None
    widths: Array | None = None

    @classmethod
    def read(
        cls,
        y: Any,
        weights: Array | None = None,
        *,
        y_err: Any = None,
        censored: Any = None,
        exposure: Any = None,
        y_width: Any = None,
    ) -> Self:
        """Validate the arguments of `fit`. A row of weight 0 counts as missing."""
        names, values = read_values(y, counted=True if weights is None else weights > 0)
        missing = np.isnan(values)
        return cls(
            names,
            is_vector(y),
            values,
            read_censoring(0 if censored is None else censored, names, missing),
            None if y_err is None else read_errors(y_err, names, missing),
            None if exposure is None else read_exposure(exposure, names, missing),
            weights,
            None if y_width is None else read_widths(y_width, names, missing),
        )

    def __getitem__(self, rows: Array) -> Self:
        arrays: Any = {name: x[rows] for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        return replace(self, **arrays)

    def of_target(self, target: int) -> Self:
        """Select one target and the rows where it was measured. The arrays become (row,)."""
        seen = self[~np.isnan(self.values[:, target])]
        columns = {name: x[:, target] for name, x in vars(seen).items() if np.ndim(x) == 2}
        return replace(seen, names=[self.names[target]], **columns)

    @property
    def ends(self) -> tuple[Array, Array]:
        """The lower and upper bounds on each true value."""
        half = 0.0 if self.widths is None else np.where(self.censored, 0, self.widths / 2)
        lower = np.where(self.censored < 0, -np.inf, self.values - half)
        return lower, np.where(self.censored > 0, np.inf, self.values + half)

    @property
    def typical_exposures(self) -> Array:
        """(target,): the median exposure of the rows that have a result, or 1 if there is none."""
        if self.exposure is None:
            return np.ones(len(self.names))
        medians = np.nanmedian(np.where(np.isnan(self.values), np.nan, self.exposure), axis=0)
        # Rounding undoes an encoding's error, which could move a limit past a whole count.
        return np.array([float(f"{median:.6g}") for median in medians])

    @property
    def is_exact(self) -> Array:
        return ~np.less(*self.ends)

    @property
    def exact(self) -> Array:
        """The values of a single target that are neither censored nor intervals."""
        return self.values[self.is_exact]


def read_values(y: Any, counted: Array | bool = True) -> tuple[list[str], Array]:
    """Return the targets' names, and their values (row, target) with NaN where missing."""
    names, values = read_numbers(y, "y")
    check_distinct(names, "y")
    values[~np.broadcast_to(counted, len(values))] = np.nan
    missing, advice = np.isnan(values), "Leave out the rows that have no target."
    refuse_rows(missing.all(axis=1) & counted, "y is missing (NaN)", advice)
    if (empty := missing.all(axis=0)).any():
        raise ValueError(f"Target {names[empty.argmax()]!r} is missing in every row. Leave it out.")
    return names, values


def read_weights(sample_weight: Any, n_rows: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = _per_value(sample_weight, "sample_weight", [""], n_rows, "row")[:, 0]
    advice = f"Give each row a weight from 0 to {MAX_SCALED:g}."
    fault = "The weight is negative, missing or too large"
    refuse_rows(~((weights >= 0) & (weights <= MAX_SCALED)), fault, advice)
    if not weights.any():
        option = Option("weight", parameter="sample_weight")
        raise InputError(
            "The weight is zero in every row.", Fix("In {}, give some row more than zero.", option)
        )
    return weights


def read_errors(y_err: Any, names: list[str], missing: Array) -> Array:
    """Read known sds. Here and below, values are ignored where the target is `missing`."""
    errors = np.where(missing, 0.0, _per_value(y_err, "y_err", names, len(missing)))
    advice = "Give a standard deviation, or 0 where none is known."
    refuse_rows(~(errors >= 0).all(axis=1), "The measurement error is negative or missing", advice)
    return errors


def read_widths(y_width: Any, names: list[str], missing: Array) -> Array:
    widths = np.where(missing, 0.0, _per_value(y_width, "y_width", names, len(missing)))
    advice = "Give the width of each value's interval, or 0 where it is exact."
    refuse_rows(~(widths >= 0).all(axis=1), "y_width is negative or missing", advice)
    return widths


def read_exposure(exposure: Any, names: list[str], missing: Array) -> Array:
    if np.ndim(exposure) == 1:  # a row's exposure applies to all its targets
        exposure = np.column_stack([read_numbers(exposure, "exposure")[1]] * len(names))
    amounts = np.where(missing, 1.0, _per_value(exposure, "exposure", names, len(missing)))
    advice = "Give the time, area or size over which each count was taken."
    refuse_rows(~(amounts > 0).all(axis=1), "exposure is zero, negative or missing", advice)
    return amounts


def read_censoring(censored: Any, names: list[str], missing: Array) -> Array:
    sides = np.where(missing, 0, _per_value(censored, "censored", names, len(missing)))
    advice = "Give -1 where the truth is below y, 0 where it is y, and +1 where it is above."
    refuse_rows(~np.isin(sides, (-1, 0, 1)).all(axis=1), "censored is not -1, 0 or +1", advice)
    return sides.astype(np.int8)


def in_order(table: Any, names: Sequence[str], argument: str) -> Any:
    """Reorder a frame's columns to match the targets' names. Other tables go by position."""
    if isinstance(table, pd.Series) and len(names) > 1 and set(table.index) == set(names):
        return table[list(names)]
    if not hasattr(table, "columns") or len(names) == 1:
        return table
    frame = as_columns(table, argument)
    given = column_names(frame) or []
    if set(names) <= set(given):
        return frame.set_axis(given, axis="columns")[list(names)]
    if any(name in names and names.index(name) != i for i, name in enumerate(given)):
        raise ValueError(
            f"{argument} has the columns {given}, but the targets are {list(names)}. "
            "Name every column after its target."
        )
    return frame


def read_numbers(table: Any, name: str) -> tuple[list[str], Array]:
    frame = as_columns(table, name)
    n_columns = frame.shape[1]
    given = column_names(frame)
    names = given or ([name] if n_columns == 1 else [f"{name}{i}" for i in range(n_columns)])
    labels = [f"{name}[{column!r}]" for column in given] if given else [name] * n_columns
    columns = [as_numbers(frame.iloc[:, i], label) for i, label in enumerate(labels)]
    return names, np.column_stack(columns)


def _per_value(
    given: Any, argument: str, names: list[str], n_rows: int, each: str = "row and target"
) -> Array:
    """Read one number, or one for each value, as an array (row, target)."""
    shape, given_shape = (n_rows, len(names)), np.asarray(given).shape
    if not given_shape:
        return np.broadcast_to(read_numbers([given], argument)[1], shape)
    if len(given_shape) <= 2 and given_shape[0] == n_rows:
        values = read_numbers(in_order(given, names, argument), argument)[1]
        if values.shape == shape:
            return values
    raise ValueError(
        f"{argument} has shape {given_shape}, for {n_rows} rows of {shape[1]} target(s). "
        f"Give one number, or one for each {each}."
    )
