"""The work on one table, kept in a folder of its own with a copy of that table."""

import hashlib
import json
import re
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any, cast

from credent._io.atomic import atomic_path
from credent._io.formats.projects import upgrade_step
from credent._workflow.equivalents import equivalents
from credent._workflow.requests import Request

STATE = "project.json"
MODEL, REPORT = "model.credent", "report.html"
# The app's own files. A user's file that is named like one is renamed.
_OWN = re.compile(r"(project|model|report|predictions|results|space|setting|step|round|batch)\b.*")
MAX_NAME_BYTES = 100
_EDITING = threading.Lock()


@dataclass
class ProjectState:
    """`table` is the name of the copy, if there is one.

    forms: by page, what its form holds.
    rows: a campaign's batches, as cells by column.
    typed: the cells that the user has entered, by the key of their row in the `CampaignTable`.
    """

    title: str
    table: str | None = None
    forms: dict[str, Any] = field(default_factory=dict)
    rows: list[dict[str, str]] = field(default_factory=list)
    typed: dict[str, dict[str, str]] = field(default_factory=dict)
    rounds: int = 0


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def state(self) -> ProjectState:
        return ProjectState(**self.load(STATE))

    @contextmanager
    def editing(self) -> Iterator[ProjectState]:
        """What the block changes is on the disk when it ends."""
        with _EDITING:
            yield (state := self.state)
            self.save(STATE, asdict(state))

    def load(self, name: str) -> Any:
        """None if it was never saved."""
        path = self.folder / name
        return json.loads(path.read_text("utf-8")) if path.exists() else None

    def save(self, name: str, content: Any) -> None:
        with atomic_path(self.folder / name) as temporary:
            temporary.write_text(json.dumps(content), "utf-8")

    def load_step(self, command: str) -> dict[str, Any] | None:
        """Return the result of the last "fit", "predict" or "next", if there was one."""
        record = self.load(f"step-{command}.json")
        return record and upgrade_step(record)

    def save_step(self, request: Request, result: dict[str, Any]) -> None:
        """Store a result, with the command and the Python call that repeat it."""
        output = {"output": str(vars(request)["out"])}
        self.save(f"step-{request.command}.json", result | equivalents(request) | output)

    def copy_in(self, name: str, content: IO[bytes], beside: str | None = None) -> str:
        """Copy a user's file in, under a name that is safe, and is not that of `beside`."""
        name = re.sub(r"[^\w .,()+-]", "_", re.split(r"[/\\]", name)[-1])
        name = name.encode()[-MAX_NAME_BYTES:].decode(errors="ignore").lstrip(".- ")
        if not name or _OWN.fullmatch(name.lower()) or name.lower() == (beside or "").lower():
            name = f"my-{name}"
        with atomic_path(self.folder / name) as temporary, temporary.open("wb") as file:
            shutil.copyfileobj(content, file)
        return name


@dataclass(frozen=True)
class Projects:
    folder: Path

    def recent(self) -> list[Project]:
        found = sorted(self.folder.glob(f"*/{STATE}"), key=lambda x: -x.stat().st_mtime)
        return [Project(path.parent) for path in found]

    def find(self, key: str) -> Project | None:
        is_there = re.fullmatch("[0-9a-f]+", key) and (self.folder / key / STATE).exists()
        return Project(self.folder / key) if is_there else None

    def of_table(self, name: str, content: IO[bytes]) -> Project:
        """The same file leads to the same project, with all that was done in it."""
        digest = hashlib.file_digest(cast(BufferedIOBase, content), "sha256")
        digest.update(name.encode(errors="replace"))
        content.seek(0)
        if (project := self.find(key := digest.hexdigest()[:16])) is None:
            project = self._made(key)
            project.save(STATE, asdict(ProjectState(name, project.copy_in(name, content))))
        return project

    def without_table(self) -> Project:
        project = self._made(secrets.token_hex(8))
        project.save(STATE, asdict(ProjectState("A new campaign")))
        return project

    def _made(self, key: str) -> Project:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / key).mkdir(exist_ok=True)
        return Project(self.folder / key)
