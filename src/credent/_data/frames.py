"""Conversion of the user's X and y to data frames, and of their columns to numbers."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy
from pandas.api.types import infer_dtype, is_complex_dtype, is_numeric_dtype

from credent._data.scaling import MAX_VALUE
from credent._messages import Fix, InputError
from credent._types import Array


def as_frame(table: Any, name: str = "X", labelled: Collection[str] = ()) -> pd.DataFrame:
    """Convert a table or a matrix to a data frame, with dtypes that the encoding supports.

    labelled: the model's categorical columns, whose labels must keep their spelling.
    """
    if isinstance(table := in_pandas(table), pd.DataFrame):
        table = _with_plain_types(table, labelled)
    else:
        if (
            labelled
            and isinstance(table, list | np.ndarray)
            and np.asarray(table, object).ndim == 2
        ):
            table = pd.DataFrame(table).infer_objects()
        else:
            table = pd.DataFrame(_as_matrix(table, name), copy=False)
    if table.empty:
        raise ValueError(f"{name} has no {'columns' if len(table) else 'rows'}.")
    return table


def as_columns(values: Any, name: str) -> pd.DataFrame:
    """Like `as_frame`, but a vector becomes one column."""
    if isinstance(values := in_pandas(values), pd.Series):
        return as_frame(values.to_frame(), name)
    if is_vector(values):
        values = np.asanyarray(values).reshape(-1, 1)
    return as_frame(values, name)


def in_pandas(values: Any) -> Any:
    """Convert a frame or column of Polars or Arrow to pandas. Return anything else unchanged."""
    if not hasattr(values, "to_pandas"):
        return values
    values = values.to_pandas()
    # Polars has the empty name where pandas has none.
    return values.rename(None) if isinstance(values, pd.Series) and values.name == "" else values


def with_plain_type(column: pd.Series) -> pd.Series:
    """Convert periods to their starts, times of day to durations, and Arrow dtypes to pandas'."""
    if isinstance(column.dtype, pd.ArrowDtype):
        values = pa.array(column).to_pandas(integer_object_nulls=True)
        column = values.set_axis(column.index).rename(column.name)
    if column.dtype != object and not isinstance(column.dtype, pd.PeriodDtype):
        return column
    content = infer_dtype(column, skipna=True)
    if content == "period":
        return pd.to_datetime(column.map(lambda period: period.start_time, na_action="ignore"))
    if content == "time":
        return pd.to_timedelta(column.map(lambda time: f"{time:%H:%M:%S.%f}", na_action="ignore"))
    return column


def is_vector(values: Any) -> bool:
    return len(values.shape if hasattr(values, "shape") else np.asarray(values).shape) == 1


def column_names(frame: pd.DataFrame) -> list[str] | None:
    """Return the column names as text, or None if they are just the default 0, 1, 2..."""
    if list(frame.columns) == list(range(frame.shape[1])):
        return None
    return [str(label) for label in frame.columns]


def check_distinct(names: list[str], table: str) -> None:
    if (repeated := pd.Index(names).duplicated()).any():
        raise ValueError(
            f"{table} has more than one column named {names[repeated.argmax()]!r}. Rename them."
        )


def as_numbers(column: pd.Series, label: str) -> Array:
    """Convert a column to float64 (row,), with NaN where a value is missing."""
    if is_complex_dtype(column):
        raise ValueError(f"Complex data not supported: split {label} into two real columns.")
    numbers = column
    if not is_numeric_dtype(column):
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        check_parsed(column, numbers, label, "a number")
    values = numbers.to_numpy(dtype=float, na_value=np.nan)
    refuse_rows(
        np.abs(values) > MAX_VALUE,
        f"{label} is infinite or beyond {MAX_VALUE:g}",
        "Correct it, or mark it as missing.",
    )
    return values


def check_parsed(column: pd.Series, parsed: pd.Series, label: str, expected: str) -> None:
    """Raise for the cells that have a value in `column`, but none in `parsed`."""
    if (unparsed := (parsed.isna() & column.notna()).to_numpy()).any():
        refuse_rows(
            unparsed,
            f"{label} holds {column.iloc[unparsed.argmax()]!r}, which is not {expected},",
            "Correct it, or mark it as missing.",
        )


class RowError(InputError):
    """Bad values in some rows. A caller that read a file can restate it with the file's numbers.

    fault: what is wrong, as a clause to which "in row 3" can be added.
    rows: the positions of those rows, from 0.
    advice: what to do, as a sentence or as fixes. `note.fixes` has it as fixes in either case.
    """

    def __init__(
        self, fault: str, rows: Array, advice: str | tuple[Fix, ...], column: str | None = None
    ) -> None:
        total = f"; {len(rows):,} rows in all" if len(rows) > 1 else ""
        fixes = (Fix("{}", advice),) if isinstance(advice, str) else advice
        text = f"{fault} in row {rows[0]} (counting from 0{total})."
        super().__init__(text, *fixes, row=int(rows[0]), column=column)
        self.fault, self.rows = fault, rows

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.fault, self.rows, self.note.fixes, self.note.column)


def refuse_rows(faulty: Any, fault: str, advice: str | tuple[Fix, ...]) -> None:
    """Raise a `RowError` if the mask `faulty` (row,) is true anywhere."""
    if np.any(faulty):
        raise RowError(fault, np.flatnonzero(faulty), advice)


def _with_plain_types(frame: pd.DataFrame, labelled: Collection[str]) -> pd.DataFrame:
    plain = frame
    for position, (label, dtype) in enumerate(zip(frame.columns, frame.dtypes, strict=True)):
        if (isinstance(dtype, np.dtype) and dtype.kind != "O") or str(label) in labelled:
            continue
        if (column := with_plain_type(frame.iloc[:, position])).dtype != dtype:
            plain = frame.copy(deep=False) if plain is frame else plain
            plain.isetitem(position, column)
    return plain


def _as_matrix(table: Any, name: str) -> Array:
    if scipy.sparse.issparse(table):
        raise ValueError(f"{name} is sparse, which is not supported. Pass {name}.toarray().")
    if np.ma.isMaskedArray(table):
        table = np.ma.filled(table.astype(float), np.nan)
    if type(table) is np.ndarray and table.dtype.kind in "biuf" and table.ndim == 2 and table.size:
        return table if table.dtype in (float, np.float32) else table.astype(float)
    from sklearn.utils import check_array  # slow to import

    holds_times = isinstance(table, np.ndarray) and table.dtype.kind in "mM"
    try:
        return check_array(
            table, dtype=None if holds_times else [float, np.float32], ensure_all_finite=False
        )
    except ValueError as error:
        if "could not convert" not in str(error):
            raise
        raise ValueError(
            f"{name} must hold numbers ({error}). Inputs with categories or dates go in a "
            "pandas DataFrame; for a target of labels, use BNNClassifier."
        ) from error
