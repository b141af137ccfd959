"""What to tell the user about how each column was read."""

from typing import Literal, NamedTuple, Self

import pandas as pd

from credent._io.tables.names import loose_key
from credent._io.tables.roles import LeftOut
from credent._messages import Note


class ColumnSummary(NamedTuple):
    """The role "other" covers weights, exposures, groups, known errors and run-out flags."""

    role: Literal["target", "input", "unused", "other"]
    text: str

    @classmethod
    def unused(cls, reason: LeftOut) -> Self:
        return cls("unused", f"left out: {reason}")

    def with_detail(self, detail: str) -> Self:
        return self._replace(text=f"{self.text}: {detail}")


def describe(values: pd.Series, kind: str) -> str:
    if kind == "category":
        text = "1 category" if values.nunique() == 1 else f"{values.nunique():,} categories"
    elif kind == "duration":
        text = f"durations, {values.min()} to {values.max()}"
    elif kind == "date":
        text = f"dates, {values.min().date()} to {values.max().date()}"
    else:
        text = f"numbers, {values.min():.6g} to {values.max():.6g}"
    gaps = values.isna().sum()
    return f"{text}, {gaps:,} missing" if gaps else text


def count_censored(sides: pd.Series, n_ranges: int = 0) -> str:
    exact, below, above = ((sides == side).sum() for side in (0, -1, 1))
    ranges = f"{n_ranges:,} in a range, " if n_ranges else ""
    return f"{exact - n_ranges:,} exact, {ranges}{below:,} below a limit, {above:,} above a limit"


def spelling_notes(cells: pd.Series, values: pd.Series) -> list[Note]:
    """Point out percentages, and labels that may be one label typed in two ways."""
    name = cells.name
    if not isinstance(values.dtype, pd.CategoricalDtype):
        if cells.str.endswith("%").any():
            return [Note(f"Column {name!r} holds percentages: 12% is 0.12.", column=name)]
        return []
    # Such labels are never merged, since Co is not CO.
    first_spelling: dict[str, str] = {}
    for label in values.cat.categories:
        if (other := first_spelling.setdefault(loose_key(str(label)).rstrip("."), label)) != label:
            text = f"Column {name!r} has both {other!r} and {label!r}, which count as different."
            return [Note(text, column=name)]
    return []
