"""What a round may choose from: a `Space`, or a table of candidates."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from credent._design.axes import Categories
from credent._design.choosing import Choice, propose, suggest
from credent._design.derived import Derived
from credent._design.goals import LEARNING_AIMS
from credent._design.scope import match_space
from credent._design.space import Space
from credent._design.space_filling import fill_from_candidates
from credent._design.state import CampaignState
from credent._io.tables.column_roles import INPUT_ROLES, LABEL_ROLES, columns_in
from credent._io.tables.descriptors import recognise
from credent._io.tables.kinds import infer_kind, read_column
from credent._io.tables.names import list_names
from credent._io.tables.notation import unescaped
from credent._io.tables.results_table import ResultsTable
from credent._io.tables.roles import LeftOut, reason_to_leave_out
from credent._io.tables.table import Table
from credent._io.tables.values import as_values
from credent._messages import Fix, InputError, Option
from credent._options import ColumnOptions
from credent._workflow.requests import NextRequest


class Picks(NamedTuple):
    """The chosen rows: as `values` for Python, and as `cells` to be written to a file."""

    values: pd.DataFrame
    cells: pd.DataFrame

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        parts = [part for part in parts if len(part.values)]
        return cls(*(pd.concat(frames, ignore_index=True) for frames in zip(*parts, strict=True)))

    def at(self, positions: Iterable[int]) -> Self:
        return type(self)(*(frame.iloc[list(positions)] for frame in self))


class SpaceSearch:
    """
    labels: the levels of each categorical input.
    blank: the inputs that a batch does not set.
    """

    noun, is_finite = "the space", False

    def __init__(self, space: Space, learns: bool) -> None:
        self.space, self.names, self.derived = space, space._names, space._derived
        self._to_set = space._to_set(learns)
        self.blank = [name for name in self.names if name not in self._to_set._names]
        self.labels = {
            name: axis.labels.to_series(name=name)
            for name, axis in zip(self.names, space._axes, strict=True)
            if isinstance(axis, Categories)
        }

    def input_kinds(self, available: pd.DataFrame, roles: ColumnOptions) -> dict[str, str]:
        """`available` holds the results table's columns that have no other role."""
        if absent := [name for name in self.names if name not in available]:
            raise ValueError(
                f"The space has {list_names(absent)}, which the table lacks as an input. Each of "
                "the space's inputs needs a column that is not a target, and is not ignored."
            )
        labelled = {*self.labels, *columns_in(roles, LABEL_ROLES)}
        return {name: "category" if name in labelled else "number" for name in self.names}

    def is_listed_in(self, rows: pd.DataFrame) -> bool:
        """Check whether these rows include every row that could be chosen."""
        return False

    def choosable(self, rows: pd.DataFrame) -> Picks:
        """Return those of the table's rows that could be picked, with their index."""
        rows = rows[~match_space(self.space, self.names, None, rows).outside.any(axis="columns")]
        return Picks(rows, rows)

    def first_design(self, taken: pd.DataFrame, n: int, seed: int, or_fewer: bool = False) -> Picks:
        space = self._to_set
        rows = space._frame(space._design(n, seed, space._points(self.choosable(taken).values)))
        if len(rows := rows.drop_duplicates(ignore_index=True)) < n and not or_fewer:
            raise _batch_too_large(n, f"only {len(rows)} different rows fit the space")
        rows = rows.reindex(columns=self.names)
        return Picks(rows, rows)

    def choose(self, state: CampaignState, n: int, seed: int) -> tuple[Picks, Choice]:
        rows, choice = propose(state, self.space, self.names, n, seed)
        return Picks(rows, rows), choice

    def as_recorded(self, picks: Picks, recorded: pd.DataFrame) -> Picks:
        """Give follow-ups the table's own numbers. `recorded` has a blank row for a new pick."""
        rows = picks.values.copy()
        for name, own in recorded.select_dtypes("number").set_axis(rows.index).items():
            if (own.notna() & (own != rows[name])).any():
                rows[name] = own.fillna(rows[name])
        return Picks(rows, rows)


class CandidateSearch:
    """Each column's kind is inferred from the candidates, since a few results would mislead."""

    noun, is_finite = "the list of candidates", True
    space, derived, blank = None, Derived({}, {}), ()

    def __init__(self, request: NextRequest) -> None:
        source, results = request.candidates, request.table
        are_paths = isinstance(source, Path) and isinstance(results, Path)
        if source is results or (are_paths and source.resolve() == results.resolve()):
            table = ResultsTable(source, request, ())
            self._table: Table = table
            self._cells = table.cells
        else:
            self._table = Table(source, request.for_another_file())
            self._cells = self._table.read()
        self.names, self.labels = self._table.names, dict[str, pd.Series]()
        self._inputs = pd.DataFrame()

    def input_kinds(self, available: pd.DataFrame, roles: ColumnOptions) -> dict[str, str]:
        table, labelled = self._table, columns_in(roles, LABEL_ROLES)
        kinds = {
            name: "category" if name in labelled else infer_kind(table, cells)
            for name, cells in self._cells.items()
            if name in available
        }
        if not kinds:
            raise ValueError(
                f"The candidates have the columns {list_names(self.names)}, and none is an input "
                "of the table. Give both the same names for their inputs."
            )
        inputs = read_inputs(table, self._cells, kinds)
        self.labels = {name: inputs[name] for name in kinds if kinds[name] == "category"}
        wanted = {*columns_in(roles, INPUT_ROLES)}
        wanted |= {name for name, labels in self.labels.items() if recognise(labels)}
        reasons = {
            x: None if x in wanted else reason_to_leave_out(inputs[x], kinds[x]) for x in kinds
        }
        useful = [
            name
            for name, reason in reasons.items()
            if not reason or (reason == LeftOut.CONSTANT and self._varies_with(available[name]))
        ]
        self._inputs = inputs[useful or list(kinds)]
        return {name: kinds[name] for name in self._inputs}

    def is_listed_in(self, rows: pd.DataFrame) -> bool:
        return len(rows) >= len(self._inputs) and as_set(self._inputs) <= as_set(rows)

    def choosable(self, rows: pd.DataFrame) -> Picks:
        listed = {text: position for position, text in enumerate(_as_texts(self._inputs))}
        positions = pd.Series(_as_texts(rows), rows.index, object).map(listed).dropna().astype(int)
        return Picks(*(frame.set_axis(positions.index) for frame in self._picks(positions)))

    def first_design(self, taken: pd.DataFrame, n: int, seed: int, or_fewer: bool = False) -> Picks:
        if or_fewer:
            n = min(n, len(as_set(self._inputs) - as_set(taken)) or len(self._cells))
        if n > len(self._cells):
            raise _batch_too_large(n, f"there are {len(self._cells)} candidates")
        return self._picks(fill_from_candidates(self._inputs, taken, n, seed))

    def choose(self, state: CampaignState, n: int, seed: int) -> tuple[Picks, Choice]:
        positions, choice = suggest(state, self._inputs, n)
        return self._picks(positions), choice

    def as_recorded(self, picks: Picks, recorded: pd.DataFrame) -> Picks:
        return picks

    def _varies_with(self, results_column: pd.Series) -> bool:
        """Check for related results, whose value differs from the candidates' constant one."""
        both = pd.concat([self._cells[results_column.name].iloc[:1], results_column])
        return self._table.notation.labels(both).nunique() > 1

    def _picks(self, positions: Collection[int]) -> Picks:
        values = as_values(self._table, self._cells).iloc[positions]
        picked = self._cells.iloc[positions].map(unescaped)
        # Fractions and dates are parsed, since the results table may write them differently.
        for name, cells in self._cells.items():
            kind = "category" if name in self.labels else infer_kind(self._table, cells)
            if kind == "date" or (kind == "number" and cells.str.contains("[.,%]").any()):
                with suppress(ValueError):  # a column that is not an input may hold anything
                    picked[name] = read_column(self._table, cells, kind).iloc[positions]
        return Picks(values.reset_index(drop=True), picked.reset_index(drop=True))


Search = SpaceSearch | CandidateSearch


def open_search(request: NextRequest) -> Search:
    if (request.space is None) == (request.candidates is None):
        raise InputError(
            "A campaign needs to know what could be measured.",
            Fix("Give one of {} and {}.", Option("space"), Option("candidates")),
        )
    if request.space is None:
        return CandidateSearch(request)
    is_file = isinstance(request.space, Path)
    learns = any(aim in LEARNING_AIMS for aim in request.goal.values())
    return SpaceSearch(Space.read(request.space) if is_file else request.space, learns)


def read_inputs(table: Table, cells: pd.DataFrame, kinds: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame({name: read_column(table, cells[name], kinds[name]) for name in kinds})


def as_set(rows: pd.DataFrame) -> set[str]:
    return set(_as_texts(rows))


def _as_texts(rows: pd.DataFrame) -> list[str]:
    return list(map(str, rows.to_numpy(object).tolist()))


def _batch_too_large(n: int, reason: str) -> InputError:
    return InputError(f"A batch of {n} is too large: {reason}.", Fix("Lower {}.", Option("n")))
