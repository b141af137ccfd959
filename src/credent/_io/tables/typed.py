"""Results in the formats whose cells have types: Excel's workbooks and Parquet."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pandas.api.types import is_numeric_dtype

from credent._io.tables.notation import MISSING

SHEET_ROWS, CELL_CHARACTERS = 1_048_576, 32_767  # Excel's limits

# Only spellings that lose nothing by the change: 007, 1E5 and a 16-digit serial number stay text.
_WHOLE, _DAY = "-?(0|[1-9][0-9]{0,14})", "(19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}"
_SPELLINGS = {
    pa.int64(): _WHOLE,
    pa.float64(): rf"{_WHOLE}(\.[0-9]+)?([eE][+-][0-9][0-9]?)?",
    pa.bool_(): "(?i:true|false)",
    pa.date32(): _DAY,
    pa.timestamp("us"): f"{_DAY}([ T][0-9:.]+)?",
}


def write_parquet(path: Path, frames: Iterable[pd.DataFrame]) -> int:
    """Write frames of the same columns as one table, and count their rows."""
    with _typed(frames) as (schema, n_rows, blocks), pq.ParquetWriter(path, schema) as writer:
        for block in blocks:
            writer.write_table(block)
    return n_rows


def write_workbook(
    path: Path, frames: Iterable[pd.DataFrame], numeric: Collection[str] = ()
) -> int:
    """Write the frames as one sheet, in which no text is a formula, and count their rows.

    numeric: columns whose numbers stay numbers even beside text, such as "failed".
    """
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    def as_cell(value: Any, is_numeric: bool = False) -> Any:
        if not isinstance(value, str):
            return value
        if is_numeric and re.fullmatch(_SPELLINGS[pa.float64()], value):
            return float(value)
        text = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        if len(text) > CELL_CHARACTERS:
            raise ValueError(
                f"A workbook's cell holds {CELL_CHARACTERS:,} characters, and the one that begins "
                f"{value[:30]!r} has more. End the output's name in .csv or .parquet."
            )
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        if text.startswith(tuple("=+-@")):
            cell.quotePrefix = True  # so that it is still text after an edit
        return cell

    with _typed(frames) as (schema, n_rows, blocks):
        check_sheet_holds(n_rows)
        book = Workbook(write_only=True)
        sheet = book.create_sheet("Credent")
        try:
            sheet.append([as_cell(name) for name in schema.names])
            are_numeric = [name in numeric for name in schema.names]
            for block in blocks:
                for row in zip(*block.to_pydict().values(), strict=True):
                    sheet.append(list(map(as_cell, row, are_numeric)))
        finally:
            sheet.close()
        book.save(path)
    return n_rows


def check_sheet_holds(n_rows: int) -> None:
    if n_rows >= SHEET_ROWS:
        raise ValueError(
            f"A workbook's sheet holds {SHEET_ROWS:,} rows with its header, and this table has "
            "more. End the output's name in .csv or .parquet."
        )


@contextmanager
def _typed(frames: Iterable[pd.DataFrame]) -> Iterator[tuple[pa.Schema, int, Iterator[pa.Table]]]:
    """Yield the schema, the number of rows, and the frames with text columns given their types.

    A column's type is known only after the last frame, so the frames are spooled to disk.
    """
    tables = map(_as_arrow, frames)
    first, n_rows = next(tables), 0
    texts = [field.name for field in first.schema if field.type == pa.string()]
    possible: dict[str, list[pa.DataType]] = {}
    with TemporaryFile() as spool:
        with pa.ipc.new_stream(spool, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table.cast(first.schema))
                n_rows += len(table)
                for name in texts:
                    if len(cells := _without_gaps(table[name]).drop_null()):
                        types = possible.get(name, _SPELLINGS)
                        possible[name] = [each for each in types if _all_parse_as(cells, each)]
        found = {name: types[0] for name, types in possible.items() if types}
        schema = pa.schema((x.name, found.get(x.name, x.type)) for x in first.schema)

        def convert(batch: pa.RecordBatch) -> pa.Table:
            columns = (_without_gaps(batch[x]) if x in found else batch[x] for x in schema.names)
            return pa.table(list(columns), schema.names).cast(schema)

        spool.seek(0)
        yield schema, n_rows, map(convert, pa.ipc.open_stream(spool))


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    def convert(column: pd.Series) -> pa.Array:
        if is_numeric_dtype(column):
            return pa.array(column)
        return pa.array(column.astype("string[pyarrow]").replace("", None)).cast(pa.string())

    return pa.table({name: convert(column) for name, column in frame.items()})


def _without_gaps(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(cells, pa.array(MISSING, pa.string())), None, cells)


def _all_parse_as(cells: pa.Array, kind: pa.DataType) -> bool:
    if not pc.all(pc.match_substring_regex(cells, f"^(?:{_SPELLINGS[kind]})$")).as_py():
        return False
    try:
        cells.cast(kind)
    except pa.ArrowInvalid:  # such as the 31st of February
        return False
    return True
