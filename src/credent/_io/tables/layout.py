"""Where the table stands in a file: below a title, under a header, above a row of totals."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from statistics import median_low

from credent._io.tables.dates import looks_like_date, looks_like_duration
from credent._io.tables.notation import (
    Notation,
    has_error,
    looks_numeric,
    normalize_text,
    parse_number,
    unescaped,
)
from credent._io.tables.source import COMMENT, Row
from credent._messages import Fix, InputError, Option

MAX_UNIT_ROWS = 5  # rows under a header, such as one of units
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|mean|average):?")


@dataclass(frozen=True)
class Layout:
    """`header` is the header's row number, or 0 for none. Data begin at row `start`."""

    names: list[str]
    header: int
    start: int


def find_layout(rows: list[Row], notation: Notation, header: int | None) -> Layout:
    """Infer the layout from a file's first non-blank rows. `header` is the user's, if given."""
    body = _Body([cells for _, cells in rows[len(rows) // 2 :]], notation)
    if header is None:
        header = _find_header(rows, body)
    if header == 0:
        start = next(n for n, cells in rows if body.values(cells) or not body.is_title(cells))
        return Layout(name_columns([""] * body.width), 0, start)
    labels = dict(rows).get(header)
    if labels is None:
        raise InputError(
            f"Row {header} is blank, so it cannot be the header.",
            Fix("Set {} to the header's row, counting from 1.", Option("header")),
        )
    below = [row for row in rows if row[0] > header]
    unit_rows = takewhile(
        lambda row: body.is_units(row[1]), below[: min(len(below) - 1, MAX_UNIT_ROWS)]
    )
    start = max([header, *(number for number, _ in unit_rows)])
    # numpy.savetxt and many instruments write the header as a comment.
    labels = [labels[0].removeprefix("# "), *labels[1:]]
    return Layout(name_columns(labels), header, start + 1)


def name_columns(labels: list[str]) -> list[str]:
    """A column without a name is named by its position, which also tells duplicate names apart."""
    names: dict[str, None] = {}
    for position, label in enumerate(labels, 1):
        name = unescaped(normalize_text(label)) or str(position)
        while name in names:
            name += f" ({position})"
        names[name] = None
    return list(names)


def is_comment(cells: list[str]) -> bool:
    """A lone # beside other cells is a column's name."""
    return bool(COMMENT.match(cells[0])) and (cells[0] != "#" or not any(cells[1:]))


def without_comments(rows: Iterator[Row], skipped: list[int]) -> Iterator[Row]:
    """Skip the comments above the table, but keep the last as its header if it is as wide."""
    last: list[Row] = []
    for row in rows:
        if not is_comment(row[1]):
            below = [row, *islice(rows, 20)]
            width = Counter(len(cells) for _, cells in below).most_common(1)[0][0]
            if last and len(last[0][1]) == width:
                skipped.pop()
                below = last + below
            yield from chain(below, rows)
            return
        skipped.append(row[0])
        last = [row]


def is_footer(cells: list[str], above: list[Row], known: Collection[str]) -> bool:
    """Whether a file's last row holds totals, and not one more member of a category."""
    column, label = next((i, cell) for i, cell in enumerate(cells) if cell)
    seen = any(label in earlier[column : column + 1] for _, earlier in above)
    return bool(_TOTAL.fullmatch(label)) and not seen and label not in known


class _Body:
    """What rows of data look like, so that other rows can be told from them."""

    def __init__(self, rows: list[list[str]], notation: Notation) -> None:
        self.rows, self._notation = rows, notation
        self.width = Counter(map(len, rows)).most_common(1)[0][0]
        self._usual_filled = median_low(map(_count_filled, rows))
        self.numeric = [i for i in range(self.width) if self._is_numeric(self.column(i))]

    def column(self, position: int) -> list[str]:
        return [cells[position] for cells in self.rows if position < len(cells)]

    def values(self, cells: list[str]) -> list[str]:
        return [cell for cell in self._in_numeric_columns(cells) if _is_value(cell)]

    def words(self, cells: list[str]) -> list[str]:
        """Return the cells that hold text although their columns hold numbers or dates."""
        return [cell for cell in self._in_numeric_columns(cells) if not _is_value(cell)]

    def is_title(self, cells: list[str]) -> bool:
        lone = _count_filled(cells) == 1 < self._usual_filled and bool(cells[0])
        return lone or _count_filled(cells) < self._usual_filled / 2

    def is_units(self, cells: list[str]) -> bool:
        words = len(self.words(cells))
        return not self.values(cells) and (words > 1 or words == len(self._filled(cells)) > 0)

    def is_data(self, cells: list[str]) -> bool:
        return (
            _count_filled(cells) >= self._usual_filled
            and bool(self.values(cells))
            and not self.words(cells)
        )

    def _in_numeric_columns(self, cells: list[str]) -> list[str]:
        return self._filled([cells[i] for i in self.numeric if i < len(cells)])

    def _filled(self, cells: list[str]) -> list[str]:
        return [cell for cell in cells if not self._notation.is_gap(cell)]

    def _is_numeric(self, column: list[str]) -> bool:
        filled = self._filled(column[-20:])
        return 2 * sum(map(_is_value, filled)) >= len(filled) > 0


def _find_header(rows: list[Row], body: _Body) -> int:
    """A header has words where the rows below it have numbers."""
    if not body.numeric:
        return _find_header_among_labels(rows, body)
    if len(rows) > 1 and _is_column_count(rows[0][1]) and not all(map(str.isdigit, rows[1][1])):
        return rows[0][0]

    def rank(position: int) -> tuple[int, ...]:
        number, cells = rows[position]
        fits = len(cells) == body.width
        wordy = len(body.words(cells)) >= len(body.values(cells))
        # Group names repeat, units come second, and a blank row sets export details apart.
        return wordy, fits, not is_comment(cells), len(set(cells) - {""}), number - position

    above = [cells for _, cells in takewhile(lambda row: not body.is_data(row[1]), rows)]
    candidates = [
        i for i, cells in enumerate(above) if body.words(cells) and not body.is_title(cells)
    ]
    if not candidates:
        return 0
    best = max(candidates, key=rank)
    number, cells = rows[best]
    if not rank(best)[0] and not _is_scale(body.values(cells)):
        raise InputError(
            f"Row {number} is mostly numbers but also holds {body.words(cells)[0]!r}, so it could "
            "be the header or data.",
            Fix(
                "Set {}, or {} if there is no header.",
                Option("header", number),
                Option("header", 0),
            ),
            row=number,
        )
    return number


def _find_header_among_labels(rows: list[Row], body: _Body) -> int:
    """Without numbers to go by, a header is a row whose cells do not recur below it."""
    number, cells = next(row for row in rows if not body.is_title(row[1]))
    again = sum(cell in body.column(i) for i, cell in enumerate(cells))
    return 0 if len(rows) > 2 and again > len(cells) / 2 else number


def _is_column_count(cells: list[str]) -> bool:
    """Whether this is the header 0, 1, 2… that pandas gives a frame without names."""
    filled = [cell for cell in cells if cell]
    return len(filled) > 2 and filled == [str(i) for i in range(len(filled))]


def _is_scale(cells: list[str]) -> bool:
    """Whether these could be the names of wavelengths or times: several, and in order."""
    numbers = [parse_number(cell, ".") or parse_number(cell, ",") or 0.0 for cell in cells]
    ascending = sorted(set(numbers))
    return len(numbers) > 4 and numbers in (ascending, ascending[::-1])


def _is_value(cell: str) -> bool:
    cell = normalize_text(cell)
    return (
        looks_numeric(cell) or looks_like_date(cell) or looks_like_duration(cell) or has_error(cell)
    )


def _count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
