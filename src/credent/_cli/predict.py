"""`credent predict`. It works a block of rows at a time, so a table can be of any length."""

import math
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from credent._checks import check_fraction
from credent._cli import terminal
from credent._cli.options import FileOptions
from credent._cli.outputs import check_outputs, save_table
from credent._cli.results import OUTSIDE, explained_columns, predict_columns
from credent._cli.saved import open_with_model
from credent._io.tables.names import find_column
from credent._io.tables.table import Table
from credent._io.tables.targets import read_errors
from credent._io.tables.typed import check_sheet_holds
from credent._io.tables.writing import join_results
from credent._types import Array


def run(
    model: Path,
    path: Path,
    reading: FileOptions,
    *,
    out: Path,
    level: float,
    above: list[float],
    errors: list[str],
    explains: bool,
    allowable: str | None,
) -> None:
    check_fraction("--level", level)
    shares = _read_shares(allowable)
    check_outputs({"--out": out}, inputs=[model, path])
    fit, reader = open_with_model(model, path, reading)
    if fit.problem.targets.scales is None and (above or errors or shares):
        raise ValueError(
            "This model predicts classes. Leave out --above, --allowable and --error-column."
        )
    table, targets = reader.table, fit.problem.targets.names
    limits = _limit_per_target(above, len(targets))
    errors = [find_column(name, table.names, "--error-column") for name in errors]
    if reader.lacks_exposure:
        raise ValueError(
            f"{path} lacks the exposure, {reader.lacks_exposure!r}. Add that column, with 1 in "
            "each row for a rate."
        )
    if out.suffix.lower() == ".xlsx":
        check_sheet_holds(table.count_rows())
    n_outside = 0

    def predicted_blocks() -> Iterator[pd.DataFrame]:
        nonlocal n_outside
        for cells in table.blocks():
            y_err = _known_errors(table, cells[errors], targets) if errors else None
            results = predict_columns(
                fit, reader, cells, level=level, above=limits, y_err=y_err, allowable=shares
            )
            if explains:
                results = results.join(explained_columns(fit, reader, cells))
            n_outside += results[OUTSIDE].sum()
            yield join_results(cells, table.notation, results)

    n_rows = save_table(out, predicted_blocks())
    terminal.note(reader.notes)
    terminal.say(f"Wrote {n_rows:,} rows to {out}.")
    if n_outside:
        terminal.say(
            f"Outside the training data's range: {n_outside:,} (see the column {OUTSIDE})."
        )


def _read_shares(text: str | None) -> list[float]:
    try:
        shares = [check_fraction("--allowable", float(x)) for x in text.split(",")] if text else []
    except ValueError:
        shares = []
    if text is not None and len(shares) != 2:
        raise ValueError(f"--allowable takes two shares, such as 0.9,0.95; got {text!r}.")
    return shares


def _limit_per_target(above: list[float], n_targets: int) -> list[float]:
    if len(above) not in (0, 1, n_targets) or not all(map(math.isfinite, above)):
        raise ValueError("--above takes one finite number, or one for each target in order.")
    return above * n_targets if len(above) == 1 else above


def _known_errors(table: Table, cells: pd.DataFrame, targets: list[str]) -> Array:
    every_row = pd.DataFrame(0.0, cells.index, targets)
    return read_errors(table, cells, every_row).to_numpy()
