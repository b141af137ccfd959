"""Workbooks: Excel's, old and new, and OpenDocument's."""

import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError, iterparse

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from credent._io.tables.notation import decimal_mark
from credent._io.tables.source import SAMPLE_ROWS, Row, Source, check_limit
from credent._messages import Fix, InputError, Note, Option, change_with
from credent._options import FileOptions

MAX_UNPACKED_BYTES = 500_000_000  # a sheet is held in memory whole
_ODF = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LONG_DURATION = re.compile(r"PT(\d+)H(\d\d)M([\d.]+)S")  # OpenDocument's, from a day on

Merges = dict[tuple[int, int], int]  # by a merged cell's row and column from 0, its last row


def open_workbook(path: Path, options: FileOptions) -> Source:
    try:
        _check_size(path)
        with path.open("rb") as file:
            sheets = _filled_sheets(CalamineWorkbook.from_filelike(file), options.sheet)
        if not sheets:
            return Source(rows=lambda: iter(()), count_rows=lambda _: 0)
        # A cover sheet holds a line or a column of remarks.
        sheet = next((sheet for sheet in sheets if min(sheet.height, sheet.width) > 1), sheets[0])
        merges = _merges(path, sheet)
    except (CalamineError, ParseError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"Cannot read {path} as a workbook ({error}). Save it again without a password, or "
            "end its name in .csv if it is really text."
        ) from error
    others = ", ".join(repr(other.name) for other in sheets if other is not sheet)
    texts = (v for row in islice(sheet.iter_rows(), SAMPLE_ROWS) for v in row if isinstance(v, str))
    decimal = options.decimal or decimal_mark(texts, presume_point=True)
    note = Note(f"Sheet {sheet.name!r} was read, not {others}.", change_with("sheet"))
    return Source(
        rows=lambda: _rows(sheet, merges, decimal or "."),
        count_rows=lambda _: sheet.height,
        decimal=decimal,
        notes=[note] if others else [],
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
            fix = Fix("Set {} to one of {}.", Option("sheet"), listed)
            raise InputError(f"There is no sheet {chosen!r}.", fix)
        names = [chosen]
    return [sheet for sheet in map(workbook.get_sheet_by_name, names) if sheet.start is not None]


def _merges(path: Path, sheet: CalamineSheet) -> Merges:
    """Find merged cells. Calamine reports only Excel's, so OpenDocument's are read here."""
    if not (zipfile.is_zipfile(path) and (content := zipfile.Path(path, "content.xml")).exists()):
        return {start: bottom for start, (bottom, _) in sheet.merged_cell_ranges or []}
    merges, row, name = Merges(), 0, None
    with content.open("rb") as file:
        for event, element in iterparse(file, ("start", "end")):
            if (event, element.tag) == ("start", f"{_ODF}table"):
                row, name = 0, element.get(f"{_ODF}name")
            elif (event, element.tag) == ("end", f"{_ODF}table-row"):
                column = 0
                for cell in element if name == sheet.name else ():
                    if (span := int(cell.get(f"{_ODF}number-rows-spanned", 1))) > 1:
                        merges[row, column] = row + span - 1
                    column += int(cell.get(f"{_ODF}number-columns-repeated", 1))
                row += int(element.get(f"{_ODF}number-rows-repeated", 1))
                element.clear()
    return merges


def _rows(sheet: CalamineSheet, merges: Merges, decimal: str) -> Iterator[Row]:
    """A cell merged down several rows gives its value to each of them."""
    first_column = sheet.start[1] if sheet.start else 0
    last_row_of = {(top, left - first_column): bottom for (top, left), bottom in merges.items()}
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
    if span := _LONG_DURATION.fullmatch(text := str(value)):
        return ":".join(span.groups())
    return text
