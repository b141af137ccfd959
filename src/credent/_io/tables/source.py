"""What every file format gives the reader: numbered rows of text cells, within stated limits."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

MAX_COLUMNS = 5_000
MAX_ROWS = 10_000_000
MAX_CELLS = 250_000_000
SAMPLE_ROWS = 200  # from which a file's layout and notation are worked out

COMMENT = re.compile(r"#+(\s|$)")

Row = tuple[int, list[str]]  # its number as the user's editor or spreadsheet shows it; its cells


class RowBlock(NamedTuple):
    """Consecutive rows of one width, from the one numbered `first`, as columns of stripped text."""

    first: int
    columns: list[pa.Array]

    def rows(self) -> Iterator[Row]:
        texts = [column.to_pylist() for column in self.columns]
        return enumerate(map(list, zip(*texts, strict=True)), self.first)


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
    """An opened file.

    count_rows: it is cheap, and may stop above MAX_ROWS. It may count blank rows too, as long as
        the result is within the number that it is given.
    in_bulk: the same rows, but most of them many at a time.
    """

    rows: Callable[[], Iterator[Row]]
    count_rows: Callable[[int], int]
    decimal: str | None = "."  # None if nothing shows which mark it is
    presumes_point: bool = True  # where nothing does
    separator: str | None = None  # of a text file
    encoding: str | None = None  # likewise
    names: list[str] | None = None  # where the format stores them apart from the rows
    in_bulk: Callable[[], Iterator[Row | RowBlock]] | None = None
    notes: list[str] = field(default_factory=list)


def check_limit(path: Path, count: int, limit: int, unit: str, cure: str) -> None:
    if count > limit:
        raise ValueError(f"{path} is too large: it has more than {limit:,} {unit}. {cure}")


class NoRowsError(ValueError):
    """A table is empty, or holds only its header."""
