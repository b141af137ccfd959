"""Bringing a file into a table that has been edited since an earlier version of it was read.

A cell takes the new version's value only where that differs from the earlier version's. Where the
user has changed the same cell, what they typed stays.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from credent._app.state.store import Change, Fields
from credent._app.table.columns import Column
from credent._app.table.sheet import Sheet
from credent._app.table.typed import number_in
from credent._app.wording import count
from credent._io.tables.names import match_columns
from credent._io.tables.table import list_rows

MAX_COMPARED = 200_000_000  # cells, in the search for rows that were corrected

Cells = tuple[str, ...]


@dataclass
class Merged:
    n_rows: int = 0
    n_columns: int = 0
    n_cells: int = 0
    conflicts: list[int] = field(default_factory=list)
    absent: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        parts = {"new row": self.n_rows, "new column": self.n_columns, "changed cell": self.n_cells}
        text = ", ".join(count(n, noun) for noun, n in parts.items() if n) or "nothing new"
        text = f"The file brought {text}."
        if self.conflicts:
            text += f" It differs from what you typed in {list_rows(self.conflicts)}: yours stays."
        return text + f" It lacks {list_rows(self.absent)}: still here." * bool(self.absent)


def merge(change: Change, earlier: pd.DataFrame, newer: pd.DataFrame) -> Merged:
    """Match rows by their content, since the newer file may be sorted or have gained rows."""
    sheet = Sheet(change)
    columns = _match_columns(sheet, earlier, newer)
    rows = change.all("row")
    shared = [name for name, column in columns.items() if column.source in earlier]
    lines = _match_lines(earlier[[columns[name].source for name in shared]], newer[shared])
    ids = _ids_by_line(rows)
    matches = {new: ids.get(old) for new, old in lines.items()}
    matched = set(matches.values())
    free = {id: row for id, row in rows.items() if id not in matched}
    matches |= _match_typed_rows(sheet, free, newer.drop(list(matches)), columns)
    merged = _update(change, earlier, newer, columns, matches)
    for id in sorted(set(ids.values()) - set(matches.values())):
        change.update("row", id, {"line": ""})
        merged.absent.append(id)
    return merged


def reread(change: Change, earlier: pd.DataFrame, newer: pd.DataFrame, is_same: bool) -> None:
    """Replace the file's part of the table by another reading of that file.

    is_same: whether it is the same sheet, whose rows and columns are then matched by position.
    """
    sheet, ids = Sheet(change), _ids_by_line(change.all("row"))
    columns = _match_columns(sheet, earlier, newer)
    if is_same and earlier.shape[1] == newer.shape[1]:
        by_source = {column.source: column for column in sheet.columns.values()}
        pairs = zip(newer, earlier, strict=True)
        columns = {new: by_source[old] for new, old in pairs if old in by_source}
    matches = {x: ids.get(x) for x in newer.index.intersection(earlier.index) if is_same}
    for id in set(ids.values()) - set(matches.values()):
        change.remove("row", id)
    for column in sheet.columns.values():
        if column.source and column not in columns.values():
            change.remove("column", column.id)
    for name, column in columns.items():
        if column.name == column.source and name not in Sheet(change).names.values():
            change.update("column", column.id, {"name": name})
    _update(change, earlier if is_same else earlier.iloc[:0, :0], newer, columns, matches)


def _update(
    change: Change,
    earlier: pd.DataFrame,
    newer: pd.DataFrame,
    columns: dict[str, Column],
    matches: Mapping[int, int | None],
) -> Merged:
    """`matches` gives the id for a row of `newer`, or None if the user has removed that row."""
    merged, columns = Merged(), dict(columns)
    taken = set(Sheet(change).names.values())
    for name in newer:
        if name in columns:
            change.update("column", columns[name].id, {"source": name})
        elif name not in earlier:  # otherwise, the user has removed it
            own = name
            while own in taken:
                own += " (new)"
            taken.add(own)
            columns[name] = Column(change.add("column", {"name": own, "source": name}))
            merged.n_columns += 1
    before = dict(_rows(earlier))
    for line, cells in _rows(newer):
        fields = {"line": str(line)}
        if line not in matches:
            change.add("row", fields | {x.key: cells[name] for name, x in columns.items()})
            merged.n_rows += 1
        elif (id := matches[line]) is not None:
            row = change.existing("row", id)
            old_cells = before.get(_line_of(row), {})
            for name, column in columns.items():
                old, new, own = old_cells.get(column.source, ""), cells[name], row.get(column.key)
                if _key(new) in (_key(old), _key(own or "")):
                    continue
                if _key(own or "") == _key(old):
                    fields[column.key] = new
                    merged.n_cells += bool(column.name)
                elif id not in merged.conflicts:
                    merged.conflicts.append(id)
            change.update("row", id, fields)
    return merged


def _match_columns(sheet: Sheet, earlier: pd.DataFrame, newer: pd.DataFrame) -> dict[str, Column]:
    """Find the file's columns by their earlier names there, or else by their names here."""
    found: dict[str, Column] = {}
    for label in ("source", "name"):
        free = {getattr(x, label): x for x in sheet.columns.values() if x not in found.values()}
        wanted = [name for name in newer if name not in found]
        found |= {name: free[own] for name, own in match_columns(wanted, list(free)).items()}
    if earlier.shape[1] == newer.shape[1]:  # a column that was renamed in the file, and no more
        by_source = {x.source: x for x in sheet.columns.values() if x not in found.values()}
        for old, new in zip(earlier, newer, strict=True):
            is_same = set(earlier[old]) <= set(newer[new])
            if new not in found and old in by_source and is_same:
                found[new] = by_source[old]
    return found


def _match_lines(earlier: pd.DataFrame, newer: pd.DataFrame) -> dict[int, int]:
    """Pair equal rows in order, and then rows that agree in at least half their cells."""
    if not earlier.shape[1]:
        return {}
    waiting: dict[Cells, deque[int]] = defaultdict(deque)
    old_rows, new_rows = _keys(earlier), _keys(newer)
    for line, cells in old_rows.items():
        waiting[cells].append(line)
    lines = {line: waiting[cells].popleft() for line, cells in new_rows.items() if waiting[cells]}
    old = sorted(line for queue in waiting.values() for line in queue)
    new = [line for line in new_rows if line not in lines]
    if not 0 < len(old) * len(new) * earlier.shape[1] <= MAX_COMPARED:
        return lines
    both = np.array([*(old_rows[x] for x in old), *(new_rows[x] for x in new)], dtype=object)
    agreement = np.zeros((len(old), len(new)), dtype=np.int16)
    for codes in pd.factorize(both.ravel())[0].reshape(both.shape).T:
        agreement += codes[: len(old), None] == codes[len(old) :]
    # A row that was corrected in place resembles its old self most. A tie is left unmatched.
    is_best = (agreement == np.max(agreement, axis=0)) & (np.max(agreement, 1) == agreement.T).T
    is_best &= 2 * agreement >= earlier.shape[1]
    is_only = is_best & (is_best.sum(axis=0) == 1) & (is_best.sum(axis=1) == 1)[:, None]
    is_in_place = is_best & (np.array(old)[:, None] == new)
    return lines | {new[j]: old[i] for i, j in np.argwhere(is_only | is_in_place)}


def _match_typed_rows(
    sheet: Sheet, rows: dict[int, Fields], newer: pd.DataFrame, columns: dict[str, Column]
) -> dict[int, int | None]:
    """Recognise rows that began here, such as a batch's, by their inputs."""
    inputs = {name: x for name, x in columns.items() if not x.is_target}
    waiting: dict[tuple[Cells, Cells], deque[int]] = defaultdict(deque)
    for id, row in rows.items():
        if names := tuple(name for name, column in inputs.items() if column.key in row):
            waiting[names, tuple(_key(row[inputs[name].key]) for name in names)].append(id)
    layouts = sorted({names for names, _ in waiting}, key=len, reverse=True)
    matches: dict[int, int | None] = {}
    for line, cells in _rows(newer):
        for names in layouts:
            if queue := waiting.get((names, tuple(_key(cells[name]) for name in names))):
                matches[line] = queue.popleft()
                break
    return matches


def _ids_by_line(rows: dict[int, Fields]) -> dict[int, int]:
    return {line: id for id, row in rows.items() if (line := _line_of(row)) >= 0}


def _line_of(row: Fields) -> int:
    """Return the row's number in the user's file, or −1 if it is not from there."""
    return int(row["line"]) if row.get("line", "").isdecimal() else -1


def _rows(frame: pd.DataFrame) -> Iterator[tuple[int, dict[str, str]]]:
    names = list(frame)
    for line, cells in zip(frame.index.tolist(), frame.to_numpy(object).tolist(), strict=True):
        yield line, dict(zip(names, cells, strict=True))


def _keys(frame: pd.DataFrame) -> dict[int, Cells]:
    keys = frame.astype(object).apply(lambda x: x.map({cell: _key(cell) for cell in x.unique()}))
    return dict(zip(frame.index.tolist(), map(tuple, keys.to_numpy(object).tolist()), strict=True))


def _key(cell: str) -> str:
    """A spreadsheet may save 5.0 as 5, which is no change."""
    is_code = len(cell) > 15 or (cell[:1] == "0" and cell[1:2].isdigit())
    return cell if is_code or (value := number_in(cell)) is None else repr(value)
