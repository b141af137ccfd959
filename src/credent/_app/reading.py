"""A project's table, read under the Data page's form."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd

from credent._app import forms
from credent._app.projects import MODEL, Project
from credent._io.tables.dialect import Dialect
from credent._io.tables.kinds import infer_kind, read_column
from credent._io.tables.roles import reason_to_leave_out
from credent._io.tables.table import Table
from credent._io.tables.training import Training
from credent._options import FileOptions
from credent._workflow.requests import FitRequest
from credent._workflow.training import build_estimator, training_rows


@dataclass(frozen=True, eq=False)
class Reading:
    """`stated` is the saved form. A property raises if the form or the table is at fault."""

    path: Path
    stated: dict[str, str]

    @cached_property
    def table(self) -> Table:
        return Table(self.path, FileOptions(**forms.file_options(self.stated)))

    @cached_property
    def cells(self) -> pd.DataFrame:
        return self.table.read()

    @cached_property
    def dialect(self) -> Dialect:
        return Dialect.of(self.table, self.cells)

    @cached_property
    def form(self) -> dict[str, str]:
        """Until the user gives a column a role, the last suitable column is the target."""
        if any(f"role:{name}" in self.stated for name in self.table.names):
            return self.stated
        for name, cells in reversed(list(self.cells.items())):
            with suppress(ValueError):
                kind = infer_kind(self.table, cells)
                values = read_column(self.table, cells, kind)
                if kind != "date" and not reason_to_leave_out(values, kind):
                    return self.stated | {f"role:{name}": "target"}
        return self.stated

    @property
    def request(self) -> FitRequest:
        columns = forms.column_options(self.form, self.table.names)
        if not columns["target"]:
            raise ValueError("No column is the target. Give that role to the one to predict.")
        options = forms.model_options(self.form, columns["target"]) | forms.file_options(self.form)
        return FitRequest(self.path.name, out=Path(MODEL), **columns, **options)

    @cached_property
    def training(self) -> Training:
        # A new Table, since reading the rows adds to its notes.
        training = training_rows(Table(self.path, request := self.request), request)
        build_estimator(training, request)
        return training


def read(project: Project, form: dict[str, str] | None = None) -> Reading:
    """Read the table under the saved form, unless another is given."""
    state = project.state
    if state.table is None:
        raise ValueError("This campaign began without a table. Its results are under Campaign.")
    stated = state.forms.get("data", {}) if form is None else form
    return _read(project.folder / state.table, tuple(stated.items()))


@lru_cache(2)
def _read(path: Path, form: tuple[tuple[str, str], ...]) -> Reading:
    return Reading(path, dict(form))
