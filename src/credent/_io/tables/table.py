"""A table from a file or a data frame, read as text a block of rows at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from credent._io.tables.dates import DateReader
from credent._io.tables.delimited import open_delimited
from credent._io.tables.frame import open_frame
from credent._io.tables.layout import (
    Layout,
    find_layout,
    is_comment,
    is_footer,
    name_columns,
    without_comments,
)
from credent._io.tables.notation import Notation, normalize_text
from credent._io.tables.parquet import open_parquet
from credent._io.tables.source import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    SAMPLE_ROWS,
    NoRowsError,
    Row,
    RowBlock,
    Source,
    check_limit,
)
from credent._io.tables.workbook import open_workbook
from credent._messages import Fix, InputError, Note, Option, change_with
from credent._options import FileOptions

OPENERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), open_workbook),
    **dict.fromkeys((".parquet", ".pq"), open_parquet),
}
BLOCK_CELLS = 500_000


class Table:
    """Its frames hold stripped text, and are indexed by row number.

    name: what messages call it.
    known_labels: labels that must not be mistaken for the start of a row of totals.
    """

    def __init__(self, source: Any, options: FileOptions) -> None:
        """`source` is a Path or a data frame."""
        if isinstance(source, Path):
            self.name, self.source = str(source), _open_file(source, options)
        else:
            self.name, self.source = "The data frame", open_frame(source, options)
        self.options, self.notes = options, list(self.source.notes)
        self.known_labels, comments = set[str](), list[int]()
        rows: Iterator[Row] = (
            row for row in self._filled(self.source.rows()) if row[0] >= (options.header or 0)
        )
        if not options.header and self.source.names is None:
            rows = without_comments(rows, comments)
        sample = list(islice(rows, SAMPLE_ROWS))
        if comments:
            self.notes.append(Note(f"Left out {list_rows(comments)}: comments."))
        if not sample:
            if options.header:
                text = f"{self.name} has no rows from row {options.header} on."
                raise NoRowsError(text, Fix("Check {}.", Option("header")))
            raise NoRowsError(f"{self.name} has no rows. Check that it was saved in full.")
        self.notation = Notation(
            self.source.decimal,
            tuple(map(normalize_text, options.missing or ())),
            self.source.presumes_point,
        )
        self.dates = DateReader(options.date_order)
        if self.source.names is None:
            self._layout = self._find_layout(sample, options.header)
            self._note_layout(sample)
        else:
            self._layout = Layout(name_columns(self.source.names), header=0, start=1)
        self.is_typed = self.source.names is not None
        self.has_header = bool(self._layout.header or self.source.names)
        self.names = self._without_trailing_separators(sample)

    def count_rows(self, enough: int = 0) -> int:
        """Count rows without parsing them. A count below `enough` may include blank rows."""
        return self.source.count_rows(enough) - self._layout.start + 1

    def read(self) -> pd.DataFrame:
        """Read all the rows, or refuse if there are too many to hold in memory."""
        n_rows = self.count_rows(min(MAX_ROWS, MAX_CELLS // len(self.names)))
        advice = "Fit a sample of it."
        check_limit(self.name, n_rows, MAX_ROWS, "rows", advice)
        check_limit(self.name, n_rows * len(self.names), MAX_CELLS, "cells", advice)
        return pd.concat(self.blocks())

    def blocks(self) -> Iterator[pd.DataFrame]:
        numbers = self.source.row_numbers
        for block in self._blocks():
            yield block if numbers is None else block.set_axis(numbers[block.index - 1])

    def _blocks(self) -> Iterator[pd.DataFrame]:
        block: list[Row] = []
        size = max(BLOCK_CELLS // len(self.names), SAMPLE_ROWS)
        for row in self._data_rows():
            # Hold some rows back, to compare the last one with when looking for totals.
            if isinstance(row, pd.DataFrame):
                frame = pd.concat([self._frame(block), row]) if block else row
                ready, last = frame.iloc[:-SAMPLE_ROWS], frame.iloc[-SAMPLE_ROWS:]
                yield from (ready.iloc[i : i + size] for i in range(0, len(ready), size))
                block = list(zip(last.index, last.to_numpy().tolist(), strict=True))
                continue
            if len(block) >= size + SAMPLE_ROWS:
                yield self._frame(block[:-SAMPLE_ROWS])
                del block[:-SAMPLE_ROWS]
            block.append(row)
        if not block:
            raise NoRowsError(
                f"{self.name} has no rows below its header.",
                Fix("If it has no header, set {}.", Option("header", 0)),
            )
        if (
            self.source.names is None
            and len(block) > 2
            and is_footer(block[-1][1], block[:-1], self.known_labels)
        ):
            self.notes.append(Note(f"Left out row {block.pop()[0]}, which holds totals."))
        yield self._frame(block)

    def _find_layout(self, sample: list[Row], header: int | None) -> Layout:
        return find_layout(sample, self.notation, header)

    def _data_rows(self) -> Iterator[Row | pd.DataFrame]:
        comments, spaced = [], self.source.separator == " "
        for part in (self.source.row_blocks or self.source.rows)():
            if isinstance(part, RowBlock) and (frame := self._frame_of(part)) is not None:
                yield frame
                continue
            for number, cells in self._filled(
                part.rows() if isinstance(part, RowBlock) else [part]
            ):
                if number < self._layout.start:
                    continue
                if is_comment(cells) and (spaced or len(cells) == 1 < len(self.names)):
                    comments.append(number)
                else:
                    yield number, cells
        if comments:
            self.notes.append(Note(f"Left out {list_rows(comments)}: commented out."))

    def _frame_of(self, part: RowBlock) -> pd.DataFrame | None:
        """Convert a block at once, or return None if its rows need handling one by one."""
        columns, spare = part.columns[: len(self.names)], part.columns[len(self.names) :]
        is_early, is_short = part.first < self._layout.start, len(columns) < len(self.names)
        if is_early or is_short or any(pc.any(pc.not_equal(x, "")).as_py() for x in spare):
            return None
        arrays = dict(zip(self.names, map(pd.arrays.ArrowStringArray, columns), strict=True))
        frame = pd.DataFrame(arrays, part.first + np.arange(len(columns[0])), copy=False)
        if self.source.names or not frame.iloc[:, 0].eq("").any():
            return frame
        return frame[frame.ne("").any(axis="columns")]

    def _filled(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Strip the cells, and skip blank rows unless the format has typed columns."""
        for number, row in rows:
            check_limit(self.name, len(row), MAX_COLUMNS, "columns", "Keep those that matter.")
            cells = [cell.strip() for cell in row]
            if any(cells) or self.source.names:
                yield number, cells

    def _without_trailing_separators(self, sample: list[Row]) -> list[str]:
        names = list(self._layout.names)
        rows = [cells for number, cells in sample if number >= self._layout.header]
        while self.source.separator and not any(any(row[len(names) - 1 :]) for row in rows):
            names.pop()
        return names

    def _frame(self, block: list[Row]) -> pd.DataFrame:
        width = len(self.names)
        cells = [
            row if len(row) == width else self._fit_to_width(number, row) for number, row in block
        ]
        numbers = [number for number, _ in block]
        return pd.DataFrame(cells, numbers, self.names, dtype="string[pyarrow]")

    def _fit_to_width(self, number: int, cells: list[str]) -> list[str]:
        """Pad a short row, except between spaces, where any of its cells may be the missing one."""
        width = len(self.names)
        if self.source.separator == " " or any(cells[width:]):
            raise InputError(
                f"Row {number} of {self.name} has {len(cells)} cells, but the table has {width} "
                "columns. Quote any cell that holds the separator, and mark missing cells with NA.",
                Fix(
                    "If the file was misread, set {} or {}.", Option("separator"), Option("header")
                ),
                row=number,
            )
        return (cells + [""] * width)[:width]

    def _note_layout(self, sample: list[Row]) -> None:
        header, start = self._layout.header, self._layout.start
        if not header:
            text = "No header was found, so the columns are numbered from 1."
            self.notes.append(Note(text, change_with("header")))
        if skipped := [number for number, _ in sample if number < start and number != header]:
            text = f"Left out {list_rows(skipped)}: a title or units, not data."
            self.notes.append(Note(text, change_with("header")))
        if self.notation.decimal == ",":
            text = "Numbers were read with a decimal comma."
            self.notes.append(Note(text, change_with("decimal")))


def _open_file(path: Path, options: FileOptions) -> Source:
    if not path.is_file():
        problem = "is a folder or a stream" if path.exists() else "does not exist"
        raise ValueError(f"{path} {problem}. Name the file that holds the table.")
    return OPENERS.get(path.suffix.lower(), open_delimited)(path, options)


def list_rows(numbers: list[int], limit: int = 10) -> str:
    listed = ", ".join(map(str, numbers[:limit]))
    more = f" and {len(numbers) - limit:,} more" if len(numbers) > limit else ""
    return f"{'row' if len(numbers) == 1 else 'rows'} {listed}{more}"
