"""Data frames as a source of text cells, so that they are read by the same rules as files."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_integer_dtype, is_numeric_dtype

from credent._data.frames import in_pandas
from credent._io.tables.notation import decimal_mark
from credent._io.tables.parquet import BATCH_CELLS, as_texts
from credent._io.tables.source import SAMPLE_ROWS, Row, RowBlock, Source
from credent._options import FileOptions


def open_frame(table: Any, options: FileOptions) -> Source:
    """Rows are called by their index if that holds distinct integers, and else by position."""
    frame = in_pandas(table)
    sample = frame.head(SAMPLE_ROWS).to_numpy(object).ravel()
    texts = (cell for cell in sample if isinstance(cell, str))
    decimal = options.decimal or decimal_mark(texts, presume_point=True)

    def row_blocks() -> Iterator[RowBlock]:
        size = max(1, BATCH_CELLS // max(1, frame.shape[1]))
        for start in range(0, len(frame) if frame.shape[1] else 0, size):
            columns = frame.iloc[start : start + size].items()
            yield RowBlock(start + 1, [_column_texts(x, decimal or ".") for _, x in columns])

    def rows() -> Iterator[Row]:
        return (row for block in row_blocks() for row in block.rows())

    is_numbered = is_integer_dtype(frame.index) and frame.index.is_unique
    return Source(
        rows,
        lambda _: len(frame),
        decimal,
        names=list(map(str, frame.columns)),
        row_blocks=row_blocks,
        row_numbers=frame.index if is_numbered else pd.RangeIndex(len(frame)),
    )


def _column_texts(column: pd.Series, decimal: str) -> pa.Array:
    def text_of(value: Any) -> str:
        if isinstance(value, float):
            return str(value).removesuffix(".0").replace(".", decimal)
        return str(value)

    if is_numeric_dtype(column) and column.dtype.kind != "c":
        texts = as_texts(pa.array(column), decimal)
    elif column.dtype == object or column.dtype == "category":
        texts = pa.array(column.astype(object).map(text_of, na_action="ignore"), pa.string())
    else:
        texts = pa.array(column.astype("string[python]"), pa.string())
    return pc.utf8_trim_whitespace(texts.fill_null(""))
