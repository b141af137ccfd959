"""A project's table, read as the command line would read it under the data page's form."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import pandas as pd

from credent._app import commands
from credent._app.projects import Project
from credent._cli.models import build_estimator
from credent._cli.options import ColumnOptions, FileOptions, ModelOptions
from credent._cli.training import load_training
from credent._io.tables.kinds import infer_kind, read_column
from credent._io.tables.roles import why_not_input
from credent._io.tables.source import Hints
from credent._io.tables.table import Table
from credent._io.tables.training import Training


@dataclass(frozen=True, eq=False)
class Reading:
    """Each property raises the command line's error, if there is one."""

    path: Path
    stated: dict[str, str]

    @cached_property
    def table(self) -> Table:
        return Table(self.path, Hints(**vars(self.file_options)))

    @cached_property
    def cells(self) -> pd.DataFrame:
        return self.table.read()

    @cached_property
    def form(self) -> dict[str, str]:
        """Until a column has a role, the last one that could be is the target."""
        if any(f"role:{name}" in self.stated for name in self.table.names):
            return self.stated
        for name, cells in reversed(list(self.cells.items())):
            with suppress(ValueError):
                kind = infer_kind(self.table, cells)
                if kind != "date" and not why_not_input(read_column(self.table, cells, kind), kind):
                    return self.stated | {f"role:{name}": "target"}
        return self.stated

    @property
    def file_options(self) -> FileOptions:
        return commands.file_options(self.stated)

    @property
    def options(self) -> tuple[ColumnOptions, ModelOptions, FileOptions]:
        columns = commands.column_options(self.form, self.table.names)
        if not columns.target:
            raise ValueError("No column is the target. Give that role to the one to predict.")
        return columns, commands.model_options(self.form, columns.target), self.file_options

    @cached_property
    def training(self) -> Training:
        training = load_training(self.path, *self.options)
        build_estimator(training, self.options[1])
        return training


def read(project: Project, form: dict[str, str] | None = None) -> Reading:
    """By the form as it stands, unless one is given."""
    state = project.state
    if state.table is None:
        raise ValueError("This campaign began without a table. Its results are under Campaign.")
    stated = state.forms.get("data", {}) if form is None else form
    return _read(project.folder / state.table, tuple(stated.items()))


@lru_cache(2)
def _read(path: Path, form: tuple[tuple[str, str], ...]) -> Reading:
    return Reading(path, dict(form))
