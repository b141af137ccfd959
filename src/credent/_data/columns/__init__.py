"""The kinds of column. A new kind is a file with a `Column`, and its entry in KINDS."""

from typing import Any

import pandas as pd

from credent._data.columns.base import Column
from credent._data.columns.category import Category
from credent._data.columns.quantity import Quantity
from credent._data.scaling import Scaling

# A column is of the first that takes it. The keys stand in saved models.
KINDS: dict[str, type[Column]] = {"quantity": Quantity, "category": Category}


def learn_column(name: str, column: pd.Series, scaling: Scaling) -> Column:
    return next(filter(None, (kind.learn(name, column, scaling) for kind in KINDS.values())))


def column_to_record(column: Column) -> list[Any]:
    return [next(key for key, kind in KINDS.items() if type(column) is kind), column.to_record()]


def column_from_record(record: list[Any]) -> Column:
    return KINDS[record[0]].from_record(record[1])
