"""A column of molecules, written as SMILES and described by RDKit."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._data.columns.described import (
    MIN_PARSED_SHARE,
    Described,
    is_absent,
    sample_counts,
)
from credent._data.columns.descriptors import DescriptorScaling
from credent._data.scaling import Scaling
from credent._extras import import_extra
from credent._types import Array

# RDKit's time and its depth of recursion grow without limit in the number of atoms.
MAX_ATOMS = 1000

# These descriptors are slow, and overflow on large molecules.
_SKIPPED = ("Ipc", "AvgIpc")
# The time that these take is cubic in the number of atoms.
_CUBIC = re.compile("EState|BCUT2D|BertzCT|BalabanJ")
# RDKit's own descriptors do not tell stereoisomers apart. These count each CIP label.
_STEREO = {"R centres": "R", "S centres": "S", "E double bonds": "E", "Z double bonds": "Z"}

# These two patterns only guess whether a column is SMILES. RDKit alone parses it.
_ALPHABET = re.compile(
    r"(?=[\[A-Za-z*])(?:\[[^\[\]\s]+\]|Br|Cl|[BCNOPSFIbcnops0-9%=#$:/\\().*<>-])+(?: \|.*\|)?"
)
_BOND_BRANCH_RING_OR_CHAIN = re.compile(
    r"=[A-Z]|#[CN]|\([A-Za-z=\[]|\[[A-Za-z]|[A-Za-z]([1-9])\D{2}.*\1"
    r"|CC(?:[ONS]|Cl|Br|C[CFI])|(?:[ON]|Cl|Br)CC"
)


@dataclass(frozen=True, eq=False)
class Molecule(Described):
    """A level is a canonical SMILES string, with its stereochemistry and isotopes.

    rdkit_version: the version that described the training molecules, if it is known.
    max_atoms_in_full: a larger molecule's slowest descriptors are left blank.
    """

    kind = "molecule"
    rdkit_version: str | None = None
    max_atoms_in_full: int = 300

    @classmethod
    def learn(cls, name: str, column: pd.Series, scaling: Scaling) -> Self | None:
        is_detected = scaling.recognises and has_rdkit() and are_smiles(column)
        return cls(name).fitted(column, scaling) if is_detected else None

    def fitted(self, column: pd.Series, scaling: Scaling) -> Self:
        return Described.fitted(replace(self, rdkit_version=_installed_version()), column, scaling)

    def identify(self, label: str) -> str | None:
        if is_absent(label):
            return None
        canonical = _canonical(label.strip())
        return self._levels_by_canonical_form.get(canonical, canonical)

    def describe(self, levels: Sequence[str]) -> pd.DataFrame:
        values = np.array([_descriptors(level, self.max_atoms_in_full) for level in levels])
        return pd.DataFrame(values, levels, [*_functions(), *_STEREO])

    def isomer_keys(self, levels: Sequence[str]) -> list[Hashable]:
        return [_without_stereo(level) for level in levels]

    def learn_scaling(self, levels: Sequence[str]) -> DescriptorScaling:
        """Use the stereo descriptors only if most levels with stereochemistry have an isomer.

        Otherwise they mostly record which SMILES were written out in full, and only add noise.
        """
        table = self.describe(levels)
        has_isomer = pd.Index(self.isomer_keys(levels)).duplicated(keep=False)
        has_stereo = table[list(_STEREO)].any(axis="columns").to_numpy()
        if 2 * np.sum(has_stereo & has_isomer) <= has_stereo.sum():
            table = table.drop(columns=list(_STEREO))
        return DescriptorScaling.learn(table)

    def encode(self, column: pd.Series, out: Array) -> None:
        codes, _, found = self._read(column)
        blocks = self._blocks(found)
        # Two builds of one version may differ too, and these molecules are described already.
        if not self._reproduces_training(found, blocks):
            self._check_descriptors()
        out[:] = blocks[codes]

    def _read(self, column: pd.Series) -> tuple[Array, list[str | None], list[str | None]]:
        # This comes first, so that a changed RDKit is not reported as an error in some cell.
        self._levels_by_canonical_form  # noqa: B018
        return super()._read(column)

    @cached_property
    def _levels_by_canonical_form(self) -> dict[str, str]:
        """The training levels by another RDKit's spelling, if it describes them all as before."""
        if _installed_version() == self.rdkit_version:
            return {}
        self._check_descriptors()
        return {_canonical(level): level for level in self._training_levels}

    def _check_descriptors(self) -> None:
        if changed := self.scaling.changed_in(self.describe(self._training_levels)):
            version = f"RDKit {self.rdkit_version}" if self.rdkit_version else "the earlier RDKit"
            raise ValueError(
                f"For the molecules in column {self.name!r}, the installed RDKit computes "
                f"{', '.join(changed[:5])} differently from the one that the model was fitted "
                f"with. Install {version}, or fit the model again."
            )


@cache
def has_rdkit() -> bool:
    return find_spec("rdkit") is not None


def needs_rdkit(name: str) -> str:
    """Return the note for a column of SMILES that is read as labels for lack of RDKit."""
    return (
        f"Column {name!r} looks like SMILES. To predict molecules from their structure, install "
        'RDKit: in Credent\'s folder, run pip install ".[chem]"'
    )


def are_smiles(column: pd.Series) -> bool:
    """Whether the column holds SMILES, and not codes such as CO or BBB that happen to be valid.

    Either its name must say so, or a third of its labels must show a structure. A few cells may
    be mistyped.
    """
    counts = sample_counts(column)
    is_named = "smiles" in str(column.name).lower()
    evidence = [x for x in counts if is_named or _BOND_BRANCH_RING_OR_CHAIN.search(x)]
    if not evidence:
        return False
    plausible = [x for x in counts if _ALPHABET.fullmatch(x.strip()) or _is_valid(x)]
    share = max(len(plausible) / len(counts), sum(counts[x] for x in plausible) / counts.total())
    n_evident = sum(map(_is_valid, evidence))
    return share >= MIN_PARSED_SHARE and 3 * n_evident >= len(plausible)


def parse_smiles(text: str) -> Any:
    """Return RDKit's molecule. A ValueError's text is a clause that says why there is none."""
    from rdkit import Chem, rdBase

    parameters: Any = Chem.SmilesParserParams()
    parameters.parseName = False  # or "CC O" would be ethane, with the name O
    with rdBase.BlockLogs():
        # Sanitising a huge molecule is slow, so its atoms are counted first.
        parameters.sanitize = parameters.removeHs = False
        unchecked = Chem.MolFromSmiles(text.encode(errors="replace"), parameters)
        if unchecked is not None and unchecked.GetNumAtoms() > MAX_ATOMS:
            raise ValueError(f"has more than the {MAX_ATOMS:,} atoms that a molecule may have")
        parameters.sanitize = parameters.removeHs = True
        molecule = None if unchecked is None else Chem.MolFromSmiles(text, parameters)
    # RDKit silently drops whatever follows a line break, and a non-ASCII character at either end.
    if molecule is None or "\n" in text or not text.partition(" |")[0].isascii():
        raise ValueError("is not valid SMILES")
    return molecule


def _is_valid(text: str) -> bool:
    if not has_rdkit():
        return _ALPHABET.fullmatch(text.strip()) is not None
    try:
        _canonical(text.strip())
    except ValueError:
        return False
    return True


def _installed_version() -> str:
    return import_extra("chem", "rdkit").__version__


@lru_cache(2**17)
def _canonical(text: str) -> str:
    """Return RDKit's canonical form, as CXSMILES for a racemate or a polymer."""
    from rdkit import Chem

    molecule = parse_smiles(text)
    if ":" in text:
        for atom in molecule.GetAtoms():
            if atom.GetAtomicNum():  # a map number only labels an atom, unless that is a wildcard
                atom.SetAtomMapNum(0)
    if _relative_centres(molecule) or len(Chem.GetMolSubstanceGroups(molecule)):
        fields = Chem.CXSmilesFields.CX_ALL_BUT_COORDS
        canonical = Chem.MolToCXSmiles(molecule, Chem.SmilesWriteParams(), fields)
    else:
        canonical = Chem.MolToSmiles(molecule)
    parse_smiles(canonical)  # if RDKit cannot read its own form, fail here, where the row is known
    return canonical


@lru_cache(2**17)
def _without_stereo(level: str) -> str:
    from rdkit import Chem

    return Chem.MolToSmiles(parse_smiles(level), isomericSmiles=False)


def _relative_centres(molecule: Any) -> set[int]:
    """Return the atoms whose configuration CXSMILES marks as mixed or unknown."""
    from rdkit import Chem

    absolute = Chem.StereoGroupType.STEREO_ABSOLUTE
    groups = [x for x in molecule.GetStereoGroups() if x.GetGroupType() != absolute]
    return {atom.GetIdx() for group in groups for atom in group.GetAtoms()}


@cache
def _functions() -> dict[str, Any]:
    from rdkit.Chem import Descriptors

    return {name: function for name, function in Descriptors.descList if name not in _SKIPPED}


@lru_cache(2**15)
def _descriptors(level: str, max_atoms_in_full: int) -> Array:
    from rdkit import rdBase

    molecule, values = parse_smiles(level), np.full(len(_functions()) + len(_STEREO), np.nan)
    is_large = molecule.GetNumAtoms() > max_atoms_in_full
    with rdBase.BlockLogs(), np.errstate(all="ignore"):
        for position, (name, function) in enumerate(_functions().items()):
            if not (is_large and _CUBIC.search(name)):
                with suppress(ValueError, RuntimeError, ZeroDivisionError):  # some fail on metals
                    values[position] = function(molecule)
        with suppress(RuntimeError):
            values[-len(_STEREO) :] = _stereo_counts(molecule)
    return values


def _stereo_counts(molecule: Any) -> list[int]:
    from rdkit.Chem import rdCIPLabeler

    # Highly symmetric cages would take hours. RDKit suggests this limit, which is about a second.
    rdCIPLabeler.AssignCIPLabels(molecule, maxRecursiveIterations=1_250_000)
    relative = _relative_centres(molecule)
    parts = [*(x for x in molecule.GetAtoms() if x.GetIdx() not in relative), *molecule.GetBonds()]
    labels = Counter(x.GetProp("_CIPCode") for x in parts if x.HasProp("_CIPCode"))
    return [labels[label] for label in _STEREO.values()]
