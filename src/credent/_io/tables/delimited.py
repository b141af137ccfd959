"""Text files whose cells are separated by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import io
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import TextIO

import chardet
import numpy as np

from credent._io.tables.bulk import is_well_quoted, parse_columns
from credent._io.tables.notation import decimal_mark, looks_numeric
from credent._io.tables.source import (
    COMMENT,
    MAX_ROWS,
    SAMPLE_ROWS,
    Row,
    RowBlock,
    Source,
    check_limit,
)
from credent._messages import Fix, InputError, Note, Option, change_with
from credent._options import FileOptions

# In order of preference: a comma is more likely than the others to be part of a cell.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
# A table has too few letters to tell code pages apart, so cp1252 is the only one detected.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
MAX_LINE_LENGTH = 1_000_000
SAMPLE_LINES = 60
BULK_CHARACTERS = 2**23


def open_delimited(path: Path, options: FileOptions) -> Source:
    encoding = options.encoding or _encoding(path)

    def lines() -> Iterator[str]:
        with _opened(path, encoding) as file:
            yield from _lines(path, file)

    def count_rows(enough: int) -> int:
        if (breaks := _count_breaks(path)) < enough:
            return breaks
        return sum(1 for _ in filled_lines(2 * MAX_ROWS))

    def filled_lines(limit: int) -> Iterator[str]:
        filled = (line for line in lines() if line.strip(",;| \t\r\n#"))
        return islice((line for line in filled if not COMMENT.match(line)), limit)

    if options.separator is None:
        separator = _find_separator(list(filled_lines(SAMPLE_LINES)))
    else:
        separator = named_separator(options.separator)
    rows = (row for _, row in _rows(path, lines(), separator) if row and not COMMENT.match(row[0]))
    decimal = options.decimal or decimal_mark(chain.from_iterable(islice(rows, SAMPLE_ROWS)), False)
    notes = [Note("The text was read as cp1252.", change_with("encoding"))]
    return Source(
        rows=lambda: _rows(path, lines(), separator),
        count_rows=count_rows,
        row_blocks=None if separator == " " else partial(_row_blocks, path, encoding, separator),
        decimal=decimal,
        # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
        presumes_point=separator != ";",
        separator=separator,
        encoding=encoding,
        notes=notes if encoding == "cp1252" else [],
    )


def _encoding(path: Path) -> str:
    found = chardet.detect(
        path.read_bytes(), max_bytes=sys.maxsize, include_encodings=ENCODINGS, compat_names=False
    )
    if found["encoding"] is None:
        raise InputError(
            f"{path} does not look like text. Unpack it if it is compressed, or end its name in "
            ".xlsx, .xls, .ods or .parquet if it is one of those.",
            Fix("If it is text, set {}.", Option("encoding")),
        )
    return found["encoding"]


def _count_breaks(path: Path) -> int:
    with path.open("rb") as file:
        chunks = iter(partial(file.read, 2**20), b"")
        return sum(
            int(np.count_nonzero(np.frombuffer(x, np.uint8) == ord("\n"))) or x.count(b"\r")
            for x in chunks
        )


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"Cannot read {path} as {encoding} ({error}).",
            Fix("Set {} to its encoding, such as utf-8, cp1252 or cp932.", Option("encoding")),
        ) from error


def _lines(path: Path, file: TextIO, is_above_table: bool = True) -> Iterator[str]:
    while line := file.readline(MAX_LINE_LENGTH + 1):
        check_limit(path, len(line), MAX_LINE_LENGTH, "characters on a line", "Is it a table?")
        line = line.removeprefix("\ufeff")
        is_above_table = is_above_table and (line.isspace() or bool(COMMENT.match(line)))
        # A stray quotation mark in a comment must not swallow the table.
        yield line.replace('"', "") if is_above_table and line.count('"') % 2 else line


def _row_blocks(path: Path, encoding: str, separator: str) -> Iterator[Row | RowBlock]:
    """After the first rows, let Arrow parse each chunk whose rows all have their width."""
    with _opened(path, encoding) as file:
        number, widths = 0, list[int]()
        for number, cells in _rows(path, _lines(path, file), separator):
            yield number, cells
            widths += [len(cells)] if cells and not COMMENT.match(cells[0]) else []
            if len(widths) == SAMPLE_ROWS:
                break
        while text := file.read(BULK_CHARACTERS):
            rest = _lines(path, file, is_above_table=False)
            text += next(rest, "")
            if '"' in text and text.count('"') % 2:
                text += _rest_of_cell(rest)
            is_whole = is_well_quoted(text, separator)
            if is_whole and (columns := parse_columns(text, separator, mode(widths))):
                yield RowBlock(number + 1, columns)
                number += len(columns[0])
                continue
            lines = _lines(path, io.StringIO(text, newline=""), is_above_table=False)
            for row in _rows(path, lines if is_whole else chain(lines, rest), separator, number):
                number = row[0]
                yield row


def _rest_of_cell(lines: Iterator[str]) -> str:
    """Read on to the line that closes an open quotation, if that comes soon."""
    text = ""
    for line in islice(lines, SAMPLE_ROWS):
        text += line
        if line.count('"') % 2:
            break
    return text


def _rows(path: Path, lines: Iterable[str], separator: str, before: int = 0) -> Iterator[Row]:
    number = before
    try:
        for number, cells in enumerate(_split(lines, separator, strict=True), before + 1):
            yield number, cells
    except csv.Error as error:
        if "field limit" in str(error):
            raise ValueError(
                f"Row {number + 1} of {path} has a cell of over {csv.field_size_limit():,} "
                "characters. Shorten it, or close a quotation mark that was left open."
            ) from error
        raise InputError(
            f"Row {number + 1} of {path} has a quotation mark that is misplaced or never closed "
            f"({error}).",
            Fix("Correct it, or set {}.", Option("separator")),
            row=number + 1,
        ) from error


def _split(lines: Iterable[str], separator: str, strict: bool) -> Iterator[list[str]]:
    split = partial(csv.reader, delimiter=separator, skipinitialspace=True, strict=strict)
    if separator != " ":
        return split(lines)
    rows = split(" ".join(line.split()) for line in lines)
    # The sign that opens a comment is not a cell of its own.
    return ([" ".join(row[:2]), *row[2:]] if row[:1] == ["#"] else row for row in rows)


def named_separator(name: str) -> str:
    separator = SEPARATORS.get(name, name.replace(r"\t", "\t"))
    if len(separator) != 1 or separator in '"\r\n':
        fix = Fix(
            "{} must be one character or one of {}.", Option("separator"), ", ".join(SEPARATORS)
        )
        raise InputError(f"Cannot use {name!r}.", fix)
    return separator


def _find_separator(lines: list[str]) -> str:
    """Find the separator that best cuts the lines into equally wide rows of numbers.

    csv.Sniffer counts characters alone, so decimal commas and aligned columns mislead it.
    """
    scores = {separator: _score(lines, separator) for separator in SEPARATORS.values()}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 0 else ","


def _score(lines: list[str], separator: str) -> float:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # under a wrong separator, a quoted cell may run on for ever
        rows.extend(_split(lines, separator, strict=False))
    widths = Counter(len(row) for row in reversed(rows))
    width, count = widths.most_common(1)[0] if rows else (0, 0)
    if width < 2:
        return 0.0
    cells = [cell.strip() for row in rows if len(row) == width for cell in row]
    numbers = sum(map(looks_numeric, cells)) / len(cells)
    # Spaces also stand inside cells, so they must do much better than a real separator.
    return count / len(rows) * (numbers + 0.05) * (0.4 if separator == " " else 1.0)
