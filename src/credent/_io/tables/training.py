"""From a table and its columns' roles to the arguments of `fit`, with a summary of each column."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from credent._data.columns.molecule import are_smiles, needs_rdkit
from credent._io.tables import limits
from credent._io.tables.column_roles import INPUT_ROLES, LABEL_ROLES, columns_in, with_exact_names
from credent._io.tables.descriptors import read_descriptors, recognise
from credent._io.tables.inputs import TableRecord
from credent._io.tables.kinds import infer_kind, read_column
from credent._io.tables.roles import LeftOut, prediction_columns, reason_to_leave_out
from credent._io.tables.run_outs import split_word
from credent._io.tables.summary import ColumnSummary, count_censored, describe, spelling_notes
from credent._io.tables.table import Table, list_rows
from credent._io.tables.targets import (
    in_stated_order,
    read_censoring,
    read_errors,
    read_targets,
    split_errors,
)
from credent._messages import Fix, InputError, Note, Option, as_note
from credent._options import ColumnOptions
from credent._types import Array


@dataclass
class Training:
    """The training rows. X and y are indexed by row number.

    fields: further arguments of an estimator's `fit`, such as y_err.
    summaries: how each of the table's columns was read.
    columns, monotonic: the estimator's parameters of those names.
    """

    X: pd.DataFrame
    y: pd.DataFrame
    task: str
    record: TableRecord
    fields: dict[str, Array] = field(default_factory=dict)
    groups: pd.Series | None = None
    summaries: dict[str, ColumnSummary] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)
    monotonic: dict[str, int] = field(default_factory=dict)

    @property
    def target(self) -> pd.Series | pd.DataFrame:
        """`y` as an estimator takes it: a Series, if there is one target."""
        return self.y.squeeze("columns")

    @property
    def left_out(self) -> list[str]:
        return [name for name, summary in self.summaries.items() if summary.role == "unused"]


def read_training(
    table: Table, roles: ColumnOptions, task: str | None = None, order: Sequence[str] = ()
) -> Training:
    """`task` is "regression" or "classification", or None to infer it. `order` is the classes'."""
    if not roles.target:
        raise InputError(
            "There is no target.", Fix("Name the column to predict in {}.", Option("target"))
        )
    roles = with_exact_names(roles, table.names)
    if set(roles.categorical) & set(roles.target):
        task = task or "classification"
    cells, inline_errors = split_errors(table, table.read(), roles.target)
    y, widths, task = read_targets(table, cells[list(roles.target)], task)
    measured = columns_in(roles, ("target", "error_column", "observed", "weight"), table.names)
    record = TableRecord(
        table.names, measured, list(table.options.missing), exposure=roles.exposure
    )
    training = Training(pd.DataFrame(), y, task, record, notes=list(table.notes))
    if unmeasured := list(cells.index.difference(y.index)):
        training.notes.append(Note(f"Left out {list_rows(unmeasured)}: no target."))
        cells = cells.loc[y.index]
    for name, values in y.items():
        kind = "category" if task == "classification" else "number"
        training.summaries[name] = ColumnSummary("target", f"target: {describe(values, kind)}")
    if order:
        training.y = in_stated_order(table, y.iloc[:, 0], order).to_frame()

    _add_row_fields(training, table, cells, roles)
    if task == "regression":
        observed = [split_word(text, table.names) for text in roles.observed]
        sides = read_censoring(table, cells, observed, y)
        _add_censoring(training, sides, widths, [name for name, _ in observed])
    if inline_errors.any(axis=None):
        errors = training.fields.get("y_err", 0), inline_errors.loc[y.index].to_numpy()
        training.fields["y_err"] = np.hypot(*errors)
        training.notes.append(
            Note("What follows ± in a target was read as its standard deviation.")
        )

    training.summaries |= dict.fromkeys(roles.ignore, ColumnSummary.unused(LeftOut.ON_REQUEST))
    # A group, an exposure or a weight can be an input as well.
    for name in {*columns_in(roles, INPUT_ROLES)} & {roles.group, roles.exposure, roles.weight}:
        del training.summaries[name]
    _add_stated_kinds(training, table, roles)
    _add_inputs(training, table, cells.drop(columns=list(training.summaries)), roles)
    for name, values in [*training.X.items(), *y.items()]:
        is_case_sensitive = str(training.columns.get(name)) in ("molecule", "formula")
        if name in cells and not is_case_sensitive:
            training.notes += spelling_notes(cells[name], values)
    record.remember_notation(table, cells[cells.columns.intersection(training.X.columns)])
    training.summaries = {name: training.summaries[name] for name in table.names}
    return training


def _add_row_fields(
    training: Training, table: Table, cells: pd.DataFrame, roles: ColumnOptions
) -> None:
    """Read the known errors, exposures, weights and groups."""
    fields, summaries = training.fields, training.summaries
    if roles.error_column:
        fields["y_err"] = read_errors(table, cells[list(roles.error_column)], training.y).to_numpy()
        summary = ColumnSummary("other", "known error of the target")
        summaries |= dict.fromkeys(roles.error_column, summary)
    for role, argument in (("exposure", "exposure"), ("weight", "sample_weight")):
        if name := getattr(roles, role):
            values = read_column(table, cells[name], "number")
            fields[argument] = values.to_numpy()
            summaries[name] = ColumnSummary("other", f"{role}: {describe(values, 'number')}")
    if roles.group:
        training.groups = _read_groups(table, cells[roles.group])
        summaries[roles.group] = ColumnSummary("other", f"groups: {training.groups.nunique():,}")


def _add_censoring(
    training: Training, sides: pd.DataFrame, widths: pd.DataFrame | None, observed: list[str]
) -> None:
    if observed or sides.any(axis=None):
        training.fields["censored"] = sides.to_numpy()
    elif widths is None:
        return
    summary = ColumnSummary("other", "tells exact values from run-outs")
    training.summaries |= dict.fromkeys(observed, summary)
    for name, values in training.y.items():
        n_ranges = 0 if widths is None else (widths[name] > 0).sum()
        counts = count_censored(sides[name][values.notna()], n_ranges)
        training.summaries[name] = training.summaries[name].with_detail(counts)
    if widths is None:
        return
    if rows := list(sides.index[((widths > 0) & (sides != 0)).any(axis="columns")]):
        raise InputError(
            f"A range is marked as a run-out in {list_rows(rows)}. Give a run-out just the value "
            "that it is known to pass.",
            row=rows[0],
        )
    training.fields["y_width"] = widths.to_numpy()
    fix = Fix(
        "If the ranges are classes, use {} or set {}.",
        Option("ordered"),
        Option("task", "classification"),
    )
    training.notes.append(Note("A range in a target was read as a value somewhere within it.", fix))


def _add_stated_kinds(training: Training, table: Table, roles: ColumnOptions) -> None:
    training.columns = dict.fromkeys(roles.molecule, "molecule")
    training.columns |= dict.fromkeys(roles.formula, "formula")
    for name, source in dict(roles.descriptors).items():
        training.columns[name], notes = read_descriptors(name, source, table.options)
        training.notes += notes
    training.monotonic = dict.fromkeys(roles.rising, 1) | dict.fromkeys(roles.falling, -1)


def _add_inputs(
    training: Training, table: Table, cells: pd.DataFrame, roles: ColumnOptions
) -> None:
    columns, kinds, reasons = {}, {}, dict[str, LeftOut]()
    labelled, requested = columns_in(roles, LABEL_ROLES), columns_in(roles, INPUT_ROLES)
    predictions = prediction_columns(set(table.names))
    for name, column in cells.items():
        kinds[name] = "category" if name in labelled else infer_kind(table, column)
        fix = Fix(
            "If the column does not hold {}s, set {} or {}.",
            kinds[name],
            Option("categorical", name),
            Option("ignore", name),
        )
        columns[name] = read_column(table, column, kinds[name], fix)
        if kinds[name] == "category" and name not in labelled:
            _recognise(training, columns[name])
        wanted = name in requested or name in training.columns
        wanted |= kinds[name] == "number" and limits.sides(column, columns[name]).any()
        reason = LeftOut.PREDICTION if name in predictions else None
        if not wanted and (reason := reason or reason_to_leave_out(columns[name], kinds[name])):
            reasons[name] = reason
    if len(reasons) == len(columns):
        # With nothing else to go by, 1, 2, 3… is a day or a dose.
        reasons = {name: reason for name, reason in reasons.items() if reason != LeftOut.ROW_NUMBER}
    inputs = {name: values for name, values in columns.items() if name not in reasons}
    if not inputs:
        why = "".join(f" {name!r} is {reason}." for name, reason in list(reasons.items())[:10])
        fix = Fix("Add one, or keep one with {}.", Option("use"))
        raise InputError(f"No column is left as an input.{why}", fix)
    for name, reason in reasons.items():
        training.summaries[name] = ColumnSummary.unused(reason)
        if reason in (LeftOut.CONSTANT, LeftOut.EMPTY):
            training.record.unvaried[name] = _only_label(table, cells[name])
    for name, values in inputs.items():
        text = describe(values, kinds[name]) + _stated_about(training, name)
        training.summaries[name] = ColumnSummary("input", text)
    training.columns = {x: "category" for x in inputs if kinds[x] == "category"} | training.columns
    for name in [name for name in inputs if kinds[name] == "number"]:
        if (sides := limits.sides(cells[name], inputs[name])).any():
            inputs[limits.flag_name(name)] = sides
            training.record.censored.append(name)
            counts = count_censored(sides[inputs[name].notna()])
            training.summaries[name] = training.summaries[name].with_detail(counts)
    training.X = pd.DataFrame(inputs)


def _recognise(training: Training, labels: pd.Series) -> None:
    if labels.nunique(dropna=False) < 2:
        return
    if kind := recognise(labels):
        training.columns[labels.name] = kind
        fix = Fix("If they are mere labels, set {}.", Option("categorical", labels.name))
        training.notes.append(Note(f"Column {labels.name!r} was read as {kind}s.", fix))
    elif are_smiles(labels):
        training.notes.append(as_note(needs_rdkit(labels.name)))


def _stated_about(training: Training, name: str) -> str:
    if direction := training.monotonic.get(name):
        if training.task == "classification":
            return f"; {'higher' if direction > 0 else 'lower'} classes grow likelier with it"
        return f"; the target {'increases' if direction > 0 else 'decreases'} with it"
    if isinstance(kind := training.columns.get(name), pd.DataFrame):
        return f", with {kind.shape[1]:,} descriptors"
    return f", as {kind}s" if kind else ""


def _only_label(table: Table, cells: pd.Series) -> str | None:
    return next(iter(table.notation.labels(cells[~table.notation.gaps(cells)])), None)


def _read_groups(table: Table, cells: pd.Series) -> pd.Series:
    groups = table.notation.labels(cells)
    if rows := list(groups.index[groups.isna()]):
        text = f"The group {cells.name!r} is missing in {list_rows(rows)}. Fill it in."
        raise InputError(text, row=rows[0], column=cells.name)
    return groups
