"""What the user knows of a table's columns: molecules, formulas and their own descriptors."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from credent._data.columns.formula import are_formulas
from credent._data.columns.molecule import are_smiles, has_rdkit
from credent._io.tables.kinds import read_column
from credent._io.tables.names import match_columns
from credent._io.tables.source import Hints
from credent._io.tables.table import Table


def recognise(labels: pd.Series) -> str | None:
    """The kind that they plainly are, if it can be read here."""
    if are_smiles(labels):
        return "molecule" if has_rdkit() else None
    return "formula" if are_formulas(labels) else None


def split_path(argument: str, names: Sequence[str]) -> tuple[str, Path]:
    """From COLUMN=TABLE, in which either may hold an equals sign."""
    places = [i for i, character in enumerate(argument) if character == "="]
    if not places:
        raise ValueError(f"--descriptors takes COLUMN=TABLE; got {argument!r}.")
    place = next((i for i in places if match_columns([argument[:i]], names)), places[0])
    return argument[:place], Path(argument[place + 1 :])


def read_descriptors(name: str, path: Path) -> pd.DataFrame:
    """Its levels are in the column of that name, or else in the first."""
    table = Table(path, Hints())
    cells, key = table.read(), match_columns([name], table.names).get(name, table.names[0])
    cure = f" Beside its levels, {path} may hold only numbers."
    values = {x: read_column(table, cells[x], "number", cure) for x in table.names if x != key}
    return pd.DataFrame(values, cells.index).set_axis(
        table.notation.labels(cells[key]).astype(object)
    )
