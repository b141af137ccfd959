"""A column of chemical formulas, described by their elements' fractions and properties."""

import math
import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from credent._data.columns.described import (
    MIN_PARSED_SHARE,
    MIN_ROWS_PER_LEVEL,
    Described,
    is_absent,
    sample_counts,
)
from credent._data.columns.descriptors import DescriptorScaling
from credent._data.columns.elements import ANION_FORMERS, NONMETALS, elements
from credent._data.columns.formula_grammar import SYMBOL, parse_formula
from credent._data.columns.molecule import are_smiles
from credent._data.scaling import Scaling
from credent._data.unknowns import MISSING
from credent._types import Array

# The low bits of a new level's key hold its share of new elements, in this many steps.
SHARE_STEPS = 2**40


@dataclass(frozen=True, eq=False)
class Formula(Described):
    """A level is a substance, and its descriptors depend only on its elements' proportions.

    properties: (element, property). The model keeps its own copy, so that a correction to the
        table of elements cannot change its predictions.
    by_proportions: whether formulas with the same proportions are one level.
    """

    kind = "formula"
    properties: Array = field(default_factory=lambda: elements().to_numpy())
    by_proportions: bool = False

    @classmethod
    def learn(cls, name: str, column: pd.Series, scaling: Scaling) -> Self | None:
        is_detected = scaling.recognises and are_formulas(column)
        return cls(name).fitted(column, scaling) if is_detected else None

    def identify(self, label: str) -> str | None:
        if is_absent(label):
            return None
        parsed = parse_formula(label)
        return parsed.proportions if self.by_proportions else parsed.substance

    def describe(self, levels: Sequence[str]) -> pd.DataFrame:
        """Return the root of each element's fraction, and statistics of the elements' properties.

        The square root lets a trace count. The statistics are Magpie's (Ward et al., arXiv
        1606.09551), and leave out any element for which the property is unknown.
        """
        symbols, fractions = elements().index, [parse_formula(x).fractions for x in levels]
        shares = pd.DataFrame(fractions, columns=symbols, dtype=float).fillna(0).to_numpy()
        columns = dict(zip(symbols, np.sqrt(shares.T), strict=True))
        for name, values in zip(elements().columns, self.properties.T, strict=True):
            present = np.where(shares > 0, values, np.nan)
            least, greatest = np.fmin.reduce(present, axis=1), np.fmax.reduce(present, axis=1)
            total = np.where(np.isnan(least), np.nan, np.vecdot(shares, ~np.isnan(values)))
            mean = np.vecdot(shares, np.nan_to_num(values)) / total
            deviations = np.nansum(shares * np.abs(present - mean[:, None]), axis=1)
            columns[f"mean {name}"], columns[f"spread of {name}"] = mean, deviations / total
            columns[f"least {name}"], columns[f"greatest {name}"] = least, greatest
        return pd.DataFrame(columns)

    def isomer_keys(self, levels: Sequence[str]) -> list[Hashable]:
        return [parse_formula(level).proportions for level in levels]

    def learn_scaling(self, levels: Sequence[str]) -> DescriptorScaling:
        return DescriptorScaling.learn(self.describe(levels), unmerged=list(elements().index))

    def fill(self, key: int, rng: np.random.Generator, donors: Array, blocks: Array) -> Array:
        """In each draw, new elements also act as a random multiple of one known element."""
        filled, scaling = super().fill(key, rng, donors, blocks), self.scaling
        known = np.flatnonzero(np.isin(scaling.names[: scaling.n_single], elements().index))
        if key == MISSING or not len(known):
            return filled
        share = (key % SHARE_STEPS - 2) / (SHARE_STEPS - 3)
        # One seed for all levels makes a draw continuous in the share of the new elements.
        rng = np.random.default_rng(0)
        chosen, sizes = rng.choice(known, len(donors)), rng.standard_normal(len(donors))
        changes = sizes * np.arcsinh(math.sqrt(share) / scaling.scales[chosen])
        filled[np.arange(len(donors)), :, self.descriptor_inputs.start + chosen] += changes[:, None]
        return filled

    def _new_key(self, level: str, is_isomer: bool) -> int:
        fractions = parse_formula(level).fractions
        was_seen = dict(zip(self.scaling.names, self.scaling.centres > 0, strict=True))
        share = min(sum(x for symbol, x in fractions.items() if not was_seen[symbol]), 1)
        high_bits = super()._new_key(level, is_isomer) // SHARE_STEPS * SHARE_STEPS
        # The low bits start at 2, to keep the key above MISSING.
        return high_bits + 2 + round(share * (SHARE_STEPS - 3)) if high_bits or share else 0


def are_formulas(column: pd.Series) -> bool:
    """Whether the column holds formulas, most of which cannot be read in any other way."""
    counts, formulas = sample_counts(column), []
    for label in counts:
        with suppress(ValueError):
            parse_formula(label)
            formulas.append(label)
    # Labels that repeat work well as categories, so one doubtful label is reason not to guess.
    if len(counts) * MIN_ROWS_PER_LEVEL <= counts.total():
        all_fit = len(formulas) == len(counts) and not any(map(_could_name_an_alloy, formulas))
    else:
        all_fit = len(formulas) >= MIN_PARSED_SHARE * len(counts)
    n_unambiguous = sum(map(_is_only_a_formula, formulas))
    return all_fit and 2 * n_unambiguous > len(formulas) and not are_smiles(column)


def _is_only_a_formula(text: str) -> bool:
    """Whether a valid formula could not also be a code (CO, S355), SMILES or an alloy's name."""
    is_compound = len(set(SYMBOL.findall(text))) > 1
    could_be_code = not re.search(r"[a-z.₀-₉]|[HO]\d", text)
    could_be_smiles = re.fullmatch(r"(?:Br|Cl|[BCNOPSFI().])+", text.strip())
    return is_compound and not (could_be_code or could_be_smiles or _could_name_an_alloy(text))


def _could_name_an_alloy(text: str) -> bool:
    """Whether it could give percentages by weight and omit one, as AlSi10Mg and Ti6Al4V do."""
    symbols = SYMBOL.findall(text)
    omits_an_amount = re.search(r"[A-Za-z](?: ?[A-Z]| *$)", text) is not None
    is_metallic = len(symbols) > 1 and symbols[0] not in NONMETALS
    return is_metallic and omits_an_amount and ANION_FORMERS.isdisjoint(symbols)
