"""A project's records and their history, in SQLite.

A record has a kind, such as "row" or "column", an id that is never reused, and fields of text. A
blank field is the same as an absent one. The store guarantees:

- A change is one transaction. Once it has returned, it survives a crash.
- Each change gets the next revision, and logs what every field held before and after it.
- A reader sees one revision throughout, whatever is written meanwhile.
"""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from credent._io.formats.projects import PROJECT_FORMAT, check_project_format

Fields = dict[str, str]

SCHEMA = """
CREATE TABLE records (kind TEXT, id INTEGER, fields TEXT, PRIMARY KEY (kind, id));
-- `before` is NULL where a record was added, and `after` where it was removed. An edit that undoes
-- or redoes another belongs to no step.
CREATE TABLE edits (
    revision INTEGER, step INTEGER, author TEXT, kind TEXT, id INTEGER, before TEXT, after TEXT
);
CREATE INDEX edits_of_record ON edits (kind, id, revision);
CREATE INDEX edits_of_kind ON edits (kind, revision);
CREATE INDEX edits_of_step ON edits (step);
CREATE TABLE steps (step INTEGER PRIMARY KEY, label TEXT, gesture TEXT, is_undone INTEGER);
-- Counters, and state that Undo leaves alone.
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT);
"""
TABLES = {
    "records": ("kind", "id", "fields"),
    "edits": ("revision", "step", "author", "kind", "id", "before", "after"),
    "steps": ("step", "label", "gesture", "is_undone"),
    "notes": ("name", "value"),
}
BLOCK_RECORDS = 1000
BUSY_SECONDS = 120  # how long a change waits for another, such as the merge of a large file


class Step(NamedTuple):
    """What one press of Undo takes back."""

    number: int
    label: str
    gesture: str


class StaleError(ValueError):
    """A page asked for a change on the basis of something that has since changed."""


class Records:
    """The records at one revision."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute

    @property
    def revision(self) -> int:
        return int(self.note("revision") or 0)

    def note(self, name: str) -> str:
        found = self._execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return found[0] if found else ""

    def get(self, kind: str, id: int) -> Fields | None:
        query = "SELECT fields FROM records WHERE kind = ? AND id = ?"
        found = self._execute(query, [kind, id]).fetchone()
        return found and json.loads(found[0])

    def all(self, kind: str, start: int = 0, limit: int = 2**53) -> dict[int, Fields]:
        """Return records in order, from the id `start` on."""
        records: dict[int, Fields] = {}
        while block := self._block(kind, start, min(limit - len(records), BLOCK_RECORDS)):
            records |= block
            start = max(block) + 1
        return records

    def ids(self, kind: str) -> list[int]:
        (ids,) = self._execute(
            "SELECT group_concat(id) FROM records WHERE kind = ?", [kind]
        ).fetchone()
        return sorted(json.loads(f"[{ids or ''}]"))

    def last_id(self, kind: str) -> int:
        return int(self.note(f"last {kind}") or 0)

    def changed_since(self, kind: str, revision: int) -> set[int]:
        query = "SELECT id FROM edits INDEXED BY edits_of_kind WHERE kind = ? AND revision > ?"
        return {id for (id,) in self._execute(query, [kind, revision])}

    def step_to_undo(self) -> Step | None:
        return self._step("NOT is_undone ORDER BY step DESC")

    def step_to_redo(self) -> Step | None:
        return self._step("is_undone ORDER BY step")

    def dump(self, table: str) -> Iterator[tuple[Any, ...]]:
        return self._execute(f"SELECT {', '.join(TABLES[table])} FROM {table} ORDER BY rowid")

    def _block(self, kind: str, start: int, limit: int) -> dict[int, Fields]:
        """Fetch one text, since each row fetched would let a busy thread take the interpreter."""
        rows = "SELECT id, fields FROM records WHERE kind = ? AND id >= ? ORDER BY id LIMIT ?"
        query = f"SELECT group_concat('[' || id || ',' || fields || ']') FROM ({rows})"
        (pairs,) = self._execute(query, [kind, start, limit]).fetchone()
        return dict(sorted(json.loads(f"[{pairs or ''}]")))

    def _step(self, condition: str) -> Step | None:
        query = f"SELECT step, label, gesture FROM steps WHERE {condition} LIMIT 1"
        found = self._execute(query).fetchone()
        return found and Step(*found)


class Change(Records):
    """One transaction.

    author: the page that asks for it. A page's own earlier changes never make it stale.
    gesture: consecutive changes with the same one, such as a cell's keystrokes, are undone as one.
    label: what Undo calls it. A change without a label cannot be undone.
    """

    def __init__(self, connection: sqlite3.Connection, author: str, gesture: str) -> None:
        super().__init__(connection)
        self._connection, self._author, self._gesture = connection, author, gesture
        self._next_revision, self._has_edits, self.label = self.revision + 1, False, ""

    def set_note(self, name: str, value: object) -> None:
        self._execute("REPLACE INTO notes VALUES (?, ?)", [name, str(value)])

    def add(self, kind: str, fields: Mapping[str, str]) -> int:
        self.set_note(f"last {kind}", id := self.last_id(kind) + 1)
        self._apply(kind, id, None, _filled(fields))
        return id

    def update(self, kind: str, id: int, fields: Mapping[str, str]) -> None:
        current = self.existing(kind, id)
        if after := {name: text for name, text in fields.items() if current.get(name, "") != text}:
            self._apply(kind, id, {name: current.get(name, "") for name in after}, after)

    def remove(self, kind: str, id: int) -> None:
        self._apply(kind, id, self.existing(kind, id), None)

    def existing(self, kind: str, id: int) -> Fields:
        if (fields := self.get(kind, id)) is None:
            raise StaleError(f"That {kind} has been removed, so nothing was changed.")
        return fields

    def is_stale(self, kind: str, id: int, seen: int, field: str | None = None) -> bool:
        """Whether someone else has changed the record, or this field, since revision `seen`."""
        query = "SELECT after FROM edits INDEXED BY edits_of_record"
        query += " WHERE kind = ? AND id = ? AND revision > ? AND author != ?"
        later = self._execute(query, [kind, id, seen, self._author])
        return any(field is None or x is None or field in json.loads(x) for (x,) in later)

    def undo(self, number: int) -> Step:
        """`number` is the step that the page offered to undo."""
        return self._replay(self.step_to_undo(), number, is_undo=True)

    def redo(self, number: int) -> Step:
        return self._replay(self.step_to_redo(), number, is_undo=False)

    def load(self, table: str, rows: Iterable[Iterable[Any]]) -> None:
        """Insert what `dump` gave, without logging it."""
        marks = ", ".join("?" * len(TABLES[table]))
        self._connection.executemany(f"REPLACE INTO {table} VALUES ({marks})", map(tuple, rows))

    def load_records(self, kind: str, records: Iterable[tuple[int, Fields]]) -> None:
        """Insert a new project's first records, which are not part of its history."""
        self.load("records", ((kind, id, json.dumps(_filled(x))) for id, x in records))
        (last,) = self._execute("SELECT max(id) FROM records WHERE kind = ?", [kind]).fetchone()
        self.set_note(f"last {kind}", last or 0)

    def _replay(self, step: Step | None, number: int, is_undo: bool) -> Step:
        if step is None or step.number != number:
            raise StaleError("The project has changed in another tab, so nothing was done.")
        query = "SELECT kind, id, before, after FROM edits WHERE step = ? ORDER BY rowid"
        edits = self._execute(query, [number]).fetchall()
        for kind, id, *texts in reversed(edits) if is_undo else edits:
            before, after = (text and json.loads(text) for text in texts)
            self._apply(kind, id, *((after, before) if is_undo else (before, after)))
        self._execute(
            "UPDATE steps SET is_undone = ?, gesture = '' WHERE step = ?", [is_undo, number]
        )
        return step

    def _apply(self, kind: str, id: int, before: Fields | None, after: Fields | None) -> None:
        if after is None:
            self._execute("DELETE FROM records WHERE kind = ? AND id = ?", [kind, id])
        else:
            fields = _filled((self.get(kind, id) or {}) | after)
            self._execute("REPLACE INTO records VALUES (?, ?, ?)", [kind, id, json.dumps(fields)])
        texts = (None if fields is None else json.dumps(fields) for fields in (before, after))
        self._execute(
            "INSERT INTO edits VALUES (?, NULL, ?, ?, ?, ?, ?)",
            [self._next_revision, self._author, kind, id, *texts],
        )
        if not self._has_edits:
            (self._first_edit,) = self._execute("SELECT last_insert_rowid()").fetchone()
            self._has_edits = True
            self.set_note("revision", self._next_revision)

    def _close_step(self) -> None:
        if not (self._has_edits and self.label):
            return
        self._execute("DELETE FROM steps WHERE is_undone")
        last = self.step_to_undo()
        if last and self._gesture and last.gesture == self._gesture:
            number = last.number
        else:
            number = self._next_revision
            self._execute(
                "INSERT INTO steps VALUES (?, ?, ?, 0)", [number, self.label, self._gesture]
            )
        self._execute("UPDATE edits SET step = ? WHERE rowid >= ?", [number, self._first_edit])


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        with closing(sqlite3.connect(self.path)) as connection:
            # With a write-ahead log, reading a large table never holds up an edit.
            pragmas = f"PRAGMA journal_mode = WAL; PRAGMA user_version = {PROJECT_FORMAT};"
            connection.executescript(f"{pragmas} BEGIN; {SCHEMA} COMMIT;")

    @contextmanager
    def reading(self) -> Iterator[Records]:
        with self._transaction("BEGIN") as connection:
            yield Records(connection)

    @contextmanager
    def changing(self, author: str = "", gesture: str = "") -> Iterator[Change]:
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield (change := Change(connection, author or secrets.token_hex(8), gesture))
            change._close_step()
            connection.commit()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        """Whatever is not committed is rolled back."""
        address = f"{self.path.absolute().as_uri()}?mode=rw"
        try:
            connection = sqlite3.connect(address, BUSY_SECONDS, isolation_level=None, uri=True)
            with closing(connection):
                check_project_format(connection.execute("PRAGMA user_version").fetchone()[0])
                connection.execute("PRAGMA synchronous = FULL")
                connection.execute(begin)
                yield connection
        except sqlite3.DatabaseError as error:
            raise OSError(f"The project could not be read or saved: {error}.") from error


def _filled(fields: Mapping[str, str]) -> Fields:
    return {name: text for name, text in fields.items() if text}
