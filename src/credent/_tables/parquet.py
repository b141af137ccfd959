"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from credent._tables.source import Hints, Row, Source

BATCH_CELLS = 200_000


def open_parquet(path: Path, hints: Hints) -> Source:
    with _blaming(path):
        metadata = pq.read_metadata(path)
        fields = metadata.schema.to_arrow_schema().names
    # pandas stores an unnamed index as a column, though it is no part of the table.
    names = [name for name in fields if not name.startswith("__index_level_")]
    decimal = hints.decimal or "."

    def rows() -> Iterator[Row]:
        with _blaming(path), pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            number = 1
            for batch in file.iter_batches(max(1, BATCH_CELLS // len(fields)), columns=names):
                columns = [_texts(column, decimal) for column in batch.columns]
                yield from enumerate(map(list, zip(*columns, strict=True)), number)
                number += len(batch)

    return Source(rows, count_rows=lambda: metadata.num_rows, decimal=decimal, names=names)


def _texts(column: pa.Array, decimal: str) -> list[str]:
    if pa.types.is_duration(column.type):
        counts = column.cast(pa.int64()).to_pylist()
        return ["" if count is None else f"{count} {column.type.unit}" for count in counts]
    if pa.types.is_nested(column.type):
        return ["" if value is None else str(value) for value in column.to_pylist()]
    try:
        texts = column.cast(pa.string()).fill_null("").to_pylist()
    except pa.ArrowInvalid:  # bytes that are no text
        return ["" if value is None else value.hex() for value in column.to_pylist()]
    if decimal != "." and (pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)):
        return [text.replace(".", decimal) for text in texts]
    return texts


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"Cannot read {path} as Parquet ({error}). Save it again.") from error
