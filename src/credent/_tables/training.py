"""From a table and the user's choices to inputs and targets, with an account of each column."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from credent._tables.kinds import infer_kind, read_column
from credent._tables.names import find_column, loosely
from credent._tables.roles import why_not_input
from credent._tables.table import Table, list_rows
from credent._tables.targets import read_errors, read_targets
from credent._types import Array


@dataclass(frozen=True)
class Choices:
    """Columns by name or position, under the flag that named them."""

    target: Sequence[str]
    error_column: Sequence[str] = ()
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    categorical: Sequence[str] = ()
    group: Sequence[str] = ()

    def resolve(self, names: Sequence[str]) -> "Choices":
        """The same choices by exact name."""
        found = {
            role: [find_column(column, names, _flag(role)) for column in columns]
            for role, columns in vars(self).items()
        }
        clashes = [("target", role) for role in ("error_column", "ignore", "use", "group")]
        for first, second in [*clashes, ("ignore", "use"), ("ignore", "categorical")]:
            for name in sorted({*found[first]} & {*found[second]}):
                raise ValueError(
                    f"Column {name!r} is under both {_flag(first)} and {_flag(second)}. Choose one."
                )
        if len(set(found["target"])) < len(found["target"]):
            raise ValueError("--target names the same column twice. Name each once.")
        return Choices(**found)


@dataclass
class Training:
    """X, y and errors are indexed by row number. `account` says how each column was taken."""

    X: pd.DataFrame
    y: pd.DataFrame
    task: str
    errors: pd.DataFrame | None = None
    groups: pd.Series | None = None
    account: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def target(self) -> pd.Series | pd.DataFrame:
        """`y` as an estimator takes it."""
        return self.y.squeeze("columns")

    @property
    def y_err(self) -> dict[str, Array]:
        """The argument for known errors, which classifiers do not take."""
        return {} if self.errors is None else {"y_err": self.errors.squeeze("columns").to_numpy()}

    @property
    def set_aside(self) -> list[str]:
        """A sentence for each column that is not used."""
        return [
            f"Column {name!r} was {how}."
            for name, how in self.account.items()
            if how.startswith("set aside")
        ]

    @property
    def measured(self) -> list[str]:
        """The columns that only a finished experiment fills in."""
        return [*self.y, *([] if self.errors is None else self.errors)]


def read_training(table: Table, choices: Choices, task: str | None) -> Training:
    """`task` is "regression" or "classification", or None to infer it."""
    choices = choices.resolve(table.names)
    if set(choices.categorical) & set(choices.target):
        task = task or "classification"
    cells = table.read()
    y, task = read_targets(table, cells[list(choices.target)], task)
    training = Training(pd.DataFrame(), y, task, notes=list(table.notes))
    if left_out := list(cells.index.difference(y.index)):
        training.notes.append(f"Left out {list_rows(left_out)}: no target.")
        cells = cells.loc[y.index]
    for name, values in y.items():
        kind = "category" if task == "classification" else "number"
        training.account[name] = f"target: {_describe(values, kind)}"
    if choices.error_column:
        training.errors = read_errors(table, cells[list(choices.error_column)], y)
        training.account |= dict.fromkeys(choices.error_column, "known error of the target")
    for name in choices.group:
        training.groups = _read_groups(table, cells[name])
        training.account[name] = f"groups: {training.groups.nunique():,}"
    training.account |= dict.fromkeys(choices.ignore, "set aside: --ignore")
    for name in {*choices.use, *choices.categorical} & {*choices.group}:
        del training.account[name]
    _add_inputs(training, table, cells.drop(columns=list(training.account)), choices)
    for name, values in [*training.X.items(), *y.items()]:
        training.notes += _remarks(cells[name], values)
    training.account = {name: training.account[name] for name in table.names}
    return training


def _add_inputs(training: Training, table: Table, cells: pd.DataFrame, choices: Choices) -> None:
    columns, kinds, reasons = {}, {}, {}
    for name, column in cells.items():
        kinds[name] = "category" if name in choices.categorical else infer_kind(table, column)
        cure = f" If the column is not {kinds[name]}s, give --categorical or --ignore {name!r}."
        columns[name] = read_column(table, column, kinds[name], cure)
        wanted = name in choices.use or name in choices.categorical
        if not wanted and (reason := why_not_input(columns[name], kinds[name])):
            reasons[name] = reason
    if len(reasons) == len(columns):
        # With nothing else to go by, 1, 2, 3… is a day or a dose.
        reasons = {name: reason for name, reason in reasons.items() if reason != "a row number"}
    inputs = {name: values for name, values in columns.items() if name not in reasons}
    if not inputs:
        why = "".join(f" {name!r} is {reason}." for name, reason in list(reasons.items())[:10])
        raise ValueError(f"No column is left as an input.{why} Add one, or keep one with --use.")
    training.X = pd.DataFrame(inputs)
    training.account |= {name: f"set aside: {reason}" for name, reason in reasons.items()}
    training.account |= {name: _describe(values, kinds[name]) for name, values in inputs.items()}


def _read_groups(table: Table, cells: pd.Series) -> pd.Series:
    groups = table.notation.labels(cells)
    if rows := list(groups.index[groups.isna()]):
        raise ValueError(f"--group {cells.name!r} is missing in {list_rows(rows)}. Fill it in.")
    return groups


def _describe(values: pd.Series, kind: str) -> str:
    if kind == "category":
        described = "1 category" if values.nunique() == 1 else f"{values.nunique():,} categories"
    elif kind == "date":
        described = f"dates, {values.min().date()} to {values.max().date()}"
    else:
        described = f"numbers, {values.min():.6g} to {values.max():.6g}"
    gaps = values.isna().sum()
    return f"{described}, {gaps:,} missing" if gaps else described


def _remarks(cells: pd.Series, values: pd.Series) -> list[str]:
    name = cells.name
    if not isinstance(values.dtype, pd.CategoricalDtype):
        percentages = cells.str.endswith("%").any()
        return [f"Column {name!r} holds percentages: 12% is 0.12."] if percentages else []
    # Labels that may be one, typed two ways, are not merged: Co is not CO.
    first: dict[str, str] = {}
    for label in values.cat.categories:
        if (twin := first.setdefault(loosely(str(label)).rstrip("."), label)) != label:
            return [f"Column {name!r} has both {twin!r} and {label!r}, which count as different."]
    return []


def _flag(role: str) -> str:
    return "--" + role.replace("_", "-")
