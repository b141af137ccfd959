"""The state of a campaign: its results table, read against its goals and its search space."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from credent._design.goals import Goals
from credent._io.tables.column_roles import (
    INPUT_ROLES,
    LABEL_ROLES,
    ROLES,
    columns_in,
    with_exact_names,
)
from credent._io.tables.descriptors import recognise
from credent._io.tables.dialect import Dialect
from credent._io.tables.names import list_names, match_columns
from credent._io.tables.notation import unescaped
from credent._io.tables.results_table import ResultsTable
from credent._io.tables.roles import prediction_columns
from credent._io.tables.source import NoRowsError
from credent._io.tables.targets import holds_labels
from credent._io.tables.training import Training
from credent._messages import Fix, InputError, Note, Option
from credent._options import FileOptions
from credent._workflow.goals import UNNAMED, by_target, intersection
from credent._workflow.requests import NextRequest
from credent._workflow.search_spaces import Search, as_set, read_inputs
from credent._workflow.training import training_rows

# A model needs two more results than it has inputs, but no fewer or more than these.
RESULTS_NEEDED = (4, 8)
PREDICTED = ("_mean", "_std", "_lower", "_upper")  # the suffixes of a batch's predictions
OTHER_ROLES = tuple(role for role in ROLES if role not in INPUT_ROLES)


class Campaign:
    """
    table: the results so far, or None before there are any.
    kinds: the kind of each input.
    inputs: those of every measured, pending or failed row, by row number. A table that lists all
        the candidates also has untried rows, which are not included.
    """

    def __init__(self, request: NextRequest, search: Search) -> None:
        self.table, self.targets, self._search = None, list[str](), search
        if request.table is not None:
            with suppress(NoRowsError):
                self.table = ResultsTable(request.table, request, search.names)
        self._add_targets(request)
        names = list(dict.fromkeys([*self.header, *search.names]))
        request = with_exact_names(request, names, only=("ignore", *INPUT_ROLES))
        self._request = replace(request, target=tuple(self.targets))

        # A group may be an input too.
        not_inputs = self._columns_with_other_roles(group=None) | prediction_columns(self.header)
        empty = pd.DataFrame(columns=self.header, dtype="string")
        cells = empty if self.table is None else self.table.cells[self.header]
        cells = cells.drop(columns=list(not_inputs), errors="ignore")
        self.kinds = search.input_kinds(cells, self._request)
        self._unused = [x for x in cells if x not in (*search.names, *self.kinds) and any(cells[x])]
        self.inputs = pd.DataFrame(columns=list(self.kinds))
        if self.table is not None and len(self.table.cells):
            self.inputs = self._read_inputs(self.table, self.table.cells)
            if search.is_listed_in(self.inputs):
                is_from_batch = self.inputs.index.isin(self.earlier_predictions.index)
                is_untried = self.table.is_pending & ~self.inputs.duplicated() & ~is_from_batch
                self.inputs = self.inputs[~is_untried]

    @property
    def header(self) -> list[str]:
        """The columns that a batch begins with, so that it can be pasted under the table."""
        if self.table is None:
            return list(dict.fromkeys([*self._search.names, *self.targets]))
        names = list(self.table.names)
        while names[-1] == str(len(names)) and names[-1] not in (
            *self._search.names,
            *self.targets,
        ):
            names.pop()  # an unnamed column of pasted predictions
        return names

    @property
    def pending(self) -> pd.DataFrame:
        return self.inputs if self.table is None else self.inputs.loc[self.table.is_pending]

    @property
    def failed(self) -> pd.DataFrame:
        return self.inputs if self.table is None else self.inputs.loc[self.table.is_failed]

    @cached_property
    def earlier_predictions(self) -> pd.DataFrame:
        """The predictions that were pasted into the table along with earlier batches."""
        assert self.table is not None
        table, names = self.table, [name + part for name in self.targets for part in PREDICTED]
        if set(names) <= set(table.names):
            cells = table.cells[names]
        else:
            overflow = pd.DataFrame.from_dict(table.overflow, "index")
            beyond = table.cells.iloc[:, len(self.header) :].join(overflow).iloc[:, : len(names)]
            cells = beyond.set_axis(names[: beyond.shape[1]], axis=1).reindex(columns=names)
        cells = cells.astype("string[pyarrow]").fillna("")
        numbers = replace(table.notation, decimal=self.dialect.decimal).numbers
        return pd.DataFrame({name: numbers(cells[name]) for name in names}).dropna()

    @cached_property
    def dialect(self) -> Dialect:
        if self.table is None:
            return Dialect.stated(self._request)
        return Dialect.of(self.table, self.table.cells)

    @property
    def status(self) -> str:
        pending, failed = len(self.pending), len(self.failed)
        measured = len(self.inputs) - pending - failed
        return f"{measured:,} measured, {pending:,} pending and {failed:,} failed"

    def notes(self) -> Iterator[Note]:
        """Point out where the table and the search space disagree."""
        if self._unused:
            yield Note(
                f"Not in {self._search.noun}, and so not used: {list_names(self._unused)}. Add any "
                "column that affects the results; a single value fixes it."
            )
        if (table := self.table) is None:
            return
        for name in self.kinds:
            for cell, label in table.notation.known_among(table.cells[name]).items():
                if unescaped(cell) != label:
                    yield Note(f"In column {name!r}, {cell!r} was read as {label!r}.", column=name)

    def reason_for_no_model(self) -> str | None:
        if self.table is None or (cells := self.table.read()).empty:
            return "There are no results yet"
        needed = int(np.clip(len(self.kinds) + 2, *RESULTS_NEEDED))
        for name in self.targets:
            values = cells[name][~self.table.notation.gaps(cells[name])]
            if len(values) < needed:
                return f"A model needs {needed} results for {name}, and there are {len(values)}"
        if all(self.table.notation.labels(cells[name]).nunique() < 2 for name in self.targets):
            return "The results so far are all the same"
        return None

    def training(self) -> Training:
        assert self.table is not None
        table, request = self.table, self._request
        has_words = any(holds_labels(table, table.read()[name]) for name in self.targets)
        if not request.ordered and (request.task == "classification" or has_words):
            raise InputError(
                "A campaign's targets must be numbers.",
                Fix("For grades, give their order with {}.", Option("ordered")),
            )
        used = {*self._columns_with_other_roles(request.group), *self.kinds}
        others = [name for name in table.names if name not in used]
        request = replace(
            request,
            use=tuple(self.kinds),
            ignore=(*request.ignore, *others),
            task=None if request.ordered else "regression",
            **self._label_roles(),
        )
        training = training_rows(table, request)
        if request.ordered:
            grades = training.y.iloc[:, 0].cat
            training.y = (grades.codes + 1.0).to_frame(self.targets[0])
            training.notes.append(Note(f"Grades count as 1 to {len(grades.categories)}, in order."))
        training.X, training.task = self.inputs.loc[training.y.index], "regression"
        training.summaries = {x: training.summaries[x] for x in table.names if x not in others}
        return training

    def check_keeps_results(self, out: Path) -> None:
        """Refuse to replace an earlier batch's file if results were typed only there."""
        try:
            earlier = ResultsTable(out, FileOptions(), [*self.kinds, *self.targets])
            earlier.targets = self.targets
            finished = self._read_inputs(earlier, earlier.cells[~earlier.is_pending])
        except (ValueError, KeyError):
            return  # it is not a batch of this campaign
        if as_set(finished) - as_set(self.inputs.drop(self.pending.index)):
            raise InputError(
                f"{out} holds results that are not in the table.",
                Fix("Copy them there first, or choose another name for {}.", Option("out")),
            )

    def _add_targets(self, request: NextRequest) -> None:
        named = [self._add_target(name, "target") for name in request.target]
        if UNNAMED in request.goal and len(named) != 1:
            fix = Fix("Name it, for example with {}.", Option("goal", {"yield": "max"}))
            raise InputError("A goal does not say which target it is about.", fix)
        self.goals = by_target(
            (self._add_target(name or named[0], "goal"), aim) for name, aim in request.goal.items()
        )
        self.limits = intersection(
            (self._add_target(name, "limits"), ends) for name, ends in dict(request.limits).items()
        )
        Goals.of(dict(enumerate(self.goals.values())), {})  # a first design checks them too

    def _add_target(self, wanted: str, option: str) -> str:
        if self.table is not None:
            name = self.table.add_target(wanted, option)
        else:
            name = match_columns([wanted], [*self._search.names, *self.targets]).get(wanted, wanted)
        if name not in self.targets:
            self.targets.append(name)
        return name

    def _label_roles(self) -> dict[str, Any]:
        """Recognise molecules and formulas in the search space, which has all the levels."""
        request, stated = self._request, columns_in(self._request, LABEL_ROLES)
        roles = {role: [*getattr(request, role)] for role in ("categorical", "molecule", "formula")}
        for name, labels in self._search.labels.items():
            if name in self.kinds and name not in stated:
                roles[recognise(labels) or "categorical"].append(name)
        return roles

    def _columns_with_other_roles(self, group: str | None) -> set[str]:
        request = replace(self._request, group=group)
        if self.table is not None:
            request = with_exact_names(request, self.table.names, only=OTHER_ROLES[1:])
        return set(columns_in(request, OTHER_ROLES, self.header))

    def _read_inputs(self, table: ResultsTable, cells: pd.DataFrame) -> pd.DataFrame:
        known = {
            name: set(map(str, x.dropna().unique())) for name, x in self._search.labels.items()
        }
        table.notation = replace(table.notation, known=known)
        return read_inputs(table, cells, self.kinds)
