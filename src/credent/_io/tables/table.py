"""A table in a file of any format, read as text a block of rows at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from credent._io.tables.dates import DateReader
from credent._io.tables.delimited import open_delimited
from credent._io.tables.layout import (
    Layout,
    find_layout,
    is_comment,
    is_footer,
    name_columns,
    without_comments,
)
from credent._io.tables.notation import Notation, tidy
from credent._io.tables.parquet import open_parquet
from credent._io.tables.source import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    SAMPLE_ROWS,
    Hints,
    NoRowsError,
    Row,
    RowBlock,
    check_limit,
)
from credent._io.tables.workbook import open_workbook

OPENERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), open_workbook),
    **dict.fromkeys((".parquet", ".pq"), open_parquet),
}
BLOCK_CELLS = 500_000


class Table:
    """Frames from a table hold stripped text, and are indexed by row number in the file.

    known_labels: categories, which are no sign of a row of totals.
    """

    def __init__(self, path: Path, hints: Hints) -> None:
        if not path.is_file():
            problem = "is a folder or a stream" if path.exists() else "does not exist"
            raise ValueError(f"{path} {problem}. Name the file that holds the table.")
        self.path = path
        self.source = OPENERS.get(path.suffix.lower(), open_delimited)(path, hints)
        self.notes = list(self.source.notes)
        self.known_labels, comments = set[str](), list[int]()
        rows: Iterator[Row] = (
            row for row in self._filled(self.source.rows()) if row[0] >= (hints.header or 0)
        )
        if not hints.header and self.source.names is None:
            rows = without_comments(rows, comments)
        sample = list(islice(rows, SAMPLE_ROWS))
        if comments:
            self.notes.append(f"Left out {list_rows(comments)}: comments.")
        if not sample:
            place = f" from --header {hints.header} on" if hints.header else ""
            raise NoRowsError(f"{path} has no rows{place}. Check that it was saved in full.")
        self.notation = Notation(
            self.source.decimal,
            tuple(map(tidy, hints.missing or ())),
            self.source.presumes_point,
        )
        self.dates = DateReader(hints.date_order)
        if self.source.names is None:
            self._layout = self._find_layout(sample, hints.header)
            self._note_layout(sample)
        else:
            self._layout = Layout(name_columns(self.source.names), header=0, start=1)
        self.is_typed = self.source.names is not None
        self.has_header = bool(self._layout.header or self.source.names)
        self.names = self._without_trailing_separators(sample)

    def count_rows(self, enough: int = 0) -> int:
        """Roughly and quickly, without reading cells. Up to `enough`, blank ones may count."""
        return self.source.count_rows(enough) - self._layout.start + 1

    def read(self) -> pd.DataFrame:
        """All rows, unless there are too many to hold."""
        n_rows, cure = (
            self.count_rows(min(MAX_ROWS, MAX_CELLS // len(self.names))),
            "Fit a sample of it.",
        )
        check_limit(self.path, n_rows, MAX_ROWS, "rows", cure)
        check_limit(self.path, n_rows * len(self.names), MAX_CELLS, "cells", cure)
        return pd.concat(self.blocks())

    def blocks(self) -> Iterator[pd.DataFrame]:
        block: list[Row] = []
        size = max(BLOCK_CELLS // len(self.names), SAMPLE_ROWS)
        for row in self._data_rows():
            # Some rows stay behind, so that the last one always has others to be judged against.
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
                f"{self.path} has no rows below its header. If it has no header, give --header 0."
            )
        if (
            self.source.names is None
            and len(block) > 2
            and is_footer(block[-1][1], block[:-1], self.known_labels)
        ):
            self.notes.append(f"Left out row {block.pop()[0]}, which holds totals.")
        yield self._frame(block)

    def _find_layout(self, sample: list[Row], header: int | None) -> Layout:
        return find_layout(sample, self.notation, header)

    def _data_rows(self) -> Iterator[Row | pd.DataFrame]:
        comments, spaced = [], self.source.separator == " "
        for part in (self.source.in_bulk or self.source.rows)():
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
            self.notes.append(f"Left out {list_rows(comments)}: commented out.")

    def _frame_of(self, part: RowBlock) -> pd.DataFrame | None:
        """None if they do not fit the table's columns as they are."""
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
        """A blank row is mere spacing, except in a format that has no layout."""
        for number, row in rows:
            check_limit(self.path, len(row), MAX_COLUMNS, "columns", "Keep those that matter.")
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
        cells = [row if len(row) == width else self._fitted(number, row) for number, row in block]
        numbers = [number for number, _ in block]
        return pd.DataFrame(cells, numbers, self.names, dtype="string[pyarrow]")

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        """Rows may leave out their last cells, unless nothing shows which cells are gone."""
        width = len(self.names)
        if self.source.separator == " " or any(cells[width:]):
            raise ValueError(
                f"Row {number} of {self.path} has {len(cells)} cells, but the table has {width} "
                "columns. Quote any cell that holds the separator and mark missing cells with NA, "
                "or give --separator or --header."
            )
        return (cells + [""] * width)[:width]

    def _note_layout(self, sample: list[Row]) -> None:
        header, start = self._layout.header, self._layout.start
        if not header:
            self.notes.append("No header, so columns are numbered from 1 (change with --header).")
        if skipped := [number for number, _ in sample if number < start and number != header]:
            reason = "a title or units, not data (change with --header)"
            self.notes.append(f"Left out {list_rows(skipped)}: {reason}.")
        if self.notation.decimal == ",":
            self.notes.append("Read numbers with a decimal comma (change with --decimal).")


def list_rows(numbers: list[int], most: int = 10) -> str:
    listed = ", ".join(map(str, numbers[:most]))
    more = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return f"{'row' if len(numbers) == 1 else 'rows'} {listed}{more}"
