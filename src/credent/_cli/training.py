"""What `fit` and `evaluate` both start with: the training rows, and how they were taken."""

from pathlib import Path

from credent._cli import terminal
from credent._cli.options import ColumnOptions, FileOptions, ModelOptions
from credent._tables.source import Hints
from credent._tables.table import Table, list_rows
from credent._tables.training import Choices, Training, read_training


def load_training(
    path: Path,
    columns: ColumnOptions,
    settings: ModelOptions,
    reading: FileOptions,
    group: str | None = None,
) -> Training:
    for_values = settings.likelihood or settings.noise or columns.error_column
    if for_values and settings.task == "classification":
        raise ValueError("Classification takes no --likelihood, --noise or --error-column.")
    named = {role: names or () for role, names in vars(columns).items()}
    choices = Choices(**named, group=() if group is None else [group])
    table = Table(path, Hints(**vars(reading)))
    try:
        training = read_training(table, choices, "regression" if for_values else settings.task)
    except ValueError as error:
        # The cause may lie in how the file was read, such as from the wrong sheet.
        raise ValueError(" ".join([str(error), *table.notes])) from error
    if settings.likelihood == "lognormal" and (bad := (training.y <= 0).any(axis=1)).any():
        raise ValueError(
            f"The target is not above 0 in {list_rows(list(bad.index[bad]))}. "
            "Correct it, or leave out --likelihood lognormal."
        )
    return training


def describe(training: Training) -> None:
    terminal.show_table(("Column", "Taken as"), training.account.items())
    for note in training.notes:
        terminal.say(note)
    if training.set_aside:
        terminal.say("--use keeps a column that was set aside; --ignore sets one aside.")
    n_rows, n_inputs = training.X.shape
    size = f"{n_rows:,} rows of {n_inputs:,} input{'s' * (n_inputs > 1)}"
    terminal.say(f"Task: {training.task} (change with --task), on {size}.")
