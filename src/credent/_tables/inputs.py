"""A fitted model's inputs, found again in another table."""

import pandas as pd

from credent._encoding.columns import Category, Column
from credent._encoding.inputs import InputEncoding
from credent._tables.kinds import read_column
from credent._tables.names import list_names, match_columns
from credent._tables.table import Table


class InputReader:
    """Reads each column as training did, whatever these rows alone would suggest.

    layouts: the columns that a table without a header may have, besides just the inputs.
    """

    def __init__(self, table: Table, encoding: InputEncoding, layouts: list[list[str]]) -> None:
        self.table, self._columns = table, encoding.columns
        self._sources = _locate(table, encoding, [*layouts, encoding.names])
        self._new_labels: dict[str, list[str]] = {}

    @property
    def notes(self) -> list[str]:
        return self.table.notes + [
            f"Column {name!r} has categories that training lacked, such as {list_names(new[:3])}; "
            "they count as an average of the others."
            for name, new in self._new_labels.items()
        ]

    def read(self, cells: pd.DataFrame) -> pd.DataFrame:
        pairs = zip(self._columns, self._sources, strict=True)
        return pd.DataFrame(
            {column.name: self._read(column, cells[name]) for column, name in pairs}
        )

    def _read(self, column: Column, cells: pd.Series) -> pd.Series:
        if not isinstance(column, Category):
            return _quantity(self.table, cells, column.kind)
        # A model fitted in Python knows labels that never passed through this reader.
        known = [label for label in column.labels if label is not None]
        exact = cells.isin(known)
        labels = self.table.notation.labels(cells).astype(object).mask(exact, cells.astype(object))
        if new := set(labels.dropna().unique()).difference(known):
            self._new_labels.setdefault(column.name, sorted(new))
        return labels


def _quantity(table: Table, cells: pd.Series, kind: str) -> pd.Series:
    if kind == "duration":
        return cells.mask(table.notation.gaps(cells))
    if kind == "number" and (truths := cells.str.lower()).isin(("true", "false")).any():
        cells = cells.mask(truths == "true", "1").mask(truths == "false", "0")
    return read_column(table, cells, kind)


def _locate(table: Table, encoding: InputEncoding, layouts: list[list[str]]) -> list[str]:
    """The table's name for each input."""
    wanted = encoding.names
    found = match_columns(wanted, table.names) if table.has_header else {}
    if len(found) == len(wanted):
        return [found[name] for name in wanted]
    if table.has_header and encoding.named:
        absent = [name for name in wanted if name not in found]
        raise ValueError(
            f"{table.path} lacks {len(absent)} of the model's inputs: {list_names(absent)}. Its "
            f"columns are {list_names(table.names)}. Add the others, left empty where unknown."
        )
    for layout in layouts:
        if len(layout) == len(table.names):
            table.notes.append("Took the columns to be in the order of training.")
            return [table.names[layout.index(name)] for name in wanted]
    raise ValueError(
        f"{table.path} has {len(table.names)} columns, and no names to match them by. Give the "
        f"model's {len(wanted)} inputs in order, or a header that names them: {list_names(wanted)}."
    )
