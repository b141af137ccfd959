"""Dates and durations as people type them, without a guess at whether 01/02/2024 is in January."""

import re
from dataclasses import dataclass, field

import pandas as pd

from credent._messages import Fix, InputError, Option

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"(?:[ T]\d\d?:\d\d.*)?"
_NUMERALS = re.compile(rf"(\d\d?)([/.-])(\d\d?)\2(\d{{4}}|\d\d)({_TIME})")
_NAMED_MONTH = re.compile(rf"(\d\d?[ -]{_MONTH}[ -])(\d{{4}}|\d\d)({_TIME})")
_UNAMBIGUOUS = re.compile(
    rf"(?:\d{{4}}([/.-])\d\d?\1\d\d?|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
    r"|(?:19|20)\d\d(?:-0[1-9]|-1[0-2]|Q[1-4])"
)
COUNTED_TIME = r"^(-?\d+) (?:ns|us|ms|s)$"
_DURATION = re.compile(rf"(?:-?\d+ days?,? \+?)?\d+:\d\d:\d\d(?:\.\d+)?|-?\d+ days|{COUNTED_TIME}")


def looks_like_date(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (_UNAMBIGUOUS, _NUMERALS, _NAMED_MONTH))


def looks_like_duration(cell: str) -> bool:
    return bool(_DURATION.fullmatch(cell))


@dataclass
class DateReader:
    """Reads dates in the order "dmy", "mdy" or "ymd".

    stated: the order that the user gave for the whole file.
    orders: the order that each column's own cells have shown, here or in training.
    """

    stated: str | None = None
    orders: dict[str, str] = field(default_factory=dict)

    def read(self, cells: pd.Series) -> pd.Series:
        """Parse the cells as times in UTC, with NaT for any that is not a date."""
        distinct = cells.drop_duplicates()
        matches = {row: x for row, cell in distinct.items() if (x := _NUMERALS.fullmatch(cell))}
        order = self._order(matches, cells.name)
        spelled = {cell: _unambiguous(cell, order) for cell in distinct}
        dates = pd.to_datetime(cells.map(spelled), errors="coerce", format="mixed", utc=True)
        return dates.dt.tz_localize(None)

    def _order(self, matches: dict[int, re.Match[str]], column: str) -> str:
        if self.stated:
            self.orders[column] = self.stated
            return self.stated
        known, possible = self.orders.get(column), _possible_orders(list(matches.values()))
        if known in possible or not matches:
            return known or "dmy"
        readings = {
            tuple(_unambiguous(x[0], order) for x in matches.values()) for order in possible
        }
        if known is None and len(readings) <= 1:
            if len(possible) == 1:
                self.orders[column] = possible[0]
            return next(iter(possible), "dmy")
        row, match = next(iter(matches.items()))
        ambiguity = (
            f"its dates were in the order {known} before"
            if known
            else "no date there shows whether the day or the month comes first"
        )
        raise InputError(
            f"Row {row} of column {column!r} holds the date {match[0]!r}, and {ambiguity}.",
            Fix("Set {} to {}.", Option("date_order"), " or ".join(possible or ["dmy", "mdy"])),
            row=row,
            column=column,
        )


def _possible_orders(matches: list[re.Match[str]]) -> list[str]:
    """By convention, dots mean day first, and a two-digit year comes first only with dashes."""
    allows = {
        "dmy": lambda x: int(x[1]) <= 31 and int(x[3]) <= 12,
        "mdy": lambda x: int(x[1]) <= 12 and x[2] != ".",
        "ymd": lambda x: x[2] == "-" and len(x[1]) == 2 and int(x[3]) <= 12 and int(x[4]) <= 31,
    }
    return [order for order, test in allows.items() if all(map(test, matches))]


def _unambiguous(cell: str, order: str) -> str | None:
    """Rewrite a date in a form that can be read only one way."""
    if match := _NAMED_MONTH.fullmatch(cell):
        return match[1] + _whole_year(match[2]) + match[3]
    if not (match := _NUMERALS.fullmatch(cell)):
        if not _UNAMBIGUOUS.fullmatch(cell):
            return None
        return re.sub("Q([1-4])$", lambda quarter: f"-{3 * int(quarter[1]) - 2:02}", cell)
    part = dict(zip(order, match.group(1, 3, 4), strict=True))
    # Left alone, the parser would swap an impossible month with the day.
    if int(part["m"]) > 12:
        return None
    return f"{_whole_year(part['y'])}-{part['m']:0>2}-{part['d']:0>2}{match[5]}"


def _whole_year(year: str) -> str:
    return year if len(year) == 4 else ("19" if year >= "69" else "20") + year  # as POSIX has it
