"""From a table and the user's choices to inputs and targets, with an account of each column."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from credent._data.columns.molecule import are_smiles, needs_rdkit
from credent._io.tables import limits
from credent._io.tables.inputs import TableRecord
from credent._io.tables.kinds import infer_kind, read_column
from credent._io.tables.knowledge import read_descriptors, recognise, split_path
from credent._io.tables.names import find_column, loosely
from credent._io.tables.outcomes import split_word
from credent._io.tables.roles import predictions_among, why_not_input
from credent._io.tables.table import Table, list_rows
from credent._io.tables.targets import (
    in_stated_order,
    read_censoring,
    read_errors,
    read_targets,
    split_errors,
)
from credent._types import Array

LABELLED = ("categorical", "molecule", "formula", "descriptors")
INPUT_ROLES = ("use", *LABELLED, "rising", "falling")


@dataclass(frozen=True)
class Choices:
    """Columns by name or position, under the flag that named them."""

    target: Sequence[str]
    error_column: Sequence[str] = ()
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    categorical: Sequence[str] = ()
    molecule: Sequence[str] = ()
    formula: Sequence[str] = ()
    descriptors: Sequence[str] = ()
    rising: Sequence[str] = ()
    falling: Sequence[str] = ()
    group: Sequence[str] = ()
    observed: Sequence[str] = ()
    exposure: Sequence[str] = ()
    weight: Sequence[str] = ()

    def resolve(self, names: Sequence[str]) -> "Choices":
        """The same choices by exact name."""
        found = {
            role: [find_column(column, names, _flag(role)) for column in columns]
            for role, columns in vars(self).items()
        }
        clashes = [("target", role) for role in found if role not in ("target", "categorical")]
        clashes += combinations(("ignore", *LABELLED, "rising", "falling"), 2)
        for first, second in [*clashes, ("ignore", "use")]:
            for name in sorted({*found[first]} & {*found[second]}):
                raise ValueError(
                    f"Column {name!r} is under both {_flag(first)} and {_flag(second)}. Choose one."
                )
        if len(set(found["target"])) < len(found["target"]):
            raise ValueError("--target names the same column twice. Name each once.")
        return Choices(**found)

    @property
    def labelled(self) -> set[str]:
        return {name for role in LABELLED for name in getattr(self, role)}

    @property
    def wanted(self) -> set[str]:
        """As inputs, whatever they look like."""
        return {name for role in INPUT_ROLES for name in getattr(self, role)}


@dataclass
class Training:
    """X and y are indexed by row number. `account` says how each column was taken.

    fields: the further arguments of `fit`, such as y_err.
    columns, monotonic: the estimator's parameters of those names.
    """

    X: pd.DataFrame
    y: pd.DataFrame
    task: str
    record: TableRecord
    fields: dict[str, Array] = field(default_factory=dict)
    groups: pd.Series | None = None
    account: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)
    monotonic: dict[str, int] = field(default_factory=dict)

    @property
    def target(self) -> pd.Series | pd.DataFrame:
        """`y` as an estimator takes it."""
        return self.y.squeeze("columns")

    @property
    def set_aside(self) -> list[str]:
        """A sentence for each column that is not used."""
        return [
            f"Column {name!r} was {how}."
            for name, how in self.account.items()
            if how.startswith("set aside")
        ]


def read_training(
    table: Table, choices: Choices, task: str | None, order: Sequence[str] = ()
) -> Training:
    """`task` is "regression" or "classification", or None to infer it. `order` is the classes'."""
    observed = [split_word(argument, table.names) for argument in choices.observed]
    described = [split_path(argument, table.names) for argument in choices.descriptors]
    choices = replace(
        choices, observed=[x for x, _ in observed], descriptors=[x for x, _ in described]
    ).resolve(table.names)
    if set(choices.categorical) & set(choices.target):
        task = task or "classification"
    cells = table.read()
    cells, spreads = split_errors(table, cells, choices.target)
    y, widths, task = read_targets(table, cells[list(choices.target)], task)
    measured = [*y, *choices.error_column, *choices.observed, *choices.weight]
    record = TableRecord(table.names, measured, exposure=next(iter(choices.exposure), None))
    training = Training(pd.DataFrame(), y, task, record, notes=list(table.notes))
    if left_out := list(cells.index.difference(y.index)):
        training.notes.append(f"Left out {list_rows(left_out)}: no target.")
        cells = cells.loc[y.index]
    for name, values in y.items():
        kind = "category" if task == "classification" else "number"
        training.account[name] = f"target: {_describe(values, kind)}"
    if order:
        training.y = in_stated_order(table, y.iloc[:, 0], order).to_frame()
    _add_fields(training, table, cells, choices)
    if task == "regression":
        words = [(name, word) for name, (_, word) in zip(choices.observed, observed, strict=True)]
        _add_censoring(training, read_censoring(table, cells, words, y), widths, choices)
    if spreads.any(axis=None):
        training.fields["y_err"] = np.hypot(
            training.fields.get("y_err", 0), spreads.loc[y.index].to_numpy()
        )
        training.notes.append("Took what follows ± in a target as its standard deviation.")
    for name in choices.group:
        training.groups = _read_groups(table, cells[name])
        training.account[name] = f"groups: {training.groups.nunique():,}"
    training.account |= dict.fromkeys(choices.ignore, "set aside: --ignore")
    for name in choices.wanted & {*choices.group, *choices.exposure, *choices.weight}:
        del training.account[name]
    training.columns = {
        name: kind for kind in ("molecule", "formula") for name in getattr(choices, kind)
    }
    for name, (_, path) in zip(choices.descriptors, described, strict=True):
        training.columns[name] = read_descriptors(name, path)
    training.monotonic = dict.fromkeys(choices.rising, 1) | dict.fromkeys(choices.falling, -1)
    _add_inputs(training, table, cells.drop(columns=list(training.account)), choices)
    for name, values in [*training.X.items(), *y.items()]:
        case_counts = str(training.columns.get(name)) in ("molecule", "formula")
        training.notes += _remarks(cells[name], values) if name in cells and not case_counts else []
    training.record.note_notation(table, cells[cells.columns.intersection(training.X.columns)])
    training.account = {name: training.account[name] for name in table.names}
    return training


def _add_fields(training: Training, table: Table, cells: pd.DataFrame, choices: Choices) -> None:
    y, fields, account = training.y, training.fields, training.account
    if choices.error_column:
        fields["y_err"] = read_errors(table, cells[list(choices.error_column)], y).to_numpy()
        account |= dict.fromkeys(choices.error_column, "known error of the target")
    for argument, names, role in (
        ("exposure", choices.exposure, "exposure"),
        ("sample_weight", choices.weight, "weight"),
    ):
        for name in names:
            values = read_column(table, cells[name], "number")
            fields[argument], account[name] = (
                values.to_numpy(),
                f"{role}: {_describe(values, 'number')}",
            )


def _add_censoring(
    training: Training, sides: pd.DataFrame, widths: pd.DataFrame | None, choices: Choices
) -> None:
    if choices.observed or sides.any(axis=None):
        training.fields["censored"] = sides.to_numpy()
    elif widths is None:
        return
    training.account |= dict.fromkeys(choices.observed, "tells exact values from run-outs")
    for name, values in training.y.items():
        n_ranges = 0 if widths is None else (widths[name] > 0).sum()
        training.account[name] += f": {_count_sides(sides[name][values.notna()], n_ranges)}"
    if widths is None:
        return
    if rows := list(sides.index[((widths > 0) & (sides != 0)).any(axis="columns")]):
        raise ValueError(
            f"--observed marks a range as a run-out in {list_rows(rows)}. Give a run-out just the "
            "value that it is known to pass."
        )
    training.fields["y_width"] = widths.to_numpy()
    training.notes.append(
        "Took a range in a target as a value that lies somewhere in it. If the ranges are classes, "
        "give --ordered or --task classification."
    )


def _count_sides(sides: pd.Series, n_ranges: int = 0) -> str:
    exact, below, above = ((sides == side).sum() for side in (0, -1, 1))
    ranges = f"{n_ranges:,} in a range, " if n_ranges else ""
    return f"{exact - n_ranges:,} exact, {ranges}{below:,} below a limit, {above:,} above a limit"


def _add_inputs(training: Training, table: Table, cells: pd.DataFrame, choices: Choices) -> None:
    columns, kinds, reasons = {}, {}, {}
    predictions = predictions_among(set(table.names))
    for name, column in cells.items():
        kinds[name] = "category" if name in choices.labelled else infer_kind(table, column)
        cure = f" If the column is not {kinds[name]}s, give --categorical or --ignore {name!r}."
        columns[name] = read_column(table, column, kinds[name], cure)
        if kinds[name] == "category" and name not in choices.labelled:
            _recognise(training, columns[name])
        wanted = name in choices.wanted or name in training.columns
        wanted |= kinds[name] == "number" and limits.sides(column, columns[name]).any()
        reason = "Credent's output" if name in predictions else None
        if not wanted and (reason := reason or why_not_input(columns[name], kinds[name])):
            reasons[name] = reason
    if len(reasons) == len(columns):
        # With nothing else to go by, 1, 2, 3… is a day or a dose.
        reasons = {name: reason for name, reason in reasons.items() if reason != "a row number"}
    inputs = {name: values for name, values in columns.items() if name not in reasons}
    if not inputs:
        why = "".join(f" {name!r} is {reason}." for name, reason in list(reasons.items())[:10])
        raise ValueError(f"No column is left as an input.{why} Add one, or keep one with --use.")
    training.record.unvaried.update(
        {
            name: _only_label(table, cells[name])
            for name in reasons
            if reasons[name] in ("constant", "empty")
        }
    )
    training.account |= {name: f"set aside: {reason}" for name, reason in reasons.items()}
    training.account |= {
        name: _describe(values, kinds[name]) + _knowledge_of(training, name)
        for name, values in inputs.items()
    }
    training.columns = {x: "category" for x in inputs if kinds[x] == "category"} | training.columns
    for name in [name for name in inputs if kinds[name] == "number"]:
        if (sides := limits.sides(cells[name], inputs[name])).any():
            inputs[limits.flag_name(name)] = sides
            training.record.censored.append(name)
            training.account[name] += f": {_count_sides(sides[inputs[name].notna()])}"
    training.X = pd.DataFrame(inputs)


def _recognise(training: Training, labels: pd.Series) -> None:
    if labels.nunique(dropna=False) < 2:
        return
    if kind := recognise(labels):
        training.columns[labels.name] = kind
        training.notes.append(
            f"Took column {labels.name!r} for {kind}s (change with --categorical)."
        )
    elif are_smiles(labels):
        training.notes.append(needs_rdkit(labels.name))


def _knowledge_of(training: Training, name: str) -> str:
    if direction := training.monotonic.get(name):
        return f"; the target {'rises' if direction > 0 else 'falls'} with it"
    if isinstance(kind := training.columns.get(name), pd.DataFrame):
        return f", with {kind.shape[1]:,} descriptors"
    return f", as {kind}s" if kind else ""


def _only_label(table: Table, cells: pd.Series) -> str | None:
    return next(iter(table.notation.labels(cells[~table.notation.gaps(cells)])), None)


def _read_groups(table: Table, cells: pd.Series) -> pd.Series:
    groups = table.notation.labels(cells)
    if rows := list(groups.index[groups.isna()]):
        raise ValueError(f"--group {cells.name!r} is missing in {list_rows(rows)}. Fill it in.")
    return groups


def _describe(values: pd.Series, kind: str) -> str:
    if kind == "category":
        described = "1 category" if values.nunique() == 1 else f"{values.nunique():,} categories"
    elif kind == "duration":
        described = f"durations, {values.min()} to {values.max()}"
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
