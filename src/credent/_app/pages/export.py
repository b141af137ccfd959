"""Everything that can be downloaded."""

import io
import threading
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from flask import Blueprint, Response, render_template, send_file
from flask.typing import ResponseReturnValue

from credent._app.pages.campaign import latest_round
from credent._app.pages.fit import model_of, required_fit
from credent._app.pages.shared import file, latest, project, reading, sheet
from credent._app.space import plan_of
from credent._app.state.archive import SUFFIX, write_archive
from credent._app.state.project import REPORT, safe_name
from credent._app.wording import as_control
from credent._io.tables.typed import write_workbook
from credent._io.tables.writing import write_csv

_DRAWING = threading.Lock()  # so that a second click waits for the first one's report

page = Blueprint("export", __name__)


@page.get("/export")
def show() -> ResponseReturnValue:
    runs = {"fit": latest("fit"), "predict": latest("predict"), "next": latest_round()}
    return render_template("export.html", runs=runs, suffix=SUFFIX)


@page.get("/export/project")
def whole() -> Response:
    archive = TemporaryFile()  # noqa: SIM115 (the response closes it)
    write_archive(project(), archive)
    archive.seek(0)
    return send_file(archive, "application/zip", True, _named(SUFFIX))


@page.get("/export/table.<any(csv, xlsx):suffix>")
def table(suffix: str) -> Response:
    """It has the table's own columns and no others, so that it opens as the same table."""
    rows, columns = reading(), sheet().columns.values()
    if not columns:
        raise ValueError("The table has no columns yet.")
    cells = rows.cells_of(columns)[rows.field("excluded") == ""]
    if suffix == "xlsx":
        numeric = [column.name for column in columns if rows.readers[column.id].holds == "number"]
        with TemporaryDirectory() as folder:
            write_workbook(path := Path(folder, "table.xlsx"), [cells], numeric)
            return _download(path.read_bytes(), ".xlsx")
    if has_commas := sheet().settings.decimal == ",":
        for column in columns:
            cells[column.name] = cells[column.name].map(rows.readers[column.id].shown)
    write_csv(text := io.StringIO(), [cells], ";" if has_commas else ",")
    return _download(text.getvalue().encode("utf-8-sig"), ".csv")


@page.get("/export/space")
def space() -> Response:
    return _download(plan_of(reading()).space._to_toml().encode(), ".toml")


@page.get("/export/report")
def report() -> Response:
    fit = required_fit()
    with _DRAWING:
        if not (path := project().path_of(f"{fit['run']}/{REPORT}")).exists():
            model_of(fit)._write_report(path, as_control)
    return file(fit["run"], REPORT)


def _download(content: bytes, suffix: str) -> Response:
    return send_file(io.BytesIO(content), "application/octet-stream", True, _named(suffix))


def _named(suffix: str) -> str:
    return safe_name(sheet().settings.name + suffix)
