"""A whole project as one file: a zip of its store's tables, as lines of JSON, and its files.

Such a file may come from anyone. Nothing in it is run, and all of it is checked as it is read.
"""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from credent._app.result_shapes import check_result
from credent._app.state.project import LATEST, RESULT, SUBFOLDER, Project
from credent._app.state.store import TABLES
from credent._io.formats.projects import PROJECT_FORMAT, check_project_format
from credent._io.tables.source import MAX_COLUMNS, MAX_ROWS

SUFFIX = ".credent-project"
MANIFEST = "credent-project.json"
MAX_UNPACKED_BYTES = 4 * 10**9
MAX_JSON_BYTES = 50 * 10**6  # of a line, or of a run's result
MAX_MEMBERS = 20_000
MAX_ID = 2**48
MAX_RECORDS = {
    **dict.fromkeys(("project", "file", "predict"), 1),
    **dict.fromkeys(("column", "rule", "derived", "batch"), MAX_COLUMNS),
    "row": MAX_ROWS,
}
DAMAGED = "This project file is damaged, and was not opened. Export it again."
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, UnicodeError)


def write_archive(project: Project, file: IO[bytes]) -> None:
    with (
        project.store.reading() as records,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(MANIFEST, json.dumps({"format": PROJECT_FORMAT}))
        for table in TABLES:
            with archive.open(f"{table}.jsonl", "w", force_zip64=True) as member:
                member.writelines(json.dumps(x).encode() + b"\n" for x in records.dump(table))
        for folder in project.subfolders():
            if folder.name.startswith("file") or (folder / RESULT).exists():
                for path in sorted(folder.glob("[!.]*")):
                    archive.write(path, f"{folder.name}/{path.name}")


def is_archive(name: str, file: IO[bytes]) -> bool:
    """Go by the content too, since mail programs and browsers rename files."""
    try:
        return name.lower().endswith(SUFFIX) or MANIFEST in zipfile.ZipFile(file).namelist()
    except _UNREADABLE:
        return False
    finally:
        file.seek(0)


def read_archive(file: IO[bytes], project: Project) -> None:
    """Fill a new, empty project."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if len(members) > MAX_MEMBERS or sum(x.file_size for x in members) > MAX_UNPACKED_BYTES:
                raise ValueError("This project file is too large to open: over 4 GB unpacked.")
            manifest = _parsed(archive.open(MANIFEST).read(MAX_JSON_BYTES))
            _require(isinstance(manifest, dict) and type(manifest.get("format")) is int)
            check_project_format(manifest["format"])
            _read_tables(archive, project)
            for member in members:
                if "/" in member.filename:
                    _extract(archive, member, project.path_of(member.filename))
    except _UNREADABLE:
        raise ValueError(DAMAGED) from None


def _read_tables(archive: zipfile.ZipFile, project: Project) -> None:
    with project.store.changing() as change:
        for table in TABLES:
            change.load(table, _rows(archive, table))
        for kind, most in MAX_RECORDS.items():
            ids = change.ids(kind)
            _require(len(ids) <= most and max(ids, default=0) <= change.last_id(kind))
            _require(most > 1 or ids == [1])
        names = [fields.get("name") for fields in change.all("column").values()]
        _require(all(names) and len(set(names)) == len(names))


def _rows(archive: zipfile.ZipFile, table: str) -> Iterator[list[Any]]:
    with archive.open(f"{table}.jsonl") as member:
        while line := member.readline(MAX_JSON_BYTES):
            row = _parsed(line)
            _require(isinstance(row, list) and len(row) == len(TABLES[table]))
            _require(all(map(_is_valid, TABLES[table], row)))
            if table == "notes":
                _require(_is_valid_note(*row))
            yield row


def _is_valid(column: str, value: Any) -> bool:
    if value is None:
        return column in ("step", "before", "after")
    if column in ("id", "revision", "step", "is_undone"):
        return type(value) is int and 0 <= value < MAX_ID
    if not isinstance(value, str):
        return False
    if column in ("fields", "before", "after"):
        fields = _parsed(value)
        return isinstance(fields, dict) and all(map(_is_text, fields.values()))
    return column != "kind" or value in MAX_RECORDS


def _is_text(value: Any) -> bool:
    """JSON can hold half of a surrogate pair, which no page could show."""
    return isinstance(value, str) and value == value.encode(errors="replace").decode()


def _is_valid_note(name: str, value: str) -> bool:
    if name == "revision" or name.startswith("last "):
        return value.isascii() and value.isdigit() and len(value) < 15
    return name not in LATEST or bool(SUBFOLDER.fullmatch(value))


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    kind = path.parent.name.partition("-")[0]
    if path.name == RESULT and kind != "file":
        _require(check_result(kind, _parsed(archive.open(member).read(MAX_JSON_BYTES))))
    path.parent.mkdir(exist_ok=True)
    with archive.open(member) as source, path.open("wb") as copy:
        shutil.copyfileobj(source, copy)


def _parsed(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError(DAMAGED) from None


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError(DAMAGED)
