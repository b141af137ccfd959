"""What `credent next` may choose from: a whole space, or a list of candidates."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pandas as pd

from credent._cli.options import FileOptions
from credent._cli.space_file import read_space
from credent._design.axes import Categories
from credent._design.choosing import Choice, propose, suggest
from credent._design.design import fill_from
from credent._design.scope import match_space
from credent._design.state import CampaignState
from credent._io.tables.kinds import infer_kind, read_column
from credent._io.tables.knowledge import recognise
from credent._io.tables.names import list_names
from credent._io.tables.notation import unescaped
from credent._io.tables.roles import why_not_input
from credent._io.tables.sheet import Sheet
from credent._io.tables.source import Hints
from credent._io.tables.table import Table
from credent._io.tables.training import Choices


class SpaceMenu:
    """`labels` are those of each category."""

    noun = "the space"

    def __init__(self, path: Path) -> None:
        self._space = read_space(path)
        self.names = self._space._names
        self.labels = {
            name: axis.labels.to_series(name=name)
            for name, axis in zip(self.names, self._space._axes, strict=True)
            if isinstance(axis, Categories)
        }

    def input_kinds(self, available: pd.DataFrame, columns: Choices) -> dict[str, str]:
        """`available` are the sheet's cells in the columns that have no other role."""
        if absent := [name for name in self.names if name not in available]:
            raise ValueError(
                f"The space has {list_names(absent)}, which the table lacks as an input. Each of "
                "the space's inputs needs a column that is not a target, and is not ignored."
            )
        labelled = {*self.labels, *columns.labelled}
        return {name: "category" if name in labelled else "number" for name in self.names}

    def is_within(self, rows: pd.DataFrame) -> bool:
        """Whether these rows list all that could be chosen."""
        return False

    def design(self, taken: pd.DataFrame, n: int, seed: int) -> pd.DataFrame:
        space = self._space
        inside = taken[~match_space(space, self.names, None, taken).outside.any(axis="columns")]
        rows = space._frame(space._design(n, seed, space._points(inside)))
        if len(distinct := rows.drop_duplicates()) < n:
            raise ValueError(f"--n is {n}, but only {len(distinct)} different rows fit. Lower it.")
        return rows

    def choose(self, state: CampaignState, n: int, seed: int) -> tuple[pd.DataFrame, Choice]:
        """With the picks' values, to be written."""
        return propose(state, self._space, self.names, n, seed)


class CandidateMenu:
    """The kind of each column is judged here, since a sheet's few rows would mislead."""

    noun = "the list of candidates"

    def __init__(self, path: Path, reading: FileOptions, is_sheet: bool) -> None:
        if is_sheet:
            self._table: Table = Sheet(path, Hints(**vars(reading)), ())
        else:  # the other hints are about the layout of the sheet's own file
            self._table = Table(path, Hints(date_order=reading.date_order, missing=reading.missing))
        self._cells = self._table.cells if isinstance(self._table, Sheet) else self._table.read()
        self.names, self.labels = self._table.names, dict[str, pd.Series]()
        self._inputs = pd.DataFrame()

    def input_kinds(self, available: pd.DataFrame, columns: Choices) -> dict[str, str]:
        table, labelled = self._table, columns.labelled
        kinds = {
            name: "category" if name in labelled else infer_kind(table, cells)
            for name, cells in self._cells.items()
            if name in available
        }
        if not kinds:
            raise ValueError(
                f"{table.path} has the columns {list_names(self.names)}, and none is an input of "
                "the table. Give both files the same names for their inputs."
            )
        inputs = read_inputs(table, self._cells, kinds)
        self.labels = {name: inputs[name] for name in kinds if kinds[name] == "category"}
        wanted = columns.wanted | {name for name, x in self.labels.items() if recognise(x)}
        reasons = {x: None if x in wanted else why_not_input(inputs[x], kinds[x]) for x in kinds}
        useful = [
            name
            for name, reason in reasons.items()
            if not reason or (reason == "constant" and self._tells_apart(available[name]))
        ]
        self._inputs = inputs[useful or list(kinds)]
        return {name: kinds[name] for name in self._inputs}

    def is_within(self, rows: pd.DataFrame) -> bool:
        return len(rows) >= len(self._inputs) and as_set(self._inputs) <= as_set(rows)

    def design(self, taken: pd.DataFrame, n: int, seed: int) -> pd.DataFrame:
        if n > len(self._cells):
            raise ValueError(f"--n is {n}, but there are {len(self._cells)} candidates. Lower it.")
        return self._values(fill_from(self._inputs, taken, n, seed))

    def choose(self, state: CampaignState, n: int, seed: int) -> tuple[pd.DataFrame, Choice]:
        picks, choice = suggest(state, self._inputs, n)
        return self._values(picks), choice

    def _tells_apart(self, in_sheet: pd.Series) -> bool:
        """Whether the sheet has related rows, with other values than the list's one."""
        both = pd.concat([self._cells[in_sheet.name].iloc[:1], in_sheet])
        return self._table.notation.labels(both).nunique() > 1

    def _values(self, rows: Collection[int]) -> pd.DataFrame:
        """Fractions and dates by their values, since the sheet may spell them otherwise."""
        picked = self._cells.iloc[rows].map(unescaped)
        for name, cells in self._cells.items():
            kind = "category" if name in self.labels else infer_kind(self._table, cells)
            if kind == "date" or (kind == "number" and cells.str.contains("[.,%]").any()):
                with suppress(ValueError):  # a column that is no input may hold anything
                    picked[name] = read_column(self._table, cells, kind).iloc[rows]
        return picked.reset_index(drop=True)


Menu = SpaceMenu | CandidateMenu


def read_inputs(table: Table, cells: pd.DataFrame, kinds: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame({name: read_column(table, cells[name], kinds[name]) for name in kinds})


def as_set(rows: pd.DataFrame) -> set[str]:
    return set(map(str, rows.to_numpy(object).tolist()))
