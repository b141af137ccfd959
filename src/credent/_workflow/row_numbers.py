"""Errors that name rows as the user's table does."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from credent._data.frames import RowError
from credent._io.tables.table import list_rows
from credent._messages import InputError


@contextmanager
def errors_by_row_number(numbers: pd.Index) -> Iterator[None]:
    """Restate an estimator's error, which counts rows from 0, with these row numbers."""
    try:
        yield
    except RowError as error:
        rows = numbers[error.rows].tolist()
        text = f"{error.fault} in {list_rows(rows)}."
        raise InputError(text, *error.note.fixes, row=rows[0], column=error.note.column) from error
