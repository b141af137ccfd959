"""The target columns, the task that they imply, and what else is known of their values."""

from collections.abc import Sequence

import pandas as pd

from credent._io.tables import limits
from credent._io.tables.kinds import infer_kind, read_column
from credent._io.tables.names import list_names
from credent._io.tables.notation import PLUS_OR_MINUS, has_error
from credent._io.tables.ranges import read_widths, upper_ends
from credent._io.tables.roles import holds_classes
from credent._io.tables.run_outs import read_observed
from credent._io.tables.table import Table, list_rows
from credent._messages import Fix, InputError, Option


def read_targets(
    table: Table, cells: pd.DataFrame, task: str | None
) -> tuple[pd.DataFrame, pd.DataFrame | None, str]:
    """Return the targets, the widths of their ranges if there are any, and the task.

    Rows without any target are dropped. A range is read as its midpoint.
    """
    if cells.shape[1] > 1 and task == "classification":
        raise InputError(
            "Classification takes one target.",
            Fix("Name one column in {}, and fit a model for each.", Option("target")),
        )
    first = cells.iloc[:, 0]
    if task is None and cells.shape[1] == 1 and holds_labels(table, first):
        task = "classification"
    if task != "classification":
        fix = Fix("For classes, choose one target and set {}.", Option("task", "classification"))
        y = cells.apply(lambda column: read_column(table, upper_ends(table, column), "number", fix))
        for name, values in y.items():
            _check_filled(name, values)
        y = y.dropna(how="all")
        widths = y.apply(lambda upper: read_widths(table, cells.loc[y.index, upper.name], upper))
        if widths.any(axis=None):
            return y - widths / 2, widths, "regression"
        has_limits = limits.sides(first[y.index], y.iloc[:, 0]).any()
        if task or y.shape[1] > 1 or has_limits or not holds_classes(y.iloc[:, 0]):
            return y, None, _regression(y, inferred=task is None)
        first = first[y.index]
    return _read_classes(table, first).to_frame(), None, "classification"


def holds_labels(table: Table, cells: pd.Series) -> bool:
    return infer_kind(table, upper_ends(table, cells)) == "category"


def split_errors(
    table: Table, cells: pd.DataFrame, targets: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split a target's 12 ± 3. Return the cells with 12 in its place, and the errors (or 0)."""
    errors = pd.DataFrame(0.0, cells.index, list(targets))
    for name in targets:
        irregular = table.notation.irregular_cells(cells[name])
        marked = irregular[irregular.str.contains(PLUS_OR_MINUS)]
        if len(marked := marked[marked.map(has_error).astype(bool)]):
            parts = marked.str.split(PLUS_OR_MINUS, regex=True, expand=True).astype(marked.dtype)
            values, spreads = (parts[i].rename(name) for i in (0, 1))
            # In 12 ± 3% the sign may belong to both, or make the error a share of the value.
            if rows := list(marked.index[values.str.endswith("%") != spreads.str.endswith("%")]):
                raise InputError(
                    f"Column {name!r} has a % on one side of ± in {list_rows(rows)}. "
                    "Write both in the same unit.",
                    row=rows[0],
                    column=name,
                )
            errors.loc[marked.index, name] = read_column(table, spreads, "number").abs()
            cells = cells.assign(**{name: values.combine_first(cells[name])})
    return cells, errors


def read_errors(table: Table, cells: pd.DataFrame, y: pd.DataFrame) -> pd.DataFrame:
    """Read each measurement's known sd: a column per target, 0 where that is missing."""
    if cells.shape[1] != y.shape[1]:
        raise one_per_target("error_column", cells.shape[1], y.shape[1])
    errors = []
    for (name, column), (_, values) in zip(cells.items(), y.items(), strict=True):
        errors.append(read_column(table, column, "number").where(values.notna(), 0.0))
        if rows := list(y.index[~(errors[-1] >= 0)]):
            raise InputError(
                f"The known error {name!r} is missing or negative in {list_rows(rows)}. "
                "Give each measurement's standard deviation, or 0 to have its noise learned.",
                row=rows[0],
                column=name,
            )
    return pd.concat(errors, axis="columns")


def read_censoring(
    table: Table, cells: pd.DataFrame, observed: Sequence[tuple[str, str | None]], y: pd.DataFrame
) -> pd.DataFrame:
    """Return −1, 0 or +1 for each value, from the targets' own cells and the run-out columns.

    observed: each run-out column, with the word for an exact value if the user named it.
    """
    sides = pd.DataFrame({name: limits.sides(cells[name], y[name]) for name in y})
    if len(observed) not in (0, y.shape[1]):
        raise one_per_target("observed", len(observed), y.shape[1])
    for (name, word), target in zip(observed, y, strict=False):
        is_exact = read_observed(table, cells[name][y[target].notna()], word)
        ran_out = ~is_exact.reindex(y.index, fill_value=True)
        sides[target] = sides[target].mask(ran_out & sides[target].eq(0), 1)
    return sides


def in_stated_order(table: Table, labels: pd.Series, order: Sequence[str]) -> pd.Series:
    """The classes as an ordered Categorical."""
    stated = table.notation.labels(pd.Series(order, dtype="string[pyarrow]")).astype(object)
    by_text = {str(label): label for label in labels.unique()}
    if stated.duplicated().any():
        raise InputError(
            "The order of the classes names a class twice.",
            Fix("Name each once in {}, from lowest to highest.", Option("ordered")),
        )
    if unlisted := sorted(by_text.keys() - set(stated)):
        raise InputError(
            f"Target {labels.name!r} has classes that the order lacks: {list_names(unlisted)}.",
            Fix("List them all in {}, from lowest to highest.", Option("ordered")),
        )
    classes = [by_text[text] for text in stated if text in by_text]
    return labels.astype(object).astype(pd.CategoricalDtype(classes, ordered=True))


def one_per_target(option: str, n_given: int, n_targets: int) -> InputError:
    return InputError(
        f"The number of targets is {n_targets}, not {n_given}.",
        Fix("Give {} once for each target, in the same order.", Option(option)),
    )


def _regression(y: pd.DataFrame, inferred: bool) -> str:
    if inferred and y.shape[1] == 1 and y.iloc[:, 0].min() == y.iloc[:, 0].max():
        raise InputError(
            f"Target {y.columns[0]!r} is {y.iloc[0, 0]:g} in every row: one class, or a constant.",
            Fix("Add other rows, or set {} to fit it all the same.", Option("task", "regression")),
        )
    return "regression"


def _read_classes(table: Table, cells: pd.Series) -> pd.Series:
    labels = table.notation.labels(cells).dropna()
    _check_filled(cells.name, labels)
    n_classes = labels.nunique()
    if n_classes == 1:
        raise ValueError(
            f"Target {cells.name!r} has one class, {labels.iloc[0]!r}. Add rows of another."
        )
    if n_classes > max(10, len(labels) / 2):
        raise InputError(
            f"Target {cells.name!r} has {n_classes:,} labels in {len(labels):,} rows, such as "
            f"{labels.iloc[0]!r}: too many for classes.",
            Fix(
                "If they are measurements, leave only the number in each cell and set {}.",
                Option("task", "regression"),
            ),
        )
    codes = labels.cat.categories
    # Codes stay numbers, so that class 10 sorts after class 9.
    return labels.astype(int) if codes.str.fullmatch("0|-?[1-9][0-9]{0,8}").all() else labels


def _check_filled(name: str, values: pd.Series) -> None:
    if values.isna().all():
        raise ValueError(f"Target {name!r} has no values. Fill it in, or name another column.")
