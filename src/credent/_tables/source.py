"""What every file format gives the reader: numbered rows of text cells, within stated limits."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

MAX_COLUMNS = 5_000
MAX_ROWS = 10_000_000
MAX_CELLS = 250_000_000
SAMPLE_ROWS = 200  # from which a file's layout and notation are worked out

COMMENT = re.compile(r"#+(\s|$)")

Row = tuple[int, list[str]]  # its number as the user's editor or spreadsheet shows it; its cells


@dataclass(frozen=True)
class Hints:
    """What the user says about a file. Whatever is None is worked out from the file."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    sheet: str | None = None
    date_order: str | None = None
    missing: Sequence[str] | None = None


@dataclass(frozen=True)
class Source:
    """An opened file. `count_rows` is cheap, and may stop counting above MAX_ROWS."""

    rows: Callable[[], Iterator[Row]]
    count_rows: Callable[[], int]
    decimal: str | None = "."  # None if nothing shows which mark it is
    presumes_point: bool = True  # where nothing does
    separator: str | None = None  # of a text file
    names: list[str] | None = None  # where the format stores them apart from the rows
    notes: list[str] = field(default_factory=list)


def check_limit(path: Path, count: int, limit: int, unit: str, cure: str) -> None:
    if count > limit:
        raise ValueError(f"{path} is too large: it has more than {limit:,} {unit}. {cure}")


class NoRowsError(ValueError):
    """A table is empty, or holds only its header."""
