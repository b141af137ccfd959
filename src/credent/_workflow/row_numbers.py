"""Errors that name rows as the user's table does."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from credent._data.frames import RowError
from credent._io.tables.table import list_rows
from credent._messages import Fix, InputError


@contextmanager
def errors_by_row_number(numbers: pd.Index) -> Iterator[None]:
    """Restate an estimator's error, which counts rows from 0, with these row numbers."""
    try:
        yield
    except RowError as error:
        rows = numbers[error.rows].tolist()
        fixes = (Fix("{}", error.cure),) if isinstance(error.cure, str) else error.cure
        raise InputError(f"{error.fault} in {list_rows(rows)}.", *fixes, row=rows[0]) from error
