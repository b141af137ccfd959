"""Predictions for the results that the project's table lacks. They are never written into it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from credent._app.digits import Digits
from credent._app.reading import Reading
from credent._io.tables.table import Table
from credent._options import FileOptions

MAX_CELLS_SHOWN = 3000


class Filled(NamedTuple):
    """A target's cell: as it was `measured`, or else `predicted`, with its `interval`."""

    measured: str
    predicted: str = ""
    interval: str = ""


def holes(reading: Reading) -> pd.DataFrame:
    """Return whether each result is missing, for the rows that lack one and did not fail."""
    is_missing = reading.results[~reading.is_failed].eq("").astype(bool)
    return is_missing[is_missing.any(axis="columns")]


def rows_to_fill(reading: Reading, ids: Mapping[str, int]) -> pd.DataFrame:
    """Return the rows with holes, under the model's names for the columns, which `ids` has."""
    if not len(rows := holes(reading).index):
        raise ValueError("Every row has all its results, so there are no holes to fill.")
    cells = reading.cells.loc[rows].copy()
    cells[list(reading.results)] = reading.results.loc[rows]
    training = reading.training
    if (sides := training.fields.get("censored")) is not None:  # a run-out may be marked beside it
        is_above = pd.DataFrame(sides > 0, training.y.index, training.y.columns)
        for name, is_limit in is_above.reindex(rows, fill_value=False).items():
            is_plain = cells[name].str.match(r"[-+.\d]").astype(bool) & ~cells[name].str.endswith(
                "+"
            )
            cells[name] = cells[name].mask(is_limit & is_plain, ">" + cells[name])
    names = {reading.columns[id].name: name for name, id in ids.items() if id in reading.columns}
    return cells[[name for name in cells if name in names]].rename(columns=names)


def filled_rows(
    reading: Reading, output: Path, result: Mapping[str, Any]
) -> Iterator[tuple[int, list[Filled]]]:
    """Yield each row's id and its targets' cells, from the file that the prediction wrote."""
    targets = result["targets"]
    cells = next(Table(output, FileOptions(header=1, decimal=".")).blocks())
    cells = cells[: max(MAX_CELLS_SHOWN // max(len(targets), 1), 1)]
    for id, row in zip(result["rows"], cells.to_dict("records"), strict=False):
        yield id, [_filled(reading, row, *target) for target in targets.items()]


def _filled(reading: Reading, row: Mapping[str, str], name: str, id: int) -> Filled:
    digits = reading.digits(reading.columns[id]) if id in reading.columns else Digits()
    if measured := row.get(name, ""):
        return Filled(measured.replace(".", digits.decimal))
    mean, lower, upper = (
        float(row.get(f"{name}_{x}") or "nan") for x in ("mean", "lower", "upper")
    )
    return Filled("", digits.rounded(mean, upper - lower), digits.interval(lower, upper))
