"""A project's whole table as the workflow reads it, under the roles that the user has given."""

import hashlib
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from credent._app.digits import Digits
from credent._app.state.project import MODEL, Project
from credent._app.table.columns import INPUT_ROLES, LABEL_KINDS, Column
from credent._app.table.contents import TEXT, all_rows
from credent._app.table.sheet import Sheet
from credent._app.table.typed import number_in, split_list
from credent._app.wording import CHOICES, LABELS
from credent._io.tables.results_table import FAILED, PENDING
from credent._io.tables.table import Table
from credent._io.tables.training import Training
from credent._messages import BAD_INPUT, Fix, InputError, Option
from credent._options import FileOptions
from credent._workflow.requests import FitRequest
from credent._workflow.training import build_estimator, training_rows

SEED = 0  # stated, so that the equivalent command gives the same result
SINGLE_ROLES = ("group", "weight", "exposure")


class Reading:
    """It never changes, so that what follows from it is worked out once for each revision.

    rows: every row's fields, by id.
    cells: the cells of the rows and columns that are in use, by id and by the columns' names.
    """

    def __init__(self, project: Project, sheet: Sheet) -> None:
        self.settings, self.columns, self.missing = sheet.settings, sheet.columns, sheet.missing
        self.rules = {id: x.get("text", "") for id, x in sheet.records.all("rule").items()}
        self.derived = sheet.derived
        self.readers = {id: sheet.reader(column) for id, column in self.columns.items()}
        self.ids = {column.name: id for id, column in self.columns.items()}
        self.rows = all_rows(project.folder, sheet.records)
        used = [column for column in self.columns.values() if column.role != "ignore"]
        cells = self.cells_of(used)[self.field("excluded") == ""]
        self.cells = cells[cells.ne("").any(axis="columns")]

    def field(self, name: str) -> pd.Series:
        return self.rows[name] if name in self.rows else pd.Series("", self.rows.index, TEXT)

    def cells_of(self, columns: Iterable[Column]) -> pd.DataFrame:
        return pd.DataFrame({x.name: self.field(x.key) for x in columns}, self.rows.index)

    def digits(self, column: Column) -> Digits:
        return Digits(self.settings.decimal, bool(self.readers[column.id].is_percent))

    @property
    def targets(self) -> list[Column]:
        return [column for column in self.columns.values() if column.is_target]

    @property
    def exposure(self) -> Column | None:
        return next((x for x in self.columns.values() if x.role == "exposure"), None)

    @property
    def per_exposure(self) -> str:
        """What follows a target's name wherever it is shown as a rate."""
        return f" per unit of {self.exposure.name}" if self.exposure else ""

    @cached_property
    def notation(self) -> dict[str, Any]:
        order = self.settings.date_order or None
        return {"decimal": ".", "missing": self.missing, "date_order": order}

    @cached_property
    def table(self) -> Table:
        """A table with the project's notation, for the functions that parse a column."""
        return Table(pd.DataFrame({"cell": [""]}), FileOptions(**self.notation))

    @cached_property
    def is_failed(self) -> pd.Series:
        failed = pd.Series(False, self.cells.index)
        for column in self._numeric_targets:
            failed |= self.cells[column.name].str.lower().str.startswith(FAILED).astype(bool)
        return failed

    @cached_property
    def results(self) -> pd.DataFrame:
        """The targets' cells, with a blank wherever there is no result."""
        results = self.cells[[column.name for column in self.targets]].copy()
        for column in self._numeric_targets:
            cells = results[column.name]
            is_blank = self.table.notation.gaps(cells) | (cells.str.lower() == PENDING)
            results[column.name] = cells.mask(is_blank | self.is_failed, "")
        return results

    @cached_property
    def is_measured(self) -> pd.Series:
        return self.results.ne("").any(axis="columns").astype(bool)

    @cached_property
    def measured_targets(self) -> list[Column]:
        return [column for column in self.targets if self.results[column.name].ne("").any()]

    @cached_property
    def fit_request(self) -> FitRequest:
        if not self.targets:
            fix = Fix("Choose {} for the column to predict.", Option("target"))
            raise InputError("No column is the target.", fix)
        if not (targets := self.measured_targets):
            raise ValueError("There are no results yet. Type or paste some into the table.")
        unmeasured = [column.name for column in self.targets if column not in targets]
        cells = self.cells.copy()
        cells[list(self.results)] = self.results
        cells = cells[self.is_measured].drop(columns=unmeasured)
        inputs = [x for x in self.columns.values() if x.role in INPUT_ROLES]
        options = self.options(targets, [x for x in inputs if cells[x.name].ne("").any()])
        return FitRequest(cells, out=Path(MODEL), **options)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for revisions that would give the same fit."""
        request = self.fit_request
        options = [(x.name, value) for x, value in request.given() if x.name != "table"]
        digest = hashlib.sha256(repr([options, list(request.table)]).encode())
        digest.update(request.table.index.to_numpy().tobytes())
        for _, cells in request.table.items():
            digest.update("\n".join(cells.tolist()).encode())
        return digest.hexdigest()

    @property
    def training(self) -> Training:
        if isinstance(self._training, BaseException):
            raise self._training
        return self._training

    @property
    def training_if_any(self) -> Training | None:
        return None if isinstance(self._training, BaseException) else self._training

    def options(self, targets: list[Column], inputs: list[Column]) -> dict[str, Any]:
        """Return the options that a fit and a campaign's round share."""
        settings, options = self.settings, dict[str, Any]()
        for column in inputs:
            kind = "categorical" if column.kind == "ordered" else column.kind
            for name in (column.role, kind * (kind in LABEL_KINDS), column.effect):
                if name:
                    options.setdefault(name, []).append(column.name)
        options |= self._other_roles() | self._about_targets(targets) | self.notation
        stated = {name: getattr(settings, name) or None for name in ("noise", "likelihood")}
        return options | stated | {"effort": settings.effort or None, "seed": SEED}

    def number(self, column: Column, field: str) -> float | None:
        """Return the number in a column's field, or None if that is blank."""
        if (value := number_in(text := getattr(column, field))) is None and text:
            raise InputError(
                f"“{LABELS[field]}” of {column.name} is not a number.", column=column.name
            )
        return value

    def labels(self, column: Column) -> list[str]:
        """List the column's labels, the commonest first."""
        cells = self.table.notation.labels(self.field(column.key)[self.cells.index])
        return list(map(str, cells.value_counts().index))

    @cached_property
    def _training(self) -> Training | BaseException:
        try:
            training = training_rows(Table((request := self.fit_request).table, request), request)
            build_estimator(training, request)
        except BAD_INPUT as error:
            return error
        return training

    @property
    def _numeric_targets(self) -> list[Column]:
        """Elsewhere, "failed" may be the name of a class."""
        return [x for x in self.targets if self.readers[x.id].holds == "number" or x.order]

    def _about_targets(self, targets: list[Column]) -> dict[str, Any]:
        bounds = [(self.number(x, "floor"), self.number(x, "ceiling")) for x in targets]
        options: dict[str, Any] = {"target": [column.name for column in targets]}
        if any(end is not None for pair in bounds for end in pair):
            options["bounds"] = bounds
        for column in targets:
            if column.kind == "ordered":
                if not (order := split_list(column.order)):
                    text = f"List the grades of {column.name} under “{LABELS['order']}”."
                    raise InputError(text, column=column.name)
                options["ordered"] = order
            elif column.kind:
                options["task"] = "regression" if column.kind == "number" else "classification"
        return options

    def _other_roles(self) -> dict[str, Any]:
        def having(role: str) -> list[Column]:
            return [column for column in self.columns.values() if column.role == role]

        options: dict[str, Any] = {"error_column": [x.name for x in having("error_column")]}
        options["observed"] = [f"{x.name}={self._word_for_exact(x)}" for x in having("observed")]
        for role in SINGLE_ROLES:
            if len(columns := having(role)) > 1:
                text = f"Only one column can have the role “{CHOICES['role'][role]}”."
                raise InputError(text, column=columns[-1].name)
            options[role] = columns[0].name if columns else None
        return options

    def _word_for_exact(self, column: Column) -> str:
        """The user always says which mark is which, since 1 can mean either."""
        if not column.run_out:
            text = f"Say which value of {column.name} marks a run-out."
            raise InputError(text, column=column.name)
        with suppress(StopIteration):
            return next(label for label in self.labels(column) if label != column.run_out)
        raise InputError(f"{column.name} marks every row as a run-out.", column=column.name)


_latest: dict[tuple[Path, str, int], Reading] = {}
_lock = threading.Lock()


def read(project: Project, sheet: Sheet) -> Reading:
    """`sheet` must show committed records, since the result is kept for their revision."""
    key = project.folder, sheet.records.note("identity"), sheet.records.revision
    with _lock:
        if key not in _latest:
            reading = Reading(project, sheet)
            _latest.clear()
            _latest[key] = reading
        return _latest[key]
