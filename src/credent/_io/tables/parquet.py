"""Parquet files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from credent._io.tables.source import Row, RowBlock, Source
from credent._options import FileOptions

BATCH_CELLS = 200_000


def open_parquet(path: Path, options: FileOptions) -> Source:
    with _read_errors(path):
        metadata = pq.read_metadata(path)
        fields = metadata.schema.to_arrow_schema().names
    # pandas stores an unnamed index as a column, though it is not part of the table.
    names = [name for name in fields if not name.startswith("__index_level_")]
    decimal = options.decimal or "."

    def row_blocks() -> Iterator[RowBlock]:
        with _read_errors(path), pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            number = 1
            for batch in file.iter_batches(max(1, BATCH_CELLS // len(fields)), columns=names):
                texts = (as_texts(column, decimal).fill_null("") for column in batch.columns)
                yield RowBlock(number, list(map(pc.utf8_trim_whitespace, texts)))
                number += len(batch)

    def rows() -> Iterator[Row]:
        return (row for cells in row_blocks() for row in cells.rows())

    return Source(rows, lambda _: metadata.num_rows, decimal, names=names, row_blocks=row_blocks)


def as_texts(column: pa.Array, decimal: str) -> pa.Array:
    def spelled(values: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
        return pa.array([x if x is None else spell(x) for x in values.to_pylist()], pa.string())

    if pa.types.is_duration(column.type):
        return spelled(column.cast(pa.int64()), lambda count: f"{count} {column.type.unit}")
    if pa.types.is_nested(column.type):
        return spelled(column, str)
    try:
        texts = column.cast(pa.string())
    except pa.ArrowInvalid:  # bytes that are not text
        return spelled(column, bytes.hex)
    if decimal != "." and (pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)):
        return pc.replace_substring(texts, ".", decimal)
    return texts


@contextmanager
def _read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"Cannot read {path} as Parquet ({error}). Save it again.") from error
