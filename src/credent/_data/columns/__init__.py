"""The kinds of column. To add one, subclass `Column` in a new file, and list it in KINDS."""

from typing import Any, cast

import pandas as pd

from credent._data.columns.annotated import Annotated
from credent._data.columns.base import Column
from credent._data.columns.category import Category
from credent._data.columns.formula import Formula
from credent._data.columns.molecule import Molecule
from credent._data.columns.quantity import Quantity
from credent._data.scaling import Scaling

# A column gets the first kind that accepts it. The keys are stored in saved models.
KINDS: dict[str, type[Column]] = {
    "quantity": Quantity,
    "molecule": Molecule,
    "formula": Formula,
    "annotated": Annotated,
    "category": Category,
}
STATED_KINDS = ("molecule", "formula", "category")


def learn_column(name: str, column: pd.Series, scaling: Scaling, stated: Any = None) -> Column:
    """Learn a column's encoding. `stated` is one of STATED_KINDS, a descriptor table, or None."""
    if isinstance(stated, pd.DataFrame):
        return Annotated.of(name, stated).fitted(column, scaling)
    if stated == "category":
        return Category.learn(name, column.astype("category"), scaling)
    if stated is not None:
        return cast(Any, KINDS[stated])(name).fitted(column, scaling)
    return next(filter(None, (kind.learn(name, column, scaling) for kind in KINDS.values())))


def column_to_record(column: Column) -> list[Any]:
    return [next(key for key, kind in KINDS.items() if type(column) is kind), column.to_record()]


def column_from_record(record: list[Any]) -> Column:
    return KINDS[record[0]].from_record(record[1])
