"""Dates as people type them, without a guess at whether 01/02/2024 is in January."""

import re
from dataclasses import dataclass

import pandas as pd

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"(?:[ T]\d\d?:\d\d.*)?"
_YEAR_LAST = re.compile(rf"(\d\d?)([/.-])(\d\d?)\2(\d{{4}}|\d\d)({_TIME})")
_UNAMBIGUOUS = re.compile(
    rf"(?:\d{{4}}([/.-])\d\d?\1\d\d?|\d\d?[ -]{_MONTH}[ -](?:\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}})"
    + _TIME
)


def looks_like_date(cell: str) -> bool:
    return bool(_UNAMBIGUOUS.fullmatch(cell) or _YEAR_LAST.fullmatch(cell))


@dataclass
class DateReader:
    """`order` is "dmy" or "mdy". One date that can be read only one way settles it for the file."""

    order: str | None = None

    def read(self, cells: pd.Series) -> pd.Series:
        """The cells as times in UTC, with NaT where one is no date."""
        distinct = cells.drop_duplicates()
        matches = {row: _YEAR_LAST.fullmatch(cell) for row, cell in distinct.items()}
        self._settle({row: match for row, match in matches.items() if match}, cells.name)
        spelled = {cell: self._unambiguous(cell) for cell in distinct}
        dates = pd.to_datetime(cells.map(spelled), errors="coerce", format="mixed", utc=True)
        return dates.dt.tz_localize(None)

    def _settle(self, matches: dict[int, re.Match[str]], column: str) -> None:
        doubtful = {row: match for row, match in matches.items() if int(match[1]) != int(match[3])}
        if self.order or not doubtful:
            return
        if any(int(match[1]) > 12 or match[2] == "." for match in doubtful.values()):
            self.order = "dmy"
        elif any(int(match[3]) > 12 for match in doubtful.values()):
            self.order = "mdy"
        else:
            row, match = next(iter(doubtful.items()))
            raise ValueError(
                f"Row {row} of column {column!r} holds the date {match[0]!r}, and no date there "
                "shows whether the day or the month comes first. Give --date-order dmy or mdy."
            )

    def _unambiguous(self, cell: str) -> str | None:
        if not (match := _YEAR_LAST.fullmatch(cell)):
            return cell if _UNAMBIGUOUS.fullmatch(cell) else None
        first, _, second, year, time = match.groups()
        day, month = (second, first) if self.order == "mdy" else (first, second)
        if len(year) == 2:
            year = ("19" if year >= "69" else "20") + year  # as POSIX has it
        # Left alone, the parser would swap an impossible month with the day.
        return f"{year}-{month:0>2}-{day:0>2}{time}" if int(month) <= 12 else None
