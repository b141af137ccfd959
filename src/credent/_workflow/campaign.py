"""The state of a campaign: its results table, read against its goals and its search space."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from credent._design.goals import CORRECT_GOAL, Goals
from credent._design.matching import by_point
from credent._estimators.goals import NO_RESULT_IN_GOALS
from credent._io.tables.column_roles import (
    INPUT_ROLES,
    LABEL_ROLES,
    ROLES,
    columns_in,
    with_exact_names,
)
from credent._io.tables.descriptors import recognise
from credent._io.tables.dialect import Dialect
from credent._io.tables.names import find_columns, list_names, match_columns
from credent._io.tables.notation import unescaped
from credent._io.tables.results_table import ResultsTable
from credent._io.tables.roles import prediction_columns
from credent._io.tables.source import NoRowsError
from credent._io.tables.table import list_rows
from credent._io.tables.targets import holds_labels
from credent._io.tables.training import Training
from credent._messages import Fix, InputError, Note, Option
from credent._options import FileOptions
from credent._workflow.costs import MEASURE, cost_by_target
from credent._workflow.goals import UNNAMED, by_target, intersection
from credent._workflow.requests import NextRequest
from credent._workflow.search_spaces import Search, as_set, read_inputs
from credent._workflow.split_rows import join_split_rows
from credent._workflow.training import training_rows

# A model needs two more results than it has inputs, but no fewer or more than these.
RESULTS_NEEDED = (4, 8)
RESULTS_NEEDED_WITH_COSTS = 3  # of each target: the fewest that can disagree with a straight line
PREDICTED = ("_mean", "_std", "_lower", "_upper")  # the suffixes of a batch's predictions
OTHER_ROLES = tuple(role for role in ROLES if role not in INPUT_ROLES)
ROW_ROLES = ("group", "weight", "exposure")  # rows that differ in these are different experiments


def results_needed(n_inputs: int, has_costs: bool) -> int:
    """Return how many results of each target a model needs."""
    return RESULTS_NEEDED_WITH_COSTS if has_costs else int(np.clip(n_inputs + 2, *RESULTS_NEEDED))


class Campaign:
    """
    table: the results so far, or None before there are any.
    costs: by target, the cheapest first.
    kinds: the kind of each input.
    exact, predicted: the derived quantities that a pick settles, and those that need the model.
    inputs: those of every measured, pending or failed row, by row number. A table that lists all
        the candidates also has untried rows, which are not included.
    """

    def __init__(self, request: NextRequest, search: Search) -> None:
        self.table, self.targets, self._search = None, list[str](), search
        if request.table is not None:
            with suppress(NoRowsError):
                self.table = ResultsTable(request.table, request, search.names)
        self._add_targets(request)
        self.exact = search.derived.settled_by({*search.names} - {*search.blank})
        known = search.derived.settled_by([*search.names, *self.targets])
        self.predicted = [name for name in known if name not in self.exact]
        names = list(dict.fromkeys([*self.header, *search.names]))
        request = with_exact_names(request, names, only=("ignore", *INPUT_ROLES))
        self._request = replace(request, target=tuple(self.targets))

        # A group may be an input too.
        not_inputs = self._columns_with_other_roles(group=None) | prediction_columns(self.header)
        not_inputs |= {MEASURE} if self._has_measure_column else set()
        derived = {x + part for x in search.derived.names for part in ("", *PREDICTED)}
        not_inputs |= derived - {*search.names}
        empty = pd.DataFrame(columns=self.header, dtype="string")
        cells = empty if self.table is None else self.table.cells[self.header]
        cells = cells.drop(columns=list(not_inputs), errors="ignore")
        self.kinds = search.input_kinds(cells, self._request)
        if self.costs and MEASURE in self.header and not self._has_measure_column:
            raise InputError(
                f"With costs, a batch adds a column named {MEASURE!r}, and the table has its own. "
                "Rename that column.",
                column=MEASURE,
            )
        used = {*search.names, *self.kinds, *self._columns_with_other_roles(request.group)}
        self._unused = [x for x in cells if x not in used and any(cells[x])]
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
            return list(dict.fromkeys([*self._search.names, *self.exact, *self.targets]))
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
            beyond = table.cells.iloc[:, len(self.header) :].join(overflow)
            if beyond.shape[1]:  # a batch with costs begins these with its `measure`
                is_shifted = beyond.iloc[:, 0].isin(self.targets)
                beyond = beyond.mask(is_shifted, beyond.shift(-1, axis="columns"), axis="index")
            beyond = beyond.iloc[:, : len(names)]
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
        if rows := table.failed_with_results:
            yield Note(
                f"No result of a failed row is used, so those in {list_rows(rows)} are left out. "
                "If only one measurement failed, leave its cell blank."
            )
        for name in self.kinds:
            for cell, label in table.notation.known_among(table.cells[name]).items():
                if unescaped(cell) != label:
                    yield Note(f"In column {name!r}, {cell!r} was read as {label!r}.", column=name)

    def n_results(self, target: str) -> int:
        return int(self._has_result[target].sum())

    def lacking(self, target: str) -> pd.DataFrame:
        """Return the inputs that have other results but not this one, and are not under way."""
        rows = self.inputs.loc[self._has_result.index]
        others = pd.concat([self._inputs_with(target), self.pending, self.failed])
        return rows[~pd.concat([others, rows]).duplicated().to_numpy()[len(others) :]]

    def reason_for_no_model(self) -> str | None:
        if self.table is None or (cells := self.table.read()).empty:
            return "There are no results yet"
        needed = results_needed(len(self.kinds), bool(self.costs))
        for name in self.targets:
            if (found := self.n_results(name)) < needed:
                return f"A model needs {needed} results for {name}, and there are {found}"
        if all(self.table.notation.labels(cells[name]).nunique() < 2 for name in self.targets):
            return "The results so far are all the same"
        return None

    def training(self) -> Training:
        assert self.table is not None
        table, request = self._with_split_rows_joined(self.table), self._request
        has_words = any(
            holds_labels(table, cells) for _, cells in table.read()[self.targets].items()
        )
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
        # A follow-up has the inputs of a measured row, so each result is looked for in turn.
        is_lost = as_set(finished) - as_set(self.inputs.drop(self.pending.index)) or any(
            as_set(finished.loc[has.index[has]]) - as_set(self._inputs_with(name))
            for name, has in _results_held(earlier).items()
        )
        if is_lost:
            raise InputError(
                f"{out} holds results that are not in the table.",
                Fix("Copy them there first, or choose another name for {}.", Option("out")),
            )

    @cached_property
    def _has_result(self) -> pd.DataFrame:
        """(measured row, target)."""
        if self.table is None:
            return pd.DataFrame(columns=self.targets, dtype=bool)
        return _results_held(self.table)

    def _inputs_with(self, target: str) -> pd.DataFrame:
        return self.inputs.loc[self._has_result.index[self._has_result[target]]]

    @property
    def _has_measure_column(self) -> bool:
        """Whether the table has that column from a pasted batch, and not one of its own."""
        if self.table is None or MEASURE not in self.header or MEASURE in self.targets:
            return False
        return set(self.table.cells[MEASURE].map(unescaped)) <= {"", *self.table.names}

    def _with_split_rows_joined(self, table: ResultsTable) -> ResultsTable:
        """A costly result is often pasted under the table, apart from its row's cheap one."""
        roles = with_exact_names(self._request, table.names, only=ROW_ROLES)
        keys = pd.concat([self.inputs, table.cells[[*columns_in(roles, ROW_ROLES)]]], axis=1)
        joined = copy(table)
        joined.cells = join_split_rows(table.cells, keys, self._has_result)
        return joined

    def _add_targets(self, request: NextRequest) -> None:
        named = [x for name in request.target for x in self._add_targets_like(name, "target")]
        stated = dict(request.goal)
        if seeks_boundary := stated.get(UNNAMED) == "boundary":
            del stated[UNNAMED]
        if UNNAMED in stated and len(named) != 1:
            fix = Fix("Name it, for example with {}.", Option("goal", {"yield": "max"}))
            raise InputError("A goal does not say which target it is about.", fix)
        goals = {name or named[0]: aim for name, aim in stated.items()}
        self.goals = by_target(by_point(goals, lambda x: self._add_quantities(x, "goal")))
        self.limits = intersection(
            (name, ends)
            for wanted, ends in dict(request.limits).items()
            for name in self._add_quantities(wanted, "limits")
        )
        if seeks_boundary:
            self.goals = dict.fromkeys(self.limits or [UNNAMED], "boundary") | self.goals
        # A first design checks them too.
        Goals.of(self.goals, self.limits)
        if not self.targets:
            raise InputError(NO_RESULT_IN_GOALS, CORRECT_GOAL)
        costs = cost_by_target(
            (self._add_target(name, "costs"), cost) for name, cost in dict(request.costs).items()
        )
        self.costs = dict(sorted(costs.items(), key=lambda pair: pair[1]))
        if costs or request.budget is not None:
            for name in self.targets:
                if name not in costs:
                    raise InputError(
                        f"To share out a budget, each target needs a cost, and {name!r} has none.",
                        Fix("Give it one in {}.", Option("costs")),
                        column=name,
                    )

    def _add_quantities(self, wanted: str, option: str) -> list[str]:
        """Add the targets that a goal or a limit names, or that its derived quantity uses."""
        derived = self._search.derived
        if (name := match_columns([wanted], derived.names).get(wanted)) is None:
            return self._add_targets_like(wanted, option)
        for result in derived.results_in(name):
            with suppress(ValueError):  # the check names the formula
                self._add_target(result, option)
        derived.check(self.targets, [name])
        return [name]

    def _add_targets_like(self, pattern: str, option: str) -> list[str]:
        """Add the columns that fit a pattern, apart from a pasted batch's predictions."""
        if self.table is None or "*" not in pattern:
            return [self._add_target(pattern, option)]
        pasted = prediction_columns(set(self.table.names))
        names = [name for name in self.table.names if name not in pasted]
        return [self._add_target(name, option) for name in find_columns(pattern, names, option)]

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


def _results_held(table: ResultsTable) -> pd.DataFrame:
    """Return (finished row, target): whether the row holds that result."""
    cells = table.read()
    return ~pd.DataFrame({x: table.notation.gaps(cells[x]) for x in table.targets}, dtype=bool)
