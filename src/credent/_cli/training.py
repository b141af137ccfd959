"""What `fit`, `evaluate` and `next` start with: the training rows, and how they were taken."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from credent._cli import terminal
from credent._cli.options import ColumnOptions, FileOptions, ModelOptions
from credent._data.frames import RowError
from credent._io.tables.source import Hints
from credent._io.tables.table import Table, list_rows
from credent._io.tables.training import Choices, Training, read_training


def load_training(
    path: Path,
    columns: ColumnOptions,
    settings: ModelOptions,
    reading: FileOptions,
) -> Training:
    return take_training(Table(path, Hints(**vars(reading))), columns, settings)


def take_training(table: Table, columns: ColumnOptions, settings: ModelOptions) -> Training:
    value_flags = {
        "--likelihood": settings.likelihood not in (None, "auto"),
        "--noise": settings.noise,
        "--bounds": settings.bounds,
        "--error-column": columns.error_column,
        "--observed": columns.observed,
        "--exposure": columns.exposure,
    }
    task = "classification" if settings.ordered else settings.task
    if settings.ordered and settings.task == "regression":
        raise ValueError("--ordered is for classes. Leave it out, or leave out --task regression.")
    if given := [flag for flag, value in value_flags.items() if value]:
        if task == "classification":
            raise ValueError(f"Classification takes no {' or '.join(given)}.")
        task = "regression"
    roles = vars(columns)
    choices = Choices(**{role: [x] if isinstance(x, str) else x or () for role, x in roles.items()})
    order = next(csv.reader([settings.ordered or ""], skipinitialspace=True), [])
    try:
        return read_training(table, choices, task, order)
    except ValueError as error:
        # The cause may lie in how the file was read, such as from the wrong sheet.
        raise ValueError(" ".join([str(error), *table.notes])) from error


@contextmanager
def numbered_as(rows: pd.Index) -> Iterator[None]:
    """Have an error name these row numbers of a file, in place of positions."""
    try:
        yield
    except RowError as error:
        places = list_rows(list(rows[error.rows]))
        raise ValueError(f"{error.fault} in {places}. {error.cure}") from error


def describe(training: Training, with_hints: bool = True) -> None:
    terminal.show_table(("Column", "Taken as"), training.account.items())
    for note in training.notes:
        terminal.say(note)
    if not with_hints:
        return
    if training.set_aside:
        terminal.say("--use keeps a column that was set aside; --ignore sets one aside.")
    n_rows, n_inputs = training.X.shape
    size = f"{n_rows:,} rows of {n_inputs:,} input{'s' * (n_inputs > 1)}"
    terminal.say(f"Task: {training.task} (change with --task), on {size}.")
