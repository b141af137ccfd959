"""The work folder, which has a subfolder for each project."""

import hashlib
import re
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from io import BufferedIOBase
from pathlib import Path
from typing import IO, NamedTuple, cast

from credent._app.state import archive
from credent._app.state.migration import migrate
from credent._app.state.project import STORE, Project
from credent._app.state.store import TABLES
from credent._app.table import importing
from credent._app.table.columns import ONLY
from credent._app.table.files import check_is_table
from credent._io.formats.projects import old_project_summary, read_old_project
from credent._messages import BAD_INPUT

DELETED = "deleted"  # an empty file, in the folder of a project that can still be restored
_KEY = re.compile("[0-9a-f]{16}")
_creating = threading.RLock()


class Summary(NamedTuple):
    key: str
    name: str
    changed: datetime
    n_rows: int | None
    is_deleted: bool


@dataclass(frozen=True)
class Projects:
    folder: Path

    def summaries(self) -> list[Summary]:
        """List every project, the latest first."""
        folders = (path for path in self.folder.glob("*") if _KEY.fullmatch(path.name))
        found = filter(None, map(_summary, folders))
        return sorted(found, key=lambda summary: summary.changed, reverse=True)

    def find(self, key: str) -> Project | None:
        """An old work folder is migrated when it is first opened."""
        if not _KEY.fullmatch(key) or (self.folder / key / DELETED).exists():
            return None
        project = Project(self.folder / key)
        if not project.store.path.exists():
            with _creating:
                if not project.store.path.exists():
                    if not old_project_summary(project.folder):
                        return None
                    old = read_old_project(project.folder)
                    with self._new(old.name, key) as new:
                        migrate(old, new)
        return project

    def open_file(self, name: str, content: IO[bytes]) -> tuple[Project, bool]:
        """Return the project of a table or an export, and whether it was there already.

        The same table leads back to its project, with all that was done in it.
        """
        if archive.is_archive(name, content):
            with self._new("", key := secrets.token_hex(8)) as project:
                archive.read_archive(content, project)
            return Project(self.folder / key), False
        check_is_table(name)
        digest = hashlib.file_digest(cast(BufferedIOBase, content), "sha256")
        digest.update(name.encode(errors="replace"))
        content.seek(0)
        with _creating:
            if found := self.find(key := digest.hexdigest()[:16]):
                return found, True
            if (self.folder / key / DELETED).exists():
                key = secrets.token_hex(8)
            with self._new(Path(name).stem or name, key) as project:
                address = project.copy_in(name, content)
                with project.store.changing() as change:
                    change.update("file", ONLY, {"address": address})
                # If it cannot be read, the project's File page says why, and has the remedies.
                with suppress(*BAD_INPUT), project.store.changing() as change:
                    importing.read_with(project, change, address, {})
        return Project(self.folder / key), False

    def blank(self, decimal: str) -> Project:
        key = secrets.token_hex(8)
        with self._new("Untitled project", key) as project, project.store.changing() as change:
            change.update("project", ONLY, {"decimal": decimal})
        return Project(self.folder / key)

    def duplicate(self, original: Project) -> Project:
        with self._new("", key := secrets.token_hex(8)) as copy:
            with original.store.reading() as records, copy.store.changing() as change:
                for table in TABLES:
                    change.load(table, records.dump(table))
            with copy.store.changing() as change:
                name = change.existing("project", ONLY).get("name")
                change.update("project", ONLY, {"name": f"{name} (copy)"})
            for folder in original.subfolders():
                shutil.copytree(folder, copy.folder / folder.name)
        return Project(self.folder / key)

    def delete(self, key: str) -> None:
        (self._folder_of(key) / DELETED).touch()

    def restore(self, key: str) -> None:
        (self._folder_of(key) / DELETED).unlink(missing_ok=True)

    def erase(self, key: str) -> None:
        """Remove a project from the disk, if it has been deleted first."""
        if ((folder := self._folder_of(key)) / DELETED).exists():
            shutil.rmtree(folder)

    def _folder_of(self, key: str) -> Path:
        if not _KEY.fullmatch(key) or not _summary(self.folder / key):
            raise ValueError("There is no such project.")
        return self.folder / key

    @contextmanager
    def _new(self, name: str, key: str) -> Iterator[Project]:
        """The project appears under `key` only once the block has filled it."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (project := Project(self.folder / f".new-{secrets.token_hex(8)}")).folder.mkdir()
        try:
            project.store.create()
            with project.store.changing() as change:
                for kind, fields in {"project": {"name": name}, "file": {}, "predict": {}}.items():
                    change.load_records(kind, [(ONLY, fields)])
            yield project
            with project.store.changing() as change:
                change.set_note("identity", secrets.token_hex(8))
            (self.folder / key).mkdir(exist_ok=True)
            for path in [*project.subfolders(), project.store.path]:
                path.replace(self.folder / key / path.name)
        finally:
            shutil.rmtree(project.folder, ignore_errors=True)


def _summary(folder: Path) -> Summary | None:
    n_rows = None
    if (folder / STORE).exists():
        name, changed = "A project that cannot be read", (folder / STORE).stat().st_mtime
        with suppress(*BAD_INPUT), Project(folder).store.reading() as records:
            name = (records.get("project", ONLY) or {}).get("name", "")
            n_rows = len(records.ids("row"))
    elif old := old_project_summary(folder):
        name, changed = old
    else:
        return None
    is_deleted = (folder / DELETED).exists()
    return Summary(folder.name, name, datetime.fromtimestamp(changed), n_rows, is_deleted)
