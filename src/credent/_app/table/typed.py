"""The one reader of what people type, in cells and in every other field.

Numbers are stored with a decimal point, and shown with the project's mark. Either mark may be
typed. Text that cannot be read is stored as it was typed, and marked until it is corrected.
"""

import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from credent._io.tables.dates import looks_like_date, looks_like_duration
from credent._io.tables.limits import lacks_number
from credent._io.tables.names import loose_key
from credent._io.tables.notation import (
    PLUS_OR_MINUS,
    Notation,
    has_error,
    normalize_text,
    parse_number,
)
from credent._io.tables.ranges import split_range
from credent._io.tables.results_table import FAILED, PENDING

DIGITS_AND_MARKS = re.compile("[0-9][0-9.,]*|[.,][0-9]+")
# It follows a number such as 1,234 that has two readings, so that nothing reads it as either.
UNSURE = "?"
LIMIT_SIGNS = "<>≤≥⩽⩾＜＞= "
_SWAP_MARKS = str.maketrans(".,", ",.")


class Entry(NamedTuple):
    """A field as a page shows it, with any question about it, and texts that would settle that."""

    text: str
    problem: str = ""
    suggestions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reader:
    """Reads the text of one column, or a plain number.

    holds: "number", "date", "duration" or "category".
    is_percent: whether the column's numbers have a % sign. It is None while there are none.
    labels: a category's labels, the commonest first.
    """

    decimal: str = "."
    holds: str = "number"
    is_percent: bool | None = None
    is_target: bool = False
    labels: tuple[str, ...] = ()
    notation: Notation = field(default_factory=lambda: Notation("."))

    def stored(self, typed: str) -> str:
        text = normalize_text(typed)
        if self.holds != "number":
            return Notation(self.decimal).with_point(text) if self.holds == "category" else text
        if self.notation.is_gap(text):
            return text
        if any(map(self._is_ambiguous, DIGITS_AND_MARKS.findall(text))):
            return text.rstrip(UNSURE) + UNSURE
        converted = DIGITS_AND_MARKS.sub(lambda found: self._with_point(found[0]), text)
        if not self._is_measurement(converted):
            return text
        if self.is_percent and "%" not in converted:
            return re.sub(f"({PLUS_OR_MINUS}|$)", r"%\1", converted)
        return converted

    def shown(self, stored: str) -> str:
        is_converted = self.decimal == "," and self.holds == "number"
        if is_converted and not self.notation.is_gap(stored) and self._is_measurement(stored):
            return stored.translate(_SWAP_MARKS)
        return stored

    def cell(self, stored: str) -> Entry:
        if self.holds == "category":
            return self._label(stored)
        if self.notation.is_gap(stored) or (self.is_target and is_status(stored)):
            return Entry(stored)
        if self.holds == "number":
            return self._numeric(stored, self._is_measurement(stored))
        is_read = (looks_like_date if self.holds == "date" else looks_like_duration)(stored)
        return Entry(stored, "" if is_read else f"This is not a {self.holds}.")

    def number(self, stored: str) -> Entry:
        """Check a field that takes one plain number, in the column's units."""
        return self._numeric(stored, number_in(stored) is not None) if stored else Entry("")

    def stored_list(self, typed: str) -> str:
        return join_list([self.stored(item) for item in split_list(typed)])

    def listed(self, stored: str) -> Entry:
        check = self.number if self.holds == "number" else self._label
        entries = [check(item) for item in split_list(stored)]
        texts = [entry.text for entry in entries]
        for place, entry in enumerate(entries):
            if entry.problem:
                lists = ([*texts[:place], x, *texts[place + 1 :]] for x in entry.suggestions)
                problem = f"{entry.text}: {entry.problem}"
                return Entry(join_list(texts), problem, tuple(map(join_list, lists)))
        return Entry(join_list(texts))

    def _numeric(self, stored: str, is_read: bool) -> Entry:
        if not is_read:
            return Entry(stored, *self._why_unread(stored))
        text, value = self.shown(stored), number_in(stored.lstrip(LIMIT_SIGNS))
        if self.is_percent is False and "%" in text:
            return Entry(text, "The others have no % sign.", (text.replace("%", "").strip(),))
        if self.is_percent and "%" not in text and abs(value or 0) > 1:
            return Entry(text, "The others have a % sign.", (f"{text}%",))
        return Entry(text)

    def _why_unread(self, stored: str) -> tuple[str, tuple[str, ...]]:
        typed, other = stored.removesuffix(UNSURE), self._other_mark
        if typed != stored and any(map(self._is_ambiguous, DIGITS_AND_MARKS.findall(typed))):
            readings = typed.replace(other, self.decimal), typed.replace(other, "")
            return "Decimals, or thousands?", readings
        if lacks_number(stored):
            return f"Give the limit too, as in <0{self.decimal}5.", ()
        return "This is not a number.", ()

    def _label(self, stored: str) -> Entry:
        """Ask about a label that resembles a commoner one. Co is not CO, so none is merged."""
        key = loose_key(stored)
        usual = next((label for label in self.labels if loose_key(label) == key), stored)
        if usual == stored:
            return Entry(stored)
        return Entry(stored, f"This counts as different from {usual}.", (usual,))

    def _is_measurement(self, text: str) -> bool:
        if number_in(text.lstrip(LIMIT_SIGNS)) is not None and not text.startswith("="):
            return True
        return self.is_target and (has_error(text) or split_range(text) is not None)

    @property
    def _other_mark(self) -> str:
        return "," if self.decimal == "." else "."

    def _is_ambiguous(self, digits: str) -> bool:
        has_other_only = self._other_mark in digits and self.decimal not in digits
        return has_other_only and all(parse_number(digits, mark) is not None for mark in ".,")

    def _with_point(self, digits: str) -> str:
        for mark in (self.decimal, self._other_mark):
            if parse_number(digits, mark) is not None:
                return digits.replace("." if mark == "," else ",", "").replace(",", ".")
        return digits


def number_in(stored: str) -> float | None:
    value = parse_number(stored, ".")
    if value is None or not math.isfinite(value):
        return None
    return float(f"{value:.15g}") if "%" in stored else value  # 7.2% is 0.072, to the last digit


def is_status(cell: str) -> bool:
    """Whether a target's cell says that its experiment failed or is still running."""
    return cell.lower().startswith(FAILED) or cell.lower() == PENDING


def split_list(text: str) -> list[str]:
    """Split at semicolons, or else at a comma and a space, so that 0,5 and 1,4-dioxane stay."""
    items = text.split(";") if ";" in text else re.split(r",\s", text)
    return list(filter(None, map(normalize_text, items)))


def join_list(items: list[str]) -> str:
    return "; ".join(items) + ";" * (len(items) == 1 and ", " in items[0])
