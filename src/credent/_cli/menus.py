"""What `credent next` may choose from: a whole space, or a list of candidates."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from credent._cli.options import FileOptions
from credent._cli.space_file import read_space
from credent._design.axes import Categories
from credent._design.choosing import propose, suggest
from credent._design.design import fill_from
from credent._design.state import CampaignState
from credent._tables.kinds import infer_kind, read_column
from credent._tables.knowledge import recognise
from credent._tables.names import list_names
from credent._tables.roles import why_not_input
from credent._tables.source import Hints
from credent._tables.table import Table
from credent._tables.training import Choices


class Picks(NamedTuple):
    """`cells` are to be written, and `inputs` are for the model, as are the `rivals` they beat."""

    cells: pd.DataFrame
    inputs: pd.DataFrame
    rivals: pd.DataFrame


class SpaceMenu:
    def __init__(self, path: Path) -> None:
        self._space = read_space(path)
        self.names = self._space._names
        self.labels = {
            name: axis.labels.to_series(name=name)
            for name, axis in zip(self.names, self._space._axes, strict=True)
            if isinstance(axis, Categories)
        }

    def input_kinds(self, available: Collection[str], columns: Choices) -> dict[str, str]:
        """`available` are the sheet's columns that have no other role."""
        if absent := [name for name in self.names if name not in available]:
            raise ValueError(
                f"The space has {list_names(absent)}, which the table lacks as an input. Each of "
                "the space's inputs needs a column that is not a target, and is not ignored."
            )
        labelled = {*self.labels, *columns.labelled}
        return {name: "category" if name in labelled else "number" for name in self.names}

    def design(self, taken: pd.DataFrame, n: int, seed: int) -> pd.DataFrame:
        space = self._space
        rows = space._frame(space._design(n, seed, space._points(taken)))
        if len(distinct := rows.drop_duplicates()) < n:
            raise ValueError(f"--n is {n}, but only {len(distinct)} different rows fit. Lower it.")
        return rows

    def choose(self, state: CampaignState, n: int, seed: int) -> Picks:
        rows, rivals = propose(state, self._space, self.names, n, seed)
        return Picks(rows, rows, rivals)


class CandidateMenu:
    """The kind of each column is judged here, since a sheet's few rows would mislead."""

    def __init__(self, path: Path, reading: FileOptions) -> None:
        # The other hints are about the layout of the sheet's own file.
        self._table = Table(path, Hints(date_order=reading.date_order, missing=reading.missing))
        self._cells, self.names = self._table.read(), self._table.names
        self._inputs, self.labels = pd.DataFrame(), dict[str, pd.Series]()

    def input_kinds(self, available: Collection[str], columns: Choices) -> dict[str, str]:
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
        useful = [x for x in kinds if x in wanted or not why_not_input(inputs[x], kinds[x])]
        self._inputs = inputs[useful or list(kinds)]
        return {name: kinds[name] for name in self._inputs}

    def design(self, taken: pd.DataFrame, n: int, seed: int) -> pd.DataFrame:
        if n > len(self._cells):
            raise ValueError(f"--n is {n}, but there are {len(self._cells)} candidates. Lower it.")
        return self._written(fill_from(self._inputs, taken, n, seed))

    def choose(self, state: CampaignState, n: int, seed: int) -> Picks:
        picks, rivals = suggest(state, self._inputs, n)
        return Picks(self._written(picks), self._inputs.iloc[picks], rivals)

    def _written(self, rows: Collection[int]) -> pd.DataFrame:
        return self._cells.iloc[rows].map(self._table.notation.with_point).reset_index(drop=True)


Menu = SpaceMenu | CandidateMenu


def read_inputs(table: Table, cells: pd.DataFrame, kinds: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame({name: read_column(table, cells[name], kinds[name]) for name in kinds})
