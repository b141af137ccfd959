"""A column of molecules, written as SMILES, which RDKit describes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._data.columns.described import Described, counts_of, is_absent
from credent._data.scaling import Scaling
from credent._extras import import_extra
from credent._types import Array

MOST_CHARACTERS = 1000
N_PROBES = 5
SKIPPED = ("Ipc", "AvgIpc")  # slow, and they overflow on large molecules
_SMILES = re.compile(r"(?=[\[A-Za-z*])(?:\[[^\[\]\s]+\]|Br|Cl|[BCNOPSFIbcnops0-9%=#$:/\\().*-])+")
_STRUCTURE = re.compile(
    r"=[A-Z]|#[CN]|\([A-Za-z=\[]|\[[A-Za-z]|[A-Za-z]([1-9])\D{2}.*\1|CC[ONS]|[ON]CC"
)


@dataclass(frozen=True, eq=False)
class Molecule(Described):
    """probes: a few levels' descriptors, which show whether another RDKit computes the same."""

    kind = "molecule"
    probes: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def learn(cls, name: str, column: pd.Series, scaling: Scaling) -> Self | None:
        is_taken = scaling.recognises and has_rdkit() and are_smiles(column)
        return cls(name).fitted(column, scaling) if is_taken else None

    def fitted(self, column: pd.Series, scaling: Scaling) -> Self:
        import_extra("chem", "rdkit")
        learned = super().fitted(column, scaling)
        present = [level for level in learned.levels.labels if level is not None]
        table = self.describe(present[:: -(-len(present) // N_PROBES)])[learned.scaling.names]
        return replace(learned, probes=dict(zip(table.index, table.to_numpy(), strict=True)))

    def standard(self, label: str) -> str | None:
        return None if is_absent(label) else self._respelled.get(x := _canonical(label.strip()), x)

    def describe(self, levels: Sequence[str]) -> pd.DataFrame:
        return pd.DataFrame(np.array(list(map(_descriptors, levels))), levels, list(_functions()))

    @cached_property
    def _respelled(self) -> dict[str, str]:
        """Training's levels by this RDKit's spelling, once it is known to describe them alike."""
        if not self.probes:
            return {}
        found = self.describe(list(self.probes)).reindex(columns=self.scaling.names).to_numpy()
        differs = ~np.isclose(found, list(self.probes.values()), 1e-4, 1e-8, equal_nan=True)
        if names := np.array(self.scaling.names)[differs.any(axis=0)].tolist():
            raise ValueError(
                f"This RDKit computes {', '.join(names[:5])} otherwise than the one that the model "
                "was fitted with. Install that version, or fit the model again."
            )
        return {_canonical(x): x for x in self.levels.labels if x is not None and self.has_effects}

    def _read(self, column: pd.Series) -> Any:
        import_extra("chem", "rdkit")
        self._respelled  # noqa: B018 (its error is no fault of a cell)
        return super()._read(column)


@cache
def has_rdkit() -> bool:
    return find_spec("rdkit") is not None


def needs_rdkit(name: str) -> str:
    return (
        f"Column {name!r} looks like SMILES. To predict molecules from their structure, install "
        'RDKit: in Credent\'s folder, run pip install ".[chem]"'
    )


def are_smiles(column: pd.Series) -> bool:
    """Whether it plainly holds them, by their letters alone. A few cells may be mistyped."""
    counts = counts_of(column.iloc[:: 1 + len(column) // 2000])
    spelled = [x for x in counts if len(x) <= MOST_CHARACTERS and _SMILES.fullmatch(x.strip())]
    share = (
        max(len(spelled) / len(counts), sum(counts[x] for x in spelled) / sum(counts.values()))
        if counts
        else 0
    )
    return share >= 0.9 and 3 * sum(bool(_STRUCTURE.search(x)) for x in spelled) >= len(spelled)


def parse_smiles(text: str) -> Any:
    from rdkit import Chem, rdBase

    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"is longer than the {MOST_CHARACTERS:,} characters that SMILES may have")
    with rdBase.BlockLogs():
        # RDKit would take what follows a space for a name, and stop at a strange character.
        molecule = Chem.MolFromSmiles(text) if _SMILES.fullmatch(text) and text.isascii() else None
    if molecule is None:
        raise ValueError("is no molecule in SMILES")
    return molecule


@lru_cache(2**17)
def _canonical(text: str) -> str:
    from rdkit import Chem

    return Chem.MolToSmiles(parse_smiles(text))


@cache
def _functions() -> dict[str, Any]:
    from rdkit.Chem import Descriptors

    return {name: function for name, function in Descriptors.descList if name not in SKIPPED}


@lru_cache(2**15)
def _descriptors(level: str) -> Array:
    from rdkit import Chem, rdBase

    values = np.full(len(_functions()), np.nan)
    with rdBase.BlockLogs(), np.errstate(all="ignore"):
        molecule = Chem.MolFromSmiles(level)
        for position, function in enumerate(_functions().values()):
            with suppress(ValueError, RuntimeError, ZeroDivisionError):  # as some do on a metal
                values[position] = function(molecule)
    return values
