"""How a table spells numbers, labels and missing values."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from credent._messages import Fix, InputError, Option

SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
MISSING = frozenset(("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>")).union(
    SPREADSHEET_ERRORS
)
# Among labels these mean something: "Na" is sodium, "None" a treatment, "-" a test's result.
MISSING_NUMBER = frozenset(
    ("na", "n.a.", "n.a", "none", "nat", "missing", "-nan", "-", "--", "---", "–", "—", ".")
).union(mark.lower() for mark in MISSING)

PLUS_OR_MINUS = r" *(?:±|\+/-|\+-) *"
_EXPONENT = "(?:[eE][+-]?[0-9]+)?"
_GROUPING = {".": ",' ’", ",": ".' ’"}
_PLAIN: dict[str | None, str] = {
    None: "[+-]?[0-9]+",
    ".": rf"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}",
    ",": f"[+-]?(?:[0-9]+(?:,[0-9]*)?|,[0-9]+){_EXPONENT}",
}
_NUMBER = {
    mark: re.compile(
        f"{_PLAIN[mark]}|[+-]?[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{3}})+(?:[{mark}][0-9]*)?"
        "|[+-]?(?i:inf|infinity)"
    )
    for mark, grouping in _GROUPING.items()
}


@dataclass(frozen=True)
class Notation:
    """`decimal` is None while nothing in the file has shown which mark it uses.

    Each column is then judged by all its cells. If 1.234 is still ambiguous, it is read with a
    decimal point if `presumes_point`, and is otherwise an error.

    known: the labels that each column is expected to hold, which never count as missing.
    """

    decimal: str | None
    extra_missing: tuple[str, ...] = ()
    presumes_point: bool = False
    known: Mapping[str, Collection[str]] = field(default_factory=dict)

    def is_gap(self, cell: str) -> bool:
        """Whether the cell would be a missing value in a column of numbers or dates."""
        return cell.lower() in MISSING_NUMBER or normalize_text(cell) in self.extra_missing

    def gaps(self, cells: pd.Series) -> pd.Series:
        return cells.str.lower().isin(MISSING_NUMBER) | cells.isin(self.extra_missing)

    def labels(self, cells: pd.Series) -> pd.Series:
        """The cells as categories, with NaN where one is missing."""
        missing = MISSING.union(self.extra_missing)
        labels = {
            cell: self._label(cell)
            for cell in cells.unique()
            if normalize_text(cell) not in missing
        }
        return cells.map(labels | self.known_among(cells)).astype("category")

    def known_among(self, cells: pd.Series) -> dict[str, str]:
        """Map cells to known labels, undoing any reformatting by a spreadsheet."""
        if not (known := set(self.known.get(cells.name, ()))):
            return {}
        keys = {label: self._spreadsheet_key(label) for label in known}
        counts = Counter(keys.values())
        by_key = {key: label for label, key in keys.items() if counts[key] == 1}
        found = {
            x: x if x in known else by_key.get(self._spreadsheet_key(x)) for x in cells.unique()
        }
        return {cell: label for cell, label in found.items() if label is not None}

    def numbers(self, cells: pd.Series) -> pd.Series:
        """The cells as float64, with NaN for any that is not a number."""
        if self.decimal is None and (mark := decimal_mark(cells.unique(), self.presumes_point)):
            return replace(self, decimal=mark).numbers(cells)
        numbers = self.plain_numbers(cells)
        if (is_irregular := numbers.isna()).any():
            others = cells[is_irregular].drop_duplicates()
            values = {cell: self._number(cell, row, cells.name) for row, cell in others.items()}
            numbers[is_irregular] = cells[is_irregular].map(values).astype(float)
        return numbers

    def plain_numbers(self, cells: pd.Series) -> pd.Series:
        """Parse quickly the cells that have only digits, a sign, a decimal mark and an exponent."""
        texts = pa.chunked_array(pa.array(cells.astype("string[pyarrow]")))
        numbers = pa.chunked_array(map(self._plain_numbers, texts.chunks), pa.float64()).to_numpy()
        return pd.Series(
            np.where(np.isfinite(numbers), numbers, np.nan), cells.index, name=cells.name
        )

    def _plain_numbers(self, texts: pa.Array) -> pa.Array:
        if self.decimal == ".":
            with suppress(pa.ArrowInvalid):
                return texts.cast(pa.float64())
        texts = pc.if_else(
            pc.match_substring_regex(texts, f"^(?:{_PLAIN[self.decimal]})$"), texts, None
        )
        return pc.replace_substring(texts, ",", ".").cast(pa.float64())

    def irregular_cells(self, cells: pd.Series) -> pd.Series:
        return cells[self.plain_numbers(cells).isna()]

    @property
    def missing_numbers(self) -> list[float]:
        """The user's marks as numbers, because -999 may also be spelled -999.0."""
        marks = (parse_number(mark, self.decimal or ".") for mark in self.extra_missing)
        return [mark for mark in marks if mark is not None]

    def with_point(self, cell: str) -> str:
        """A number with a decimal comma as it is spelled with a point; anything else as it is."""
        if self.decimal == "," and _NUMBER[","].fullmatch(cell):
            return _with_point(cell, ",")
        return cell

    def _label(self, cell: str) -> str:
        """One spelling for what programs write in several: 2 and 2.0, TRUE and true."""
        text = re.sub(r"^(-?\d+)\.0+$", r"\1", self.with_point(unescaped(normalize_text(cell))))
        return text.capitalize() if text.lower() in ("true", "false") else text

    def _spreadsheet_key(self, cell: str) -> str:
        """Reduce a label to what survives a spreadsheet, which turns 1:2 into 01:02:00."""
        text = re.sub(r"^(\d+:\d+):00$", r"\1", self._label(cell))
        return re.sub(r"\b0+(?=\d)", "", text) if re.fullmatch(r"[\d:]+", text) else text

    def _number(self, cell: str, row: int, column: str) -> float:
        parsed = (parse_number(cell, mark) for mark in self.decimal or ".,")
        readings = {value for value in parsed if value is not None}
        if len(readings) > 1:
            raise InputError(
                f"Row {row} of column {column!r} holds {cell!r}, where the mark could stand for "
                "decimals or for thousands.",
                Fix("Set {} or {}.", Option("decimal", "."), Option("decimal", ",")),
                row=row,
                column=column,
            )
        return next(iter(readings), np.nan)


def normalize_text(text: str) -> str:
    """Remove differences that nobody can see: spacing, padding and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def single_spaced(cells: pd.Series) -> pd.Series:
    """Collapse white space for parsing. The table keeps the original cells for its output."""
    return cells.str.replace("[\\s\u00a0\u2000-\u200a\u202f\u3000]+", " ", regex=True)


def unescaped(text: str) -> str:
    """Remove the apostrophe that Credent writes to keep text from being run as a formula."""
    return re.sub("^'(?=[=+@-])", "", text)


def parse_number(cell: str, decimal: str) -> float | None:
    """Parse as a spreadsheet does: grouped digits, a currency sign, and 12% as 0.12."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").strip("$€£¥ \0")
    text = re.sub(r"(?<=[0-9])[dD](?=[+-][0-9])", "e", text)  # Fortran's exponent
    digits = text.removesuffix("%").rstrip()
    # "m²" and "10³" must not pass for digits, which normalisation has just made of them.
    if not _NUMBER[decimal].fullmatch(digits) or any(c.isdigit() != c.isdecimal() for c in cell):
        return None
    return float(_with_point(digits, decimal)) / (100 if text.endswith("%") else 1)


def looks_numeric(cell: str) -> bool:
    return any(parse_number(cell, mark) is not None for mark in ".,")


def has_error(cell: str) -> bool:
    """Whether it is a value with its error, such as 12 ± 3."""
    parts = re.split(PLUS_OR_MINUS, cell)
    return len(parts) == 2 and all(map(looks_numeric, parts))


def decimal_mark(cells: Iterable[str], presume_point: bool) -> str | None:
    """Choose the mark that more cells require, or None if all are ambiguous, as 1,234 is."""
    marked = [cell for cell in set(cells) if "." in cell or "," in cell]
    point, comma = ({c for c in marked if parse_number(c, mark) is not None} for mark in ".,")
    if point != comma:
        return "," if len(comma - point) > len(point - comma) else "."
    return "." if presume_point and not any("," in cell for cell in point) else None


def _with_point(digits: str, decimal: str) -> str:
    return re.sub(f"[{_GROUPING[decimal]}]", "", digits).replace(",", ".")
