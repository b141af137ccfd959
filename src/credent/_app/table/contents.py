"""All of a table's rows as a data frame, kept in memory and updated from the store's log."""

import threading
from collections import OrderedDict
from pathlib import Path

import pandas as pd

from credent._app.state.store import Fields, Records

TEXT = "string[pyarrow]"
BLOCK_ROWS = 20_000  # converted at a time, which bounds the memory
MAX_KEPT = 2

_kept: OrderedDict[tuple[Path, str], tuple[int, pd.DataFrame]] = OrderedDict()
_lock = threading.Lock()


def all_rows(folder: Path, records: Records) -> pd.DataFrame:
    """Return a frame of text, by row id, with a column for each field that some row has."""
    key, revision = (folder, records.note("identity")), records.revision
    with _lock:
        known_revision, frame = _kept.pop(key, (revision + 1, None))
        is_usable = frame is not None and known_revision <= revision
        changed = records.changed_since("row", known_revision) if is_usable else set()
        if frame is None or not is_usable or len(changed) > BLOCK_ROWS:
            frame = _read(records)
        elif changed:
            rows = {id: row for id in changed if (row := records.get("row", id)) is not None}
            frame = _joined([frame.drop(list(changed), errors="ignore"), _frame(rows)])
        _kept[key] = revision, frame
        if len(_kept) > MAX_KEPT:
            _kept.popitem(last=False)
        return frame


def _read(records: Records) -> pd.DataFrame:
    blocks, start = [_frame({})], 0
    while rows := records.all("row", start, BLOCK_ROWS):
        blocks.append(_frame(rows))
        start = max(rows) + 1
    return _joined(blocks)


def _frame(rows: dict[int, Fields]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), pd.Index(rows, dtype="int64")).astype(TEXT)


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames).astype(TEXT).fillna("").sort_index()
