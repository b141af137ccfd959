"""Columns of molecules, formulas and descriptors in format 3, converted to today's records."""

from typing import Any

from credent._data.columns.elements import elements

Record = dict[str, Any]

# Format 3 described formulas with these values where the table of elements now has blanks.
FILLED_PROPERTIES = {
    "MeltingT": 1211.4,
    "Electronegativity": 1.63,
    "CovalentRadius": 146.0,
    "GSvolume_pa": dict.fromkeys(["At", "Rn", "Fr", "Ra"], 38.73125)
    | dict.fromkeys(["Am", "Cm", "Bk"], 18.08),
    "GSmagmom": 0.3180036375,
    "SpaceGroupNumber": 194.0,
}


def upgrade_inputs(inputs: Record) -> Record:
    """Fill in what the record of an `InputEncoding` lacks, so that it predicts as it did."""
    common = {"isomers": [], "draws_descriptors": False}
    columns = []
    for kind, record in inputs["columns"]:
        added: Record = {}
        if kind == "molecule":
            record = {name: value for name, value in record.items() if name != "probes"}
            added = common | {"rdkit_version": None, "max_atoms_in_full": 1000}
        elif kind == "formula":
            properties = elements().fillna(FILLED_PROPERTIES).to_numpy()
            added = common | {"properties": properties, "by_proportions": True}
        elif kind == "annotated":
            added = common
        columns.append([kind, added | record])
    return inputs | {"columns": columns}
