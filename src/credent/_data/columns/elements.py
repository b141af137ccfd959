"""The chemical elements and their properties."""

from functools import cache
from importlib.resources import files

import pandas as pd

# A salt, an oxide or a hydride ends in one of these, and an alloy has at most traces of them.
ANION_FORMERS = {"H", "D", "T", "N", "O", "F", "S", "Cl", "Se", "Br", "Te", "I"}
NONMETALS = ANION_FORMERS | {"B", "C", "Si", "P", "As", "At", "He", "Ne", "Ar", "Kr", "Xe", "Rn"}
# The isotopes that have symbols of their own.
ISOTOPES = {"D": "H", "T": "H"}


@cache
def elements() -> pd.DataFrame:
    """Return the table (element, property), with NaN where a property is unknown."""
    with files(__package__).joinpath("elements.csv").open() as file:
        return pd.read_csv(file, comment="#", index_col="element")
