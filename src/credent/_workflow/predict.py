"""Predicting the rows of a table, a block at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from credent._io.outputs import check_outputs, save_table
from credent._io.tables.known import read_known_cells
from credent._io.tables.names import find_columns, find_targets
from credent._io.tables.targets import one_per_target, read_errors
from credent._io.tables.typed import check_sheet_holds
from credent._io.tables.writing import join_results, with_decimal_points
from credent._messages import Fix, InputError, Note, Option, as_keyword, reworded
from credent._workflow.compute import computing
from credent._workflow.goals import intersection
from credent._workflow.interface import public_function
from credent._workflow.predictions import OUTSIDE, TablePredictor
from credent._workflow.requests import PredictRequest

OPTIONS_FOR_VALUES = ("above", "allowable", "error_column", "known", "limits")

Block = tuple[pd.DataFrame, pd.DataFrame]  # some rows' cells, and their predictions


class WrittenPredictions(NamedTuple):
    n_rows: int
    n_outside_range: int
    notes: list[Note]


@public_function(PredictRequest)
def predict(request: PredictRequest) -> pd.DataFrame:
    """Add predictions and their uncertainty to every row of a table, as `credent predict` does.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    data frame
        The table's own columns, and for each target `T` the columns `T_mean`, `T_median`, `T_std`,
        `T_model_std`, `T_noise_std`, `T_lower` and `T_upper`; or for classes `T_predicted` and
        `T_p_CLASS`. `outside_range` and `novelty` flag extrapolation, and `limits` adds
        `p_in_limits`. A data frame keeps its index.
        `attrs["notes"]` says what was unusual about the table.

    Examples
    --------
    >>> import credent
    >>> import pandas as pd
    >>> runs = credent.Space({"heat": (100, 200)}).sample(20)
    >>> runs["yield"] = 80 - (runs["heat"] - 160) ** 2 / 100
    >>> model = credent.fit(runs, target="yield", effort=0.1, seed=0)
    >>> rows = credent.predict(model, pd.DataFrame({"heat": [160, 250]}), level=0.9)
    >>> round(rows["yield_mean"][0]), rows["outside_range"].tolist()
    (80, [False, True])
    """
    predictor = _open(request)
    blocks = list(_predicted_blocks(request, predictor))
    if request.out is not None:
        _write(request, predictor, blocks)
    cells, results = (pd.concat(parts) for parts in zip(*blocks, strict=True))
    rows = join_results(predictor.own_columns(cells), results)
    is_frame = isinstance(request.table, pd.DataFrame)
    rows.index = request.table.index if is_frame else pd.RangeIndex(len(rows))
    rows.attrs = {"notes": [reworded(note, as_keyword) for note in predictor.reader.notes]}
    return rows


def run_predict(request: PredictRequest) -> WrittenPredictions:
    """Write the predictions to `request.out` without keeping them, so any number of rows fit."""
    predictor = _open(request)
    return _write(request, predictor, _predicted_blocks(request, predictor))


def _open(request: PredictRequest) -> TablePredictor:
    check_outputs({"out": request.out}, request.input_files())
    predictor = TablePredictor(request, request.table)
    targets = predictor.fit.problem.targets
    for_values = [name for name in OPTIONS_FOR_VALUES if getattr(request, name)]
    if targets.scales is None and for_values:
        fixes = (Fix("Leave out {}.", Option(name)) for name in for_values)
        raise InputError("This model predicts classes.", *fixes)
    if request.known and request.explain:
        raise InputError(
            "Contributions explain a prediction from the inputs alone, not one from known results.",
            Fix("Leave out {} or {}.", Option("explain"), Option("known")),
        )
    if len(request.above) not in (0, 1, len(targets.names)):
        raise one_per_target("above", len(request.above), len(targets.names))
    if exposure := predictor.reader.absent_exposure:
        raise InputError(
            f"{predictor.table.name} lacks the exposure, {exposure!r}. Add that column, with 1 in "
            "each row for a rate.",
            column=exposure,
        )
    if request.out is not None and request.out.suffix.lower() == ".xlsx":
        check_sheet_holds(predictor.table.count_rows())
    return predictor


def _predicted_blocks(request: PredictRequest, predictor: TablePredictor) -> Iterator[Block]:
    table, targets = predictor.table, predictor.fit.problem.targets.names
    above = request.above * len(targets) if len(request.above) == 1 else request.above
    errors = [
        x for name in request.error_column for x in find_columns(name, table.names, "error_column")
    ]
    known = predictor.reader.known_columns(request.known, targets)
    limits = intersection(
        (name, ends)
        for wanted, ends in dict(request.limits).items()
        for name in find_targets(wanted, targets, "limits")
    )
    with computing(request.jobs):
        for cells in table.blocks():
            y_err = None
            if errors:
                every_row = pd.DataFrame(0.0, cells.index, targets)
                y_err = read_errors(table, cells[errors], every_row).to_numpy()
            results = predictor.predict(
                cells,
                level=request.level,
                above=above,
                y_err=y_err,
                allowable=request.allowable,
                known=read_known_cells(table, cells, known, targets) if known else None,
                limits=limits,
            )
            yield cells, results.join(predictor.explain(cells)) if request.explain else results


def _write(
    request: PredictRequest, predictor: TablePredictor, blocks: Iterable[Block]
) -> WrittenPredictions:
    n_outside = 0

    def joined() -> Iterator[pd.DataFrame]:
        nonlocal n_outside
        for cells, results in blocks:
            n_outside += int(results[OUTSIDE].sum())
            yield join_results(with_decimal_points(cells, predictor.table.notation), results)

    assert request.out is not None
    n_rows = save_table(request.out, joined())
    return WrittenPredictions(n_rows, n_outside, predictor.reader.notes)
