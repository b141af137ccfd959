"""The results that a table of rows to predict already holds."""

from collections.abc import Mapping

import pandas as pd

from credent._data.observations import Observations
from credent._io.tables import limits
from credent._io.tables.kinds import read_column
from credent._io.tables.ranges import read_widths, upper_ends
from credent._io.tables.results_table import FAILED, PENDING
from credent._io.tables.table import Table
from credent._io.tables.targets import split_errors
from credent._messages import Fix, Option


def read_known_cells(
    table: Table, cells: pd.DataFrame, columns: Mapping[str, str], targets: list[str]
) -> Observations:
    """Read results as a fit does, with limits, ranges and ±. `columns` is by target."""
    cells, errors = split_errors(table, cells, list(columns.values()))
    fix = Fix("Correct it, or leave the column out of {}.", Option("known"))
    values, sides, widths, sds = {}, {}, {}, {}
    for target, name in columns.items():
        words = cells[name].str.lower()
        column = cells[name].mask(words.str.startswith(FAILED) | (words == PENDING), "")
        upper = read_column(table, upper_ends(table, column), "number", fix)
        widths[target] = read_widths(table, column, upper)
        values[target], sds[target] = upper - widths[target] / 2, errors[name]
        sides[target] = limits.sides(column, upper)
    y, *others = (pd.DataFrame(x).reindex(columns=targets) for x in (values, sides, sds, widths))
    censored, y_err, y_width = (x.fillna(0).to_numpy(dtype=float) for x in others)
    return Observations(
        targets,
        False,
        y.to_numpy(dtype=float),
        censored,
        y_err if y_err.any() else None,
        widths=y_width,
    )
