"""A user's file as the cells that a project stores."""

import mimetypes
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from credent._app.table.contents import TEXT
from credent._app.table.typed import DIGITS_AND_MARKS, UNSURE, Reader, split_list
from credent._io.outputs import OTHER_FORMATS, PAGES
from credent._io.tables.kinds import infer_kind
from credent._io.tables.notation import Notation, decimal_mark, normalize_text, unescaped
from credent._io.tables.ranges import upper_ends
from credent._io.tables.table import OPENERS, Table
from credent._io.tables.workbook import open_workbook
from credent._messages import Note
from credent._options import FileOptions

FILE_OPTIONS = tuple(each.name for each in fields(FileOptions))


class FileCells(NamedTuple):
    """`cells` is by the file's row numbers, with a decimal point whatever its `decimal` is."""

    cells: pd.DataFrame
    decimal: str
    notes: list[Note]


def file_options(stated: Mapping[str, str]) -> dict[str, object]:
    options: dict[str, object] = {x: stated[x] for x in FILE_OPTIONS if stated.get(x)}
    return options | {"missing": split_list(stated.get("missing", ""))}


def check_is_table(name: str) -> None:
    media = (mimetypes.guess_type(name)[0] or "").partition("/")[0]
    if media in ("image", "audio", "video") or Path(name).suffix.lower() in OTHER_FORMATS | PAGES:
        raise ValueError(
            f"{name} is not a table that Credent can read. Choose an Excel or OpenDocument "
            "workbook, a CSV, text or Parquet file, or an exported project."
        )


def sheets_of(path: Path) -> list[str]:
    if OPENERS.get(path.suffix.lower()) is open_workbook:
        with suppress(CalamineError), path.open("rb") as file:
            return CalamineWorkbook.from_filelike(file).sheet_names
    return []


def read_file(path: Path, stated: Mapping[str, str]) -> FileCells:
    table = Table(path, FileOptions(**file_options(stated)))  # type: ignore[arg-type]
    cells, marks = table.read(), set()
    for name, column in cells.items():
        mark = table.notation.decimal
        if mark is None and column.str.contains("[.,]").any():
            mark = decimal_mark(column.unique(), table.notation.presumes_point)
            cells[name] = _as_stored(table, column, mark)
        else:
            cells[name] = _as_stored(table, column, mark or ".")
        marks.add(mark)
    return FileCells(cells, "," if "," in marks else ".", table.notes)


def _as_stored(table: Table, cells: pd.Series, mark: str | None) -> pd.Series:
    """`mark` is None where nothing shows whether the file's 1,234 has decimals or thousands."""
    if (is_spaced := cells.str.contains(r"^'|[\t\r\n]")).any():
        cells = cells.mask(is_spaced, cells[is_spaced].map(lambda x: unescaped(normalize_text(x))))
    if mark == ".":
        return cells
    notation = Notation(",")
    is_numeric = infer_kind(table, upper_ends(table, cells)) == "number"

    def convert(cell: str) -> str:
        if not is_numeric:
            return notation.with_point(cell)
        if mark is None:
            stored = Reader(is_target=True).stored(cell)
            is_unsure = Reader(",", is_target=True).stored(cell).endswith(UNSURE)
            return cell + UNSURE if is_unsure else stored
        return DIGITS_AND_MARKS.sub(lambda found: notation.with_point(found[0]), cell)

    return cells.map({cell: convert(cell) for cell in cells.unique()}).astype(TEXT)
