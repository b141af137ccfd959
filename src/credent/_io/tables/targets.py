"""The target columns, the task that they imply, and what else is known of their values."""

from collections.abc import Sequence

import pandas as pd

from credent._io.tables import limits
from credent._io.tables.kinds import infer_kind, read_column
from credent._io.tables.names import list_names
from credent._io.tables.notation import PLUS_OR_MINUS, has_error
from credent._io.tables.outcomes import read_observed
from credent._io.tables.ranges import read_widths, upper_ends
from credent._io.tables.roles import holds_classes
from credent._io.tables.table import Table, list_rows


def read_targets(
    table: Table, cells: pd.DataFrame, task: str | None
) -> tuple[pd.DataFrame, pd.DataFrame | None, str]:
    """The targets of the rows that have any, their widths if any is a range, and the task.

    A range is read as its middle.
    """
    if cells.shape[1] > 1 and task == "classification":
        raise ValueError("Classification takes one --target. Fit a model for each.")
    first = cells.iloc[:, 0]
    if task is None and cells.shape[1] == 1 and holds_labels(table, first):
        task = "classification"
    if task != "classification":
        cure = " For classes, give one --target and --task classification."
        y = cells.apply(
            lambda column: read_column(table, upper_ends(table, column), "number", cure)
        )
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
    """The cells with 12 in place of a target's 12 ± 3; and the 3, or 0, for each target."""
    errors = pd.DataFrame(0.0, cells.index, list(targets))
    for name in targets:
        odd = table.notation.odd_cells(cells[name])
        marked = odd[odd.str.contains(PLUS_OR_MINUS)]
        if len(marked := marked[marked.map(has_error).astype(bool)]):
            parts = marked.str.split(PLUS_OR_MINUS, regex=True, expand=True).astype(marked.dtype)
            values, spreads = (parts[i].rename(name) for i in (0, 1))
            # In 12 ± 3% the sign may belong to both, or make the error a share of the value.
            if rows := list(marked.index[values.str.endswith("%") != spreads.str.endswith("%")]):
                raise ValueError(
                    f"Column {name!r} has a % on one side of ± in {list_rows(rows)}. "
                    "Write both in the same unit."
                )
            errors.loc[marked.index, name] = read_column(table, spreads, "number").abs()
            cells = cells.assign(**{name: values.combine_first(cells[name])})
    return cells, errors


def read_errors(table: Table, cells: pd.DataFrame, y: pd.DataFrame) -> pd.DataFrame:
    """The known sd of each measurement: a column per target, 0 where the target is missing."""
    if cells.shape[1] != y.shape[1]:
        raise ValueError("Give one --error-column for each target, in the same order.")
    errors = []
    for (name, column), (_, values) in zip(cells.items(), y.items(), strict=True):
        errors.append(read_column(table, column, "number").where(values.notna(), 0.0))
        if rows := list(y.index[~(errors[-1] >= 0)]):
            raise ValueError(
                f"--error-column {name!r} is missing or negative in {list_rows(rows)}. "
                "Give each measurement's standard deviation, or 0 to leave it to the learned noise."
            )
    return pd.concat(errors, axis="columns")


def read_censoring(
    table: Table, cells: pd.DataFrame, observed: Sequence[tuple[str, str | None]], y: pd.DataFrame
) -> pd.DataFrame:
    """−1, 0 or +1 for each value: from the targets' own `cells`, and from --observed.

    observed: each of its columns, with the word for an exact value if the user named it.
    """
    sides = pd.DataFrame({name: limits.sides(cells[name], y[name]) for name in y})
    if len(observed) not in (0, y.shape[1]):
        raise ValueError("Give one --observed for each target, in the same order.")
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
        raise ValueError("--ordered names a class twice. Name each once, from lowest to highest.")
    if unlisted := sorted(by_text.keys() - set(stated)):
        raise ValueError(
            f"--target {labels.name!r} has classes that --ordered lacks: {list_names(unlisted)}. "
            "List them all, from lowest to highest, with commas between."
        )
    classes = [by_text[text] for text in stated if text in by_text]
    return labels.astype(object).astype(pd.CategoricalDtype(classes, ordered=True))


def _regression(y: pd.DataFrame, inferred: bool) -> str:
    if inferred and y.shape[1] == 1 and y.iloc[:, 0].min() == y.iloc[:, 0].max():
        raise ValueError(
            f"--target {y.columns[0]!r} is {y.iloc[0, 0]:g} in every row: one class, or a "
            "constant. Add other rows, or give --task regression to fit it all the same."
        )
    return "regression"


def _read_classes(table: Table, cells: pd.Series) -> pd.Series:
    labels = table.notation.labels(cells).dropna()
    _check_filled(cells.name, labels)
    n_classes = labels.nunique()
    if n_classes == 1:
        raise ValueError(
            f"--target {cells.name!r} has one class, {labels.iloc[0]!r}. Add rows of another."
        )
    if n_classes > max(10, len(labels) / 2):
        raise ValueError(
            f"--target {cells.name!r} has {n_classes:,} labels in {len(labels):,} rows, such as "
            f"{labels.iloc[0]!r}: too many for classes. If they are measurements, leave only the "
            "number in each cell and give --task regression."
        )
    codes = labels.cat.categories
    # Codes stay numbers, so that class 10 sorts after class 9.
    return labels.astype(int) if codes.str.fullmatch("0|-?[1-9][0-9]{0,8}").all() else labels


def _check_filled(name: str, values: pd.Series) -> None:
    if values.isna().all():
        raise ValueError(f"--target {name!r} has no values. Fill it in, or name another column.")
