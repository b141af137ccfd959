"""A project's folder: its store, the copies of the user's files, and the folders of its runs."""

import json
import re
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from credent._app.state.store import Store
from credent._io.atomic import atomic_path

STORE = "project.sqlite"
# In a run's folder.
RESULT, MODEL, REPORT = "result.json", "model.credent", "report.html"
TABLE, SPACE, BATCH, SAMPLES = "table.csv", "space.toml", "batch.csv", "samples.csv"

# The kinds of run of which a project keeps only the latest, under a note of that name.
DECISIONS = ("simulate", "optimize", "window")
LATEST = ("fit", "predict", *DECISIONS)

# A subfolder holds one file of the user's, or one run. It never changes once a record names it.
SUBFOLDER = re.compile(f"(file|next|{'|'.join(LATEST)})-[0-9a-f]{{12}}")
MAX_NAME_BYTES = 100
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # of Windows


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def store(self) -> Store:
        return Store(self.folder / STORE)

    def new_subfolder(self, kind: str) -> Path:
        (folder := self.folder / f"{kind}-{secrets.token_hex(6)}").mkdir()
        return folder

    def subfolders(self) -> list[Path]:
        return sorted(path for path in self.folder.iterdir() if SUBFOLDER.fullmatch(path.name))

    def path_of(self, address: str) -> Path:
        """Return the file at "subfolder/name". An imported project may hold any text there."""
        subfolder, _, name = address.partition("/")
        if not SUBFOLDER.fullmatch(subfolder) or name != safe_name(name):
            raise ValueError(f"The project has no file {address[:200]!r}.")
        return self.folder / subfolder / name

    def copy_in(self, name: str, content: IO[bytes]) -> str:
        """Keep a copy of a user's file, and return its address."""
        path = self.new_subfolder("file") / safe_name(name)
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            shutil.copyfileobj(content, file)
        return f"{path.parent.name}/{path.name}"

    def result_of(self, run: str) -> dict[str, Any] | None:
        if not run or not (path := self.path_of(f"{run}/{RESULT}")).exists():
            return None
        return json.loads(path.read_text("utf-8")) | {"run": run}

    def save_result(self, run: str, result: dict[str, Any]) -> None:
        with atomic_path(self.path_of(f"{run}/{RESULT}")) as temporary:
            temporary.write_text(json.dumps(result), "utf-8")

    def keep_as_latest(self, command: str, run: str, result: dict[str, Any]) -> None:
        """Store a run in place of the last of its kind."""
        self.save_result(run, result)
        with self.store.changing() as change:
            earlier = change.note(command)
            change.set_note(command, run)
        if SUBFOLDER.fullmatch(earlier):
            shutil.rmtree(self.folder / earlier, ignore_errors=True)


def safe_name(name: str) -> str:
    """Make a file's name fit for any system and any shell, and keep its ending."""
    name = re.sub(r"[^\w .,()+-]", "_", re.split(r"[/\\]", name)[-1])
    name = name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore").lstrip(".- ").rstrip(". ")
    return f"_{name}"[:MAX_NAME_BYTES] if not name or _DEVICE.fullmatch(name) else name
