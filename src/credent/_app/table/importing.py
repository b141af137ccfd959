"""A project's file: reading it for the first time, reading it again, and taking a newer version."""

import secrets
from collections.abc import Mapping

import pandas as pd

from credent._app.state.project import Project
from credent._app.state.store import Change
from credent._app.table import merging
from credent._app.table.columns import ONLY, YES
from credent._app.table.files import FileCells, read_file
from credent._app.table.rules import sum_rule
from credent._app.table.sheet import Sheet
from credent._app.wording import message
from credent._design.mixtures import find_mixtures
from credent._io.tables import limits
from credent._io.tables.notation import PLUS_OR_MINUS, Notation
from credent._io.tables.roles import prediction_columns, reason_to_leave_out

LAYOUT_OPTIONS = ("sheet", "header", "separator", "encoding", "decimal")
MAX_GUESSING_ROWS = 2000

_NO_CELLS = pd.DataFrame()


def read_with(project: Project, change: Change, address: str, options: Mapping[str, str]) -> None:
    """Read the file under these options, in place of any earlier reading of it."""
    sheet, stated = Sheet(change), {name: options.get(name, "").strip() for name in LAYOUT_OPTIONS}
    file = _read(project, sheet, address, stated)
    if _is_untouched(change):
        _load_first(change, file)
    else:
        is_same = sheet.fields("file").get("sheet", "") == stated["sheet"]
        merging.reread(change, _earlier_cells(project, sheet), file.cells, is_same)
        change.update("project", ONLY, {"decimal": file.decimal})
        change.label = "Read the file again"
    _record(change, address, stated, file)


def merge_in(project: Project, change: Change, address: str) -> str:
    """Return what the newer file brought."""
    sheet = Sheet(change)
    if _is_untouched(change):
        read_with(project, change, address, {})
        return ""
    stated = {name: sheet.fields("file").get(name, "") for name in LAYOUT_OPTIONS}
    try:
        file = _read(project, sheet, address, stated)
    except ValueError:  # it may have been saved in another format
        file = _read(project, sheet, address, stated := dict.fromkeys(LAYOUT_OPTIONS, ""))
    known = {name for column in sheet.columns.values() for name in (column.name, column.source)}
    if known and known.isdisjoint(file.cells):
        raise ValueError(
            "That file has none of this table's columns. To start another project with it, drop "
            "it on the first page."
        )
    merged = merging.merge(change, _earlier_cells(project, sheet), file.cells)
    _record(change, address, stated, file)
    change.label = f"Merge {project.path_of(address).name}"
    return str(merged)


def _is_untouched(change: Change) -> bool:
    return not (change.last_id("row") or change.last_id("column"))


def _read(project: Project, sheet: Sheet, address: str, options: Mapping[str, str]) -> FileCells:
    return read_file(project.path_of(address), {**options, "missing": sheet.settings.missing})


def _earlier_cells(project: Project, sheet: Sheet) -> pd.DataFrame:
    record = sheet.fields("file")
    if not record.get("is_read"):
        return _NO_CELLS
    return read_file(project.path_of(record.get("address", "")), record).cells


def _record(change: Change, address: str, options: dict[str, str], file: FileCells) -> None:
    notes = "\n".join(message(note)["text"] for note in file.notes)
    missing = Sheet(change).settings.missing
    fields = {"address": address, "is_read": YES, "notes": notes, "missing": missing}
    change.update("file", ONLY, options | fields)


def _load_first(change: Change, file: FileCells) -> None:
    """The rows' ids are their numbers in the file, so that row 7 is the same row in both."""
    cells, predictions = file.cells, prediction_columns(set(file.cells))
    columns = {
        id: {"name": name, "source": name, "role": "ignore" * (name in predictions)}
        for id, name in enumerate(cells, 1)
    }
    change.load_records("column", columns.items())
    keys = [*map(str, columns), "line"]
    rows = zip(cells.index.tolist(), *(cells[name].tolist() for name in cells), strict=True)
    change.load_records(
        "row", ((id, dict(zip(keys, [*row, str(id)], strict=True))) for id, *row in rows)
    )
    change.set_note("identity", secrets.token_hex(8))  # what was cached did not see these rows
    change.update("project", ONLY, {"decimal": file.decimal})
    _guess(change, cells.iloc[:MAX_GUESSING_ROWS])


def _guess(change: Change, cells: pd.DataFrame) -> None:
    """Take the last suitable column as the target, and make a rule of each mixture."""
    sheet, notation, numbers, target = Sheet(change), Notation("."), {}, None
    for column in reversed(sheet.columns.values()):
        holds, texts = sheet.reader(column).holds, cells[column.name]
        if column.role or holds not in ("number", "category"):
            continue
        if holds == "number":
            bare = limits.without_marks(texts).str.replace(f"{PLUS_OR_MINUS}.*", "", regex=True)
            values = numbers[column.id] = notation.numbers(bare)
        if target is None:
            values = values if holds == "number" else notation.labels(texts)
            target = None if reason_to_leave_out(values, holds) else column
    if target is not None:
        change.update("column", target.id, {"role": "target", "guessed": YES})
        numbers.pop(target.id, None)
    inputs = pd.DataFrame({str(id): numbers[id] for id in sorted(numbers)})
    for mixture in find_mixtures(inputs.dropna(how="all")):
        ids = list(map(int, mixture.parts))
        is_percent = sheet.reader(sheet.column(ids[0])).is_percent
        total = f"{100 * mixture.total:.12g}%" if is_percent else f"{mixture.total:.12g}"
        change.add("rule", {"text": sum_rule(ids, "=", total)})
