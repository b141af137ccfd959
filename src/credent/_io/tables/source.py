"""What every file format gives the reader: numbered rows of text cells, within stated limits."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from credent._messages import InputError, Note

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
class Source:
    """An opened file, or a data frame.

    count_rows: a cheap count, which may stop above MAX_ROWS. It may include blank rows, as long as
        the result stays below the number that it is given.
    row_blocks: the same rows as `rows`, but most of them in blocks, which is faster.
    row_numbers: what messages call the rows, if they are not numbered from 1.
    """

    rows: Callable[[], Iterator[Row]]
    count_rows: Callable[[int], int]
    decimal: str | None = "."  # None if nothing shows which mark it is
    presumes_point: bool = True  # whether 1.234 then has a decimal point
    separator: str | None = None  # of a text file
    encoding: str | None = None  # of a text file
    names: list[str] | None = None  # where the format stores them apart from the rows
    row_blocks: Callable[[], Iterator[Row | RowBlock]] | None = None
    row_numbers: Any = None
    notes: list[Note] = field(default_factory=list)


def check_limit(name: object, count: int, limit: int, unit: str, advice: str) -> None:
    if count > limit:
        raise ValueError(f"{name} is too large: it has more than {limit:,} {unit}. {advice}")


class NoRowsError(InputError):
    """A table is empty, or holds only its header."""
