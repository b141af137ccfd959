"""How one column of inputs becomes a block of the scaled matrix."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from credent._data.columns.category import Category
from credent._data.columns.quantity import Quantity, quantity_kind
from credent._data.columns.skew import Unskewing
from credent._data.scaling import Scaling

Column = Quantity | Category


def learn_column(name: str, column: pd.Series, scaling: Scaling) -> Column:
    if kind := quantity_kind(column):
        return Quantity.learn(name, column, kind, scaling)
    return Category.learn(name, column, scaling)


def column_to_record(column: Column) -> dict[str, Any]:
    return {"kind": column.kind, **asdict(column)}


def column_from_record(record: dict[str, Any]) -> Column:
    if record["kind"] == Category.kind:
        return Category(**{name: value for name, value in record.items() if name != "kind"})
    unskewing = record["unskewing"]
    return Quantity(**{**record, "unskewing": unskewing and Unskewing(**unskewing)})
