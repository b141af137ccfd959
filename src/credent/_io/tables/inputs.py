"""Reading a fitted model's inputs from a new table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from credent._data.columns import Column
from credent._data.columns.category import Category
from credent._data.columns.described import Described
from credent._data.columns.quantity import Quantity
from credent._data.inputs import InputEncoding
from credent._io.tables import limits
from credent._io.tables.dates import COUNTED_TIME
from credent._io.tables.kinds import read_column
from credent._io.tables.names import find_targets, list_names, match_columns
from credent._io.tables.table import Table
from credent._messages import Fix, InputError, Note, Option


@dataclass
class TableRecord:
    """What a model remembers of its training table, in order to read new tables the same way.

    measured: the columns that only a finished experiment fills in, such as the targets.
    missing: the user's own marks for a missing value.
    censored: the inputs that held limits such as <0.1, and so have a second input that flags them.
    unvaried: the value of each constant column, or None for an empty one.
    decimal, date_orders, percentages: the table's notation, which settles what a new table leaves
        ambiguous. `percentages` is None if it is unknown.
    source, columns_read, notes: the file's name and how it was read, for reports.
    """

    columns: list[str] = field(default_factory=list)
    measured: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    censored: list[str] = field(default_factory=list)
    unvaried: dict[str, str | None] = field(default_factory=dict)
    exposure: str | None = None
    decimal: str | None = None
    date_orders: dict[str, str] = field(default_factory=dict)
    percentages: list[str] | None = None
    source: str | None = None
    columns_read: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def remember_notation(self, table: Table, inputs: pd.DataFrame) -> None:
        self.decimal, self.date_orders = table.notation.decimal, dict(table.dates.orders)
        self.percentages = [name for name, cells in inputs.items() if cells.str.endswith("%").any()]


class InputReader:
    """Reads each column as training did, whatever these rows alone would suggest."""

    def __init__(self, table: Table, encoding: InputEncoding, record: TableRecord) -> None:
        self.table, self.record = table, record
        flags = {limits.flag_name(name) for name in record.censored}
        self._columns = [column for column in encoding.columns if column.name not in flags]
        self._sources = _locate(table, [c.name for c in self._columns], encoding.named, record)
        self._notes: dict[str, Note] = {}
        if record.decimal == ",":
            table.notation = replace(table.notation, presumes_point=False)
        for column in self._columns:
            table.known_labels.update(getattr(column, "labels", ()))
            if column.name in record.date_orders:
                table.dates.orders[self._sources[column.name]] = record.date_orders[column.name]

    @property
    def notes(self) -> list[Note]:
        return [*self.table.notes, *self._notes.values()]

    @property
    def absent_exposure(self) -> str | None:
        """The name of the model's exposure column, if this table lacks it."""
        return None if self.record.exposure in self._sources else self.record.exposure

    def read(self, cells: pd.DataFrame) -> pd.DataFrame:
        inputs = {c.name: self._read(c, cells[self._sources[c.name]]) for c in self._columns}
        for name in self.record.censored:
            inputs[limits.flag_name(name)] = limits.sides(cells[self._sources[name]], inputs[name])
        return pd.DataFrame(inputs)

    def has_changed(self, cells: pd.DataFrame) -> pd.Series:
        """Whether each row differs in a column that never varied in training."""
        changed = pd.Series(False, cells.index)
        for name in self.record.unvaried.keys() & self._sources.keys():
            column, usual = cells[self._sources[name]], self.record.unvaried[name]
            labels = self.table.notation.labels(column).astype(object)
            known = Category(name, [usual], [1.0], centred=False)
            differs = known.outside_range(labels) & ~self.table.notation.gaps(column).astype(bool)
            if differs.any():
                self._notes[name] = Note(
                    f"Column {name!r} was {'empty' if usual is None else f'always {usual}'} in "
                    "training, so the model knows nothing of its other values.",
                    column=name,
                )
            changed |= differs
        return changed

    def exposure(self, cells: pd.DataFrame) -> pd.Series | None:
        """Read the exposures, or return None if the model or this table has none."""
        source = self._sources.get(self.record.exposure or "")
        return None if source is None else read_column(self.table, cells[source], "number")

    def known_columns(self, wanted: Sequence[str], targets: Sequence[str]) -> dict[str, str]:
        """Map the targets that are named as known to their columns. A pattern needs only some."""
        sources = match_columns(targets, self.table.names) | self._sources
        columns: dict[str, str] = {}
        for each in wanted:
            found = {x: sources[x] for x in find_targets(each, targets, "known") if x in sources}
            if not found:
                raise InputError(
                    f"{self.table.name} has no column {each!r}.",
                    Fix("Add it, or leave it out of {}.", Option("known")),
                )
            columns |= found
        return columns

    def _read(self, column: Column, cells: pd.Series) -> pd.Series:
        if isinstance(column, Described):
            labels = self.table.notation.labels(cells).astype(object)
            return labels.mask(cells.isin([x for x in column.spellings if x]), cells.astype(object))
        if not isinstance(column, Category):
            assert isinstance(column, Quantity)
            values = _quantity(self.table, cells, column.kind)
            if column.kind == "number":
                self._check_percentages(column, cells, values)
            if column.name not in self.record.censored and limits.sides(cells, values).any():
                self._notes[column.name] = Note(
                    f"Column {column.name!r} holds limits, which were read as values.",
                    column=column.name,
                )
            return values
        # A model fitted in Python knows labels that never passed through this reader.
        exact = cells.isin([label for label in column.labels if label is not None])
        labels = self.table.notation.labels(cells).astype(object).mask(exact, cells.astype(object))
        if new := sorted(label for label in labels.dropna().unique() if column.position(label) < 0):
            self._notes.setdefault(
                column.name,
                Note(
                    f"Column {column.name!r} has categories that training lacked, such as "
                    f"{list_names(new[:3])}; their intervals allow for that.",
                    column=column.name,
                ),
            )
        return labels

    def _check_percentages(self, column: Quantity, cells: pd.Series, values: pd.Series) -> None:
        if self.record.percentages is None:
            return
        marked, had_marks = cells.str.endswith("%"), column.name in self.record.percentages
        unlike = cells[~marked & (values.abs() > 1) if had_marks else marked & (column.high > 1)]
        if len(unlike):
            raise InputError(
                f"Row {unlike.index[0]} of column {cells.name!r} holds {unlike.iloc[0]!r}, but in "
                f"training it had {'a' if had_marks else 'no'} % sign, and 12% is 0.12. Write it "
                "as it was then.",
                row=unlike.index[0],
                column=cells.name,
            )


def _quantity(table: Table, cells: pd.Series, kind: str) -> pd.Series:
    if kind == "number":  # an older model took a Parquet duration for its count
        cells = cells.str.replace(COUNTED_TIME, r"\1", regex=True) if table.is_typed else cells
    if kind == "number" and (truths := cells.str.lower()).isin(("true", "false")).any():
        cells = cells.mask(truths == "true", "1").mask(truths == "false", "0")
    return read_column(table, cells, kind)


def _locate(table: Table, wanted: list[str], named: bool, record: TableRecord) -> dict[str, str]:
    """Map each input, and any other training column that the table has, to its name there."""
    found = match_columns(wanted, table.names) if table.has_header else {}
    if len(found) == len(wanted):
        others = [name for name in record.columns if name not in wanted]
        return (
            match_columns(others, [name for name in table.names if name not in found.values()])
            | found
        )
    if table.has_header and named:
        absent = [name for name in wanted if name not in found]
        raise ValueError(
            f"{table.name} lacks {len(absent)} of the model's inputs: {list_names(absent)}. Its "
            f"columns are {list_names(table.names)}. Add the others, left empty where unknown."
        )
    unmeasured = [name for name in record.columns if name not in record.measured]
    for layout in (record.columns, unmeasured, wanted):
        if len(layout) == len(table.names):
            table.notes.append(Note("The columns were assumed to be in their order in training."))
            return dict(zip(layout, table.names, strict=True))
    raise ValueError(
        f"{table.name} has {len(table.names)} columns, and no names to match them by. Give the "
        f"model's {len(wanted)} inputs in order, or a header that names them: {list_names(wanted)}."
    )
