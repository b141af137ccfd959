"""A column of chemical formulas, described by their elements' fractions and properties."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Self

import numpy as np
import pandas as pd

from credent._data.columns.described import ROWS_PER_EFFECT, Described, counts_of, is_absent
from credent._data.scaling import Scaling
from credent._data.unknowns import MISSING
from credent._types import Array

MOST_CHARACTERS = 1000
SHARE_STEPS = 2**40
_AMOUNT = r"(?:\d+/[1-9]\d*|(?:\d+(?:\.\d+)?|\.\d+)(?:e-\d\d?)?)"
_TOKEN = re.compile(rf"(?:([(\[{{])|([)\]}}]|[A-Z][a-z]?) ?({_AMOUNT})?) ?")
# A full stop joins a hydrate only where no fraction could be meant: CuSO4.5H2O, but not Fe0.5H2O.
_JOINT = re.compile(
    r" ?[·•∙⋅*] ?| \. |(?<=[A-Za-z)\]1-9])\.(?=(?:\d*|0\.\d+)H2O$)|(?<=[A-Za-z)\]])\.(?=[A-Z])"
)
_CLOSING = dict(zip("([{", ")]}", strict=True))


@dataclass(frozen=True, eq=False)
class Formula(Described):
    """Only the proportions count, so Fe2O3 and Fe4O6 are one level."""

    kind = "formula"

    @classmethod
    def learn(cls, name: str, column: pd.Series, scaling: Scaling) -> Self | None:
        is_taken = scaling.recognises and are_formulas(column)
        return cls(name).fitted(column, scaling) if is_taken else None

    def standard(self, label: str) -> str | None:
        if is_absent(label):
            return None
        return "".join(f"{symbol}{share:.9g}" for symbol, share in fractions_of(label).items())

    def describe(self, levels: Sequence[str]) -> pd.DataFrame:
        """Each fraction's root, which lets a trace count, and Magpie's statistics of properties.

        Those are from Ward et al., arXiv 1606.09551.
        """
        table = elements()
        fractions = pd.DataFrame(list(map(fractions_of, levels)), columns=table.index, dtype=float)
        shares, columns = fractions.fillna(0).to_numpy(), {}
        for name, values in table.items():
            present = np.where(shares > 0, values.to_numpy(), np.nan)
            mean = np.vecdot(shares, values.to_numpy())
            columns[f"mean {name}"] = mean
            columns[f"spread of {name}"] = np.nansum(shares * np.abs(present - mean[:, None]), 1)
            columns[f"least {name}"] = np.nanmin(present, axis=1)
            columns[f"greatest {name}"] = np.nanmax(present, axis=1)
        return pd.DataFrame(dict(zip(table.index, np.sqrt(shares.T), strict=True)) | columns)

    def singled_out(self, descriptors: pd.DataFrame) -> list[str]:
        return list(elements().index)

    def fill(self, key: int, rng: np.random.Generator, donors: Array, blocks: Array) -> Array:
        """In each draw, new elements act as some known one would in their place."""
        if key == MISSING:
            return donors[:, None]
        share, scaling = (key % SHARE_STEPS - 2) / (SHARE_STEPS - 3), self.scaling
        if self.has_effects:
            filled = super().fill(key, rng, donors, blocks)
        else:
            filled = np.repeat(blocks[None], len(donors), axis=0)
        known = np.flatnonzero(np.isin(scaling.names[: scaling.n_single], elements().index))
        if len(known):
            rng = np.random.default_rng(0)
            chosen, sizes = rng.choice(known, len(donors)), rng.standard_normal(len(donors))
            changes = sizes * np.arcsinh(math.sqrt(share) / scaling.scales[chosen])
            filled[np.arange(len(donors)), :, self.descriptor_inputs.start + chosen] += changes[
                :, None
            ]
        return filled

    def _key(self, level: str | None) -> int:
        """Its low bits hold the share of elements that training lacked."""
        if level is None or level in self._known:
            return super()._key(level)
        seen = dict(zip(self.scaling.names, self.scaling.centres > 0, strict=True))
        share = min(sum(x for symbol, x in fractions_of(level).items() if not seen[symbol]), 1)
        of_level = super()._key(level) // SHARE_STEPS * SHARE_STEPS
        return of_level + 2 + round(share * (SHARE_STEPS - 3)) if of_level or share else 0


@cache
def elements() -> pd.DataFrame:
    with files(__package__).joinpath("elements.csv").open() as file:
        return pd.read_csv(file, comment="#", index_col="element", keep_default_na=False)


def are_formulas(column: pd.Series) -> bool:
    """Whether it plainly holds them. Grades and codes such as CO, B2 and SN007 are not plain."""
    counts, parsed = counts_of(sample := column.iloc[:: 1 + len(column) // 2000]), {}
    for label in counts:
        with suppress(ValueError):
            parsed[label] = fractions_of(label)
    # Labels that repeat serve as categories, so there one stray word settles it.
    least = 1 if len(counts) <= len(sample) / ROWS_PER_EFFECT else 0.9
    compounds = [
        x for x, shares in parsed.items() if len(shares) > 1 and re.search(r"[a-z]|H\d|O\d|\.", x)
    ]
    return (
        len(parsed) >= least * len(counts) > 0
        and 2 * len(compounds) > len(parsed)
        and not any(re.search(r"[A-Za-z]0\d", x) for x in parsed)
    )


@lru_cache(2**17)
def fractions_of(text: str) -> dict[str, float]:
    """Each element's share of the atoms, in alphabetical order."""
    if len(text) > MOST_CHARACTERS:
        raise ValueError(
            f"is longer than the {MOST_CHARACTERS:,} characters that a formula may have"
        )
    amounts: Counter = Counter()
    text = " ".join(unicodedata.normalize("NFKC", text).replace("⁄", "/").split())
    for number, part in enumerate(_JOINT.split(text)):
        factor = re.match(f"({_AMOUNT}) ?", part) if number else None
        _add(amounts, _amounts(part[factor.end() if factor else 0 :]), factor and factor[1])
    if not 0 < (total := sum(amounts.values())) < np.inf:
        raise ValueError("has no amount of any element")
    return {symbol: amounts[symbol] / total for symbol in sorted(amounts) if amounts[symbol]}


def _amounts(text: str) -> Counter:
    groups, closing, position = [Counter[str]()], [], 0
    while token := _TOKEN.match(text, position):
        (opening, name, amount), position = token.groups(), token.end()
        if opening:
            groups.append(Counter())
            closing.append(_CLOSING[opening])
        elif name.isalpha():
            if name not in elements().index:
                raise ValueError(f"is no formula, since {name!r} is none of the first 97 elements")
            _add(groups[-1], {name: 1}, amount)
        elif closing[-1:] == [name]:
            closing.pop()
            inner = groups.pop()
            _add(groups[-1], inner, amount)
        else:
            raise ValueError("has brackets that do not match")
    if closing:
        raise ValueError("has brackets that do not match")
    if position < len(text) or not text:
        raise ValueError("is no formula such as Fe0.6Ni0.4 or Ca3(PO4)2")
    return groups[0]


def _add(total: Counter, amounts: dict, factor: str | None) -> None:
    numerator, _, denominator = (factor or "1").partition("/")
    for symbol, amount in amounts.items():
        total[symbol] += amount * float(numerator) / float(denominator or 1)
