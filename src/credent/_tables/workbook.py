"""Excel workbooks, old and new."""

import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from credent._tables.notation import decimal_mark
from credent._tables.source import SAMPLE_ROWS, Hints, Row, Source, check_limit

MAX_UNPACKED_BYTES = 500_000_000  # a sheet is held in memory whole


def open_workbook(path: Path, hints: Hints) -> Source:
    try:
        _check_size(path)
        with path.open("rb") as file:
            sheets = _filled_sheets(CalamineWorkbook.from_filelike(file), hints.sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"Cannot read {path} as a workbook ({error}). Save it again without a password, or "
            "end its name in .csv if it is really text."
        ) from error
    if not sheets:
        return Source(rows=lambda: iter(()), count_rows=lambda: 0)
    # A cover sheet holds a line or a column of remarks.
    sheet = next((sheet for sheet in sheets if min(sheet.height, sheet.width) > 1), sheets[0])
    others = ", ".join(repr(other.name) for other in sheets if other is not sheet)
    texts = (v for row in islice(sheet.iter_rows(), SAMPLE_ROWS) for v in row if isinstance(v, str))
    decimal = hints.decimal or decimal_mark(texts, presume_point=True)
    return Source(
        rows=lambda: _rows(sheet, decimal or "."),
        count_rows=lambda: sheet.height,
        decimal=decimal,
        notes=[f"Read sheet {sheet.name!r}, not {others} (change with --sheet)."] if others else [],
    )


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    check_limit(path, size, MAX_UNPACKED_BYTES, "bytes when unpacked", "Save it as CSV.")


def _filled_sheets(workbook: CalamineWorkbook, chosen: str | None) -> list[CalamineSheet]:
    shown = SheetVisibleEnum.Visible
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == shown]
    if chosen is not None:
        if chosen not in workbook.sheet_names:
            listed = ", ".join(map(repr, workbook.sheet_names))
            raise ValueError(f"There is no sheet {chosen!r}. --sheet can be {listed}.")
        names = [chosen]
    return [sheet for sheet in map(workbook.get_sheet_by_name, names) if sheet.start is not None]


def _rows(sheet: CalamineSheet, decimal: str) -> Iterator[Row]:
    """A cell merged down several rows gives its value to each of them."""
    first_column = sheet.start[1] if sheet.start else 0
    merges = sheet.merged_cell_ranges or []
    last_row_of = {(top, left - first_column): bottom for (top, left), (bottom, _) in merges}
    carried: dict[int, tuple[str, int]] = {}
    for row, values in enumerate(sheet.iter_rows()):
        cells = [_text(value, decimal) for value in values]
        for column, (cell, last_row) in carried.items():
            if row <= last_row:
                cells[column] = cell
        for column, cell in enumerate(cells):
            if (row, column) in last_row_of:
                carried[column] = cell, last_row_of[row, column]
        yield row + 1, cells


def _text(value: Any, decimal: str) -> str:
    """Numbers are spelled with the file's decimal mark, like those that were stored as text."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    if isinstance(value, bool):
        return str(value).upper()
    return str(value)
